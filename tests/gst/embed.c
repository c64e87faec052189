/* What rlxembed embeds, and when. RLX_TEST_ENCODER names any small encoder. */
#include <cJSON.h>

#include "support/harness.h"

#if RLX_HAS_TENSOR_META
#include <gst/analytics/gsttensormeta.h>
#endif

static Rig *
embedder (const char *settings, const char *caps)
{
  g_autofree char *description =
      g_strdup_printf ("rlxembed model=\"%s\" %s", g_getenv ("RLX_TEST_ENCODER"), settings);
  return rig_new (description, caps);
}

static void
cues_are_embedded_at_once_and_blank_ones_are_gaps (void)
{
  g_autoptr (Rig) rig = embedder ("", TEXT_CAPS);
  rig->logs_gaps = TRUE;
  rig_push (rig, " a b\nc ", 0, 900);
  rig_push (rig, " ", 900, 1000);
  rig_expect (rig, "a b\nc 0-900|gap 900-1000");
  g_assert_cmpuint (gst_harness_query_latency (rig->harness), ==, 0);
}

static void
single_words_gather_into_sentences (void)
{
  g_autoptr (Rig) rig = embedder ("", TEXT_CAPS);
  rig_push_words (rig, "a b", 0);
  g_assert_cmpuint (gst_harness_query_latency (rig->harness), ==, 15 * GST_SECOND);
  rig_reach (rig, 2100);
  rig_expect (rig, "a b 0-600");
  rig_push_words (rig, "Mr. J. Doe ? So it goes. On", 3000);
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig, "Mr. J. Doe? 3000-4200|So it goes. 4200-5100|On 5100-5400|eos");
}

static void
untimed_sentences_ignore_line_ends_but_not_paragraphs (void)
{
  g_autoptr (Rig) rig = embedder ("unit=sentence", NULL);
  rig_push (rig, "Title\n\nOne\ntwo. Thr", UNTIMED, UNTIMED);
  rig_push (rig, "ee", UNTIMED, UNTIMED);
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig, "Title|One two.|Three|eos");
}

static void
windows_of_time_slide_and_the_last_is_partial (void)
{
  g_autoptr (Rig) rig = embedder ("window=1200 hop=600", TEXT_CAPS);
  rig->logs_gaps = TRUE;
  g_assert_cmpuint (gst_harness_query_latency (rig->harness), ==, 1200 * GST_MSECOND);
  rig_push_words (rig, "a b c d e f g", 0);
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig, "gap 0-0|a b c d 0-1200|c d e f 600-1800|e f g 1200-2100|eos");
}

static void
a_window_closes_in_silence_and_empty_ones_give_nothing (void)
{
  g_autoptr (Rig) rig = embedder ("window=1000", TEXT_CAPS);
  rig_push_words (rig, "a b", 0);
  rig_reach (rig, 1000);
  rig_expect (rig, "a b 0-1000");
  rig_push_words (rig, "c", 7100);
  rig_push_gap (rig, 7400, 20000);
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig, "c 7000-8000|eos");
}

static void
windows_of_words_slide_over_timed_and_untimed_text (void)
{
  g_autoptr (Rig) timed = embedder ("window-words=3 hop-words=2", TEXT_CAPS);
  rig_push_words (timed, "a b c d e", 0);
  rig_push_event (timed, gst_event_new_eos ());
  rig_expect (timed, "a b c 0-900|c d e 600-1500|eos");

  g_autoptr (Rig) untimed = embedder ("window-words=2 hop-words=3", NULL);
  rig_push (untimed, "a b\nc d e f g", UNTIMED, UNTIMED);
  rig_push_event (untimed, gst_event_new_eos ());
  rig_expect (untimed, "a b|d e|g|eos");
}

static void
a_flush_drops_the_window (void)
{
  g_autoptr (Rig) rig = embedder ("window=1000", TEXT_CAPS);
  rig_push_words (rig, "a b", 5000);
  rig_push_event (rig, gst_event_new_flush_start ());
  rig_push_event (rig, gst_event_new_flush_stop (TRUE));
  rig_push_segment (rig, 0);
  rig_push_words (rig, "c", 0);
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig, "flush-start|flush-stop|segment|c 0-300|eos");
}

static void
a_query_gets_the_streams_vector_and_json_has_stream_time (void)
{
  g_autoptr (Rig) rig = embedder ("dimensions=8 prefix=q", TEXT_CAPS);
  g_autoptr (GBytes) query = NULL;
  rig_push_segment (rig, 10000);
  rig_push (rig, "a b", 11500, 12000);
  gst_element_set_state (rig->element, GST_STATE_NULL);
  g_signal_emit_by_name (rig->element, "embed-text", "a b", &query);
  g_assert_cmpuint (g_bytes_get_size (query), ==, 8 * sizeof (float));

  g_autoptr (GBytes) output = gst_harness_take_all_data_as_bytes (rig->harness);
  cJSON *line = cJSON_ParseWithLength (g_bytes_get_data (output, NULL), g_bytes_get_size (output));
  g_assert_cmpfloat (cJSON_GetObjectItem (line, "start")->valuedouble, ==, 1.5);
  g_assert_cmpfloat (cJSON_GetObjectItem (line, "end")->valuedouble, ==, 2);
  const float *values = g_bytes_get_data (query, NULL);
  for (int i = 0; i < 8; i++)
    g_assert_cmpfloat (
        (float) cJSON_GetArrayItem (cJSON_GetObjectItem (line, "embedding"), i)->valuedouble, ==,
        values[i]);
  cJSON_Delete (line);
}

