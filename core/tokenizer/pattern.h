/* What a tokenizer splits at or replaces: a string, or a regular expression that rlx knows.
 *
 * Each expression is written out as a function. A general engine would make no promise of linear
 * time, gives up on long runs, and has other ideas of \s than the engine of the reference. */
#pragma once

#include "files/json.h"
#include "tokenizer/traced.h"

/* Where the match that starts at a place ends; that place if there is none. */
typedef gsize (*RlxMatchFunc) (RlxExcerpt text, gsize at);

typedef struct {
  RlxMatchFunc match; /* NULL for a string */
  char *string;
  gsize shortest; /* match, in bytes */
} RlxPattern;

/* From {"String": ...} or {"Regex": ...}. */
gboolean rlx_pattern_read (RlxPattern *pattern, const cJSON *value, GError **error);
void rlx_pattern_clear (RlxPattern *pattern);
/* Finds the first match from a place on. Without one, start and end are the text's length. */
gboolean rlx_pattern_find (const RlxPattern *pattern, RlxExcerpt text, gsize from, gsize *start,
                           gsize *end);

gsize rlx_match_gpt2_word (RlxExcerpt text, gsize at);
gsize rlx_match_spaces (RlxExcerpt text, gsize at);
gsize rlx_match_digit (RlxExcerpt text, gsize at);
gsize rlx_match_digits (RlxExcerpt text, gsize at);
gsize rlx_match_punctuation (RlxExcerpt text, gsize at);
