#include "jobs/punctuate/numbers.h"

#include <string.h>

#include "jobs/punctuate/numbers/words.h"

gboolean
rlx_is_number_word (RlxLanguage language, const char *key)
{
  if (g_ascii_isdigit (*key))
    return !key[strspn (key, "0123456789.,")];

  g_auto (GStrv) pieces = g_strsplit (key, "-", -1);
  gboolean needs_cardinal = TRUE;
  for (char **piece = pieces; *piece; piece++) {
    const RlxNumberWord *parts[RLX_MOST_NUMBER_PARTS];
    guint count = rlx_number_words_find (language, *piece, parts);
    if (!count)
      return FALSE;
    for (guint i = 0; i < count; i++) {
      gboolean is_and = parts[i]->kind == RLX_NUMBER_AND;
      if (is_and ? needs_cardinal : !rlx_number_is_cardinal (parts[i]->kind))
        return FALSE;
      needs_cardinal = is_and;
    }
  }
  return !needs_cardinal;
}
