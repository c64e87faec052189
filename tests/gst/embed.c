/* What rlxembed embeds, and when. RLX_TEST_ENCODER names any small encoder. */
#include <cJSON.h>

#include "support/harness.h"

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
  return g_test_run ();
}
