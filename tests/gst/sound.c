/* Sound through rlxembed and rlxmatch. RLX_TEST_AUDIO_ENCODER names a small encoder of width 64. */
#include <math.h>

#include "support/harness.h"

#define SOUND_CAPS "audio/x-raw, format=S16LE, rate=16000, channels=1, layout=interleaved"
#define SAMPLES_A_MILLISECOND 16

static Rig *
listener (const char *description)
{
  g_autofree char *whole =
      g_strdup_printf ("%s model=\"%s\"", description, g_getenv ("RLX_TEST_AUDIO_ENCODER"));
  return rig_new (whole, SOUND_CAPS);
}

/* A sweep that depends only on the time, so that cuts and rates do not change it. */
static GstBuffer *
sweep (int start, int end, int samples_a_millisecond, double loudness)
{
  int count = (end - start) * samples_a_millisecond;
  gint16 *samples = g_new (gint16, count);
  for (int i = 0; i < count; i++) {
    double time = fmod (start + (double) i / samples_a_millisecond, 1000);
    samples[i] = (gint16) (loudness * 10000 * sin (time * (2 + time / 200)));
  }
  GstBuffer *buffer = gst_buffer_new_wrapped (samples, count * sizeof *samples);
  GST_BUFFER_PTS (buffer) = start * GST_MSECOND;
  GST_BUFFER_DURATION (buffer) = (end - start) * GST_MSECOND;
  return buffer;
}

static void
play (Rig *rig, int start, int end, double loudness)
{
  g_assert_cmpint (
      gst_harness_push (rig->harness, sweep (start, end, SAMPLES_A_MILLISECOND, loudness)), ==,
      GST_FLOW_OK);
}

static void
windows_slide_and_the_tail_is_covered (void)
{
  g_autoptr (Rig) rig = listener ("rlxembed");
  rig->logs_gaps = TRUE;
  g_assert_cmpuint (gst_harness_query_latency (rig->harness), ==, 2 * GST_SECOND);
  play (rig, 500, 600, 1);
  rig_expect (rig, "gap 500-500");
  play (rig, 600, 3507, 1);
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig, "sound 500-2500|sound 1500-3500|sound 2500-3507|eos");
}

static void
ready_windows_are_one_step_and_cuts_change_nothing (void)
{
  g_autoptr (Rig) whole = listener ("rlxembed window=480 hop=0");
  g_autoptr (Rig) cut = listener ("rlxembed window=480 hop=0");
  play (whole, 0, 2100, 1);
  for (int start = 0; start < 2100; start += 7)
    play (cut, start, start + 7, 1);
  g_autoptr (GBytes) expected = gst_harness_take_all_data_as_bytes (whole->harness);
  g_autoptr (GBytes) output = gst_harness_take_all_data_as_bytes (cut->harness);
  g_assert_true (g_bytes_equal (output, expected));
  rig_expect (cut, "sound 0-480|sound 480-960|sound 960-1440|sound 1440-1920");

  g_autoptr (GstStructure) stats = NULL;
  guint64 steps = 0;
  g_object_get (whole->element, "stats", &stats, NULL);
  gst_structure_get_uint64 (stats, "steps", &steps);
  g_assert_cmpuint (steps, ==, 1);
}

static void
times_stay_exact_across_gaps_and_jitter (void)
{
  g_autoptr (Rig) rig = listener ("rlxembed window=1000 hop=0");
  play (rig, 0, 1300, 1);
  play (rig, 5003, 5503, 1);
  play (rig, 5520, 6220, 1);
  rig_push_gap (rig, 6220, 7000);
  play (rig, 7000, 7001, 1);
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig,
              "sound 0-1000|sound 1000-1300|sound 5003-6020|sound 6020-6220|sound 7000-7001|eos");
}

static void
tensors_are_negotiated_for_sound_and_text (void)
{
  for (guint is_text = 0; is_text < 2; is_text++) {
    g_autofree char *description =
        g_strdup_printf ("rlxembed dimensions=8 model=\"%s\"",
                         g_getenv (is_text ? "RLX_TEST_ENCODER" : "RLX_TEST_AUDIO_ENCODER"));
    GstHarness *harness = gst_harness_new_parse (description);
    gst_harness_set_caps_str (harness, is_text ? TEXT_CAPS : SOUND_CAPS, "other/tensors");
    gst_harness_push (harness, is_text ? text_buffer ("a b", 0, 2000)
                                       : sweep (0, 2000, SAMPLES_A_MILLISECOND, 1));

    g_autoptr (GstBuffer) vector = gst_harness_pull (harness);
    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->sinkpad);
    g_autoptr (GstCaps) expected =
        gst_caps_from_string ("other/tensors, format=static, num_tensors=1, types=float32, "
                              "dimensions=(string)8:1, framerate=0/1");
    const GstStructure *meta =
        gst_custom_meta_get_structure (gst_buffer_get_custom_meta (vector, "RlxEmbeddingMeta"));
    g_assert_true (gst_caps_is_equal (caps, expected));
    g_assert_cmpuint (gst_buffer_get_size (vector), ==, 8 * sizeof (float));
    g_assert_cmpuint (GST_BUFFER_DURATION (vector), ==, 2 * GST_SECOND);
    g_assert_cmpstr (gst_structure_get_string (meta, "text"), ==, is_text ? "a b" : NULL);
    gst_harness_teardown (harness);
  }
}

