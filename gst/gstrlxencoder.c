#include "gstrlxencoder.h"

#define AUDIO_WINDOW 2000
#define AUDIO_HOP 1000

typedef struct {
  /* One of them, under the job lock. */
  RlxSegmenter *segmenter;
  RlxSlicer *slicer;

  GstClockTime latency; /* the running job's, under the object lock */
} GstRlxEncoderPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (GstRlxEncoder, gst_rlx_encoder, gst_rlx_filter_get_type ())

static GstStaticPadTemplate sink_template =
    GST_STATIC_PAD_TEMPLATE ("sink", GST_PAD_SINK, GST_PAD_ALWAYS,
                             GST_STATIC_CAPS (GST_RLX_TEXT_CAPS "; " GST_RLX_AUDIO_CAPS));

static GstRlxEncoderPrivate *
private_of (gpointer element)
{
  return gst_rlx_encoder_get_instance_private (element);
}

static RlxSegmentOptions
read_segments (gpointer element, gboolean is_audio)
{
  RlxSegmentOptions options = { 0 };
  g_object_get (element, "unit", &options.unit, "window", &options.window, "hop", &options.hop,
                "window-words", &options.window_words, "hop-words", &options.hop_words, NULL);
  if (is_audio && !options.window)
    options.window = AUDIO_WINDOW;
  if (is_audio && !gst_rlx_element_was_set (element, "hop"))
    options.hop = MIN (AUDIO_HOP, options.window);
  return options;
}

gboolean
gst_rlx_encoding_init (GstRlxEncoding *encoding, GstRlxEncoder *element, gboolean is_audio,
                       GError **error)
{
  RlxOptions options = { 0 };
  RlxEmbedOptions *embedding = &encoding->embedding;
  *encoding = (GstRlxEncoding){ .segments = read_segments (element, is_audio) };
  g_object_get (element, "pooling", &options.pooling, "layer", &options.layer, "prefix",
                &embedding->prefix, "overflow", &embedding->overflow, "normalize",
                &embedding->normalize, "dimensions", &embedding->dimensions, NULL);
  if (is_audio && GST_RLX_ENCODER_GET_CLASS (element)->matches)
    options.pooling = RLX_POOLING_NONE;
  encoding->model = gst_rlx_element_open_model (GST_RLX_ELEMENT (element),
                                                is_audio ? RLX_DEFAULT_AUDIO_EMBEDDING_MODEL : NULL,
                                                options, error);
  return encoding->model && rlx_model_require_encoder (encoding->model, is_audio, error);
}

void
gst_rlx_encoding_clear (GstRlxEncoding *encoding)
{
  g_clear_pointer (&encoding->model, rlx_model_unref);
  g_free ((char *) encoding->embedding.prefix);
}

static void
set_latency (gpointer element, GstClockTime latency)
{
  GST_RLX_LOCK_OBJECT (element);
  private_of (element)->latency = latency;
}

static void
announce_latency (GstRlxFilter *element, GstClockTime latency)
{
  GstClockTime before = GST_RLX_FILTER_GET_CLASS (element)->get_latency (element);
  set_latency (element, latency);
  if (latency > before && !GST_RLX_FILTER_GET_CLASS (element)->passes_through)
    gst_element_post_message (GST_ELEMENT (element),
                              gst_message_new_latency (GST_OBJECT (element)));
}

/* Whether upstream can give nothing but this. */
static gboolean
upstream_is (gpointer element, const char *description)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "sink");
  g_autoptr (GstCaps) accepted = gst_static_pad_template_get_caps (&sink_template);
  g_autoptr (GstCaps) offered = gst_pad_peer_query_caps (pad, accepted);
  g_autoptr (GstCaps) kind = gst_caps_from_string (description);
  return !gst_caps_is_empty (offered) && gst_caps_is_subset (offered, kind);
}

static GstClockTime
get_latency (GstRlxFilter *element)
{
  RlxSegmentOptions options = read_segments (element, upstream_is (element, GST_RLX_AUDIO_CAPS));
  g_autoptr (RlxSegmenter) as_set = rlx_segmenter_new (&options, NULL);
  GST_RLX_LOCK_OBJECT (element);
  return MAX (private_of (element)->latency,
              as_set ? (GstClockTime) rlx_segmenter_get_latency (as_set) : 0);
}

static void
stop (GstRlxElement *element)
{
  g_clear_pointer (&private_of (element)->segmenter, rlx_segmenter_free);
  g_clear_pointer (&private_of (element)->slicer, rlx_slicer_free);
  set_latency (element, 0);
}

