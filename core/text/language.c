#include "text/language.h"

#include <string.h>

/* Containers name a language by either of its codes of three letters. */
static const char *const codes[][5] = {
  [RLX_LANGUAGE_EN] = { "en", "eng", "english" },
  [RLX_LANGUAGE_DE] = { "de", "deu", "ger", "german" },
  [RLX_LANGUAGE_ES] = { "es", "spa", "spanish" },
  [RLX_LANGUAGE_FR] = { "fr", "fra", "fre", "french" },
};

RlxLanguage
rlx_language_of (const char *code)
{
  RlxLanguage language = 0;
  while (language < RLX_LANGUAGE_OTHER && !g_strv_contains (codes[language], code))
    language++;
  return language;
}

char *
rlx_language_code (const char *code)
{
  static const char *const unnamed[] = { "", "auto", "und", "mul", "mis", "zxx", NULL };
  g_autofree char *first =
      g_ascii_strdown (code ? code : "", code ? (gssize) strcspn (code, "-_.@ ") : 0);
  if (g_strv_contains (unnamed, first))
    return NULL;
  RlxLanguage language = rlx_language_of (first);
  return g_strdup (language == RLX_LANGUAGE_OTHER ? first : codes[language][0]);
}
