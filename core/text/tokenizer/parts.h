/* A tokenizer's parts, in the order in which a text passes them. */
#pragma once

#include "text/tokenizer/added.h"
#include "text/tokenizer/detokenizer.h"
#include "text/tokenizer/splitter.h"

struct RlxTokenizer {
  RlxAddedTokens *added;
  RlxNormalizer *normalizer;
  RlxSplitter *splitter;
  RlxCutter *cutter;
  RlxVocabulary *vocabulary;
  RlxFrame frame;
  RlxDetokenizer detokenizer;
};
