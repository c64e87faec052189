/* The input is a byte of options, and then a recogniser's JSON. Any cut into buffers must give the
 * same results, which are words in UTF-8 whose times only go forward. */
#include <string.h>

#include "fuzz.h"
#include "rlx-job.h"

void
fuzz_start (void)
{
}

static gboolean
take_results (RlxJob *job, gint64 *position, GString *log)
{
  GError *error = NULL;
  for (RlxResult *result = NULL; (result = rlx_job_pop (job, &error)); rlx_result_free (result)) {
    if (result->kind == RLX_RESULT_TEXT)
      g_assert_true (*result->text && !strpbrk (result->text, " \n"));
    if (result->start >= 0) {
      g_assert_true (result->start >= *position && result->end >= result->start);
      *position = result->end;
    }
    g_string_append_printf (log, "%d %s %s %" G_GINT64_FORMAT "\n", result->kind,
                            result->text ? result->text : "", result->label ? result->label : "",
                            result->start);
  }
  return fuzz_succeeded (!error, &error);
}

/* Returns NULL if the bytes are not text. */
static char *
parse (const guint8 *data, gsize size, guint options, gsize cut)
{
  g_autoptr (RlxJob) job =
      g_object_new (rlx_word_parser_get_type (), "partials", !(options & 1), NULL);
  g_autoptr (GString) log = g_string_new (NULL);
  gint64 position = 0;
  gboolean goes_on = TRUE;
  rlx_job_describe_input (job, options & 2 ? RLX_SOURCE_LIVE : RLX_SOURCE_FILE, RLX_TEXT_BYTES);
  g_assert_true (rlx_job_start (job, NULL));
  for (gsize at = 0; goes_on && at < size; at += cut) {
    if (!rlx_job_push_text (job, data + at, MIN (cut, size - at), NULL))
      return NULL;
    goes_on = take_results (job, &position, log);
  }
  if (goes_on && !rlx_job_finish (job, FALSE, NULL))
    return NULL;
  take_results (job, &position, log);
  g_assert_true (g_utf8_validate_len (log->str, log->len, NULL));
  return g_string_free (g_steal_pointer (&log), FALSE);
}

void
fuzz_one (const guint8 *data, gsize size)
{
  if (!size--)
    return;
  guint options = *data++;
  g_autofree char *whole = parse (data, size, options, size);
  g_autofree char *from_parts = parse (data, size, options, 1 + (options >> 2));
  if (whole && from_parts)
    g_assert_cmpstr (whole, ==, from_parts);
}
