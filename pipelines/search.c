/* Pushes bare words into a pipeline, then finds the sentence that means most like a query.
 *
 *   build/pipelines/search "was it expensive" < pipelines/samples/words.txt
 */
#include <cJSON.h>
#include <gst/gst.h>
#include <stdio.h>

#define PIPELINE                                                                                   \
  "appsrc name=words ! rlxrwkv unit=sentence max-chars=0 ! rlxembed name=embed normalize=on"       \
  " ! appsink name=vectors sync=false wait-on-eos=false"

static void
push_words (GstElement *words)
{
  char block[256];
  GstFlowReturn flow = GST_FLOW_OK;
  for (gsize size = 0; flow == GST_FLOW_OK && (size = fread (block, 1, sizeof block, stdin));) {
    g_autoptr (GstBuffer) buffer = gst_buffer_new_memdup (block, size);
    g_signal_emit_by_name (words, "push-buffer", buffer, &flow);
  }
  g_signal_emit_by_name (words, "end-of-stream", &flow);
}

static cJSON *
pull_line (GstElement *vectors)
{
  g_autoptr (GstSample) sample = NULL;
  GstMapInfo map;
  g_signal_emit_by_name (vectors, "try-pull-sample", (GstClockTime) 0, &sample);
  if (!sample || !gst_buffer_map (gst_sample_get_buffer (sample), &map, GST_MAP_READ))
    return NULL;
  cJSON *line = cJSON_ParseWithLength ((const char *) map.data, map.size);
  gst_buffer_unmap (gst_sample_get_buffer (sample), &map);
  return line;
}

static void
print_nearest (GstElement *embed, GstElement *vectors, const char *query)
{
  g_autoptr (GBytes) wanted = NULL;
  g_autofree char *nearest = g_strdup ("nothing was said");
  double best = -1;
  g_signal_emit_by_name (embed, "embed-text", query, &wanted);

  for (cJSON *line = NULL; wanted && (line = pull_line (vectors)); cJSON_Delete (line)) {
    const float *value = g_bytes_get_data (wanted, NULL);
    double cosine = 0;
    for (const cJSON *other = cJSON_GetObjectItem (line, "embedding")->child; other;
         other = other->next)
      cosine += *value++ * other->valuedouble;
    if (cosine > best) {
      best = cosine;
      g_free (nearest);
      nearest = g_strdup (cJSON_GetObjectItem (line, "text")->valuestring);
    }
  }
  printf ("%.2f %s\n", best, nearest);
}

static void
search (GstElement *pipeline, const char *query, GError **error)
{
  g_autoptr (GstElement) words = gst_bin_get_by_name (GST_BIN (pipeline), "words");
  g_autoptr (GstElement) embed = gst_bin_get_by_name (GST_BIN (pipeline), "embed");
  g_autoptr (GstElement) vectors = gst_bin_get_by_name (GST_BIN (pipeline), "vectors");
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  push_words (words);

  g_autoptr (GstMessage) end =
      gst_bus_timed_pop_filtered (bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  if (GST_MESSAGE_TYPE (end) == GST_MESSAGE_ERROR)
    gst_message_parse_error (end, error, NULL);
  else
    print_nearest (embed, vectors, query);
  gst_element_set_state (pipeline, GST_STATE_NULL);
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  if (argc != 2) {
    g_printerr ("usage: search QUERY < WORDS\n");
    return 2;
  }
  g_autoptr (GError) error = NULL;
  g_autoptr (GstElement) pipeline = gst_parse_launch (PIPELINE, &error);
  if (!error)
    search (pipeline, argv[1], &error);
  if (error)
    g_printerr ("%s\n", error->message);
  return error != NULL;
}
