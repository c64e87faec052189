/* rlxrwkv's times, events and signals, on a test clock. */
#include <glib/gstdio.h>

#include "support/first-state.h"
#include "support/harness.h"

#define QUESTION "what time is it"
#define ANSWERED "What 0-300|time 300-600|is 600-900|it? 900-1200"

static GstEvent *
custom_event (const char *name)
{
  return gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty (name));
}

static void
latency_is_added_to_upstreams_in_any_state (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv", TEXT_CAPS);
  gst_harness_set_upstream_latency (rig->harness, 200 * GST_MSECOND);
  g_assert_cmpuint (gst_harness_query_latency (rig->harness), ==, 1700 * GST_MSECOND);
  gst_element_set_state (rig->element, GST_STATE_NULL);
  gst_util_set_object_arg (G_OBJECT (rig->element), "unit", "sentence");
  g_object_set (rig->element, "latency", 500, NULL);
  g_assert_cmpuint (gst_harness_query_latency (rig->harness), ==, 4700 * GST_MSECOND);
}

static void
a_word_is_final_once_its_lookahead_has_come (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv lookahead=2", TEXT_CAPS);
  rig_push_words (rig, "what time", 0);
  rig_expect (rig, "");
  rig_push_words (rig, "is", 600);
  rig_expect (rig, "What 0-300");
}

static void
in_a_silence_each_live_word_comes_at_its_deadline (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv", TEXT_CAPS);
  gst_harness_set_upstream_latency (rig->harness, 100 * GST_MSECOND);
  rig_push_words (rig, QUESTION, 0);
  g_auto (GStrv) words = g_strsplit (ANSWERED, "|", -1);
  for (int i = 0; words[i]; i++) {
    rig_reach (rig, 1600 + 300 * i);
    rig_expect (rig, words[i]);
  }
  rig_push (rig, "?", 1200, 1200);
  rig_push_words (rig, "thank you", 5000);
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig, " 1200-1200|Thank 5000-5300|you. 5300-5600|eos");
}

static void
text_that_is_not_live_never_waits_on_the_clock (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv", TEXT_CAPS);
  g_autoptr (GstTestClock) clock = gst_harness_get_testclock (rig->harness);
  gst_harness_set_live (rig->harness, FALSE);
  rig_push_words (rig, QUESTION, 0);
  g_assert_cmpuint (gst_test_clock_peek_id_count (clock), ==, 0);
}

static void
gaps_release_words_and_fill_the_time_between (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv", TEXT_CAPS);
  rig->logs_gaps = TRUE;
  rig_push (rig, "thank", 1000, 1200);
  rig_expect (rig, "gap 1000-1000");
  rig_push (rig, "you", 1300, 1500);
  rig_push_gap (rig, 1500, 2499);
  rig_expect (rig, "");
  rig_push_gap (rig, 2499, 2500);
  rig_expect (rig, "Thank 1000-1200|gap 1200-1300");
  rig_push_gap (rig, 2500, 4000);
  rig_expect (rig, "you. 1300-1500|gap 1500-4000");
}

static void
a_distant_cue_releases_the_one_before (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv", "text/x-raw, format=pango-markup");
  rig_push (rig, "<i>how</i> are\nyou", 0, 3000);
  rig_expect (rig, "");
  rig_push (rig, "fine", 10000, UNTIMED);
  rig_expect (rig, "How are\nyou? 0-3000");
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig, "Fine. 10000-11000|eos");
}

static void
a_flush_drops_held_words_and_context (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv", TEXT_CAPS);
  rig_push_words (rig, "i don't know", 9000);
  rig_push_event (rig, gst_event_new_flush_start ());
  rig_push_event (rig, gst_event_new_flush_stop (TRUE));
  rig_push_segment (rig, 0);
  rig_push_words (rig, QUESTION, 0);
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig, "flush-start|flush-stop|segment|" ANSWERED "|eos");
}

static void
a_seek_goes_upstream_and_deadlines_follow_the_new_segment (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv", TEXT_CAPS);
  GstEvent *seek = gst_event_new_seek (1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET,
                                       60 * GST_SECOND, GST_SEEK_TYPE_NONE, 0);
  while (gst_harness_upstream_events_in_queue (rig->harness))
    gst_event_unref (gst_harness_pull_upstream_event (rig->harness));
  g_assert_true (gst_harness_push_upstream_event (rig->harness, seek));
  g_autoptr (GstEvent) passed = gst_harness_pull_upstream_event (rig->harness);
  g_assert_true (passed == seek);

  rig_push_segment (rig, 60000);
  rig_push (rig, "thanks", 60500, 60800);
  rig_reach (rig, 2000);
  rig_expect (rig, "segment|Thanks. 60500-60800");
}

