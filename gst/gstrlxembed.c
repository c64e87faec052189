/* rlxembed: turns text into vectors.
 *
 *   gst-launch-1.0 -q filesrc location=lines.txt ! rlxembed ! fdsink
 *
 * Each line, cue, sentence or window gives one buffer with one line of JSON:
 *
 *   start, end   seconds of stream time, for timed text
 *   text         what was embedded, without the prefix
 *   embedding    the vector
 *
 * Blank text gives no vector. Text past the model's limit gives several, unless "overflow" says to
 * truncate it. An action signal, for any thread and state:
 *
 *   embed-text (string) -> GBytes   the float32 vector of a search query; NULL after a warning
 */
#include "gstrlxembed.h"

/* Bounds the memory of one batch's results. */
#define MOST_SEGMENTS 1024

struct _GstRlxEmbed {
  GstRlxText parent;

  /* Under the job lock. */
  RlxEmbedder *embedder;
  RlxSegmenter *segmenter;
  GPtrArray *segments;   /* of the last batch */
  GPtrArray *embeddings; /* of those segments */
  guint pushed;

  GstClockTime latency; /* the running job's, under the object lock */
};

G_DEFINE_TYPE (GstRlxEmbed, gst_rlx_embed, gst_rlx_text_get_type ())

static GstStaticPadTemplate source_template = GST_STATIC_PAD_TEMPLATE (
    "src", GST_PAD_SRC, GST_PAD_ALWAYS,
    GST_STATIC_CAPS ("application/x-json, format = (string) rlx-embedding"));

static RlxSegmenter *
segmenter_of (GstRlxText *element)
{
  return GST_RLX_EMBED (element)->segmenter;
}

static RlxSegmenter *
new_segmenter (gpointer element, GError **error)
{
  RlxSegmentOptions options = { 0 };
  g_object_get (element, "unit", &options.unit, "window", &options.window, "hop", &options.hop,
                "window-words", &options.window_words, "hop-words", &options.hop_words, NULL);
  return rlx_segmenter_new (&options, error);
}

static RlxEmbedder *
new_embedder (GstRlxEmbed *self, gboolean truncates, GError **error)
{
  g_autofree char *prefix = NULL;
  RlxOptions model_options = { 0 };
  RlxEmbedOptions options = { 0 };
  g_object_get (self, "pooling", &model_options.pooling, "layer", &model_options.layer, "prefix",
                &prefix, "overflow", &options.overflow, "normalize", &options.normalize,
                "dimensions", &options.dimensions, NULL);
  options.prefix = prefix;
  options.overflow = truncates ? RLX_OVERFLOW_TRUNCATE : options.overflow;
  g_autoptr (RlxModel) model =
      gst_rlx_element_open_model (GST_RLX_ELEMENT (self), NULL, model_options, error);
  return model ? rlx_embedder_new (model, &options, error) : NULL;
}

static GstClockTime
get_latency (GstRlxText *element)
{
  g_autoptr (RlxSegmenter) as_set = new_segmenter (element, NULL);
  GST_RLX_LOCK_OBJECT (element);
  return MAX (GST_RLX_EMBED (element)->latency,
              as_set ? (GstClockTime) rlx_segmenter_get_latency (as_set) : 0);
}

static void
set_latency (GstRlxEmbed *self, GstClockTime latency)
{
  GST_OBJECT_LOCK (self);
  self->latency = latency;
  GST_OBJECT_UNLOCK (self);
}

static gboolean
push (GstRlxText *element, const char *text, GError **error)
{
  return rlx_segmenter_push (segmenter_of (element), text, error);
}

static gboolean
push_unit (GstRlxText *element, const RlxText *unit, GError **error)
{
  RlxSegmenter *segmenter = segmenter_of (element);
  gint64 latency = rlx_segmenter_get_latency (segmenter);
  if (!rlx_segmenter_push_unit (segmenter, unit, error))
    return FALSE;
  if (rlx_segmenter_get_latency (segmenter) != latency) {
    set_latency (GST_RLX_EMBED (element), rlx_segmenter_get_latency (segmenter));
    gst_element_post_message (GST_ELEMENT (element),
                              gst_message_new_latency (GST_OBJECT (element)));
  }
  return TRUE;
}

static gboolean
advance (GstRlxText *element, gint64 now, gint64 heard, G_GNUC_UNUSED GError **error)
{
  rlx_segmenter_advance (segmenter_of (element), now, heard);
  return TRUE;
}

static gboolean
finish (GstRlxText *element, G_GNUC_UNUSED gboolean more_follows, G_GNUC_UNUSED GError **error)
{
  rlx_segmenter_finish (segmenter_of (element));
  return TRUE;
}

static void
drop_batch (GstRlxEmbed *self)
{
  g_clear_pointer (&self->segments, g_ptr_array_unref);
  g_clear_pointer (&self->embeddings, g_ptr_array_unref);
  self->pushed = 0;
}

