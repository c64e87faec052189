/* The commonest words of each language that a model knows. Read-only once made. */
#pragma once

#include "text/word.h"

#define RLX_MOST_LANGUAGES 32

typedef struct RlxLexicon RlxLexicon;

/* Reads lines of a language's code, a word, and how often it comes in a million, parted by tabs. */
RlxLexicon *rlx_lexicon_read (const char *path, GError **error);
void rlx_lexicon_free (RlxLexicon *lexicon);

/* The languages' codes, in a list that ends in NULL. */
const char *const *rlx_lexicon_languages (const RlxLexicon *lexicon);
/* Whether any of them is written in the word's script. */
gboolean rlx_lexicon_has_script (const RlxLexicon *lexicon, const RlxWord *word);
/* For each language, the log of how much likelier the word is in text of some other language. */
void rlx_lexicon_weigh (const RlxLexicon *lexicon, const RlxWord *word, double *doubts);
