#include "jobs/parse/tree.h"

#include <string.h>

#include "jobs/parse/splitter.h"

#define LARGEST_EXPONENT 9999

static const char *
skip_string (const char *at, const char *end)
{
  for (at++; at < end && *at != '"'; at++)
    at += *at == '\\' && at + 1 < end;
  return at < end ? at + 1 : end;
}

static const char *
skip_digits (const char *at, const char *end)
{
  while (at < end && g_ascii_isdigit (*at))
    at++;
  return at;
}

/* Writes 1.25 as 125e-2, because cJSON reads a point by the locale, and in some it fails. Vosk
 * writes by its own locale, so after a key, where JSON allows no such thing, 1,25 is the same. */
static const char *
copy_number (const char *at, const char *end, gboolean follows_key, GString *copy)
{
  const char *point = skip_digits (at, end);
  gboolean has_point = point < end && (*point == '.' || (*point == ',' && follows_key));
  const char *stop = has_point ? skip_digits (point + 1, end) : point;
  g_string_append_len (copy, at, point - at);
  if (stop <= point + 1)
    return point;

  gint64 exponent = 0, decimals = stop - (point + 1);
  g_string_append_len (copy, point + 1, decimals);
  if (end - stop > 2 && (*stop == 'e' || *stop == 'E')) {
    const char *digits = stop + 1 + (stop[1] == '-' || stop[1] == '+');
    gint64 sign = stop[1] == '-' ? -1 : 1;
    if (g_ascii_isdigit (*digits))
      for (stop = digits; stop < end && g_ascii_isdigit (*stop); stop++)
        exponent = MIN (exponent * 10 + (*stop - '0'), LARGEST_EXPONENT);
    exponent *= sign;
  }
  char suffix[24];
  g_snprintf (suffix, sizeof suffix, "e%" G_GINT64_FORMAT, exponent - decimals);
  g_string_append (copy, suffix);
  return stop;
}

/* The length of what Python or C++ writes for a number that is not finite, or 0. */
static gsize
measure_not_finite (const char *at, const char *end)
{
  static const char *const names[] = { "nan", "infinity", "inf" };
  gsize sign = *at == '-';
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    gsize length = strlen (names[i]);
    if ((gsize) (end - at) >= sign + length && !g_ascii_strncasecmp (at + sign, names[i], length))
      return sign + length;
  }
  return 0;
}

/* Stops once the copy has the given length, and returns how much of the text that took. */
static gsize
copy_mended (const char *text, gsize length, gsize most, GString *copy)
{
  const char *at = text, *end = text + length;
  for (gboolean follows_key = FALSE; at < end && copy->len < most;) {
    char c = *at;
    gsize not_finite = strchr ("-nNiI", c) ? measure_not_finite (at, end) : 0;
    if (c == '"') {
      const char *next = skip_string (at, end);
      g_string_append_len (copy, at, next - at);
      at = next;
    } else if (g_ascii_isdigit (c)) {
      at = copy_number (at, end, follows_key, copy);
    } else if (not_finite) {
      g_string_append (copy, "null");
      at += not_finite;
    } else {
      g_string_append_c (copy, *at++);
    }
    follows_key = c == ':' || (follows_key && (c == '-' || g_ascii_isspace (c)));
  }
  return at - text;
}

/* Hours of speech pass the limits of rlx_json_parse (), which are for a model's files. */
cJSON *
rlx_tree_parse (const char *text, gsize length, gsize *wrong_place)
{
  g_autoptr (GString) copy = g_string_sized_new (length);
  copy_mended (text, length, G_MAXSIZE, copy);
  const char *stop = copy->str;
  cJSON *root = cJSON_ParseWithLengthOpts (copy->str, copy->len + 1, &stop, FALSE);
  gsize place = stop - copy->str;
  if (!root)
    *wrong_place = copy_mended (text, length, place, g_string_truncate (copy, 0));
  return root;
}

static gsize
find_last_closer (const char *text, gsize length)
{
  const char *last = text, *end = text + length;
  for (const char *at = text; at < end; at = *at == '"' ? skip_string (at, end) : at + 1)
    if (*at == '}' || *at == ']')
      last = at + 1;
  return last - text;
}

static GString *
close_brackets (const char *text, gsize length)
{
  char closers[RLX_SPLIT_MOST_DEPTH];
  guint depth = 0;
  const char *end = text + find_last_closer (text, length);
  for (const char *at = text; at < end; at = *at == '"' ? skip_string (at, end) : at + 1) {
    if ((*at == '{' || *at == '[') && depth < RLX_SPLIT_MOST_DEPTH)
      closers[depth++] = *at == '{' ? '}' : ']';
    else if ((*at == '}' || *at == ']') && depth)
      depth--;
  }
  GString *closed = g_string_new_len (text, end - text);
  while (depth)
    g_string_append_c (closed, closers[--depth]);
  return closed;
}

cJSON *
rlx_tree_salvage (const char *text, gsize length)
{
  cJSON *root = NULL;
  /* The parser may find a fault before the one that the splitter saw. */
  for (guint tries = 0; tries < 2 && !root; tries++) {
    g_autoptr (GString) closed = close_brackets (text, length);
    gsize wrong_place = length;
    root = rlx_tree_parse (closed->str, closed->len, &wrong_place);
    length = MIN (length, wrong_place);
  }
  return root;
}
