/* Each kind of job through the verbs that they share, with no pipeline. RLX_TEST_ENCODER and
 * RLX_TEST_AUDIO_ENCODER name small models. */
#include <math.h>
#include <string.h>

#include "jobs/job.h"
#include "support/testing.h"

#define MS G_GINT64_CONSTANT (1000000)
#define NEW_JOB(kind, ...) started (g_object_new (kind##_get_type (), "device", "cpu", __VA_ARGS__))
#define PUSH(job, bytes) rlx_job_push_text (job, (const guint8 *) (bytes), sizeof (bytes) - 1, NULL)

static guint warnings;

static void
count_warning (G_GNUC_UNUSED RlxJob *job, gboolean is_warning)
{
  warnings += is_warning;
}

static RlxJob *
started (RlxJob *job)
{
  g_autoptr (GError) error = NULL;
  warnings = 0;
  g_signal_connect (job, "notice", G_CALLBACK (count_warning), NULL);
  rlx_job_start (job, &error);
  g_assert_no_error (error);
  return job;
}

static void
push_unit (RlxJob *job, const char *text, gint64 start, gint64 end)
{
  g_assert_true (rlx_job_push_unit (job, (const guint8 *) text, strlen (text), start * MS,
                                    end < 0 ? RLX_NO_TIME : end * MS, 0, NULL));
}

static void
assert_ends_with (RlxJob *job, const char *expected)
{
  g_autoptr (GString) found = g_string_new (NULL);
  g_assert_true (rlx_job_finish (job, FALSE, NULL));
  for (RlxResult *result = NULL; (result = rlx_job_pop (job, NULL)); rlx_result_free (result)) {
    g_string_append (found, result->label ? result->label : result->text ? result->text : "sound");
    if (result->start >= 0)
      g_string_append_printf (found, " %d-%d|", (int) (result->start / MS),
                              (int) (result->end / MS));
  }
  g_assert_cmpstr (found->str, ==, expected);
}

static void
a_setting_that_cannot_change_says_so (void)
{
  g_autoptr (RlxJob) job = NEW_JOB (rlx_punctuator, "latency", 700, "model", "", NULL);
  g_object_set (job, "latency", 100, NULL);
  g_assert_cmpuint (warnings, ==, 1);
  g_assert_cmpint (rlx_job_get_latency (job), ==, 700 * MS);
}

static void
a_cancelled_job_does_not_start (void)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RlxJob) job = g_object_new (rlx_punctuator_get_type (), "device", "cpu", NULL);
  rlx_job_set_cancelled (job, TRUE);
  g_assert_false (rlx_job_start (job, &error));
  g_assert_error (error, RLX_ERROR, RLX_ERROR_CANCELLED);
}

static void
an_encoding_names_the_charset_and_a_mark_overrides_it (void)
{
  g_autoptr (RlxJob) job =
      NEW_JOB (rlx_embedder, "model", g_getenv ("RLX_TEST_ENCODER"), "encoding", "KOI8-R", NULL);
  PUSH (job, "\xc4\xc1");
  assert_ends_with (job, "да");
  PUSH (job, "\xef\xbb\xbfнет");
  assert_ends_with (job, "нет");
  rlx_job_describe_input (job, RLX_SOURCE_FILE, RLX_TEXT_UTF8);
  push_unit (job, "да да", 0, 1);
  push_unit (job, "\xc4\xc1 \xc4\xc1", 1, 2);
  assert_ends_with (job, "да да 0-1|да да 1-2|");
  g_assert_cmpuint (warnings, ==, 0);

  g_autoptr (GError) error = NULL;
  g_autoptr (RlxJob) wrong = g_object_new (rlx_punctuator_get_type (), "encoding", "Morse", NULL);
  g_assert_false (rlx_job_start (wrong, &error));
  g_assert_nonnull (strstr (error->message, "\"Morse\" is unknown"));
}

