#include "base/common.h"
#include "rlx.h"

GQuark
rlx_error_quark (void)
{
  return g_quark_from_static_string (RLX_ERROR_DOMAIN);
}
