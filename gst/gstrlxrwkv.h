#pragma once

#include "gstrlxfilter.h"

G_DECLARE_FINAL_TYPE (GstRlxRwkv, gst_rlx_rwkv, GST_RLX, RWKV, GstRlxFilter)
