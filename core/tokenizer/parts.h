/* A tokenizer's parts, in the order in which a text passes them. */
#pragma once

#include "tokenizer/added.h"
#include "tokenizer/detokenizer.h"
#include "tokenizer/pre-tokenizer.h"

struct RlxTokenizer {
  RlxAddedTokens *added;
  RlxNormalizer *normalizer;
  RlxPreTokenizer *pre_tokenizer;
  RlxSubwordModel *subword_model;
  RlxVocabulary *vocabulary;
  RlxFrame frame;
  RlxDetokenizer detokenizer;
};
