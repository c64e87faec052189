#include <cJSON.h>
#include <math.h>
#include <string.h>

#include "base/common.h"
#include "jobs/embed/embedder.h"

/* Nine digits read back as the same float. */
#define DIGITS 9
/* The most bytes that a value takes with its comma, or touches. */
#define VALUE_ROOM 24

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
append_string (GString *line, const char *key, const char *text)
{
  char *json =
      cJSON_PrintUnformatted (&(cJSON){ .type = cJSON_String, .valuestring = (char *) text });
  g_string_append_printf (line, "\"%s\": ", key);
  for (const char *at = json; *at; at++) {
    /* These are valid in JSON, but many readers split lines at them. */
    gboolean splits =
        !strncmp (at, "\xc2\x85", 2) || !strncmp (at, "\u2028", 3) || !strncmp (at, "\u2029", 3);
    if (splits) {
      g_string_append_printf (line, "\\u%04x", g_utf8_get_char (at));
      at = g_utf8_next_char (at) - 1;
    } else {
      g_string_append_c (line, *at);
    }
  }
  g_string_append (line, ", ");
  cJSON_free (json);
}

static void
append_setting (GString *fields, RlxEmbedder *embedder, const char *name)
{
  GParamSpec *spec = g_object_class_find_property (G_OBJECT_GET_CLASS (embedder), name);
  g_auto (GValue) value = G_VALUE_INIT;
  g_object_get_property (G_OBJECT (embedder), name, &value);
  if (g_param_value_defaults (spec, &value))
    return;
  if (G_VALUE_HOLDS_UINT (&value)) {
    g_string_append_printf (fields, "\"%s\": %u, ", name, g_value_get_uint (&value));
  } else if (G_VALUE_HOLDS_ENUM (&value)) {
    GEnumClass *choices = G_PARAM_SPEC_ENUM (spec)->enum_class;
    append_string (fields, name, g_enum_get_value (choices, g_value_get_enum (&value))->value_nick);
  } else {
    g_autofree char *text = g_utf8_make_valid (g_value_get_string (&value), -1);
    append_string (fields, name, text);
  }
}

char *
rlx_embedder_describe (RlxEmbedder *embedder)
{
  static const char *const settings[] = { "pooling", "layer", "dimensions", "prefix",
                                          "query-prefix" };
  const char *name =
      rlx_embedder_model_name (embedder, rlx_model_reads_audio (embedder->job.model));
  /* An index may be searched from any working directory. */
  g_autofree char *place = g_file_test (name, G_FILE_TEST_IS_DIR)
                               ? g_canonicalize_filename (name, NULL)
                               : g_strdup (name);
  g_autofree char *printable = g_utf8_make_valid (place, -1);
  GString *fields = g_string_new (", ");
  append_string (fields, "model", printable);
  for (gsize i = 0; i < G_N_ELEMENTS (settings); i++)
    append_setting (fields, embedder, settings[i]);
  return g_string_free (g_string_truncate (fields, fields->len - strlen (", ")), FALSE);
}

static void
write_three_digits (char *place, guint32 number)
{
  place[0] = (char) ('0' + number / 100);
  place[1] = (char) ('0' + number / 10 % 10);
  place[2] = (char) ('0' + number % 10);
}

/* printf takes ten times as long, so it gets only the rare sizes. Returns the end. */
static char *
write_float (char *place, float value)
{
  static const double limits[] = { 1e3, 1e2, 1e1, 1, 1e-1, 1e-2, 1e-3, 1e-4 };
  static const double factors[] = { 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13 };
  double size = fabsf (value);
  if (!(size >= 1e-5 && size < 9999))
    return place + strlen (g_ascii_formatd (place, VALUE_ROOM, "%.9g", value));

  guint range = 0;
  for (gsize i = 0; i < G_N_ELEMENTS (limits); i++)
    range += size < limits[i];
  guint32 number = (guint32) lrint (size * factors[range]);
  char digits[DIGITS + 4] = { 0 };
  write_three_digits (digits, number / 1000000);
  write_three_digits (digits + 3, number / 1000 % 1000);
  write_three_digits (digits + 6, number % 1000);

  *place = '-';
  place += value < 0;
  if (range < 4) {
    guint whole = 4 - range;
    memcpy (place, digits, 4);
    place[whole] = '.';
    memcpy (place + whole + 1, digits + whole, DIGITS);
    return place + DIGITS + 1;
  }
  memcpy (place, "0.0000", sizeof "0.0000");
  memcpy (place + range - 2, digits, DIGITS);
  return place + range - 2 + DIGITS;
}

static char *
write_line (const RlxEmbedding *embedding, double start, double end, const char *last_fields)
{
  GString *line = g_string_sized_new (VALUE_ROOM * (gsize) embedding->dimensions + 256);
  g_string_append_c (line, '{');
  append_time (line, "start", start);
  append_time (line, "end", end);
  if (embedding->text)
    append_string (line, "text", embedding->text);
  g_string_append (line, "\"embedding\": [");
  gsize length = line->len;
  char *place =
      g_string_set_size (line, length + VALUE_ROOM * (gsize) embedding->dimensions)->str + length;
  for (guint i = 0; i < embedding->dimensions; i++) {
    if (i) {
      *place++ = ',';
      *place++ = ' ';
    }
    place = write_float (place, embedding->values[i]);
  }
  g_string_truncate (line, place - line->str);
  g_string_append (g_string_append_c (line, ']'), last_fields);
  return g_string_free (g_string_append (line, "}\n"), FALSE);
}

char *
rlx_embedding_to_json (const RlxEmbedding *embedding, double start, double end)
{
  g_return_val_if_fail (embedding, NULL);
  return write_line (embedding, start, end, "");
}

char *
rlx_embedder_to_json (const RlxEmbedder *embedder, const RlxEmbedding *embedding, double start,
                      double end)
{
  g_return_val_if_fail (RLX_IS_STARTED (embedder) && embedding, NULL);
  return write_line (embedding, start, end, embedder->origin);
}
