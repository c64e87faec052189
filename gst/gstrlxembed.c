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
 *   model        a hub id or a folder, so that "rlx search" can embed a query to match
 *   pooling, layer, dimensions, prefix, query-prefix
 *                each of these properties that is not at its default
 *
 * If downstream asks for other/tensors it is the float32 values, with any text in the field "text"
 * of the custom meta RlxEmbeddingMeta. Built with GStreamer's analytics library, 1.26 or later,
 * either kind of buffer also has a GstTensorMeta: one tensor of 1 x N float32, whose id is
 * "rlx-embedding". An action signal, for any thread and state:
 *
 *   embed-text (string) -> GBytes   the float32 vector of a search query; NULL after a warning
 */
#include "gstrlx.h"

#if RLX_HAS_TENSOR_META
#include <gst/analytics/gsttensormeta.h>
#endif

#define META_NAME "RlxEmbeddingMeta"
#define TENSOR_ID "rlx-embedding"
#define NNSTREAMER_MOST_RANK 16
#define JSON_CAPS "application/x-json, format = (string) rlx-embedding"
#define TENSOR_CAPS                                                                                \
  "other/tensors, format = (string) static, num_tensors = (int) 1, types = (string) float32, "     \
  "framerate = (fraction) 0/1"

struct _GstRlxEmbed {
  GstRlxFilter parent;
};

G_DEFINE_TYPE (GstRlxEmbed, gst_rlx_embed, gst_rlx_filter_get_type ())

/* To NNStreamer "384", "384:1" and "384:1:1:1" are one shape, but caps compare them as strings. */
static GstCaps *
get_caps (RlxJob *job)
{
  guint dimensions = rlx_job_get_dimensions (job);
  g_autoptr (GString) shape = g_string_new (NULL);
  g_autoptr (GString) caps = g_string_new (JSON_CAPS "; " TENSOR_CAPS ", dimensions = (string) { ");
  g_string_printf (shape, "%u", dimensions);
  for (guint rank = 2; rank <= NNSTREAMER_MOST_RANK; rank++)
    g_string_append_printf (caps, "%s, ", g_string_append (shape, ":1")->str);
  g_string_append_printf (caps, "%u }", dimensions);
  return gst_caps_from_string (caps->str);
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

static GstBuffer *
wrap_json (GstRlxFilter *filter, const RlxResult *result)
{
  RlxEmbedding embedding = { 0, result->text, result->values, .dimensions = result->dimensions };
  GST_RLX_LOCK_JOB (filter);
  g_autofree char *line = rlx_embedder_to_json ((RlxEmbedder *) gst_rlx_element_get_job (filter),
                                                &embedding, stream_seconds (filter, result->start),
                                                stream_seconds (filter, result->end));
  return gst_rlx_text_buffer_new (line);
}

static GstBuffer *
copy_values (const RlxResult *result)
{
  return gst_buffer_new_memdup (result->values, result->dimensions * sizeof (float));
}

static GstBuffer *
wrap_tensor (const RlxResult *result)
{
  GstBuffer *buffer = copy_values (result);
  GstStructure *meta =
      gst_custom_meta_get_structure (gst_buffer_add_custom_meta (buffer, META_NAME));
  if (result->text)
    gst_structure_set (meta, "text", G_TYPE_STRING, result->text, NULL);
  return buffer;
}

static gpointer
wrap (GstRlxFilter *filter, const RlxResult *result)
{
  GstBuffer *buffer = gst_rlx_filter_sends (filter, "other/tensors") ? wrap_tensor (result)
                                                                     : wrap_json (filter, result);
#if RLX_HAS_TENSOR_META
  gsize shape[] = { 1, result->dimensions };
  GstTensor **tensors = g_new (GstTensor *, 1);
  tensors[0] = gst_tensor_new_simple (g_quark_from_static_string (TENSOR_ID),
                                      GST_TENSOR_DATA_TYPE_FLOAT32, copy_values (result),
                                      GST_TENSOR_DIM_ORDER_ROW_MAJOR, G_N_ELEMENTS (shape), shape);
  gst_tensor_meta_set (gst_buffer_add_tensor_meta (buffer), 1, tensors);
#endif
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
  return rlx_embedder_embed_queries ((RlxEmbedder *) job, &text, 1, error);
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