static void
embed_batch (GstRlxEmbed *self, GError **error)
{
  g_autoptr (GPtrArray) texts = g_ptr_array_new ();
  drop_batch (self);
  self->segments = g_ptr_array_new_with_free_func ((GDestroyNotify) rlx_text_free);
  for (RlxText *segment = NULL;
       texts->len < MOST_SEGMENTS && (segment = rlx_segmenter_pop (self->segmenter));) {
    g_ptr_array_add (self->segments, segment);
    g_ptr_array_add (texts, segment->text);
  }
  if (texts->len)
    self->embeddings =
        rlx_embedder_embed (self->embedder, (const char *const *) texts->pdata, texts->len, error);
}

static GstBuffer *
pop (GstRlxText *element, guint64 *source, GError **error)
{
  GstRlxEmbed *self = GST_RLX_EMBED (element);
  if (!self->embeddings || self->pushed == self->embeddings->len)
    embed_batch (self, error);
  if (!self->embeddings)
    return NULL;
  const RlxEmbedding *embedding = self->embeddings->pdata[self->pushed++];
  const RlxText *segment = self->segments->pdata[embedding->source];
  char *line =
      rlx_embedding_to_json (embedding, gst_rlx_text_stream_seconds (element, segment->start),
                             gst_rlx_text_stream_seconds (element, segment->end));
  *source = segment->source;
  return gst_rlx_text_buffer_new (line, segment->start, segment->end);
}

static RlxHeld
get_held (GstRlxText *element)
{
  return rlx_segmenter_get_held (segmenter_of (element));
}

static void
reset (GstRlxText *element)
{
  drop_batch (GST_RLX_EMBED (element));
  rlx_segmenter_reset (segmenter_of (element));
}

static void
stop (GstRlxElement *element)
{
  GstRlxEmbed *self = GST_RLX_EMBED (element);
  drop_batch (self);
  set_latency (self, 0);
  g_clear_pointer (&self->embedder, rlx_embedder_free);
  g_clear_pointer (&self->segmenter, rlx_segmenter_free);
}

static gboolean
start (GstRlxElement *element, GError **error)
{
  GstRlxEmbed *self = GST_RLX_EMBED (element);
  if (!(self->segmenter = new_segmenter (self, error))
      || !(self->embedder = new_embedder (self, FALSE, error))) {
    stop (element);
    return FALSE;
  }
  gst_rlx_element_set_stream (element, rlx_embedder_get_stream (self->embedder));
  return TRUE;
}

/* A query is a stream of its own, on the weights that a running element has open. */
static GBytes *
embed_text (GstRlxEmbed *self, const char *text)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RlxEmbedder) embedder = new_embedder (self, TRUE, &error);
  g_autoptr (GPtrArray) embeddings =
      embedder ? rlx_embedder_embed (embedder, (const char *[]){ text ? text : "" }, 1, &error)
               : NULL;
  if (!embeddings) {
    gst_rlx_element_warn (GST_RLX_ELEMENT (self), error);
    return NULL;
  }
  GByteArray *values = g_byte_array_new ();
  for (guint i = 0; i < embeddings->len; i++) {
    const RlxEmbedding *embedding = embeddings->pdata[i];
    g_byte_array_append (values, (const guint8 *) embedding->values,
                         embedding->dimensions * sizeof (float));
  }
  return g_byte_array_free_to_bytes (values);
}

static void
gst_rlx_embed_init (G_GNUC_UNUSED GstRlxEmbed *self)
{
}

static void
install_settings (GstRlxEmbedClass *klass)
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
    { RLX_POOLING_NONE, "A vector for each token", "none" },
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
    gst_rlx_model_spec (RLX_DEFAULT_TEXT_EMBEDDING_MODEL),
    g_param_spec_enum ("unit", "Unit", "What gets a vector, where there is no window",
                       gst_rlx_enum ("GstRlxEmbedUnit", units), RLX_UNIT_AUTO, GST_RLX_SETTING),
    g_param_spec_uint (
        "window", "Window",
        "The length of a sliding window over timed text, in milliseconds; 0 for none", 0, G_MAXUINT,
        0, GST_RLX_SETTING),
    g_param_spec_uint ("hop", "Hop", "Milliseconds from one window to the next; 0 for no overlap",
                       0, G_MAXUINT, 0, GST_RLX_SETTING),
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
gst_rlx_embed_class_init (GstRlxEmbedClass *klass)
{
  GstRlxTextClass *text_class = GST_RLX_TEXT_CLASS (klass);
  GST_RLX_ELEMENT_CLASS (klass)->start = start;
  GST_RLX_ELEMENT_CLASS (klass)->stop = stop;
  text_class->push = push;
  text_class->push_unit = push_unit;
  text_class->advance = advance;
  text_class->finish = finish;
  text_class->pop = pop;
  text_class->get_held = get_held;
  text_class->reset = reset;
  text_class->get_latency = get_latency;

  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &source_template);
  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Embedder", "Filter/Analyzer/Text",
      "Turns lines, cues, sentences or windows of text into vectors, as lines of JSON",
      "The rlx authors");
  install_settings (klass);
  GST_RLX_ADD_ACTION (klass, "embed-text", embed_text, G_TYPE_BYTES, 1, G_TYPE_STRING);
}
