#pragma once

#include "gstrlxfilter.h"

G_DECLARE_FINAL_TYPE (GstRlxTranscribe, gst_rlx_transcribe, GST_RLX, TRANSCRIBE, GstRlxFilter)
