/* rlxtranscribe: turns speech into timed words, with a CTC model such as wav2vec2.
 *
 *   gst-launch-1.0 filesrc location=talk.wav ! decodebin ! audioconvert ! audioresample \
 *       ! rlxtranscribe ! rlxrwkv unit=sentence ! srtenc ! filesink location=talk.srt
 *
 * Each buffer is one word in lower case, with its times. GAPs cover the time between, and the event
 * rstranscribe/final-transcript follows a pause of 1.5 s.
 */
#include "gstrlx.h"

struct _GstRlxTranscribe {
  GstRlxFilter parent;
};

G_DEFINE_TYPE (GstRlxTranscribe, gst_rlx_transcribe, gst_rlx_filter_get_type ())

static void
gst_rlx_transcribe_init (G_GNUC_UNUSED GstRlxTranscribe *self)
{
}

static void
gst_rlx_transcribe_class_init (GstRlxTranscribeClass *klass)
{
  GST_RLX_FILTER_CLASS (klass)->runs_behind = TRUE;
  gst_rlx_filter_class_set_up (klass, "rlxtranscribe", rlx_transcriber_get_type (),
                               GST_RLX_AUDIO_CAPS, GST_RLX_UTF8_CAPS);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Transcriber",
                                         "Filter/Audio/Text", "Turns speech into timed words",
                                         "The rlx authors");
}