static void
a_charset_outlasts_a_reset_and_a_save_until_a_mark (void)
{
  g_autoptr (RlxJob) job = NEW_JOB (rlx_punctuator, NULL);
  PUSH (job, "\xff\xfen\0o\0 ");
  rlx_job_reset (job);
  PUSH (job, "\0t\0h\0a\0n\0k\0 \0y");
  g_autoptr (GBytes) state = rlx_job_save (job, NULL);
  g_autoptr (RlxJob) same = NEW_JOB (rlx_punctuator, NULL);
  g_assert_true (rlx_job_load (same, state, NULL));
  PUSH (same, "\0o\0u\0");
  assert_ends_with (same, " Thank you.");
  g_assert_true (rlx_job_load (same, state, NULL));
  PUSH (same, "\xef\xbb\xbfyou");
  assert_ends_with (same, " Thank you.");
}

static void
binary_data_ends_a_file_but_not_a_live_stream (void)
{
  g_autoptr (RlxJob) job = NEW_JOB (rlx_punctuator, NULL);
  g_assert_false (PUSH (job, "thank you\nvery\0\0\0much"));
  assert_ends_with (job, "Thank you.\n");
  rlx_job_describe_input (job, RLX_SOURCE_LIVE, RLX_TEXT_BYTES);
  g_assert_true (PUSH (job, "thank \0\0\0\1\2you"));
  g_assert_true (PUSH (job, " very\3 much"));
  assert_ends_with (job, "Thank you very much.");
  g_assert_cmpuint (warnings, ==, 1);
}

static void
every_caption_lasts_long_enough_to_show (void)
{
  g_autoptr (RlxJob) cue = NEW_JOB (rlx_punctuator, "unit", RLX_UNIT_ROLLUP, "lookahead", 0, NULL);
  push_unit (cue, "what time is it", 0, 1200);
  assert_ends_with (cue, "What 0-400|What time 400-800|What time is 800-1000|"
                         "What time is it? 1000-1200|");

  g_autoptr (RlxJob) shared = NEW_JOB (rlx_punctuator, "unit", RLX_UNIT_ROLLUP, NULL);
  push_unit (shared, "thank", 500, 500);
  push_unit (shared, "you", 500, -1);
  assert_ends_with (shared, "Thank you. 500-1500|");

  g_autoptr (RlxJob) words = NEW_JOB (rlx_punctuator, NULL);
  push_unit (words, "thank", 0, -1);
  push_unit (words, "you", 300, -1);
  assert_ends_with (words, "Thank 0-300|you. 300-1300|");

  g_autoptr (RlxJob) sentences = NEW_JOB (rlx_punctuator, "unit", RLX_UNIT_SENTENCE, NULL);
  push_unit (sentences, "Yes. No.", 100, 100);
  assert_ends_with (sentences, "Yes. 100-300|No. 300-1300|");
}

static void
random_times_give_captions_that_show_and_never_overlap (void)
{
  static const char *const words[] = { "so", "we", "left.", "why?", "and", "then", "[music]" };
  static const int steps[] = { 0, 0, 10, 200, 400, 3000 };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  for (guint round = 0; round < 24; round++) {
    g_autoptr (RlxJob) job =
        NEW_JOB (rlx_punctuator, "unit", round % 2 ? RLX_UNIT_ROLLUP : RLX_UNIT_SENTENCE,
                 "lookahead", round % 3, "extend-duration", round % 4 > 1, NULL);
    for (int i = 0, time = 0; i < 20; i++) {
      int end = time + PICK (random, steps) % 1000;
      push_unit (job, PICK (random, words), time, end > time ? end : -1);
      time = end + PICK (random, steps);
    }
    rlx_job_finish (job, FALSE, NULL);
    gint64 position = 0;
    for (RlxResult *caption = NULL; (caption = rlx_job_pop (job, NULL));
         rlx_result_free (caption)) {
      g_assert_cmpint (caption->start, >=, position);
      g_assert_cmpint (caption->end - caption->start, >=, 40 * MS);
      position = caption->end;
    }
  }
}

