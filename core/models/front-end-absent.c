/* Stands in for front-end.c in a build without audio. */
#include "base/common.h"
#include "models/front-end.h"
#include "rlx.h"

gboolean
rlx_front_end_init (RlxFrontEnd *front_end, G_GNUC_UNUSED const char *folder,
                    G_GNUC_UNUSED guint mel_bins, GError **error)
{
  *front_end = (RlxFrontEnd){ 0 };
  return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "this rlx was built without audio");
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
