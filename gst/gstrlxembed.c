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
#include "gstrlx.h"

#define META_NAME "RlxEmbeddingMeta"
#define JSON_CAPS "application/x-json, format = (string) rlx-embedding"
#define TENSOR_CAPS                                                                                \
  "other/tensors, format = (string) static, num_tensors = (int) 1, types = (string) float32, "     \
  "framerate = (fraction) 0/1"

struct _GstRlxEmbed {
  GstRlxFilter parent;
};

G_DEFINE_TYPE (GstRlxEmbed, gst_rlx_embed, gst_rlx_filter_get_type ())

static GstCaps *
get_caps (RlxJob *job)
{
  g_autofree char *description = g_strdup_printf (
      JSON_CAPS "; " TENSOR_CAPS ", dimensions = (string) %u:1", rlx_job_get_dimensions (job));
  return gst_caps_from_string (description);
}

/* Seconds of stream time, or -1 if there are none. */
static double
stream_seconds (GstRlxFilter *filter, gint64 timestamp)
{
  guint64 time = 0;
  int sign = timestamp >= 0 ? gst_segment_to_stream_time_full (gst_rlx_filter_get_segment (filter),
                                                               GST_FORMAT_TIME, timestamp, &time)
                            : 0;
  return sign > 0 ? (double) time / GST_SECOND : sign < 0 ? 0 : -1;
}

static gpointer
wrap (GstRlxFilter *filter, const RlxResult *result)
{
  if (!gst_rlx_filter_sends (filter, "other/tensors")) {
    RlxEmbedding embedding = { 0, result->text, result->values, .dimensions = result->dimensions };
    g_autofree char *line = rlx_embedding_to_json (
        &embedding, stream_seconds (filter, result->start), stream_seconds (filter, result->end));
    return gst_rlx_text_buffer_new (line);
  }
  GstBuffer *buffer = gst_buffer_new_memdup (result->values, result->dimensions * sizeof (float));
  GstStructure *meta =
      gst_custom_meta_get_structure (gst_buffer_add_custom_meta (buffer, META_NAME));
  if (result->text)
    gst_structure_set (meta, "text", G_TYPE_STRING, result->text, NULL);
  return buffer;
}

/* A query is a job of its own, on the weights that a running element has open. */
static GPtrArray *
embed_query (GstRlxEmbed *self, const char *text, GError **error)
{
  g_autoptr (RlxJob) job = gst_rlx_element_new_job (self, rlx_embedder_get_type (), RLX_INPUT_TEXT);
  g_object_set (job, "overflow", RLX_OVERFLOW_TRUNCATE, "hop", 0, "hop-words", 0, "window", 0,
                NULL);
  if (!rlx_job_start (job, error))
    return NULL;
  return rlx_embedder_embed ((RlxEmbedder *) job, &text, 1, error);
}

static GBytes *
embed_text (GstRlxEmbed *self, const char *text)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) embeddings = embed_query (self, text ? text : "", &error);
  if (!embeddings) {
    gst_rlx_element_warn (self, error);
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
  GST_RLX_FILTER_CLASS (klass)->get_caps = get_caps;
  GST_RLX_FILTER_CLASS (klass)->wrap = wrap;
  gst_rlx_filter_class_set_up (klass, "rlxembed", rlx_embedder_get_type (),
                               GST_RLX_TEXT_CAPS "; " GST_RLX_AUDIO_CAPS,
                               JSON_CAPS "; " TENSOR_CAPS);
  gst_meta_register_custom (META_NAME, (const char *[]){ NULL }, NULL, NULL, NULL);
  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Embedder", "Filter/Analyzer/Text/Audio",
      "Turns lines, cues, sentences or windows of text or sound into vectors", "The rlx authors");
  GST_RLX_ADD_ACTION (klass, "embed-text", embed_text, G_TYPE_BYTES, 1, G_TYPE_STRING);
}
