#include "gstrlx.h"
#include "config.h"

#define PACKAGE "rlx"

static gboolean
plugin_init (GstPlugin *plugin)
{
  return gst_element_register (plugin, "rlxrwkv", GST_RANK_NONE, gst_rlx_rwkv_get_type ())
         && gst_element_register (plugin, "rlxembed", GST_RANK_NONE, gst_rlx_embed_get_type ())
         && gst_element_register (plugin, "rlxmatch", GST_RANK_NONE, gst_rlx_match_get_type ())
         && gst_element_register (plugin, "rlxwordparse", GST_RANK_NONE,
                                  gst_rlx_word_parse_get_type ())
         && (!RLX_HAS_AUDIO
             || gst_element_register (plugin, "rlxtranscribe", GST_RANK_NONE,
                                      gst_rlx_transcribe_get_type ()));
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, rlx,
                   "Small neural models on live streams, on a Vulkan GPU or the CPU", plugin_init,
                   RLX_VERSION, "MIT/X11", PACKAGE, RLX_PACKAGE_ORIGIN)
