/* Drives a word parser, and writes its results as text. Times are milliseconds.
 *
 * In JSON that a test gives, ' stands for ". Results are parted by spaces: a word is TEXT or
 * TEXT@START-END, a pause is |, a change of speaker is <LABEL>, and an error is !MESSAGE. */
#pragma once

#include <string.h>

#include "rlx-job.h"
#include "support/testing.h"

typedef struct {
  RlxJob *job;
  GString *results;
  gboolean hides_times, has_failed;
  guint warnings;
  gint64 position;
} Parser;

static inline void
count_warning (G_GNUC_UNUSED RlxJob *job, gboolean is_warning, G_GNUC_UNUSED const char *message,
               Parser *parser)
{
  parser->warnings += is_warning;
}

/* Properties may be set until the first push. */
static inline Parser *
parser_new (RlxSource source)
{
  Parser *parser = g_new0 (Parser, 1);
  parser->job = g_object_new (rlx_word_parser_get_type (), NULL);
  g_signal_connect (parser->job, "notice", G_CALLBACK (count_warning), parser);
  rlx_job_describe_input (parser->job, source, RLX_TEXT_BYTES);
  return parser;
}

static inline void
parser_free (Parser *parser)
{
  g_object_unref (parser->job);
  if (parser->results)
    g_string_free (parser->results, TRUE);
  g_free (parser);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Parser, parser_free)

static inline void
parser_write (Parser *parser, const RlxResult *result)
{
  if (result->kind == RLX_RESULT_PAUSE)
    g_string_append (parser->results, " |");
  else if (result->kind == RLX_RESULT_SPEAKER)
    g_string_append_printf (parser->results, " <%s>", result->label ? result->label : "");
  else
    g_string_append_printf (parser->results, " %s", result->text);
  if (result->start < 0)
    return;
  g_assert_cmpint (result->start, >=, parser->position);
  g_assert_cmpint (result->end, >=, result->start);
  parser->position = result->end;
  if (!parser->hides_times)
    g_string_append_printf (parser->results, "@%d-%d", (int) (result->start / 1000000),
                            (int) (result->end / 1000000));
}

/* With NULL, it ends the input. */
static inline void
parser_push_bytes (Parser *parser, const char *bytes, gsize length)
{
  g_autoptr (GError) error = NULL;
  if (!parser->results) {
    g_assert_true (rlx_job_start (parser->job, NULL));
    parser->results = g_string_new (NULL);
  }
  if (parser->has_failed)
    return;
  if (bytes)
    g_assert_true (rlx_job_push_text (parser->job, (const guint8 *) bytes, length, NULL));
  else
    g_assert_true (rlx_job_finish (parser->job, FALSE, NULL));
  for (RlxResult *result = NULL; (result = rlx_job_pop (parser->job, &error));
       rlx_result_free (result))
    parser_write (parser, result);
  parser->has_failed = error != NULL;
  if (error)
    g_string_append_printf (parser->results, " !%s", error->message);
}

static inline void
parser_push (Parser *parser, const char *json, gsize cut)
{
  g_autofree char *quoted = g_strdelimit (g_strdup (json), "'", '"');
  for (gsize at = 0, length = strlen (quoted); at < length; at += MIN (cut, length - at))
    parser_push_bytes (parser, quoted + at, MIN (cut, length - at));
}

/* Asserts what has come since the last time. A * stands for any text. */
static inline void
parser_expect (Parser *parser, const char *expected)
{
  const char *found = parser->results->str + (parser->results->len > 0);
  g_assert_true (g_utf8_validate (found, -1, NULL));
  if (!strchr (expected, '*') || !g_pattern_match_simple (expected, found))
    g_assert_cmpstr (found, ==, expected);
  g_string_truncate (parser->results, 0);
}

static inline void
parser_step (Parser *parser, const char *json, const char *expected)
{
  if (json)
    parser_push (parser, json, G_MAXSIZE);
  else
    parser_push_bytes (parser, NULL, 0);
  parser_expect (parser, expected);
}

/* A whole input, in one buffer and a byte at a time. */
static inline void
assert_parses (RlxSource source, const char *json, const char *expected, guint warnings)
{
  for (guint i = 0; i < 2; i++) {
    g_autoptr (Parser) parser = parser_new (source);
    parser->hides_times = !strchr (expected, '@');
    parser_push (parser, json, i ? 1 : G_MAXSIZE);
    parser_step (parser, NULL, expected);
    g_assert_cmpuint (parser->warnings, ==, warnings);
  }
}

static inline void
assert_file (const char *json, const char *expected)
{
  assert_parses (RLX_SOURCE_FILE, json, expected, 0);
}
