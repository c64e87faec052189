/* Times steps through the runner, as the jobs submit them. */
#include "runtime/bench.h"

#include <stdlib.h>

#include "base/common.h"
#include "plan/timings.h"
#include "rlx.h"

/* A GPU takes a while to raise its clock. */
#define WARM_UP_MICROSECONDS 200000
#define TIMED_MICROSECONDS 1500000
#define LEAST_TIMED_STEPS 5
#define PROFILED_MICROSECONDS 100000

typedef struct {
  const RlxModel *model;
  guint part; /* of its plan */
  GRand *random;
  GPtrArray *streams;
  guint sequences, tokens;
  GArray *samples; /* of one sequence */
  GArray *input;
  guint *lengths, *extents;
  float *results;
  gsize results_a_sequence;
  RlxTimings steps, front_end;
  guint position;
  GArray *profile; /* of all steps, end to end; NULL unless that is wanted */
  GArray *kept;    /* receives the next step's results, unless it is NULL */
} Bench;

/* Spectrograms are timed in the first steps. Later steps change a value in each row of the last, as
 * making them would let a GPU fall idle between steps. */
static gboolean
vary_spectrograms (Bench *bench)
{
  guint bins = bench->model->front_end.mel_bins;
  if (!bins || bench->front_end.count < LEAST_TIMED_STEPS)
    return FALSE;
  for (guint i = 0; i < bench->input->len; i += bins)
    g_array_index (bench->input, float, i) = (float) g_rand_int (bench->random) * 0x1p-32F;
  return TRUE;
}

/* Returns when the step starts. A log-mel spectrogram is made before that. */
static gint64
make_input (Bench *bench)
{
  const RlxPlan *plan = rlx_plan_part (bench->model->plan, bench->part);
  if (rlx_plan_reads_ids (plan)) {
    g_array_set_size (bench->input, bench->sequences * bench->tokens * plan->input_size);
    for (guint i = 0; i < bench->input->len; i++)
      g_array_index (bench->input, guint32, i) =
          g_rand_int_range (bench->random, 0, (gint32) rlx_plan_input (plan)->table.rows);
    return g_get_monotonic_time ();
  }

  if (vary_spectrograms (bench))
    return g_get_monotonic_time ();
  for (guint i = 0; i < bench->samples->len; i++)
    g_array_index (bench->samples, float, i) = (float) g_rand_int (bench->random) * 0x1p-32F - 0.5F;
  gint64 start = g_get_monotonic_time ();
  g_array_set_size (bench->input, 0);
  for (guint i = 0; i < bench->sequences; i++)
    bench->extents[i] =
        rlx_front_end_run (&bench->model->front_end, &g_array_index (bench->samples, float, 0),
                           bench->samples->len, bench->input);
  if (!bench->model->front_end.mel_bins)
    return start;
  rlx_timings_add (&bench->front_end, start);
  return g_get_monotonic_time ();
}

static void
keep_results (Bench *bench, const float *results, gsize count)
{
  if (bench->kept)
    g_array_append_vals (g_array_set_size (bench->kept, 0), results, count);
  bench->kept = NULL;
}

/* Its stem and its encoder, with nothing in the rings. The streams take turns. */
static gboolean
time_parakeet (Bench *bench, GError **error)
{
  g_array_set_size (bench->input,
                    bench->tokens * RLX_PARAKEET_FRAMES_A_TOKEN * bench->model->front_end.mel_bins);
  for (guint i = 0; i < bench->input->len; i++)
    g_array_index (bench->input, float, i) = (float) g_rand_int (bench->random) * 0x1p-31F - 1;
  RlxParakeetChunk chunk = { .features = &g_array_index (bench->input, float, 0),
                             .tokens = bench->tokens,
                             .profile = bench->profile };
  gint64 start = g_get_monotonic_time ();
  for (guint i = 0; i < bench->streams->len; i++) {
    g_autofree float *rows =
        rlx_parakeet_encode (bench->model, bench->streams->pdata[i], &chunk, error);
    if (!rows)
      return FALSE;
    keep_results (bench, rows, (gsize) bench->tokens * rlx_plan_result (bench->model->plan).width);
  }
  rlx_timings_add (&bench->steps, start);
  return TRUE;
}

