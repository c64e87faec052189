/* Stands in for what needs libraries of sound, in a build without audio. */
#include "audio/log-mel.h"
#include "base/common.h"
#include "rlx.h"

static gboolean
refuse (GError **error)
{
  return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "this rlx was built without audio");
}

RlxSound *
rlx_sound_convert (G_GNUC_UNUSED const float *samples, G_GNUC_UNUSED gsize frames,
                   G_GNUC_UNUSED guint channels, G_GNUC_UNUSED guint rate, GError **error)
{
  refuse (error);
  return NULL;
}

RlxSound *
rlx_sound_read (G_GNUC_UNUSED const char *path, GError **error)
{
  refuse (error);
  return NULL;
}

RlxLogMel *
rlx_log_mel_new (G_GNUC_UNUSED RlxMelKind kind, G_GNUC_UNUSED guint bins)
{
  g_assert_not_reached ();
}

void
rlx_log_mel_free (G_GNUC_UNUSED RlxLogMel *log_mel)
{
  g_assert_not_reached ();
}

void
rlx_mel_powers (G_GNUC_UNUSED const RlxLogMel *log_mel, G_GNUC_UNUSED const float *samples,
                G_GNUC_UNUSED gsize count, G_GNUC_UNUSED gsize first, G_GNUC_UNUSED gsize end,
                G_GNUC_UNUSED float *powers)
{
  g_assert_not_reached ();
}

void
rlx_mel_scale_for_whisper (G_GNUC_UNUSED float *values, G_GNUC_UNUSED gsize count)
{
  g_assert_not_reached ();
}
