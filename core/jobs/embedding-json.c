#include <cJSON.h>

#include "common.h"

static void
append_number (GString *line, const char *format, double value)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  g_string_append (line, g_ascii_formatd (digits, sizeof digits, format, value));
}

static void
append_time (GString *line, const char *key, double seconds)
{
  if (seconds < 0)
    return;
  g_string_append_printf (line, "\"%s\": ", key);
  append_number (line, "%.15g", seconds);
  g_string_append (line, ", ");
}

static void
append_text (GString *line, const char *text)
{
  char *json =
      cJSON_PrintUnformatted (&(cJSON){ .type = cJSON_String, .valuestring = (char *) text });
  g_autoptr (GString) quoted = g_string_new (json);
  cJSON_free (json);
  /* Valid in JSON, but many readers split lines at them. */
  g_string_replace (quoted, "\xc2\x85", "\\u0085", 0);
  g_string_replace (quoted, "\u2028", "\\u2028", 0);
  g_string_replace (quoted, "\u2029", "\\u2029", 0);
  g_string_append_printf (line, "\"text\": %s, ", quoted->str);
}

char *
rlx_embedding_to_json (const RlxEmbedding *embedding, double start, double end)
{
  GString *line = g_string_sized_new (16 * (gsize) embedding->dimensions);
  g_string_append_c (line, '{');
  append_time (line, "start", start);
  append_time (line, "end", end);
  if (embedding->text)
    append_text (line, embedding->text);
  g_string_append (line, "\"embedding\": [");
  for (guint i = 0; i < embedding->dimensions; i++) {
    g_string_append (line, i ? ", " : "");
    /* Nine digits read back as the same float. */
    append_number (line, "%.9g", embedding->values[i]);
  }
  return g_string_free (g_string_append (line, "]}\n"), FALSE);
}
