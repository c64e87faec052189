/* Character classes that GLib lacks. */
#pragma once

#include <glib.h>

/* Unicode's White_Space property. */
static inline gboolean
rlx_is_space (gunichar c)
{
  return g_unichar_isspace (c) || c == '\v' || c == 0x85;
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