static gboolean
time_step (Bench *bench, GError **error)
{
  gsize count = bench->streams->len;
  if (bench->model->task == RLX_TASK_TRANSCRIBE_PARAKEET)
    return time_parakeet (bench, error);
  /* A KV cache fills, and then starts again. */
  guint context = rlx_plan_part (bench->model->plan, bench->part)->context;
  if (context && (bench->position += bench->tokens) > context) {
    for (gsize i = 0; i < count; i++)
      rlx_stream_reset (bench->streams->pdata[i]);
    bench->position = bench->tokens;
  }
  gint64 start = make_input (bench);
  for (gsize i = 0; i < count; i++) {
    RlxWork work = {
      .input = &g_array_index (bench->input, guint32, i * bench->input->len / count),
      .lengths = bench->lengths,
      .extents = bench->extents,
      .sequence_count = bench->sequences / count,
      .profile = bench->profile,
      .part = bench->part,
      .result = bench->results + i * bench->results_a_sequence,
    };
    rlx_stream_submit (bench->streams->pdata[i], &work);
  }
  gboolean done = TRUE;
  for (guint i = 0; i < count; i++)
    done &= rlx_stream_wait (bench->streams->pdata[i], done ? error : NULL);
  rlx_timings_add (&bench->steps, start);
  keep_results (bench, bench->results, bench->sequences * bench->results_a_sequence);
  return done;
}

static gboolean
time_steps (Bench *bench, guint least_steps, gint64 microseconds, GError **error)
{
  gint64 end = g_get_monotonic_time () + microseconds;
  bench->steps.count = 0;
  if (bench->profile)
    g_array_set_size (bench->profile, 0);
  while (bench->steps.count < least_steps
         || (bench->steps.count < RLX_TIMINGS_KEPT && g_get_monotonic_time () < end))
    if (!time_step (bench, error))
      return FALSE;
  return TRUE;
}

/* The decoder's results depend on the caches that the encoder fills. */
static gboolean
hear_noise (Bench *bench, GError **error)
{
  g_autofree float *noise = g_new (float, RLX_SAMPLE_RATE);
  for (guint i = 0; i < RLX_SAMPLE_RATE; i++)
    noise[i] = (float) g_rand_int (bench->random) * 0x1p-32F - 0.5F;
  for (guint i = 0; i < bench->streams->len; i++)
    if (!rlx_whisper_encode (bench->model, bench->streams->pdata[i], noise, RLX_SAMPLE_RATE, error))
      return FALSE;
  return TRUE;
}

static gboolean
measure (Bench *bench, const RlxBenchRun *run, RlxStats *stats, GError **error)
{
  /* If the plan has state, each sequence needs its own stream. Otherwise one stream takes all. */
  for (guint i = 0; i < bench->sequences; i++) {
    bench->lengths[i] = bench->tokens;
    if (i == 0 || bench->model->plan->slot_size)
      g_ptr_array_add (bench->streams, rlx_stream_new (bench->model->loaded));
  }
  if (run->results && bench->model->task == RLX_TASK_TRANSCRIBE_WHISPER
      && run->part == RLX_WHISPER_DECODER) {
    if (!hear_noise (bench, error))
      return FALSE;
  }
  /* The first step compiles and records. */
  if (!time_step (bench, error))
    return FALSE;
  if (!time_steps (bench, 0, run->warm_up_microseconds, error))
    return FALSE;
  if (!time_steps (bench, run->least_steps, run->timed_microseconds, error))
    return FALSE;

  RlxStats front_end = { 0 };
  rlx_timings_report (&bench->front_end, &front_end);
  rlx_stream_get_stats (bench->streams->pdata[0], stats);
  rlx_timings_report (&bench->steps, stats);
  stats->tokens = stats->steps * bench->sequences * bench->tokens;
  stats->log_mel_ms = front_end.step_p50_ms;
  return TRUE;
}

