#include "text/term-key.h"

#include <string.h>

#define FIRST_ACCENTED_LETTER 0xc0
#define FIRST_COMBINING_MARK 0x300
#define FINAL_SIGMA 0x3c2
#define SIGMA 0x3c3
/* GLib takes quadratic time on a run of combining marks. Unicode's stream-safe text has no more. */
#define MOST_MARKS 30

static gboolean
is_sign (const char *at)
{
  gunichar c = g_utf8_get_char (at);
  if (c < 0x80)
    return c && strchr ("+#@%&*$", (int) c);
  return g_unichar_type (c) == G_UNICODE_CURRENCY_SYMBOL || g_utf8_strchr ("°‰§", -1, c);
}

/* The dot of ".net" and the minus of "-5", but not the end of "...and" or "--5". */
static gboolean
has_leading_mark (const char *text, const char *core)
{
  if (core == text || (core - text > 1 && core[-2] == core[-1]))
    return FALSE;
  return core[-1] == '.' || (core[-1] == '-' && g_ascii_isdigit (*core));
}

RlxSigns
rlx_signs_of (const RlxWord *word, RlxTermsKind kind)
{
  const char *start = word->text + word->core_start, *end = word->text + word->core_end;
  /* A spelling only lends its case, so "5G" serves for "$5g" too. */
  if (kind == RLX_TERMS_SPELLINGS)
    return (RlxSigns){ word->core_start && strchr (".#@", start[-1]), strspn (end, "+#") };

  const char *first = start - has_leading_mark (word->text, start), *last = end;
  while (first > word->text && is_sign (g_utf8_prev_char (first)))
    first = g_utf8_prev_char (first);
  while (is_sign (last))
    last = g_utf8_next_char (last);
  return (RlxSigns){ start - first, last - end };
}

char *
rlx_normalize_core (const char *text, gsize length, GNormalizeMode form)
{
  gunichar highest = 0;
  guint marks = 0;
  for (const char *at = text; at < text + length; at = g_utf8_next_char (at)) {
    if ((guchar) *at < 0x80) {
      marks = 0;
      continue;
    }
    gunichar c = g_utf8_get_char (at);
    highest = MAX (highest, c);
    marks = g_unichar_ismark (c) ? marks + 1 : 0;
    if (marks > MOST_MARKS)
      return NULL;
  }
  if (highest < (form == G_NORMALIZE_NFC ? FIRST_COMBINING_MARK : FIRST_ACCENTED_LETTER))
    return NULL;
  return g_utf8_normalize (text, (gssize) length, form);
}

gboolean
rlx_has_combining_marks (const RlxWord *word)
{
  for (const char *at = word->text + word->core_start; at < word->text + word->core_end;
       at = g_utf8_next_char (at))
    if (g_unichar_ismark (g_utf8_get_char (at)))
      return TRUE;
  return FALSE;
}

/* Not Unicode's case folding, for which "Maße" and "Masse" are one word. */
static gunichar
fold (gunichar c)
{
  switch (c) {
  case '`':
  case 0xb4:   /* acute accent */
  case 0x2bc:  /* modifier letter apostrophe */
  case 0x2018: /* left single quote */
  case 0x2019: /* right single quote */
  case 0x2032: /* prime */
  case 0xff07: /* full-width apostrophe */
    return '\'';
  case FINAL_SIGMA:
    return SIGMA;
  default:
    return g_unichar_tolower (c);
  }
}

void
rlx_append_term_key (GString *key, const char *text, gsize length)
{
  g_autofree char *composed = rlx_normalize_core (text, length, G_NORMALIZE_NFC);
  const char *at = composed ? composed : text, *end = at + (composed ? strlen (composed) : length);
  for (; at < end; at = g_utf8_next_char (at)) {
    if (g_ascii_isalnum (*at))
      g_string_append_c (key, g_ascii_tolower (*at));
    else
      g_string_append_unichar (key, fold (g_utf8_get_char (at)));
  }
}
