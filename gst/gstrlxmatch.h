#pragma once

#include "gstrlxencoder.h"

G_DECLARE_FINAL_TYPE (GstRlxMatch, gst_rlx_match, GST_RLX, MATCH, GstRlxEncoder)