static GBytes *
query_of (const char *settings, const char *text)
{
  g_autoptr (Rig) rig = embedder (settings, TEXT_CAPS);
  GBytes *query = NULL;
  g_signal_emit_by_name (rig->element, "embed-text", text, &query);
  return query;
}

static void
a_query_gets_query_prefix_or_else_prefix (void)
{
  static const struct {
    const char *settings, *embedded;
  } cases[] = {
    { "prefix=\"p \" query-prefix=\"q \"", "q a b" },
    { "prefix=\"p \" query-prefix=\"\"", "a b" },
    { "prefix=\"p \"", "p a b" },
  };
  g_autoptr (GBytes) other = query_of ("", "r a b");
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GBytes) query = query_of (cases[i].settings, "a b");
    g_autoptr (GBytes) expected = query_of ("", cases[i].embedded);
    g_assert_true (g_bytes_equal (query, expected));
    g_assert_false (g_bytes_equal (query, other));
  }
}

static void
tensors_take_the_peers_spelling_of_their_shape (void)
{
  static const char *const shapes[] = { "8", "8:1", "8:1:1:1", "8:1:1:1:1:1:1:1:1:1:1:1:1:1:1:1" };
  for (gsize i = 0; i < G_N_ELEMENTS (shapes); i++) {
    g_autofree char *description =
        g_strdup_printf ("rlxembed dimensions=8 model=\"%s\"", g_getenv ("RLX_TEST_ENCODER"));
    g_autofree char *wanted = g_strdup_printf ("other/tensors, dimensions=(string)%s", shapes[i]);
    GstHarness *harness = gst_harness_new_parse (description);
    gst_harness_set_caps_str (harness, TEXT_CAPS, wanted);
    g_assert_cmpint (gst_harness_push (harness, text_buffer ("a b", 0, 900)), ==, GST_FLOW_OK);
    g_autoptr (GstBuffer) vector = gst_harness_pull (harness);
    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->sinkpad);
    g_assert_cmpstr (gst_structure_get_string (gst_caps_get_structure (caps, 0), "dimensions"), ==,
                     shapes[i]);
    g_assert_cmpuint (gst_buffer_get_size (vector), ==, 8 * sizeof (float));
    gst_harness_teardown (harness);
  }
}

#if RLX_HAS_TENSOR_META
static void
either_kind_of_buffer_has_its_vector_as_a_tensor_meta (void)
{
  static const char *const kinds[] = { "application/x-json", "other/tensors" };
  g_autoptr (GBytes) expected = query_of ("dimensions=8", "a b");
  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++) {
    g_autofree char *description = g_strdup_printf ("rlxembed device=cpu dimensions=8 model=\"%s\"",
                                                    g_getenv ("RLX_TEST_ENCODER"));
    GstHarness *harness = gst_harness_new_parse (description);
    gst_harness_set_caps_str (harness, TEXT_CAPS, kinds[i]);
    g_autoptr (GstBuffer) vector = gst_harness_push_and_pull (harness, text_buffer ("a b", 0, 900));
    GstTensorMeta *meta = gst_buffer_get_tensor_meta (vector);
    g_assert_cmpuint (meta->num_tensors, ==, 1);
    const GstTensor *tensor = gst_tensor_meta_get (meta, 0);
    g_assert_cmpstr (g_quark_to_string (tensor->id), ==, "rlx-embedding");
    g_assert_cmpint (tensor->data_type, ==, GST_TENSOR_DATA_TYPE_FLOAT32);
    g_assert_true (tensor->num_dims == 2 && tensor->dims[0] == 1 && tensor->dims[1] == 8);
    g_assert_cmpuint (gst_buffer_get_size (tensor->data), ==, 8 * sizeof (float));
    g_assert_cmpint (
        gst_buffer_memcmp (tensor->data, 0, g_bytes_get_data (expected, NULL), 8 * sizeof (float)),
        ==, 0);
    gst_harness_teardown (harness);
  }
}
#endif

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  gst_init (NULL, NULL);
  ADD_TEST (cues_are_embedded_at_once_and_blank_ones_are_gaps);
  ADD_TEST (single_words_gather_into_sentences);
  ADD_TEST (untimed_sentences_ignore_line_ends_but_not_paragraphs);
  ADD_TEST (windows_of_time_slide_and_the_last_is_partial);
  ADD_TEST (a_window_closes_in_silence_and_empty_ones_give_nothing);
  ADD_TEST (windows_of_words_slide_over_timed_and_untimed_text);
  ADD_TEST (a_flush_drops_the_window);
  ADD_TEST (a_query_gets_the_streams_vector_and_json_has_stream_time);
  ADD_TEST (a_query_gets_query_prefix_or_else_prefix);
  ADD_TEST (tensors_take_the_peers_spelling_of_their_shape);
#if RLX_HAS_TENSOR_META
  ADD_TEST (either_kind_of_buffer_has_its_vector_as_a_tensor_meta);
#endif
  return g_test_run ();
}
