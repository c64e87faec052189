/* Stands in for what needs libraries of sound, in a build without audio. */
#include "base/common.h"
#include "models/front-end.h"
#include "rlx.h"

static gboolean
refuse (GError **error)
{
  return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "this rlx was built without audio");
}

gboolean
rlx_front_end_init (RlxFrontEnd *front_end, G_GNUC_UNUSED const char *folder,
                    G_GNUC_UNUSED guint mel_bins, GError **error)
{
  *front_end = (RlxFrontEnd){ 0 };
  return refuse (error);
}

void
rlx_front_end_clear (G_GNUC_UNUSED RlxFrontEnd *front_end)
{
}

guint
rlx_front_end_tokens (G_GNUC_UNUSED const RlxFrontEnd *front_end, G_GNUC_UNUSED gsize samples)
{
  g_assert_not_reached ();
}

guint
rlx_front_end_run (G_GNUC_UNUSED const RlxFrontEnd *front_end, G_GNUC_UNUSED const float *samples,
                   G_GNUC_UNUSED gsize count, G_GNUC_UNUSED GArray *rows)
{
  g_assert_not_reached ();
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
