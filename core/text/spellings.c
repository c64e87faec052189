#include "text/spellings.h"

#include <string.h>

#include "text/term-key.h"
#include "text/term-trie.h"

RlxSpellings *
rlx_spellings_read (const char *path, GError **error)
{
  return rlx_terms_read (path, RLX_TERMS_SPELLINGS, NULL, error);
}

void
rlx_spellings_free (RlxSpellings *spellings)
{
  rlx_terms_free (spellings);
}

static const char *
nth_core (const char *cores, guint index)
{
  while (index--)
    cores += strlen (cores) + 1;
  return cores;
}

guint
rlx_spellings_match (const RlxSpellings *spellings, const RlxWord *const *words, guint count,
                     const char **spelled)
{
  const RlxTermNode *term = NULL;
  RlxTermMatch match = rlx_terms_find (spellings, words, count, &term);
  /* A spelling lends its case character by character, so its accents must be stored as the word's.
   */
  for (guint i = 0; i < match.count; i++)
    spelled[i] = nth_core (term->cores[rlx_has_combining_marks (words[i])], i);
  return match.count;
}
