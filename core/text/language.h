/* The languages whose writing rlx has rules for. */
#pragma once

#include <glib.h>

/* State files hold these values. */
typedef enum {
  RLX_LANGUAGE_EN,
  RLX_LANGUAGE_DE,
  RLX_LANGUAGE_ES,
  RLX_LANGUAGE_FR,
  RLX_LANGUAGE_OTHER
} RlxLanguage;

/* "de" for "de-AT", "de_DE.UTF-8", "DEU" or "ger". NULL for a code that names no language, such as
 * "", "und" or "auto". */
char *rlx_language_code (const char *code);
/* Takes a code of that form. */
RlxLanguage rlx_language_of (const char *code);