static void
each_boundary_drains_before_it_is_forwarded (void)
{
  GstSegment segment;
  gst_segment_init (&segment, GST_FORMAT_TIME);
  const struct {
    GstEvent *event;
    const char *name;
  } boundaries[] = {
    { gst_event_new_eos (), "eos" },
    { gst_event_new_stream_start ("next"), "stream-start" },
    { gst_event_new_segment (&segment), "segment" },
    { custom_event ("rstranscribe/final-transcript"), "rstranscribe/final-transcript" },
    { custom_event ("rstranscribe/speaker-change"), "rstranscribe/speaker-change" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (boundaries); i++) {
    g_autoptr (Rig) rig = rig_new ("rlxrwkv", TEXT_CAPS);
    g_autofree char *expected = g_strconcat (ANSWERED "|", boundaries[i].name, NULL);
    rig_push_words (rig, QUESTION, 0);
    rig_push_event (rig, boundaries[i].event);
    rig_expect (rig, expected);
  }
}

static void
a_discontinuity_drains_and_keeps_its_flag_and_metas (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv", TEXT_CAPS);
  g_autoptr (GstCaps) reference = gst_caps_new_empty_simple ("timestamp/x-test");
  GstBuffer *buffer = text_buffer ("thanks", 1200, 1500);
  GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DISCONT);
  gst_buffer_add_reference_timestamp_meta (buffer, reference, 7, 0);
  rig_push_words (rig, QUESTION, 0);
  gst_harness_push (rig->harness, buffer);
  rig_expect (rig, ANSWERED);

  rig_push_event (rig, gst_event_new_eos ());
  for (guint i = 0; i < 5; i++) {
    g_autoptr (GstBuffer) output = gst_harness_pull (rig->harness);
    g_assert_cmpint (GST_BUFFER_IS_DISCONT (output), ==, i == 4);
    g_assert_cmpint (gst_buffer_get_reference_timestamp_meta (output, reference) != NULL, ==,
                     i == 4);
  }
}

static void
other_events_keep_their_place (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv", TEXT_CAPS);
  rig_push_words (rig, "what time", 0);
  rig_push_event (rig, custom_event ("note"));
  rig_push_words (rig, "is it", 600);
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig, "What 0-300|time 300-600|note|is 600-900|it? 900-1200|eos");
}

static void
a_transcribers_own_marks_and_spaces_are_kept (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv", TEXT_CAPS);
  rig_push (rig, " thank", 0, 300);
  rig_push (rig, " you", 300, 600);
  rig_push (rig, "!", 600, 600);
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig, " Thank 0-300| you 300-600|! 600-600|eos");
}

static void
a_cues_time_is_shared_among_its_words (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv unit=word", TEXT_CAPS);
  rig_push (rig, QUESTION, 0, 1200);
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig, "What 0-400|time 400-800|is 800-1000|it? 1000-1200|eos");
}

static void
sentences_span_their_words_or_extend_into_silence (void)
{
  for (guint extends = 0; extends < 2; extends++) {
    g_autoptr (Rig) rig =
        rig_new (extends ? "rlxrwkv unit=sentence extend-duration=true" : "rlxrwkv unit=sentence",
                 TEXT_CAPS);
    rig_push_words (rig, QUESTION, 0);
    rig_push_words (rig, "it is late", 2200);
    rig_push_event (rig, gst_event_new_eos ());
    rig_expect (rig, extends ? "What time is it? 0-2200|It is late. 2200-5100|eos"
                             : "What time is it? 0-1200|It is late. 2200-3100|eos");
  }
}

static void
a_sentence_that_never_ends_comes_within_the_reported_latency (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv unit=sentence accumulate-time=1000", TEXT_CAPS);
  rig_push (rig, "[music]", 0, 300);
  rig_reach (rig, 2500);
  rig_expect (rig, "[music] 0-300");
}

static void
a_roll_up_has_no_holes_and_can_stay_up (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv unit=rollup extend-duration=true", TEXT_CAPS);
  rig_push (rig, "thank", 0, 200);
  rig_push (rig, "you", 300, 500);
  rig_reach (rig, 1500);
  rig_expect (rig, "Thank 0-300");
  rig_reach (rig, 1800);
  rig_expect (rig, "Thank you. 300-1800");
  rig_reach (rig, 3300);
  rig_expect (rig, "Thank you. 1800-2500");
}

static void
untimed_text_is_due_by_the_time_spent_waiting (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv", NULL);
  gst_harness_set_time (rig->harness, 5 * GST_SECOND);
  rig_push (rig, "where are the key", UNTIMED, UNTIMED);
  rig_reach (rig, 6500);
  rig_expect (rig, "Where are the key");
  rig_push (rig, "s\n", UNTIMED, UNTIMED);
  rig_reach (rig, 8000);
  rig_expect (rig, "s?\n");
}

