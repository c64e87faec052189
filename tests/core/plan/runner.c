/* The runner, with the built-in model on the CPU. */
#include "cpu/cpu.h"
#include "runtime/model.h"
#include "support/testing.h"

#define PLACES 4
#define LOGITS 49
#define THREADS 6
#define STEPS 12

typedef struct {
  guint32 ids[PLACES];
  guint length;
  float logits[LOGITS];
} Word;

static RlxModel *model;

static RlxWork
work_for (Word *word, guint32 id)
{
  *word = (Word){ { id, RLX_NO_ID, RLX_NO_ID, RLX_NO_ID }, 1, { 0 } };
  return (RlxWork){
    .input = word->ids, .lengths = &word->length, .sequence_count = 1, .result = word->logits
  };
}

static Word
run_word (RlxStream *stream, guint32 id, gboolean no_commit)
{
  Word word;
  RlxWork work = work_for (&word, id);
  work.no_commit = no_commit;
  g_assert_true (rlx_stream_run (stream, &work, NULL));
  return word;
}

static void
assert_alike (Word a, Word b)
{
  for (guint i = 0; i < LOGITS; i++)
    g_assert_cmpfloat_with_epsilon (a.logits[i], b.logits[i], 1e-3);
}

static void
a_step_that_is_not_committed_leaves_no_trace (void)
{
  g_autoptr (RlxStream) curious = rlx_stream_new (model->loaded);
  g_autoptr (RlxStream) plain = rlx_stream_new (model->loaded);
  for (guint32 id = 2000; id < 2005; id++) {
    run_word (curious, 1, TRUE);
    assert_alike (run_word (curious, id, FALSE), run_word (plain, id, FALSE));
  }
}

static void
a_reset_or_a_reused_slot_starts_empty (void)
{
  RlxStream *first = rlx_stream_new (model->loaded);
  Word cold = run_word (first, 2000, FALSE);
  g_assert_cmpfloat (ABS (run_word (first, 2000, FALSE).logits[0] - cold.logits[0]), >, 1e-2);
  rlx_stream_reset (first);
  assert_alike (run_word (first, 2000, FALSE), cold);
  rlx_stream_free (first);
  g_autoptr (RlxStream) second = rlx_stream_new (model->loaded);
  assert_alike (run_word (second, 2000, FALSE), cold);
}

static void
work_that_waits_together_goes_as_one_step (void)
{
  g_autoptr (RlxStream) first = rlx_stream_new (model->loaded);
  g_autoptr (RlxStream) second = rlx_stream_new (model->loaded);
  Word words[2];
  RlxWork work[] = { work_for (&words[0], 2000), work_for (&words[1], 3000) };
  rlx_stream_submit (first, &work[0]);
  rlx_stream_submit (second, &work[1]);
  g_assert_true (rlx_stream_wait (first, NULL));

  RlxStats stats;
  rlx_stream_get_stats (second, &stats);
  g_assert_cmpuint (stats.steps, ==, 1);
  g_assert_true (rlx_stream_wait (second, NULL));
  rlx_stream_reset (first);
  assert_alike (run_word (first, 3000, FALSE), words[1]);
}

static gpointer
run_words (gpointer first_id)
{
  g_autoptr (RlxStream) stream = rlx_stream_new (model->loaded);
  Word *last = g_new (Word, 1);
  for (guint i = 0; i < STEPS; i++)
    *last = run_word (stream, GPOINTER_TO_UINT (first_id) + i, FALSE);
  return last;
}

static void
streams_on_threads_give_what_they_give_alone (void)
{
  GThread *threads[THREADS];
  for (guint i = 0; i < THREADS; i++)
    threads[i] = g_thread_new (NULL, run_words, GUINT_TO_POINTER (1000 * i));
  for (guint i = 0; i < THREADS; i++) {
    g_autofree Word *together = g_thread_join (threads[i]);
    g_autofree Word *alone = run_words (GUINT_TO_POINTER (1000 * i));
    assert_alike (*together, *alone);
  }
}

static void
cancelled_or_invalid_work_fails_and_the_stream_goes_on (void)
{
  g_autoptr (RlxStream) stream = rlx_stream_new (model->loaded);
  g_autoptr (GError) error = NULL;
  Word word;
  RlxWork work = work_for (&word, 1 << 20);
  g_assert_false (rlx_stream_run (stream, &work, &error));
  g_assert_error (error, RLX_ERROR, RLX_ERROR_INPUT);
  g_clear_error (&error);

  work = work_for (&word, 2000);
  rlx_stream_set_cancelled (stream, TRUE);
  g_assert_false (rlx_stream_run (stream, &work, &error));
  g_assert_error (error, RLX_ERROR, RLX_ERROR_CANCELLED);
  rlx_stream_set_cancelled (stream, FALSE);

  g_autoptr (RlxStream) fresh = rlx_stream_new (model->loaded);
  assert_alike (run_word (stream, 2000, FALSE), run_word (fresh, 2000, FALSE));
}

static const float *(*run_on_cpu) (RlxProgram *program, const RlxStep *step, GError **error);

static const float *
run_with_one_slot (RlxProgram *program, const RlxStep *step, GError **error)
{
  if (step->slot_count == 1)
    return run_on_cpu (program, step, error);
  g_set_error_literal (error, RLX_ERROR, RLX_ERROR_DEVICE, "full");
  return NULL;
}