static gboolean
prepare (GstRlxFilter *element, gboolean is_audio, GError **error)
{
  GstRlxEncoder *self = GST_RLX_ENCODER (element);
  GstRlxEncoderPrivate *priv = private_of (self);
  const GstRlxEncoderClass *klass = GST_RLX_ENCODER_GET_CLASS (self);
  if (is_audio ? priv->slicer != NULL : priv->segmenter != NULL)
    return TRUE;

  RlxSegmentOptions options = read_segments (self, is_audio);
  if (is_audio && (options.window_words || options.hop_words)) {
    g_set_error_literal (
        error, RLX_ERROR, RLX_ERROR_SETTING,
        "sound has no words to count; set window and hop, not window-words and hop-words");
    return FALSE;
  }
  g_autoptr (RlxSegmenter) segmenter = rlx_segmenter_new (&options, error);
  g_auto (GstRlxEncoding) encoding = { 0 };
  if (!segmenter || !gst_rlx_encoding_init (&encoding, self, is_audio, error)
      || !klass->open (self, &encoding, error))
    return FALSE;
  stop (GST_RLX_ELEMENT (self));
  announce_latency (element, rlx_segmenter_get_latency (segmenter));
  if (is_audio)
    priv->slicer = rlx_slicer_new (&(RlxSliceOptions){
        .window = options.window, .hop = options.hop, .finds_events = klass->matches });
  else
    priv->segmenter = g_steal_pointer (&segmenter);
  return TRUE;
}

/* The model opens now, so that a missing one fails the state change. If upstream may send either
 * kind, one that works is enough until the input comes. */
static gboolean
start (GstRlxElement *element, GError **error)
{
  GstRlxFilter *self = GST_RLX_FILTER (element);
  gboolean is_audio = upstream_is (self, GST_RLX_AUDIO_CAPS);
  if (prepare (self, is_audio, error))
    return TRUE;
  if (is_audio || upstream_is (self, GST_RLX_TEXT_CAPS) || !prepare (self, TRUE, NULL))
    return FALSE;
  g_clear_error (error);
  return TRUE;
}

static gboolean
push (GstRlxFilter *element, const char *text, GError **error)
{
  return rlx_segmenter_push (private_of (element)->segmenter, text, error);
}

static gboolean
push_unit (GstRlxFilter *element, const RlxText *unit, GError **error)
{
  RlxSegmenter *segmenter = private_of (element)->segmenter;
  gint64 latency = rlx_segmenter_get_latency (segmenter);
  gboolean done = rlx_segmenter_push_unit (segmenter, unit, error);
  if (rlx_segmenter_get_latency (segmenter) != latency)
    announce_latency (element, rlx_segmenter_get_latency (segmenter));
  return done;
}

static gboolean
push_sound (GstRlxFilter *element, const RlxSound *sound, GError **error)
{
  return rlx_slicer_push (private_of (element)->slicer, sound, error);
}

static gboolean
advance (GstRlxFilter *element, gint64 now, gint64 heard, G_GNUC_UNUSED GError **error)
{
  if (private_of (element)->segmenter)
    rlx_segmenter_advance (private_of (element)->segmenter, now, heard);
  return TRUE;
}

static gboolean
finish (GstRlxFilter *element, G_GNUC_UNUSED gboolean more_follows, G_GNUC_UNUSED GError **error)
{
  const GstRlxEncoderPrivate *priv = private_of (element);
  priv->slicer ? rlx_slicer_finish (priv->slicer) : rlx_segmenter_finish (priv->segmenter);
  return TRUE;
}

RlxText *
gst_rlx_encoder_pop_text (GstRlxEncoder *element)
{
  return private_of (element)->segmenter ? rlx_segmenter_pop (private_of (element)->segmenter)
                                         : NULL;
}

RlxSound *
gst_rlx_encoder_pop_sound (GstRlxEncoder *element)
{
  return private_of (element)->slicer ? rlx_slicer_pop (private_of (element)->slicer) : NULL;
}

static RlxHeld
get_held (GstRlxFilter *element)
{
  const GstRlxEncoderPrivate *priv = private_of (element);
  return priv->slicer ? rlx_slicer_get_held (priv->slicer)
                      : rlx_segmenter_get_held (priv->segmenter);
}

static void
reset (GstRlxFilter *element)
{
  const GstRlxEncoderPrivate *priv = private_of (element);
  priv->slicer ? rlx_slicer_reset (priv->slicer) : rlx_segmenter_reset (priv->segmenter);
}

static void
gst_rlx_encoder_init (G_GNUC_UNUSED GstRlxEncoder *self)
{
}

