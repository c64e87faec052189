/* rlxembed: turns text into vectors.
 *
 *   gst-launch-1.0 -q filesrc location=lines.txt ! rlxembed ! fdsink
 *
 * Each timed buffer, or each line of a byte stream, gives one buffer with one line of JSON:
 *
 *   start, end   seconds of stream time, for timed text
 *   text         what was embedded, without the prefix
 *   embedding    the vector, pooled and normalised as the model's folder says
 *
 * Blank text gives no vector. Text past the model's limit gives several, unless "overflow" says to
 * truncate it.
 */
#include "gstrlxembed.h"

enum {
  PROP_PREFIX = GST_RLX_PROP_FIRST,
  PROP_OVERFLOW
};

struct _GstRlxEmbed {
  GstRlxText parent;

  /* Under the object lock. */
  char *prefix;
  RlxOverflow overflow;

  /* The streaming thread's. */
  RlxEmbedder *embedder;
  RlxLines *lines;
};

G_DEFINE_TYPE (GstRlxEmbed, gst_rlx_embed, gst_rlx_text_get_type ())

static GstStaticPadTemplate source_template = GST_STATIC_PAD_TEMPLATE (
    "src", GST_PAD_SRC, GST_PAD_ALWAYS,
    GST_STATIC_CAPS ("application/x-json, format = (string) rlx-embedding"));

static GType
register_overflow (void)
{
  static const GEnumValue values[] = {
    { RLX_OVERFLOW_SPLIT, "Split it into more vectors", "split" },
    { RLX_OVERFLOW_TRUNCATE, "Embed only its start", "truncate" },
    { 0 },
  };
  return g_enum_register_static ("GstRlxOverflow", values);
}

static GstFlowReturn
embed (GstRlxEmbed *self, const char *const *texts, guint count, GstBuffer *origin)
{
  GstRlxText *element = GST_RLX_TEXT (self);
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) embeddings = rlx_embedder_embed (self->embedder, texts, count, &error);
  if (!embeddings)
    return gst_rlx_element_fail (GST_RLX_ELEMENT (self), error);

  double start = -1, end = -1;
  if (origin && GST_BUFFER_PTS_IS_VALID (origin)) {
    start = gst_rlx_text_stream_seconds (element, GST_BUFFER_PTS (origin));
    if (GST_BUFFER_DURATION_IS_VALID (origin))
      end = gst_rlx_text_stream_seconds (element,
                                         GST_BUFFER_PTS (origin) + GST_BUFFER_DURATION (origin));
  }
  GstFlowReturn flow = GST_FLOW_OK;
  for (guint i = 0; flow == GST_FLOW_OK && i < embeddings->len; i++)
    flow = gst_rlx_text_push (element, rlx_embedding_to_json (embeddings->pdata[i], start, end),
                              origin);
  return flow;
}

static GstFlowReturn
unit (GstRlxText *element, const char *text, GstBuffer *buffer)
{
  g_autofree char *trimmed = rlx_trim (text);
  if (*trimmed)
    return embed (GST_RLX_EMBED (element), (const char *[]){ trimmed }, 1, buffer);
  if (GST_BUFFER_PTS_IS_VALID (buffer))
    gst_rlx_text_push_event (
        element, gst_event_new_gap (GST_BUFFER_PTS (buffer), GST_BUFFER_DURATION (buffer)));
  return GST_FLOW_OK;
}

static GstFlowReturn
running_text (GstRlxText *element, const char *text)
{
  GstRlxEmbed *self = GST_RLX_EMBED (element);
  g_auto (GStrv) lines = rlx_lines_push (self->lines, text);
  return embed (self, (const char *const *) lines, g_strv_length (lines), NULL);
}

static GstFlowReturn
drain (GstRlxText *element)
{
  return running_text (element, "\n");
}

static void
flush (GstRlxText *element)
{
  g_strfreev (rlx_lines_push (GST_RLX_EMBED (element)->lines, "\n"));
}

static RlxStream *
start (GstRlxElement *element, RlxModel *model, GError **error)
{
  GstRlxEmbed *self = GST_RLX_EMBED (element);
  GST_OBJECT_LOCK (self);
  g_autofree char *prefix = g_strdup (self->prefix);
  RlxEmbedOptions options = { .prefix = prefix, .overflow = self->overflow };
  GST_OBJECT_UNLOCK (self);

  self->embedder = rlx_embedder_new (model, &options, error);
  if (!self->embedder)
    return NULL;
  self->lines = rlx_lines_new ();
  return rlx_embedder_get_stream (self->embedder);
}

static void
stop (GstRlxElement *element)
{
  GstRlxEmbed *self = GST_RLX_EMBED (element);
  g_clear_pointer (&self->embedder, rlx_embedder_free);
  g_clear_pointer (&self->lines, rlx_lines_free);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GstRlxEmbed *self = GST_RLX_EMBED (object);
  if (id == GST_RLX_PROP_MODEL) {
    gst_rlx_element_set_property (object, id, value, spec);
    return;
  }
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (object));
  if (id == PROP_PREFIX) {
    g_free (self->prefix);
    self->prefix = g_value_dup_string (value);
  } else if (id == PROP_OVERFLOW) {
    self->overflow = g_value_get_enum (value);
  }
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  const GstRlxEmbed *self = GST_RLX_EMBED (object);
  if (id == GST_RLX_PROP_MODEL) {
    gst_rlx_element_get_property (object, id, value, spec);
    return;
  }
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (object));
  if (id == PROP_PREFIX)
    g_value_set_string (value, self->prefix);
  else if (id == PROP_OVERFLOW)
    g_value_set_enum (value, (int) self->overflow);
}

static void
finalize (GObject *object)
{
  g_free (GST_RLX_EMBED (object)->prefix);
  G_OBJECT_CLASS (gst_rlx_embed_parent_class)->finalize (object);
}

static void
gst_rlx_embed_init (GstRlxEmbed *self)
{
  self->overflow = RLX_OVERFLOW_SPLIT;
}

static void
gst_rlx_embed_class_init (GstRlxEmbedClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstRlxElementClass *rlx_class = GST_RLX_ELEMENT_CLASS (klass);
  GstRlxTextClass *text_class = GST_RLX_TEXT_CLASS (klass);
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = finalize;
  rlx_class->start = start;
  rlx_class->stop = stop;
  text_class->unit = unit;
  text_class->running_text = running_text;
  text_class->drain = drain;
  text_class->flush = flush;

  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &source_template);
  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Embedder", "Filter/Analyzer/Text",
      "Turns each line or timed buffer of text into a vector, as a line of JSON",
      "The rlx authors");
  gst_rlx_element_class_install_model (rlx_class, RLX_DEFAULT_TEXT_EMBEDDING_MODEL);
  g_object_class_install_property (
      object_class, PROP_PREFIX,
      g_param_spec_string (
          "prefix", "Prefix",
          "Text to put before each input, such as \"query: \"; unset, the model's default prompt",
          NULL, GST_RLX_SETTING));
  g_object_class_install_property (
      object_class, PROP_OVERFLOW,
      g_param_spec_enum ("overflow", "Overflow", "What to do with text past the model's limit",
                         register_overflow (), RLX_OVERFLOW_SPLIT, GST_RLX_SETTING));
}
