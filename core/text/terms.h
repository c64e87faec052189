/* A user's list of terms, each of one word or several. It is read-only once made.
 *
 * Words match by their cores and by signs such as those of "c++", "50%" and "$5". Case, the kind of
 * apostrophe, and NFC against NFD make no difference. Nor do marks and quotes around a word, so the
 * caller decides whether a term may span them. */
#pragma once

#include "text/word.h"

/* No term of a replacement or a mask has more words. */
#define RLX_MOST_TERM_WORDS 8

typedef struct RlxTerms RlxTerms;

typedef enum {
  RLX_TERMS_SPELLINGS,
  RLX_TERMS_REPLACEMENTS,
  RLX_TERMS_MASK
} RlxTermsKind;

/* If the table is ambiguous, *warning is set to a message for the user, which the caller frees.
 * Warning may be NULL. */
RlxTerms *rlx_terms_read (const char *path, RlxTermsKind kind, char **warning, GError **error);
void rlx_terms_free (RlxTerms *terms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxTerms, rlx_terms_free)

typedef struct {
  guint count;         /* words in the longest term that these open with, or 0 */
  gboolean may_grow;   /* all of the words are the start of a longer term */
  const char *written; /* a replacement's text as the table has it, maybe empty; else the term's */
  gsize ending; /* bytes at the end of the last word's core that are no part of the term, as "'s" */
  /* Bytes before the first word's core, and after the last word's, that are part of the term: 1 and
   * 0 for "$5", 0 and 2 for "c++". */
  gsize signs_before, signs_after;
} RlxTermMatch;

/* NULL terms match nothing. The written text lasts as long as the terms. */
RlxTermMatch rlx_terms_match (const RlxTerms *terms, const RlxWord *const *words, guint count);

/* Whether any replacement is empty. */
gboolean rlx_terms_drops_words (const RlxTerms *terms);
