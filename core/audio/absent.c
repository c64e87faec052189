/* Stands in for what needs libraries of sound, in a build without audio. */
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
