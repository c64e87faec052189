/* Running text -> its lines. */
#include <string.h>

#include "common.h"
#include "text/unicode.h"

struct RlxLines {
  GString *partial;
};

char *
rlx_trim (const char *text)
{
  text = rlx_skip_space (text);
  return g_strndup (text, rlx_trimmed_length (text, strlen (text)));
}

RlxLines *
rlx_lines_new (void)
{
  RlxLines *lines = g_new (RlxLines, 1);
  lines->partial = g_string_new (NULL);
  return lines;
}

void
rlx_lines_free (RlxLines *lines)
{
  g_string_free (lines->partial, TRUE);
  g_free (lines);
}

GStrv
rlx_lines_push (RlxLines *lines, const char *text)
{
  g_autoptr (GStrvBuilder) complete = g_strv_builder_new ();
  for (const char *end = NULL; (end = strchr (text, '\n')); text = end + 1) {
    g_autofree char *line = rlx_trim (g_string_append_len (lines->partial, text, end - text)->str);
    if (*line)
      g_strv_builder_add (complete, line);
    g_string_truncate (lines->partial, 0);
  }
  g_string_append (lines->partial, text);
  return g_strv_builder_end (complete);
}
