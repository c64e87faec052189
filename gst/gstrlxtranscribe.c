/* rlxtranscribe: turns speech into timed words, with Parakeet, Whisper or wav2vec2.
 *
 *   gst-launch-1.0 filesrc location=talk.wav ! decodebin ! audioconvert ! audioresample \
 *       ! rlxtranscribe ! rlxrwkv unit=sentence ! srtenc ! filesink location=talk.srt
 *
 * Each buffer is one word as the model writes it, with its times, and a custom meta RlxWordMeta
 * whose field "confidence" is a double from 0 to 1. GAPs cover the time between, and the event
 * rstranscribe/final-transcript follows a pause of 1.5 s. The tag language-code says what is
 * written, where that is known.
 */
#include "gstrlx.h"

struct _GstRlxTranscribe {
  GstRlxFilter parent;
};

G_DEFINE_TYPE (GstRlxTranscribe, gst_rlx_transcribe, gst_rlx_filter_get_type ())

#define WORD_META "RlxWordMeta"

static gpointer
wrap (G_GNUC_UNUSED GstRlxFilter *filter, const RlxResult *result)
{
  GstBuffer *buffer = gst_rlx_text_buffer_new (result->text);
  gst_structure_set (gst_custom_meta_get_structure (gst_buffer_add_custom_meta (buffer, WORD_META)),
                     "confidence", G_TYPE_DOUBLE, result->score, NULL);
  return buffer;
}

static void
gst_rlx_transcribe_init (G_GNUC_UNUSED GstRlxTranscribe *self)
{
}

static void
gst_rlx_transcribe_class_init (GstRlxTranscribeClass *klass)
{
  static const char *no_tags[] = { NULL };
  gst_meta_register_custom (WORD_META, no_tags, NULL, NULL, NULL);
  GST_RLX_FILTER_CLASS (klass)->runs_behind = TRUE;
  GST_RLX_FILTER_CLASS (klass)->wrap = wrap;
  gst_rlx_filter_class_set_up (klass, "rlxtranscribe", rlx_transcriber_get_type (),
                               GST_RLX_AUDIO_CAPS, GST_RLX_UTF8_CAPS);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Transcriber",
                                         "Filter/Audio/Text", "Turns speech into timed words",
                                         "The rlx authors");
}
