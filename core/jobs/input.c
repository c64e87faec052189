/* What happens to input before a job sees it: bytes become text, and sound is mended. */
#include <string.h>

#include "base/common.h"
#include "files/decoder.h"
#include "jobs/job.h"

/* A pipe may be a file or a live source. A binary file shows what it is within this many bytes. */
#define HEADER_BYTES 256

void
rlx_job_describe_input (RlxJob *job, RlxSource source, RlxTextFormat format)
{
  g_return_if_fail (RLX_IS_JOB (job));
  gboolean is_file = source == RLX_SOURCE_FILE;
  job->source = source;
  job->format = format;
  rlx_decoder_set_binary_limit (job->decoder, is_file                     ? G_MAXUINT64
                                              : source == RLX_SOURCE_PIPE ? HEADER_BYTES
                                                                          : 1);
  rlx_decoder_set_binary_limit (job->unit_decoder, is_file ? G_MAXUINT64 : 0);
}

/* A source that sends one bad byte will send more, so only the first is told of. */
static void
warn_once (RlxJob *job, const char *message)
{
  if (message && !job->has_warned)
    rlx_job_warn (job, "%s", message);
  job->has_warned |= message != NULL;
}

static void
pass_on_warning (RlxJob *job, RlxDecoder *decoder)
{
  g_autofree char *warning = rlx_decoder_take_warning (decoder);
  warn_once (job, warning);
}

static gboolean
require_input (RlxJob *job, gboolean is_sound, GError **error)
{
  if (rlx_job_reads_sound (job) != is_sound)
    return rlx_fail (error, RLX_ERROR_SETTING, "this %s reads %s", G_OBJECT_TYPE_NAME (job),
                     is_sound ? "text, not sound" : "sound, not text");
  return TRUE;
}

gboolean
rlx_job_push_utf8 (RlxJob *job, const char *text, GError **error)
{
  g_return_val_if_fail (RLX_IS_STARTED (job) && text, FALSE);
  RLX_LOCK_JOB (job);
  if (!rlx_require_utf8 (text, error))
    return FALSE;
  return RLX_JOB_GET_CLASS (job)->push_text (job, text, error);
}

gboolean
rlx_job_push_utf8_unit (RlxJob *job, const RlxText *unit, GError **error)
{
  g_return_val_if_fail (RLX_IS_STARTED (job) && unit && unit->text, FALSE);
  RLX_LOCK_JOB (job);
  if (!rlx_require_utf8 (unit->text, error))
    return FALSE;
  return RLX_JOB_GET_CLASS (job)->push_unit (job, unit, error);
}

gboolean
rlx_job_push_text (RlxJob *job, const guint8 *bytes, gsize length, GError **error)
{
  g_return_val_if_fail (RLX_IS_STARTED (job), FALSE);
  RLX_LOCK_JOB (job);
  g_autoptr (GString) text = g_string_new (NULL);
  if (!require_input (job, FALSE, error))
    return FALSE;
  if (rlx_decoder_push (job->decoder, bytes, length, text, error)) {
    pass_on_warning (job, job->decoder);
    return RLX_JOB_GET_CLASS (job)->push_text (job, text->str, error);
  }
  const char *line_end = strrchr (text->str, '\n');
  g_string_truncate (text, line_end ? line_end + 1 - text->str : 0);
  RLX_JOB_GET_CLASS (job)->push_text (job, text->str, NULL);
  return FALSE;
}

gboolean
rlx_job_end_input (RlxJob *job, GError **error)
{
  g_autoptr (GString) rest = g_string_new (NULL);
  if (!rlx_decoder_finish (job->decoder, rest, error))
    return FALSE;
  pass_on_warning (job, job->decoder);
  if (rlx_mender_end_silent (&job->mender))
    warn_once (job, "all of the sound was silent. The input may be muted, or be stereo in opposite "
                    "phase, which cancels out; then take one channel with audioconvert "
                    "mix-matrix=\"<<(float)1.0,(float)0.0>>\"");
  job->has_warned = FALSE;
  return rest->len ? RLX_JOB_GET_CLASS (job)->push_text (job, rest->str, error) : TRUE;
}

static char *
decode_unit (RlxJob *job, const guint8 *bytes, gsize length, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  /* Some elements count a string's terminator. In UTF-16, a zero byte is half a character. */
  gsize trimmed = length;
  while (trimmed && !bytes[trimmed - 1] && bytes[0] < 0xfe)
    trimmed--;
  gboolean is_utf8 = !job->encoding
                     || (job->format != RLX_TEXT_BYTES
                         && g_utf8_validate_len ((const char *) bytes, trimmed, NULL));
  rlx_decoder_jump (job->unit_decoder);
  if (!rlx_decoder_set_encoding (job->unit_decoder, is_utf8 ? NULL : job->encoding, error))
    return NULL;
  if (!rlx_decoder_push (job->unit_decoder, bytes, is_utf8 ? trimmed : length, text, error))
    return NULL;
  if (!rlx_decoder_finish (job->unit_decoder, text, error))
    return NULL;
  pass_on_warning (job, job->unit_decoder);
  return job->format == RLX_TEXT_MARKUP && !job->keeps_markup ? rlx_strip_markup (text->str)
                                                              : g_strdup (text->str);
}

gboolean
rlx_job_push_unit (RlxJob *job, const guint8 *bytes, gsize length, gint64 start, gint64 end,
                   guint64 source, GError **error)
{
  g_return_val_if_fail (RLX_IS_STARTED (job) && (bytes || !length), FALSE);
  RLX_LOCK_JOB (job);
  if (!require_input (job, FALSE, error))
    return FALSE;
  g_autofree char *text = decode_unit (job, bytes, length, error);
  if (!text)
    return FALSE;
  RlxText unit = { text, CLAMP (start, RLX_NO_TIME, RLX_FOREVER),
                   CLAMP (end, RLX_NO_TIME, RLX_FOREVER), source };
  return RLX_JOB_GET_CLASS (job)->push_unit (job, &unit, error);
}

gboolean
rlx_job_miss_sound (RlxJob *job, gint64 time, GError **error)
{
  return rlx_mender_miss (&job->mender, time) ? rlx_job_finish (job, TRUE, error) : TRUE;
}

gboolean
rlx_job_push_sound (RlxJob *job, const float *samples, gsize count, gint64 start, GError **error)
{
  g_return_val_if_fail (RLX_IS_STARTED (job) && (samples || !count), FALSE);
  if (!require_input (job, TRUE, error))
    return FALSE;
  start = MIN (start, RLX_FOREVER);
  if (rlx_mender_breaks_at (&job->mender, start) && !rlx_job_finish (job, TRUE, error))
    return FALSE;
  gboolean has_bad_samples = FALSE;
  g_autoptr (RlxSound) sound =
      rlx_mender_mend (&job->mender, samples, count, start, &has_bad_samples);
  if (has_bad_samples)
    warn_once (job, "the sound has samples that are not numbers, or lie far above full scale; "
                    "they are replaced with silence");
  return RLX_JOB_GET_CLASS (job)->push_sound (job, sound, error);
}

gboolean
rlx_job_push_unbroken_sound (RlxJob *job, const RlxSound *sound, GError **error)
{
  g_return_val_if_fail (RLX_IS_STARTED (job) && sound, FALSE);
  g_autoptr (RlxSound) clean = rlx_mender_clean (&job->mender, sound);
  return RLX_JOB_GET_CLASS (job)->push_sound (job, clean, error);
}