static void
install_settings (GstRlxEncoderClass *klass)
{
  static const GEnumValue units[] = {
    { RLX_UNIT_AUTO, "As buffer, but timed single words gather into sentences", "auto" },
    { RLX_UNIT_BUFFER, "A timed buffer, or a line", "buffer" },
    { RLX_UNIT_SENTENCE, "A sentence", "sentence" },
    { 0 },
  };
  static const GEnumValue poolings[] = {
    { RLX_POOLING_AUTO, "As the model's folder says", "auto" },
    { RLX_POOLING_MEAN, "The mean of all tokens", "mean" },
    { RLX_POOLING_CLS, "The first token", "cls" },
    { RLX_POOLING_LAST, "The last token", "last" },
    { RLX_POOLING_NONE, "A vector for each token, or each 20 ms", "none" },
    { 0 },
  };
  static const GEnumValue normalizations[] = {
    { RLX_NORMALIZE_AUTO, "As the model's folder says", "auto" },
    { RLX_NORMALIZE_ON, "Scale each vector to length 1", "on" },
    { RLX_NORMALIZE_OFF, "Leave it as it is", "off" },
    { 0 },
  };
  static const GEnumValue overflows[] = {
    { RLX_OVERFLOW_SPLIT, "Split it into more vectors", "split" },
    { RLX_OVERFLOW_TRUNCATE, "Embed only its start", "truncate" },
    { 0 },
  };
  GParamSpec *settings[] = {
    gst_rlx_model_spec ("An encoder (for sound, " RLX_DEFAULT_AUDIO_EMBEDDING_MODEL " by default)",
                        RLX_DEFAULT_TEXT_EMBEDDING_MODEL),
    gst_rlx_framing_spec (),
    g_param_spec_enum ("unit", "Unit", "What gets a vector, where there is no window",
                       gst_rlx_enum ("GstRlxEmbedUnit", units), RLX_UNIT_AUTO, GST_RLX_SETTING),
    g_param_spec_uint (
        "window", "Window",
        "The length of a sliding window in milliseconds; 0 is none for text, and 2000 for sound", 0,
        G_MAXUINT, 0, GST_RLX_SETTING),
    g_param_spec_uint (
        "hop", "Hop",
        "Milliseconds from one window to the next; 0 for no overlap. Unset, 1000 for sound", 0,
        G_MAXUINT, 0, GST_RLX_SETTING),
    g_param_spec_uint ("window-words", "Window words",
                       "The length of a sliding window, in words; 0 for none", 0, G_MAXUINT, 0,
                       GST_RLX_SETTING),
    g_param_spec_uint ("hop-words", "Hop words",
                       "Words from one window to the next; 0 for no overlap", 0, G_MAXUINT, 0,
                       GST_RLX_SETTING),
    g_param_spec_enum ("pooling", "Pooling", "How the tokens' vectors become one",
                       gst_rlx_enum ("GstRlxPooling", poolings), RLX_POOLING_AUTO, GST_RLX_SETTING),
    g_param_spec_enum ("normalize", "Normalize", "Whether vectors have length 1",
                       gst_rlx_enum ("GstRlxNormalize", normalizations), RLX_NORMALIZE_AUTO,
                       GST_RLX_SETTING),
    g_param_spec_string (
        "prefix", "Prefix",
        "Text to put before each input, such as \"query: \"; unset, the model's default prompt",
        NULL, GST_RLX_SETTING),
    g_param_spec_uint ("dimensions", "Dimensions",
                       "How many of a vector's first values to keep; 0 for all", 0, G_MAXUINT, 0,
                       GST_RLX_SETTING),
    g_param_spec_uint ("layer", "Layer", "The layer to stop after, counted from 1; 0 for the last",
                       0, G_MAXUINT, 0, GST_RLX_SETTING),
    g_param_spec_enum ("overflow", "Overflow", "What to do with text past the model's limit",
                       gst_rlx_enum ("GstRlxOverflow", overflows), RLX_OVERFLOW_SPLIT,
                       GST_RLX_SETTING),
  };
  gst_rlx_element_class_install_settings (klass, settings, G_N_ELEMENTS (settings));
}

static void
gst_rlx_encoder_class_init (GstRlxEncoderClass *klass)
{
  GstRlxFilterClass *filter_class = GST_RLX_FILTER_CLASS (klass);
  GST_RLX_ELEMENT_CLASS (klass)->start = start;
  GST_RLX_ELEMENT_CLASS (klass)->stop = stop;
  filter_class->prepare = prepare;
  filter_class->push = push;
  filter_class->push_unit = push_unit;
  filter_class->push_sound = push_sound;
  filter_class->advance = advance;
  filter_class->finish = finish;
  filter_class->get_held = get_held;
  filter_class->reset = reset;
  filter_class->get_latency = get_latency;
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &sink_template);
  install_settings (klass);
}
