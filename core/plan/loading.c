#include "plan/loading.h"

#include "base/common.h"
#include "rlx.h"

gboolean
rlx_loading_may_go_on (const gint *cancelled, GError **error)
{
  if (rlx_is_cancelled (cancelled))
    return rlx_fail (error, RLX_ERROR_CANCELLED, "loading was cancelled");
  return TRUE;
}
