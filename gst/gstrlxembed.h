#pragma once

#include "gstrlxencoder.h"

G_DECLARE_FINAL_TYPE (GstRlxEmbed, gst_rlx_embed, GST_RLX, EMBED, GstRlxEncoder)
