/* rlxwordparse: turns the JSON of Vosk, Whisper, Deepgram or Amazon Transcribe into timed words.
 *
 *   gst-launch-1.0 filesrc location=talk.json ! rlxwordparse ! rlxrwkv unit=sentence ! srtenc \
 *       ! filesink location=talk.srt
 *
 * Each buffer is one word, with the recogniser's marks, case and times. A word goes out once: when
 * partial results agree on it, or at the final result. GAPs cover the time between words. Events:
 *
 *   rstranscribe/final-transcript   an utterance or a whole transcript has ended
 *   rstranscribe/speaker-change     the string "speaker" says what follows; NULL if it is not known
 */
#include "gstrlx.h"

/* Text is not first, because buffers of JSON have no "framing". */
#define SINK_CAPS "application/x-json; application/json; text/plain; " GST_RLX_UTF8_CAPS

struct _GstRlxWordParse {
  GstRlxFilter parent;
};

G_DEFINE_TYPE (GstRlxWordParse, gst_rlx_word_parse, gst_rlx_filter_get_type ())

/* Downstream reads untimed buffers as running text, where only a space parts two words. */
static gpointer
wrap (G_GNUC_UNUSED GstRlxFilter *filter, const RlxResult *result)
{
  g_autofree char *text = g_strconcat (result->text, result->start < 0 ? " " : "", NULL);
  return gst_rlx_text_buffer_new (text);
}

static void
gst_rlx_word_parse_init (G_GNUC_UNUSED GstRlxWordParse *self)
{
}

static void
gst_rlx_word_parse_class_init (GstRlxWordParseClass *klass)
{
  GST_RLX_FILTER_CLASS (klass)->wrap = wrap;
  gst_rlx_filter_class_set_up (klass, "rlxwordparse", rlx_word_parser_get_type (), SINK_CAPS,
                               GST_RLX_UTF8_CAPS);
  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Word parser", "Filter/Parser/Text",
      "Turns the JSON of Vosk, Whisper, Deepgram or Amazon Transcribe into timed words",
      "The rlx authors");
}