static void
untimed_words_can_come_one_a_buffer (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv framing=buffer", NULL);
  rig_push (rig, "thank", UNTIMED, UNTIMED);
  rig_push (rig, "you", UNTIMED, UNTIMED);
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig, "Thank |you. |eos");
}

static void
spellings_change_while_playing (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv boundary=line", TEXT_CAPS);
  g_autofree char *path = NULL;
  g_close (g_file_open_tmp (NULL, &path, NULL), NULL);
  g_file_set_contents (path, "ZeLDa\n", -1, NULL);
  g_object_set (rig->element, "spellings", path, NULL);
  rig_push (rig, "i like zelda", 0, 1);
  g_file_set_contents (path, "zELda\n", -1, NULL);
  rig_push (rig, "i like zelda", 1, 2);
  g_unlink (path);
  rig_push (rig, "i like zelda", 2, 3);
  rig_expect (rig, "I like ZeLDa. 0-1|I like zELda. 1-2|I like zELda. 2-3");
}

static gboolean
load (Rig *rig, GBytes *state)
{
  gboolean loaded = FALSE;
  g_signal_emit_by_name (rig->element, "load-state", state, &loaded);
  return loaded;
}

static void
signals_move_a_stream_in_mid_sentence (void)
{
  g_autoptr (Rig) first = rig_new ("rlxrwkv", TEXT_CAPS);
  g_autoptr (GBytes) state = NULL;
  rig_push_words (first, "what time", 0);
  g_signal_emit_by_name (first->element, "save-state", &state);
  g_signal_emit_by_name (first->element, "reset");
  rig_push_event (first, gst_event_new_eos ());
  rig_expect (first, "eos");

  g_autoptr (Rig) second = rig_new ("rlxrwkv", TEXT_CAPS);
  g_autoptr (GBytes) cut_off = g_bytes_new_from_bytes (state, 0, 1000);
  gst_element_set_state (second->element, GST_STATE_READY);
  g_assert_true (load (second, state));
  gst_harness_play (second->harness);
  g_assert_false (load (second, cut_off) || load (second, NULL));
  rig_push_words (second, "is it", 600);
  rig_push_event (second, gst_event_new_eos ());
  rig_expect (second, "stream-start|caps|segment|" ANSWERED "|eos");
}

static void
a_state_keeps_half_a_character (void)
{
  g_autoptr (Rig) first = rig_new ("rlxrwkv", NULL);
  g_autoptr (Rig) second = rig_new ("rlxrwkv", NULL);
  g_autoptr (GBytes) state = NULL;
  rig_push (first, "where is the caf\xc3", UNTIMED, UNTIMED);
  g_signal_emit_by_name (first->element, "save-state", &state);
  g_assert_true (load (second, state));
  rig_push (second, "\xa9", UNTIMED, UNTIMED);
  rig_push_event (second, gst_event_new_eos ());
  rig_expect (second, "Where is the café?|eos");
}

static void
words_loaded_from_a_later_timeline_join_the_new_one (void)
{
  g_autoptr (Rig) first = rig_new ("rlxrwkv", TEXT_CAPS);
  g_autoptr (Rig) second = rig_new ("rlxrwkv", TEXT_CAPS);
  g_autoptr (GBytes) state = NULL;
  rig_push_words (first, "thank", 90000);
  g_signal_emit_by_name (first->element, "save-state", &state);
  g_assert_true (load (second, state));
  rig_push_words (second, "you", 100);
  rig_reach (second, 1600);
  rig_expect (second, "Thank 100-100|you. 100-400");
}

static gpointer
push_words (gpointer rig)
{
  rig_push_words (rig, "what time is it", 0);
  return NULL;
}

static GstPadProbeReturn
announce (G_GNUC_UNUSED GstPad *pad, G_GNUC_UNUSED GstPadProbeInfo *info, gpointer arrivals)
{
  g_async_queue_push (arrivals, arrivals);
  return GST_PAD_PROBE_OK;
}