gboolean
rlx_bench_run (const RlxModel *model, const RlxBenchRun *run, RlxStats *stats, GError **error)
{
  guint sequences = run->sequences, tokens = run->tokens;
  const RlxPlan *plan = rlx_plan_part (model->plan, run->part);
  gsize sample_count =
      rlx_plan_reads_ids (plan) ? 0 : (gsize) MIN (tokens, RLX_MAX_STEP_TOKENS) * RLX_SAMPLE_RATE;
  if (model->task == RLX_TASK_TRANSCRIBE_PARAKEET)
    tokens = sample_count / RLX_PARAKEET_SAMPLES_A_TOKEN;
  else if (sample_count)
    tokens = rlx_front_end_tokens (&model->front_end, sample_count);
  if (!sequences || !tokens || (guint64) sequences * tokens > RLX_MAX_STEP_TOKENS)
    return rlx_fail (error, RLX_ERROR_SETTING, "a step holds from 1 to %d tokens",
                     RLX_MAX_STEP_TOKENS);

  gsize rows =
      rlx_plan_storage (plan, rlx_plan_result (plan))->rows == RLX_ROWS_TOKENS ? tokens : 1;
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GPtrArray) streams = g_ptr_array_new_with_free_func ((GDestroyNotify) rlx_stream_free);
  g_autoptr (GArray) samples =
      g_array_set_size (g_array_new (FALSE, FALSE, sizeof (float)), sample_count);
  g_autoptr (GArray) input = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autofree guint *lengths = g_new (guint, sequences);
  g_autofree guint *extents = g_new0 (guint, sequences);
  g_autofree float *results = g_try_new0 (float, sequences *rows *rlx_plan_result (plan).width);
  if (!results)
    return rlx_fail (error, RLX_ERROR_DEVICE, "out of memory for the results of %u sequences",
                     sequences);
  Bench bench = { .model = model,
                  .part = run->part,
                  .random = random,
                  .streams = streams,
                  .sequences = sequences,
                  .tokens = tokens,
                  .samples = samples,
                  .input = input,
                  .lengths = lengths,
                  .extents = extents,
                  .results = results,
                  .results_a_sequence = rows * rlx_plan_result (plan).width,
                  .profile = run->profile,
                  .kept = run->results };
  return measure (&bench, run, stats, error);
}

static gboolean
run_bench (RlxModel *model, guint sequences, guint tokens, RlxStats *stats, GArray *profile,
           GError **error)
{
  RlxBenchRun run = {
    .sequences = sequences,
    .tokens = tokens,
    .part = model->task == RLX_TASK_TRANSCRIBE_WHISPER ? RLX_WHISPER_DECODER : 0,
    .warm_up_microseconds = WARM_UP_MICROSECONDS,
    .timed_microseconds = profile ? PROFILED_MICROSECONDS : TIMED_MICROSECONDS,
    .least_steps = LEAST_TIMED_STEPS,
    .profile = profile,
  };
  return rlx_bench_run (model, &run, stats, error);
}

gboolean
rlx_bench (RlxModel *model, guint sequences, guint tokens, RlxStats *stats, GError **error)
{
  g_return_val_if_fail (model != NULL, FALSE);
  g_return_val_if_fail (stats != NULL, FALSE);
  return run_bench (model, sequences, tokens, stats, NULL, error);
}

static int
by_time (gconstpointer a, gconstpointer b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

GArray *
rlx_profile (RlxModel *model, guint sequences, guint tokens, GError **error)
{
  g_return_val_if_fail (model != NULL, NULL);
  g_autoptr (GArray) profile = g_array_new (FALSE, FALSE, sizeof (RlxDispatchTime));
  RlxStats stats = { 0 };
  if (!run_bench (model, sequences, tokens, &stats, profile, error))
    return NULL;
  RlxDispatchTime *all = &g_array_index (profile, RlxDispatchTime, 0);
  g_assert (stats.steps > 0);
  gsize count = profile->len / stats.steps;
  g_autofree double *times = g_new (double, stats.steps);
  for (gsize i = 0; i < count; i++) {
    for (gsize step = 0; step < stats.steps; step++)
      times[step] = all[step * count + i].ms;
    qsort (times, stats.steps, sizeof *times, by_time);
    all[i].ms = times[stats.steps / 2];
  }
  return g_array_set_size (g_steal_pointer (&profile), count);
}
