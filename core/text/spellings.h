/* Names and terms, one a line, in the case that they should have. Read-only once made. */
#pragma once

#include "text/terms.h"

typedef RlxTerms RlxSpellings;

/* As rlx_terms_read (), for a caller that has no use for a warning. */
RlxSpellings *rlx_spellings_read (const char *path, GError **error);
void rlx_spellings_free (RlxSpellings *spellings);

/* How many of the words, from the first on, the longest term takes. Each gets its spelling, which
 * lasts as long as the list. An ending such as "'s" or "-based" is not part of it. A NULL list has
 * no terms. */
guint rlx_spellings_match (const RlxSpellings *spellings, const RlxWord *const *words, guint count,
                           const char **spelled);