static void
a_stalled_or_failed_stream_holds_up_no_other (void)
{
  g_autoptr (Rig) stalled = rig_new ("rlxrwkv lookahead=0", TEXT_CAPS);
  g_autoptr (Rig) failed = rig_new ("rlxrwkv", "text/plain");
  g_autoptr (Rig) healthy = rig_new ("rlxrwkv unit=sentence", TEXT_CAPS);
  g_autoptr (GAsyncQueue) arrivals = g_async_queue_new ();
  g_autoptr (GstPad) pad = gst_element_get_static_pad (stalled->element, "src");
  gulong block = gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER,
                                    announce, arrivals, NULL);
  GThread *thread = g_thread_new (NULL, push_words, stalled);
  g_async_queue_pop (arrivals);
  g_assert_cmpint (gst_harness_push (failed->harness, gst_buffer_new_wrapped (g_malloc0 (64), 64)),
                   ==, GST_FLOW_ERROR);

  push_words (healthy);
  rig_push_event (healthy, gst_event_new_eos ());
  rig_expect (healthy, "What time is it? 0-1200|eos");
  gst_pad_remove_probe (pad, block);
  g_thread_join (thread);
}

static void
replacements_and_masks_change_while_playing (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv boundary=line restore=never", TEXT_CAPS);
  g_autofree char *path = NULL;
  g_close (g_file_open_tmp (NULL, &path, NULL), NULL);
  rig_push (rig, "red fox", 0, 1);
  g_file_set_contents (path, "red\tgrey\n", -1, NULL);
  g_object_set (rig->element, "replacements", path, NULL);
  rig_push (rig, "red fox", 1, 2);
  g_file_set_contents (path, "red fox\twolf\n", -1, NULL);
  rig_push (rig, "red fox", 2, 3);
  g_file_set_contents (path, "fox\n", -1, NULL);
  g_object_set (rig->element, "replacements", NULL, "mask", path, NULL);
  rig_push (rig, "red fox", 3, 4);
  g_unlink (path);
  rig_expect (rig, "red fox 0-1|grey fox 1-2|wolf 2-3|red f** 3-4");
}

static void
a_new_language_tag_changes_the_model_after_the_old_text (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv", TEXT_CAPS);
  rig_push (rig, "thank you", 0, 500);
  rig_push_event (rig, gst_event_new_tag (gst_tag_list_new (GST_TAG_LANGUAGE_CODE, "spa", NULL)));
  rig_push (rig, "qué hora es", 500, 1000);
  rig_push_event (rig, gst_event_new_tag (gst_tag_list_new (GST_TAG_LANGUAGE_CODE, "fr", NULL)));
  rig_push (rig, "merci beaucoup", 1000, 1400);
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig, "Thank you. 0-500|tag|¿Qué hora es? 500-1000|tag|Merci beaucoup. 1000-1400|eos");
}

static void
the_first_releases_state_loads_while_playing (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv model=punctuate-en unit=sentence", NULL);
  g_autoptr (GBytes) state = read_first_state ();
  rig_push (rig, "well", UNTIMED, UNTIMED);
  g_assert_true (load (rig, state));
  rig_push (rig, "ck", UNTIMED, UNTIMED);
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig, "hear me at the back?\n|eos");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  gst_init (NULL, NULL);
  ADD_TEST (latency_is_added_to_upstreams_in_any_state);
  ADD_TEST (a_word_is_final_once_its_lookahead_has_come);
  ADD_TEST (in_a_silence_each_live_word_comes_at_its_deadline);
  ADD_TEST (text_that_is_not_live_never_waits_on_the_clock);
  ADD_TEST (gaps_release_words_and_fill_the_time_between);
  ADD_TEST (a_distant_cue_releases_the_one_before);
  ADD_TEST (a_flush_drops_held_words_and_context);
  ADD_TEST (a_seek_goes_upstream_and_deadlines_follow_the_new_segment);
  ADD_TEST (each_boundary_drains_before_it_is_forwarded);
  ADD_TEST (a_discontinuity_drains_and_keeps_its_flag_and_metas);
  ADD_TEST (other_events_keep_their_place);
  ADD_TEST (a_transcribers_own_marks_and_spaces_are_kept);
  ADD_TEST (a_cues_time_is_shared_among_its_words);
  ADD_TEST (sentences_span_their_words_or_extend_into_silence);
  ADD_TEST (a_sentence_that_never_ends_comes_within_the_reported_latency);
  ADD_TEST (a_roll_up_has_no_holes_and_can_stay_up);
  ADD_TEST (untimed_text_is_due_by_the_time_spent_waiting);
  ADD_TEST (untimed_words_can_come_one_a_buffer);
  ADD_TEST (spellings_change_while_playing);
  ADD_TEST (signals_move_a_stream_in_mid_sentence);
  ADD_TEST (a_stalled_or_failed_stream_holds_up_no_other);
  ADD_TEST (a_state_keeps_half_a_character);
  ADD_TEST (words_loaded_from_a_later_timeline_join_the_new_one);
  ADD_TEST (replacements_and_masks_change_while_playing);
  ADD_TEST (a_new_language_tag_changes_the_model_after_the_old_text);
  ADD_TEST (the_first_releases_state_loads_while_playing);
  return g_test_run ();
}
