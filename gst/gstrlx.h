/* The plugin's elements. */
#pragma once

#include "gstrlxfilter.h"

G_DECLARE_FINAL_TYPE (GstRlxEmbed, gst_rlx_embed, GST_RLX, EMBED, GstRlxFilter)
G_DECLARE_FINAL_TYPE (GstRlxMatch, gst_rlx_match, GST_RLX, MATCH, GstRlxFilter)
G_DECLARE_FINAL_TYPE (GstRlxRwkv, gst_rlx_rwkv, GST_RLX, RWKV, GstRlxFilter)
G_DECLARE_FINAL_TYPE (GstRlxTranscribe, gst_rlx_transcribe, GST_RLX, TRANSCRIBE, GstRlxFilter)
G_DECLARE_FINAL_TYPE (GstRlxWordParse, gst_rlx_word_parse, GST_RLX, WORD_PARSE, GstRlxFilter)
