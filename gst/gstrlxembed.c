/* rlxembed: turns text or sound into vectors.
 *
 *   gst-launch-1.0 -q filesrc location=lines.txt ! rlxembed ! fdsink
 *   gst-launch-1.0 -q filesrc location=a.wav ! decodebin ! audioconvert ! audioresample \
 *       ! rlxembed ! filesink location=a.jsonl
 *
 * Each line, cue, sentence or window gives one buffer. By default it is one line of JSON:
 *
 *   start, end   seconds of stream time, for sound and timed text
 *   text         what was embedded, without the prefix
 *   embedding    the vector
 *
 * If downstream asks for other/tensors it is the float32 values, with any text in the field "text"
 * of the custom meta RlxEmbeddingMeta. An action signal, for any thread and state:
 *
 *   embed-text (string) -> GBytes   the float32 vector of a search query; NULL after a warning
 */
#include "gstrlxembed.h"

/* Bounds the memory of one batch's results. */
#define MOST_TEXTS 1024
#define MOST_SOUNDS 64

#define META_NAME "RlxEmbeddingMeta"
#define JSON_CAPS "application/x-json, format = (string) rlx-embedding"
#define TENSOR_CAPS                                                                                \
  "other/tensors, format = (string) static, num_tensors = (int) 1, types = (string) float32, "     \
  "framerate = (fraction) 0/1"

struct _GstRlxEmbed {
  GstRlxEncoder parent;

  /* Under the job lock. */
  RlxEmbedder *embedder;
  GPtrArray *texts;      /* of the last batch, unless it was of sounds */
  GPtrArray *embeddings; /* of the last batch */
  guint pushed;
};

G_DEFINE_TYPE (GstRlxEmbed, gst_rlx_embed, gst_rlx_encoder_get_type ())