static void
a_stream_that_does_not_fit_fails_alone (void)
{
  RlxBackend *backend = rlx_cpu_backend_new (0, 0, 1);
  run_on_cpu = backend->run;
  backend->run = run_with_one_slot;
  g_autoptr (RlxRunner) runner = rlx_runner_new (backend);
  g_autoptr (RlxLoadedPlan) loaded = rlx_loaded_plan_new (runner, model->plan, NULL, NULL);
  g_autoptr (RlxStream) first = rlx_stream_new (loaded);
  g_autoptr (RlxStream) extra = rlx_stream_new (loaded);
  g_autoptr (RlxStream) reference = rlx_stream_new (model->loaded);
  Word words[2];
  RlxWork work[] = { work_for (&words[0], 2000), work_for (&words[1], 3000) };
  rlx_stream_submit (first, &work[0]);
  rlx_stream_submit (extra, &work[1]);
  g_assert_true (rlx_stream_wait (first, NULL));
  g_assert_false (rlx_stream_wait (extra, NULL));
  assert_alike (words[0], run_word (reference, 2000, FALSE));
  assert_alike (run_word (first, 2001, FALSE), run_word (reference, 2001, FALSE));
}

static void
a_rebound_stream_starts_empty_and_keeps_its_counts_and_its_flag (void)
{
  RlxOptions options = { .device = "cpu", .precision = RLX_PRECISION_F16 };
  g_autoptr (RlxModel) other = rlx_model_open (model->folder, &options, NULL);
  g_autoptr (RlxStream) resident = rlx_stream_new (other->loaded);
  g_autoptr (RlxStream) stream = rlx_stream_new (model->loaded);
  Word cold = run_word (resident, 2000, FALSE), word;
  run_word (stream, 3000, FALSE);

  rlx_stream_set_cancelled (stream, TRUE);
  rlx_stream_rebind (stream, other->loaded);
  RlxWork work = work_for (&word, 2000);
  g_assert_false (rlx_stream_run (stream, &work, NULL));
  rlx_stream_set_cancelled (stream, FALSE);
  assert_alike (run_word (stream, 2000, FALSE), cold);
  assert_alike (run_word (stream, 2001, FALSE), run_word (resident, 2001, FALSE));

  RlxStats stats;
  rlx_stream_get_stats (stream, &stats);
  g_assert_cmpuint (stats.steps, ==, 3);
  g_assert_cmpstr (stats.precision, ==, "f16");
}

static RlxProgram *(*load_on_cpu) (RlxBackend *backend, const RlxPlan *plan, RlxProgram *whole,
                                   const RlxLoading *loading, GError **error);

/* As a GPU's upload does. */
static RlxProgram *
load_with_the_device (RlxBackend *backend, const RlxPlan *plan, RlxProgram *whole,
                      const RlxLoading *loading, GError **error)
{
  loading->claim_device (loading->data);
  loading->release_device (loading->data);
  return load_on_cpu (backend, plan, whole, loading, error);
}

static void
waiting_work_runs_before_a_load_takes_the_device (void)
{
  RlxBackend *backend = rlx_cpu_backend_new (RLX_FEATURE_ALL, 0, 1);
  load_on_cpu = backend->load;
  backend->load = load_with_the_device;
  g_autoptr (RlxRunner) runner = rlx_runner_new (backend);
  g_autoptr (RlxLoadedPlan) first = rlx_loaded_plan_new (runner, model->plan, NULL, NULL);
  g_autoptr (RlxStream) stream = rlx_stream_new (first);
  Word word;
  RlxWork work = work_for (&word, 2000);
  rlx_stream_submit (stream, &work);

  rlx_loaded_plan_free (rlx_loaded_plan_new (runner, model->plan, NULL, NULL));
  RlxStats stats;
  rlx_stream_get_stats (stream, &stats);
  g_assert_cmpuint (stats.steps, ==, 1);
  g_assert_true (rlx_stream_wait (stream, NULL));
}

static void
models_share_weights_unless_their_precision_differs (void)
{
  RlxOptions options = { .device = "cpu", .precision = RLX_PRECISION_F32 };
  g_autoptr (RlxModel) same = rlx_model_open (model->folder, &options, NULL);
  options.precision = RLX_PRECISION_F16;
  g_autoptr (RlxModel) other = rlx_model_open (model->folder, &options, NULL);
  g_assert_true (same == model && other != model && other->runner == model->runner);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  model = rlx_model_open (RLX_DEFAULT_PUNCTUATION_MODEL,
                          &(RlxOptions){ .device = "cpu", .precision = RLX_PRECISION_F32 }, NULL);
  ADD_TEST (a_step_that_is_not_committed_leaves_no_trace);
  ADD_TEST (a_reset_or_a_reused_slot_starts_empty);
  ADD_TEST (work_that_waits_together_goes_as_one_step);
  ADD_TEST (streams_on_threads_give_what_they_give_alone);
  ADD_TEST (cancelled_or_invalid_work_fails_and_the_stream_goes_on);
  ADD_TEST (a_stream_that_does_not_fit_fails_alone);
  ADD_TEST (a_rebound_stream_starts_empty_and_keeps_its_counts_and_its_flag);
  ADD_TEST (waiting_work_runs_before_a_load_takes_the_device);
  ADD_TEST (models_share_weights_unless_their_precision_differs);
  int status = g_test_run ();
  rlx_model_unref (model);
  return status;
}
