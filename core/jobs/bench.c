/* Times steps through the runner, as the jobs submit them. */
#include "common.h"
#include "model.h"
#include "plan/timings.h"

/* A GPU takes a while to raise its clock. */
#define WARM_UP_MICROSECONDS 200000
#define TIMED_MICROSECONDS 1500000
#define LEAST_TIMED_STEPS 5

typedef struct {
  const RlxEmbed *input;
  GRand *random;
  GPtrArray *streams;
  RlxWork work; /* of the first stream; the others' input and results follow its own */
  gsize ids_a_stream, results_a_stream;
} Bench;

static gboolean
time_step (const Bench *bench, RlxTimings *timings, GError **error)
{
  for (gsize i = 0; i < bench->streams->len * bench->ids_a_stream; i++)
    ((guint32 *) bench->work.ids)[i] =
        g_rand_int_range (bench->random, 0, (gint32) bench->input->table.rows);

  gint64 start = g_get_monotonic_time ();
  for (guint i = 0; i < bench->streams->len; i++) {
    RlxWork work = bench->work;
    work.ids += i * bench->ids_a_stream;
    work.result += i * bench->results_a_stream;
    rlx_stream_submit (bench->streams->pdata[i], &work);
  }
  gboolean done = TRUE;
  for (guint i = 0; i < bench->streams->len; i++)
    done &= rlx_stream_wait (bench->streams->pdata[i], done ? error : NULL);
  rlx_timings_add (timings, start);
  return done;
}

static gboolean
time_steps (const Bench *bench, guint least_steps, gint64 microseconds, RlxTimings *timings,
            GError **error)
{
  gint64 end = g_get_monotonic_time () + microseconds;
  timings->count = 0;
  while (timings->count < least_steps
         || (timings->count < RLX_TIMINGS_KEPT && g_get_monotonic_time () < end))
    if (!time_step (bench, timings, error))
      return FALSE;
  return TRUE;
}

gboolean
rlx_bench (RlxModel *model, guint sequences, guint tokens, RlxStats *stats, GError **error)
{
  if (!sequences || !tokens || (guint64) sequences * tokens > RLX_MAX_STEP_TOKENS)
    return rlx_fail (error, RLX_ERROR_SETTING, "a step holds from 1 to %d tokens",
                     RLX_MAX_STEP_TOKENS);

  /* A sequence with state is a stream of its own. Without, they are one stream's batch. */
  const RlxPlan *plan = model->plan;
  guint stream_count = plan->slot_size ? sequences : 1;
  gsize sequences_a_stream = sequences / stream_count;
  gsize rows_a_sequence =
      rlx_plan_storage (plan, rlx_plan_result (plan))->rows == RLX_ROWS_TOKENS ? tokens : 1;
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GPtrArray) streams = g_ptr_array_new_with_free_func ((GDestroyNotify) rlx_stream_free);
  Bench bench = {
    .input = rlx_plan_input (plan),
    .random = random,
    .streams = streams,
    .ids_a_stream = sequences_a_stream * tokens * rlx_plan_input (plan)->ids_per_token,
    .results_a_stream = sequences_a_stream * rows_a_sequence * rlx_plan_result (plan).width,
  };
  g_autofree guint32 *ids = g_new (guint32, stream_count * bench.ids_a_stream);
  g_autofree guint *lengths = g_new (guint, sequences);
  g_autofree float *results = g_try_new (float, stream_count *bench.results_a_stream);
  if (!results)
    return rlx_fail (error, RLX_ERROR_DEVICE, "out of memory for the results of %u sequences",
                     sequences);
  bench.work = (RlxWork){
    .ids = ids, .lengths = lengths, .sequence_count = sequences_a_stream, .result = results
  };
  for (guint i = 0; i < sequences; i++)
    lengths[i] = tokens;
  for (guint i = 0; i < stream_count; i++)
    g_ptr_array_add (streams, rlx_stream_new (model->lane));

  /* The first step compiles and records. */
  RlxTimings timings = { 0 };
  if (!time_step (&bench, &timings, error)
      || !time_steps (&bench, 0, WARM_UP_MICROSECONDS, &timings, error)
      || !time_steps (&bench, LEAST_TIMED_STEPS, TIMED_MICROSECONDS, &timings, error))
    return FALSE;
  rlx_stream_get_stats (streams->pdata[0], stats);
  rlx_timings_report (&timings, stats);
  stats->tokens = stats->steps * sequences * tokens;
  return TRUE;
}
