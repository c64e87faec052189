#pragma once

#include "gstrlxtext.h"

G_DECLARE_FINAL_TYPE (GstRlxRwkv, gst_rlx_rwkv, GST_RLX, RWKV, GstRlxText)
