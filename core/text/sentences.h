/* Where a sentence ends, for every job that cuts text into sentences. */
#pragma once

#include "text/word.h"

typedef enum {
  RLX_DOT_ENDS,
  RLX_DOT_MAY_END,     /* "etc.", "Jan." or three dots: the next word decides */
  RLX_DOT_ABBREVIATES, /* "Mr.", "J." or "e.g." */
} RlxDot;

/* For a word that ends in a full stop, or its like. */
RlxDot rlx_read_dot (const RlxWord *word);

/* Whether a sentence ends with this word, whatever follows. */
gboolean rlx_ends_sentence (const RlxWord *word);
/* Whether one ends between two words, of which the first left that open. */
gboolean rlx_sentence_ends_between (const RlxWord *before, const RlxWord *word);
/* Whether the word takes a sentence up again, as "...and" does. */
gboolean rlx_opens_with_dots (const RlxWord *word);
