/* rlxwordparse's caps, properties and events. */
#include "support/harness.h"

#define JSON_CAPS "application/x-json"
#define SPOKEN                                                                                     \
  "{\"channel\": {\"alternatives\": [{\"words\": ["                                                \
  "{\"word\": \"yes\", \"start\": 1, \"end\": 2, \"speaker\": 7},"                                 \
  "{\"word\": \"please\", \"start\": 3, \"end\": 4, \"speaker\": 7}]}]}, \"speech_final\": true}"
#define SENT                                                                                       \
  "rstranscribe/speaker-change|yes 1000-2000|please 3000-4000|rstranscribe/final-transcript"

static void
it_has_no_settings_of_a_model (void)
{
  static const char *const names[] = { "model", "device", "precision", "threads", "framing" };
  g_autoptr (Rig) rig = rig_new ("rlxwordparse", JSON_CAPS);
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    g_assert_null (g_object_class_find_property (G_OBJECT_GET_CLASS (rig->element), names[i]));
}

static void
the_times_and_ends_of_buffers_mean_nothing (void)
{
  static const char *const caps[] = { JSON_CAPS, "application/json", "text/plain", TEXT_CAPS,
                                      NULL };
  for (gsize i = 0; i < G_N_ELEMENTS (caps); i++) {
    g_autoptr (Rig) rig = rig_new ("rlxwordparse", caps[i]);
    g_autofree char *opening = g_strndup (SPOKEN, 54);
    rig_push (rig, opening, 9000, 9100);
    rig_push (rig, &SPOKEN[54], 9100, 9200);
    rig_expect (rig, SENT);
  }
}

static void
the_event_names_the_speaker_and_gaps_cover_silence (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxwordparse", JSON_CAPS);
  rig->logs_gaps = TRUE;
  rig_push (rig, SPOKEN, UNTIMED, UNTIMED);
  rig_expect (rig, "rstranscribe/speaker-change|yes 1000-2000|gap 2000-3000|please 3000-4000|"
                   "rstranscribe/final-transcript");
  GstEvent *event = gst_harness_pull_event (rig->harness);
  while (!gst_event_has_name (event, "rstranscribe/speaker-change")) {
    gst_event_unref (event);
    event = gst_harness_pull_event (rig->harness);
  }
  g_assert_cmpstr (gst_structure_get_string (gst_event_get_structure (event), "speaker"), ==, "7");
  gst_event_unref (event);
}

static void
an_untimed_word_has_a_space_after_it (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxwordparse", JSON_CAPS);
  rig_push (rig, "{\"text\": \"good day\"}", UNTIMED, UNTIMED);
  rig_expect (rig, "good |day |rstranscribe/final-transcript");
}

static void
after_a_flush_the_same_input_gives_the_same_words (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxwordparse", JSON_CAPS);
  rig_push (rig, SPOKEN "{\"partial\": \"no\"}{\"te", UNTIMED, UNTIMED);
  rig_push_event (rig, gst_event_new_flush_start ());
  rig_push_event (rig, gst_event_new_flush_stop (TRUE));
  rig_push_segment (rig, 0);
  rig_push (rig, SPOKEN, UNTIMED, UNTIMED);
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig, SENT "|flush-start|flush-stop|segment|" SENT "|eos");
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (it_has_no_settings_of_a_model);
  ADD_TEST (the_times_and_ends_of_buffers_mean_nothing);
  ADD_TEST (the_event_names_the_speaker_and_gaps_cover_silence);
  ADD_TEST (an_untimed_word_has_a_space_after_it);
  ADD_TEST (after_a_flush_the_same_input_gives_the_same_words);
  return g_test_run ();
}