static GstStaticPadTemplate source_template = GST_STATIC_PAD_TEMPLATE (
    "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS (JSON_CAPS "; " TENSOR_CAPS));

static GstCaps *
get_caps (GstRlxFilter *element)
{
  g_autofree char *description =
      g_strdup_printf (JSON_CAPS "; " TENSOR_CAPS ", dimensions = (string) %u:1",
                       rlx_embedder_get_dimensions (GST_RLX_EMBED (element)->embedder));
  return gst_caps_from_string (description);
}

static void
drop_batch (GstRlxEmbed *self)
{
  g_clear_pointer (&self->texts, g_ptr_array_unref);
  g_clear_pointer (&self->embeddings, g_ptr_array_unref);
  self->pushed = 0;
}

static void
embed_batch (GstRlxEmbed *self, GError **error)
{
  GstRlxEncoder *encoder = GST_RLX_ENCODER (self);
  g_autoptr (GPtrArray) strings = g_ptr_array_new ();
  g_autoptr (GPtrArray) sounds = g_ptr_array_new_with_free_func ((GDestroyNotify) rlx_sound_free);
  drop_batch (self);
  self->texts = g_ptr_array_new_with_free_func ((GDestroyNotify) rlx_text_free);
  for (RlxText *text = NULL;
       strings->len < MOST_TEXTS && (text = gst_rlx_encoder_pop_text (encoder));) {
    g_ptr_array_add (self->texts, text);
    g_ptr_array_add (strings, text->text);
  }
  for (RlxSound *sound = NULL;
       sounds->len < MOST_SOUNDS && (sound = gst_rlx_encoder_pop_sound (encoder));)
    g_ptr_array_add (sounds, sound);

  if (strings->len)
    self->embeddings = rlx_embedder_embed (self->embedder, (const char *const *) strings->pdata,
                                           strings->len, error);
  else if (sounds->len)
    self->embeddings = rlx_embedder_embed_sounds (
        self->embedder, (const RlxSound *const *) sounds->pdata, sounds->len, error);
}

static GstBuffer *
tensor_buffer (const RlxEmbedding *embedding, RlxText place)
{
  GstBuffer *buffer =
      gst_buffer_new_memdup (embedding->values, embedding->dimensions * sizeof (float));
  GstStructure *meta =
      gst_custom_meta_get_structure (gst_buffer_add_custom_meta (buffer, META_NAME));
  if (embedding->text)
    gst_structure_set (meta, "text", G_TYPE_STRING, embedding->text, NULL);
  return gst_rlx_buffer_set_times (buffer, place.start, place.end);
}

static gpointer
pop (GstRlxFilter *element, guint64 *source, GError **error)
{
  GstRlxEmbed *self = GST_RLX_EMBED (element);
  if (!self->embeddings || self->pushed == self->embeddings->len)
    embed_batch (self, error);
  if (!self->embeddings)
    return NULL;

  const RlxEmbedding *embedding = self->embeddings->pdata[self->pushed++];
  RlxText place = self->texts->len ? *(RlxText *) self->texts->pdata[embedding->source]
                                   : (RlxText){ NULL, embedding->start, embedding->end, 0 };
  *source = place.source;
  if (gst_rlx_filter_sends (element, "other/tensors"))
    return tensor_buffer (embedding, place);
  char *line =
      rlx_embedding_to_json (embedding, gst_rlx_filter_stream_seconds (element, place.start),
                             gst_rlx_filter_stream_seconds (element, place.end));
  return gst_rlx_text_buffer_new (line, place.start, place.end);
}

static void
reset (GstRlxFilter *element)
{
  drop_batch (GST_RLX_EMBED (element));
  GST_RLX_FILTER_CLASS (gst_rlx_embed_parent_class)->reset (element);
}

static void
free_job (GstRlxEmbed *self)
{
  drop_batch (self);
  g_clear_pointer (&self->embedder, rlx_embedder_free);
}

static gboolean
open_job (GstRlxEncoder *element, const GstRlxEncoding *encoding, GError **error)
{
  RlxEmbedder *embedder = rlx_embedder_new (encoding->model, &encoding->embedding, error);
  if (!embedder)
    return FALSE;
  gst_rlx_element_set_stream (GST_RLX_ELEMENT (element), rlx_embedder_get_stream (embedder));
  free_job (GST_RLX_EMBED (element));
  GST_RLX_EMBED (element)->embedder = embedder;
  return TRUE;
}

static void
stop (GstRlxElement *element)
{
  free_job (GST_RLX_EMBED (element));
  GST_RLX_ELEMENT_CLASS (gst_rlx_embed_parent_class)->stop (element);
}

/* A query is a stream of its own, on the weights that a running element has open. */
static GPtrArray *
embed_query (GstRlxEmbed *self, const char *text, GError **error)
{
  g_auto (GstRlxEncoding) encoding = { 0 };
  if (!gst_rlx_encoding_init (&encoding, GST_RLX_ENCODER (self), FALSE, error))
    return NULL;
  encoding.embedding.overflow = RLX_OVERFLOW_TRUNCATE;
  g_autoptr (RlxEmbedder) embedder = rlx_embedder_new (encoding.model, &encoding.embedding, error);
  return embedder ? rlx_embedder_embed (embedder, &text, 1, error) : NULL;
}

static GBytes *
embed_text (GstRlxEmbed *self, const char *text)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) embeddings = embed_query (self, text ? text : "", &error);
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
gst_rlx_embed_class_init (GstRlxEmbedClass *klass)
{
  GST_RLX_ELEMENT_CLASS (klass)->stop = stop;
  GST_RLX_FILTER_CLASS (klass)->get_caps = get_caps;
  GST_RLX_FILTER_CLASS (klass)->pop = pop;
  GST_RLX_FILTER_CLASS (klass)->reset = reset;
  GST_RLX_ENCODER_CLASS (klass)->open = open_job;

  gst_meta_register_custom (META_NAME, (const char *[]){ NULL }, NULL, NULL, NULL);
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &source_template);
  GST_DEBUG_CATEGORY_INIT (GST_RLX_ELEMENT_CLASS (klass)->debug, "rlxembed", 0, "Embeddings");
  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Embedder", "Filter/Analyzer/Text/Audio",
      "Turns lines, cues, sentences or windows of text or sound into vectors", "The rlx authors");
  GST_RLX_ADD_ACTION (klass, "embed-text", embed_text, G_TYPE_BYTES, 1, G_TYPE_STRING);
}