static void
holes_and_bad_samples_cut_no_window (void)
{
  float samples[4800] = { [7] = NAN, [900] = 1e30F };
  g_autoptr (RlxJob) job = NEW_JOB (rlx_embedder, "model", g_getenv ("RLX_TEST_AUDIO_ENCODER"),
                                    "input", RLX_INPUT_SOUND, "window", 1000, NULL);
  for (const int *start = (int[]){ 0, 320, 700, 5000, -1 }; *start >= 0; start++) {
    g_assert_true (rlx_job_advance (job, *start * MS, *start * MS, NULL));
    g_assert_true (rlx_job_push_sound (job, samples, G_N_ELEMENTS (samples), *start * MS, NULL));
  }
  assert_ends_with (job, "sound 0-1000|sound 5000-5300|");
  g_assert_cmpuint (warnings, ==, 1);
  g_assert_false (PUSH (job, "words"));
}

static void
a_matcher_is_a_job_whichever_way_it_was_made (void)
{
  g_autoptr (RlxModel) model =
      rlx_model_open (g_getenv ("RLX_TEST_ENCODER"), &(RlxOptions){ .device = "cpu" }, NULL);
  g_autoptr (RlxMatcher) matcher = rlx_matcher_new (model, NULL, NULL, NULL);
  g_assert_true (rlx_matcher_add (matcher, &(RlxExample){ "same", "a b c", NULL }, NULL));
  g_object_set (matcher, "threshold", 0.9999, NULL);
  PUSH ((RlxJob *) matcher, "x y z w\na b c\n");
  assert_ends_with ((RlxJob *) matcher, "same");
  g_assert_null (rlx_job_save ((RlxJob *) matcher, NULL));
}

static gboolean
run_a_token (RlxJob *job, RlxStream *stream, GError **error)
{
  g_autofree float *result = g_new (float, rlx_plan_result (job->model->plan).width);
  RlxWork work = {
    .input = &(guint32){ 1 }, .lengths = &(guint){ 1 }, .sequence_count = 1, .result = result
  };
  return rlx_stream_run (stream, &work, error);
}

static void
a_side_stream_is_counted_and_cancelled_with_its_job (void)
{
  g_autoptr (RlxJob) job = NEW_JOB (rlx_embedder, "model", g_getenv ("RLX_TEST_ENCODER"), NULL);
  g_autoptr (GError) error = NULL;
  RlxStats before, after;
  rlx_job_get_stats (job, &before);
  RlxStream *side = rlx_job_open_side_stream (job);
  g_assert_true (run_a_token (job, side, NULL));
  rlx_job_set_cancelled (job, TRUE);
  g_assert_false (run_a_token (job, side, &error));
  g_assert_error (error, RLX_ERROR, RLX_ERROR_CANCELLED);
  rlx_job_close_side_stream (job);
  g_assert_false (run_a_token (job, rlx_job_open_side_stream (job), NULL));
  rlx_job_close_side_stream (job);

  rlx_job_get_stats (job, &after);
  g_assert_cmpuint (after.steps, ==, before.steps + 1);
  g_assert_cmpuint (after.tokens, ==, before.tokens + 1);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (a_setting_that_cannot_change_says_so);
  ADD_TEST (a_cancelled_job_does_not_start);
  ADD_TEST (an_encoding_names_the_charset_and_a_mark_overrides_it);
  ADD_TEST (a_charset_outlasts_a_reset_and_a_save_until_a_mark);
  ADD_TEST (binary_data_ends_a_file_but_not_a_live_stream);
  ADD_TEST (every_caption_lasts_long_enough_to_show);
  ADD_TEST (random_times_give_captions_that_show_and_never_overlap);
  ADD_TEST (holes_and_bad_samples_cut_no_window);
  ADD_TEST (a_matcher_is_a_job_whichever_way_it_was_made);
  ADD_TEST (a_side_stream_is_counted_and_cancelled_with_its_job);
  return g_test_run ();
}