static void
a_live_source_that_outruns_the_model_is_skipped_aloud (void)
{
  g_autoptr (Rig) rig = listener ("rlxembed window=1000 hop=0");
  g_autoptr (GstBus) bus = rig_attach_bus (rig);
  /* On a clock this fast, any work takes longer than its sound. */
  g_autoptr (GstClock) clock = gst_object_ref_sink (g_object_new (GST_TYPE_SYSTEM_CLOCK, NULL));
  gst_clock_set_calibration (clock, gst_clock_get_internal_time (clock), 1, 1000000, 1);
  gst_element_set_clock (rig->element, clock);
  for (int second = 0; second < 3; second++)
    play (rig, second * 1000, second * 1000 + 1000, 1);
  rig_expect (rig, "sound 0-1000");

  g_autoptr (GstMessage) warning = gst_bus_pop_filtered (bus, GST_MESSAGE_WARNING);
  g_autoptr (GstMessage) qos = gst_bus_pop_filtered (bus, GST_MESSAGE_QOS);
  guint64 processed = 0, dropped = 0;
  g_assert_nonnull (warning);
  gst_message_parse_qos_stats (qos, NULL, &processed, &dropped);
  g_assert_true (processed == 16000 && dropped == 16000);
}

static guint
count_matches (Rig *rig, GstBus *bus, int start)
{
  guint count = 0;
  play (rig, start, start + 500, 1);
  play (rig, start + 500, start + 3000, 0);
  for (GstMessage *message = NULL; (message = gst_bus_pop_filtered (bus, GST_MESSAGE_ELEMENT));
       count++) {
    const GstStructure *fields = gst_message_get_structure (message);
    guint64 timestamp = 0, running_time = 0;
    g_assert_true (gst_structure_get (fields, "timestamp", G_TYPE_UINT64, &timestamp,
                                      "running-time", G_TYPE_UINT64, &running_time, NULL));
    g_assert_true (timestamp == start * (guint64) GST_MSECOND
                   && running_time == timestamp - GST_SECOND);
    g_assert_cmpstr (gst_structure_get_string (fields, "label"), ==, "sweep");
    gst_message_unref (message);
  }
  return count;
}

static void
examples_and_the_threshold_change_while_playing (void)
{
  g_autoptr (Rig) rig = listener ("rlxmatch");
  g_autoptr (GstBus) bus = rig_attach_bus (rig);
  g_autoptr (GstBuffer) buffer = sweep (0, 500, 48, 1);
  g_autoptr (GstCaps) caps = gst_caps_from_string (SOUND_CAPS ", rate=48000");
  g_autoptr (GstSample) example = gst_sample_new (buffer, caps, NULL, NULL);
  rig_push_segment (rig, 1000);
  g_assert_cmpuint (count_matches (rig, bus, 1000), ==, 0);
  g_signal_emit_by_name (rig->element, "add-example", "sweep", example);
  g_assert_cmpuint (count_matches (rig, bus, 4000), ==, 1);
  g_object_set (rig->element, "threshold", 1.0, NULL);
  g_assert_cmpuint (count_matches (rig, bus, 7000), ==, 0);
  g_object_set (rig->element, "threshold", 0.0, NULL);
  g_signal_emit_by_name (rig->element, "clear-examples");
  g_assert_cmpuint (count_matches (rig, bus, 10000), ==, 0);
  g_assert_cmpuint (gst_harness_buffers_received (rig->harness), ==, 8);
  g_assert_cmpuint (gst_harness_query_latency (rig->harness), ==, 0);
}

static void
a_lost_packet_or_a_short_gap_cuts_no_window (void)
{
  g_autoptr (Rig) rig = listener ("rlxembed window=1000 hop=0");
  GstBuffer *after_loss = sweep (420, 700, SAMPLES_A_MILLISECOND, 1);
  GST_BUFFER_FLAG_SET (after_loss, GST_BUFFER_FLAG_DISCONT);
  play (rig, 0, 400, 1);
  gst_harness_push (rig->harness, after_loss);
  rig_push_gap (rig, 700, 740);
  play (rig, 740, 1100, 1);
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig, "sound 0-1000|sound 1000-1100|eos");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  gst_init (NULL, NULL);
  ADD_TEST (windows_slide_and_the_tail_is_covered);
  ADD_TEST (ready_windows_are_one_step_and_cuts_change_nothing);
  ADD_TEST (times_stay_exact_across_gaps_and_jitter);
  ADD_TEST (tensors_are_negotiated_for_sound_and_text);
  ADD_TEST (a_live_source_that_outruns_the_model_is_skipped_aloud);
  ADD_TEST (examples_and_the_threshold_change_while_playing);
  ADD_TEST (a_lost_packet_or_a_short_gap_cuts_no_window);
  return g_test_run ();
}
