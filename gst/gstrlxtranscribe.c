/* rlxtranscribe: turns speech into timed words, with a CTC model such as wav2vec2.
 *
 *   gst-launch-1.0 filesrc location=talk.wav ! decodebin ! audioconvert ! audioresample \
 *       ! rlxtranscribe ! rlxrwkv unit=sentence ! srtenc ! filesink location=talk.srt
 *
 * Each buffer is one word in lower case, with its times. GAPs cover the time between, and the event
 * rstranscribe/final-transcript follows a pause of 1.5 s.
 */
#include "gstrlxtranscribe.h"

#define DEFAULT_LATENCY 8000

struct _GstRlxTranscribe {
  GstRlxFilter parent;
  RlxTranscriber *transcriber; /* under the job lock */
};

G_DEFINE_TYPE (GstRlxTranscribe, gst_rlx_transcribe, gst_rlx_filter_get_type ())

static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE (
    "sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS (GST_RLX_AUDIO_CAPS));
static GstStaticPadTemplate source_template = GST_STATIC_PAD_TEMPLATE (
    "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS ("text/x-raw, format = (string) utf8"));

static RlxTranscriber *
transcriber_of (gpointer element)
{
  return GST_RLX_TRANSCRIBE (element)->transcriber;
}

static GstClockTime
get_latency (GstRlxFilter *element)
{
  guint latency = 0;
  g_object_get (element, "latency", &latency, NULL);
  return MAX (latency, RLX_LEAST_TRANSCRIPTION_LATENCY) * GST_MSECOND;
}

static gboolean
prepare (G_GNUC_UNUSED GstRlxFilter *element, gboolean is_audio, GError **error)
{
  if (!is_audio)
    g_set_error_literal (
        error, RLX_ERROR, RLX_ERROR_INPUT,
        "the input is not raw audio; put \"decodebin ! audioconvert ! audioresample\" before this");
  return is_audio;
}

static gboolean
push_sound (GstRlxFilter *element, const RlxSound *sound, GError **error)
{
  return rlx_transcriber_push (transcriber_of (element), sound, error);
}

static gboolean
finish (GstRlxFilter *element, G_GNUC_UNUSED gboolean more_follows, GError **error)
{
  return rlx_transcriber_finish (transcriber_of (element), error);
}

static gpointer
pop (GstRlxFilter *element, G_GNUC_UNUSED guint64 *source, G_GNUC_UNUSED GError **error)
{
  g_autoptr (RlxText) word = rlx_transcriber_pop (transcriber_of (element));
  if (word && !*word->text)
    return gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM,
                                 gst_structure_new_empty ("rstranscribe/final-transcript"));
  return word ? gst_rlx_text_buffer_new (g_steal_pointer (&word->text), word->start, word->end)
              : NULL;
}

static RlxHeld
get_held (GstRlxFilter *element)
{
  return rlx_transcriber_get_held (transcriber_of (element));
}

static void
reset (GstRlxFilter *element)
{
  rlx_transcriber_reset (transcriber_of (element));
}

static gboolean
start (GstRlxElement *element, GError **error)
{
  GstRlxTranscribe *self = GST_RLX_TRANSCRIBE (element);
  g_autofree char *language = NULL;
  g_autoptr (RlxModel) model =
      gst_rlx_element_open_model (element, NULL, (RlxOptions){ .transcribe = TRUE }, error);
  if (!model
      || !(self->transcriber = rlx_transcriber_new (
               model, get_latency (GST_RLX_FILTER (self)) / GST_MSECOND, error)))
    return FALSE;
  gst_rlx_element_set_stream (element, rlx_transcriber_get_stream (self->transcriber));

  g_object_get (self, "language-code", &language, NULL);
  if (g_ascii_strncasecmp (language, "en", 2) != 0 && !gst_rlx_element_was_set (element, "model"))
    GST_ELEMENT_WARNING (
        self, RESOURCE, SETTINGS,
        ("the default model knows only English; set \"model\" to one for %s", language), (NULL));
  return TRUE;
}

static void
stop (GstRlxElement *element)
{
  g_clear_pointer (&GST_RLX_TRANSCRIBE (element)->transcriber, rlx_transcriber_free);
}

static void
gst_rlx_transcribe_init (G_GNUC_UNUSED GstRlxTranscribe *self)
{
}

static void
gst_rlx_transcribe_class_init (GstRlxTranscribeClass *klass)
{
  GstRlxFilterClass *filter_class = GST_RLX_FILTER_CLASS (klass);
  GParamSpec *settings[] = {
    gst_rlx_model_spec ("A wav2vec2 model with a CTC head", RLX_DEFAULT_TRANSCRIPTION_MODEL),
    g_param_spec_uint ("latency", "Latency",
                       "The longest from a word's start to its buffer, in milliseconds; at least "
                       "1000 is used. Less makes more errors, and more work",
                       0, G_MAXUINT, DEFAULT_LATENCY, GST_RLX_SETTING),
    g_param_spec_string (
        "language-code", "Language code",
        "The language that is spoken, which the model must know. It does not choose the model",
        "en-US", GST_RLX_SETTING),
  };
  GST_RLX_ELEMENT_CLASS (klass)->start = start;
  GST_RLX_ELEMENT_CLASS (klass)->stop = stop;
  filter_class->prepare = prepare;
  filter_class->push_sound = push_sound;
  filter_class->finish = finish;
  filter_class->pop = pop;
  filter_class->get_held = get_held;
  filter_class->reset = reset;
  filter_class->get_latency = get_latency;

  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &sink_template);
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &source_template);
  GST_DEBUG_CATEGORY_INIT (GST_RLX_ELEMENT_CLASS (klass)->debug, "rlxtranscribe", 0,
                           "Transcription");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Transcriber",
                                         "Filter/Audio/Text", "Turns speech into timed words",
                                         "The rlx authors");
  gst_rlx_element_class_install_settings (klass, settings, G_N_ELEMENTS (settings));
}
