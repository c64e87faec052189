/* Character classes that GLib lacks. */
#pragma once

#include <glib.h>

/* Unicode's White_Space property. */
static inline gboolean
rlx_is_space (gunichar c)
{
  return c < 0x80 ? c == ' ' || (c >= '\t' && c <= '\r') : c == 0x85 || g_unichar_isspace (c);
}

/* The general category N. */
static inline gboolean
rlx_is_number (gunichar c)
{
  if (c < 0x80)
    return c >= '0' && c <= '9';
  GUnicodeType type = g_unichar_type (c);
  return type >= G_UNICODE_DECIMAL_NUMBER && type <= G_UNICODE_OTHER_NUMBER;
}

/* Whether one of some ascending ranges, each given by its first and last character, holds c. */
#define RLX_IN_RANGES(c, ranges) rlx_in_ranges (c, ranges, G_N_ELEMENTS (ranges))
static inline gboolean
rlx_in_ranges (gunichar c, const gunichar ranges[][2], gsize count)
{
  for (gsize i = 0; i < count && c >= ranges[i][0]; i++)
    if (c <= ranges[i][1])
      return TRUE;
  return FALSE;
}

/* With g_unichar_tolower or g_unichar_toupper. GLib's functions for whole strings follow the
 * locale, and in Turkish would take the dot off an i. */
static inline char *
rlx_change_case (const char *text, gunichar (*change) (gunichar))
{
  GString *changed = g_string_new (NULL);
  for (; *text; text = g_utf8_next_char (text))
    g_string_append_unichar (changed, change (g_utf8_get_char (text)));
  return g_string_free (changed, FALSE);
}

/* Whether a byte of UTF-8 is not the first of its character. */
static inline gboolean
rlx_is_inside_character (char byte)
{
  return ((guchar) byte & 0xc0) == 0x80;
}

/* The length in bytes of text without its trailing white space. */
static inline gsize
rlx_trimmed_length (const char *text, gsize length)
{
  while (length && rlx_is_space (g_utf8_get_char (g_utf8_prev_char (text + length))))
    length = g_utf8_prev_char (text + length) - text;
  return length;
}

static inline const char *
rlx_skip_space (const char *text)
{
  while (rlx_is_space (g_utf8_get_char (text)))
    text = g_utf8_next_char (text);
  return text;
}
