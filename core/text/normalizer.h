/* BERT's normaliser and word splitter, as the tokenizers package defines them. */
#pragma once

#include <glib.h>

typedef struct {
  gboolean clean_text;
  gboolean split_chinese;
  gboolean strip_accents;
  gboolean lower_case;
} RlxNormalizer;

typedef struct {
  gunichar c;
  gboolean opens_word;
  gsize offset; /* of the character that it came from */
} RlxCharacter;

/* Appends the characters of the words in text, from byte start up to end. White space is dropped.
 */
void rlx_normalize (const RlxNormalizer *normalizer, const char *text, gsize start, gsize end,
                    GArray *characters);
