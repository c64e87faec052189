/* A tokenizer's parts, in the order in which a text passes them. */
#pragma once

#include "tokenizer/added.h"
#include "tokenizer/detokenizer.h"
#include "tokenizer/splitter.h"

struct RlxTokenizer {
  RlxAddedTokens *added;
  RlxNormalizer *normalizer;
  RlxSplitter *splitter;
  RlxCutter *cutter;
  RlxVocabulary *vocabulary;
  RlxFrame frame;
  RlxDetokenizer detokenizer;
};
