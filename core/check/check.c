/* Runs each case on the plain C reference and on each variant of a device, and compares. */
#include <math.h>

#include "base/common.h"
#include "check/cases.h"
#include "cpu/cpu.h"
#include "plan/runner.h"
#include "runtime/device.h"

/* A value may differ by this share of its own size plus the typical size. f16 rounds to 5e-4. */
#define F32_TOLERANCE 5e-5
#define F16_TOLERANCE 5e-3
/* Against the reference in int8. An input at a tie may round either way, which moves it by 8e-3. */
#define INT8_TOLERANCE 2e-2
/* Small enough that the cases' matrices span several arenas. */
#define SMALL_ARENA_BYTES 100000
/* And that their passes span several submits. */
#define SMALL_SUBMIT_WORK 500000
#define THREADS 3

typedef struct {
  RlxRunner *reference;
  GHashTable *expected; /* its results, by case and precision */
  RlxCheckFunc report;
  gpointer data;
} Checker;

/* One run of a case. */
typedef struct {
  const RlxPlan *plan;
  RlxLoadedPlan *loaded;
  RlxStream *streams[RLX_CHECK_SEQUENCES];
  GRand *random;
  GArray *results;
} Trial;

static guint32 *
random_input (const Trial *trial, guint tokens)
{
  const RlxPlan *plan = trial->plan;
  gsize count = (gsize) (tokens + plan->margin) * plan->input_size;
  guint32 *input = g_new (guint32, count);
  for (gsize i = 0; i < count; i++)
    if (!rlx_plan_reads_ids (plan))
      ((float *) input)[i] = (float) g_rand_double_range (trial->random, -1, 2);
    else if (i % plan->input_size && g_rand_boolean (trial->random))
      input[i] = RLX_NO_ID;
    else
      input[i] = g_rand_int_range (trial->random, 0, (gint32) rlx_plan_input (plan)->table.rows);
  return input;
}

static guint
result_size (const RlxPlan *plan, guint length)
{
  RlxTensor result = rlx_plan_result (plan);
  return result.width
         * (rlx_plan_storage (plan, result)->rows == RLX_ROWS_TOKENS ? length : MIN (length, 1));
}

/* Each sequence is a stream's, and the runner makes one step of them. */
static gboolean
run_step (Trial *trial, const RlxCheckStep *step, GError **error)
{
  static const RlxSampling samplings[RLX_CHECK_SEQUENCES] = {
    { 0, 1, 0 }, { 0.1F, 0.7F, 0 }, { 0.8F, 1, 0 }, { 2, 0.05F, 0 }
  };
  g_autoptr (GPtrArray) inputs = g_ptr_array_new_with_free_func (g_free);
  guint done_size = trial->results->len, extents[RLX_CHECK_SEQUENCES];
  for (guint i = 0; i < RLX_CHECK_SEQUENCES; i++)
    g_array_set_size (trial->results,
                      trial->results->len + result_size (trial->plan, step->lengths[i]));

  for (guint i = 0; i < RLX_CHECK_SEQUENCES; i++) {
    if (!step->lengths[i])
      continue;
    if (!trial->streams[i])
      trial->streams[i] = rlx_stream_new (trial->loaded);
    if (step->reset >> i & 1)
      rlx_stream_reset (trial->streams[i]);
    g_ptr_array_add (inputs, random_input (trial, step->lengths[i]));
    extents[i] =
        step->lengths[i]
            * rlx_plan_storage (trial->plan, rlx_plan_op (trial->plan, 0)->output)->rows_a_token
        + 3 * trial->plan->margin;
    RlxWork work = { inputs->pdata[inputs->len - 1],
                     &step->lengths[i],
                     1,
                     (step->no_commit >> i & 1) != 0,
                     &g_array_index (trial->results, float, done_size),
                     &extents[i],
                     samplings[i],
                     NULL };
    work.sampling.seed = g_rand_int (trial->random);
    rlx_stream_submit (trial->streams[i], &work);
    done_size += result_size (trial->plan, step->lengths[i]);
  }

  gboolean done = TRUE;
  for (guint i = 0; i < RLX_CHECK_SEQUENCES; i++)
    if (step->lengths[i])
      done &= rlx_stream_wait (trial->streams[i], done ? error : NULL);
  return done;
}

static gboolean
has_tokens (const RlxCheckStep *step)
{
  for (guint i = 0; i < RLX_CHECK_SEQUENCES; i++)
    if (step->lengths[i])
      return TRUE;
  return FALSE;
}

/* All of the steps' results, end to end. */
static GArray *
run_case (const RlxCheckCase *check, RlxRunner *runner, RlxPrecision precision, RlxStats *stats,
          GError **error)
{
  g_autoptr (RlxCheckpoint) weights = rlx_checkpoint_new (NULL, NULL);
  g_autoptr (RlxPlan) plan = rlx_plan_new (rlx_runner_format (runner, precision, FALSE));
  check->build (plan, weights, check);
  rlx_plan_finish (plan);

  g_autoptr (RlxLoadedPlan) loaded = rlx_loaded_plan_new (runner, plan, NULL, error);
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  g_autoptr (GArray) results = g_array_new (FALSE, TRUE, sizeof (float));
  Trial trial = { .plan = plan, .loaded = loaded, .random = random, .results = results };

  gboolean done = loaded != NULL;
  for (const RlxCheckStep *step = check->steps; done && has_tokens (step); step++)
    done = run_step (&trial, step, error);
  if (done)
    rlx_stream_get_stats (trial.streams[0], stats);
  for (guint i = 0; i < RLX_CHECK_SEQUENCES; i++)
    g_clear_pointer (&trial.streams[i], rlx_stream_free);
  return done ? g_steal_pointer (&results) : NULL;
}

static const GArray *
find_expected (const Checker *checker, const RlxCheckCase *check, RlxPrecision precision,
               GError **error)
{
  RlxStats stats;
  g_autofree char *key = g_strdup_printf ("%s %d", check->name, precision);
  GArray *results = g_hash_table_lookup (checker->expected, key);
  if (!results && (results = run_case (check, checker->reference, precision, &stats, error)))
    g_hash_table_insert (checker->expected, g_steal_pointer (&key), results);
  return results;
}

static double
worst_error (const GArray *expected, const GArray *actual)
{
  const float *truth = &g_array_index (expected, float, 0),
              *values = &g_array_index (actual, float, 0);
  double squares = 0, worst = 0;
  for (guint i = 0; i < expected->len; i++)
    squares += (double) truth[i] * truth[i];
  double typical = sqrt (squares / expected->len);
  for (guint i = 0; i < expected->len; i++) {
    double error = fabsf (values[i] - truth[i]) / (fabsf (truth[i]) + typical);
    worst = isnan (error) ? INFINITY : MAX (worst, error);
  }
  return worst;
}

static gboolean
check_case (const Checker *checker, const RlxCheckCase *check, RlxRunner *runner,
            RlxPrecision first, const char *variant, GError **error)
{
  RlxStats stats;
  static const double tolerances[] = { [RLX_PRECISION_F32] = F32_TOLERANCE,
                                       [RLX_PRECISION_F16] = F16_TOLERANCE,
                                       [RLX_PRECISION_INT8] = INT8_TOLERANCE };
  for (RlxPrecision precision = first;
       precision <= (check->has_int8 ? RLX_PRECISION_INT8 : RLX_PRECISION_F16); precision++) {
    const GArray *expected = find_expected (
        checker, check, precision == RLX_PRECISION_INT8 ? precision : RLX_PRECISION_F32, error);
    g_autoptr (GArray) actual =
        expected ? run_case (check, runner, precision, &stats, error) : NULL;
    if (!actual)
      return FALSE;
    g_autofree char *kernels = g_strconcat (stats.kernels, variant, NULL);
    RlxCheckResult result = {
      .device = stats.device,
      .kernels = kernels,
      .precision = stats.precision,
      .name = check->name,
      .error = worst_error (expected, actual),
      .tolerance = tolerances[precision],
    };
    result.passed = result.error <= result.tolerance;
    checker->report (&result, checker->data);
  }
  return TRUE;
}

/* Takes the back end, which is NULL if it did not start. */
static gboolean
check_backend (const Checker *checker, RlxBackend *backend, const char *variant, gboolean only_int8,
               GError **error)
{
  if (!backend)
    return FALSE;
  g_autoptr (RlxRunner) runner = rlx_runner_new (backend);
  for (const RlxCheckCase *check = rlx_check_cases; check->name; check++)
    if ((check->has_int8 || !only_int8)
        && !check_case (checker, check, runner, only_int8 ? RLX_PRECISION_INT8 : RLX_PRECISION_F32,
                        variant, error))
      return FALSE;
  return TRUE;
}

static gboolean
check_device (const Checker *checker, const char *name, GError **error)
{
  g_auto (RlxDevice) device = { 0 };
  RlxFeatures allowed = 0;
  if (!rlx_features_allowed (&allowed, error) || !rlx_device_find (&device, name, error))
    return FALSE;

  if (!device.instance) {
    /* The last is the reference itself, which is worth a run only if it is all that there is. */
    for (guint variant = 0; !variant || rlx_cpu_kernels_name (allowed, variant + 1); variant++)
      if (!check_backend (checker, rlx_cpu_backend_new (allowed, variant, THREADS), "", FALSE,
                          error))
        return FALSE;
    return TRUE;
  }
  RlxVkOptions fastest = { .index = device.index, .allowed = allowed };
  RlxVkOptions without_matrices = { .index = device.index,
                                    .allowed = allowed & ~RLX_FEATURE_COOPMAT };
  const char *middle =
      rlx_vk_gpu_info (device.instance, device.index, without_matrices.allowed).kernels;
  gboolean has_middle =
      g_str_equal (middle, "dot")
      && !g_str_equal (middle, rlx_vk_gpu_info (device.instance, device.index, allowed).kernels);
  RlxVkOptions smallest = { .index = device.index,
                            .arena_size = SMALL_ARENA_BYTES,
                            .submit_work = SMALL_SUBMIT_WORK };
  return check_backend (checker, rlx_vk_backend_new (device.instance, &fastest, error), "", FALSE,
                        error)
         && (!has_middle
             || check_backend (checker,
                               rlx_vk_backend_new (device.instance, &without_matrices, error),
                               ", no coopmat", TRUE, error))
         && check_backend (checker, rlx_vk_backend_new (device.instance, &smallest, error),
                           ", small limits", FALSE, error);
}

gboolean
rlx_check (const char *device, RlxCheckFunc report, gpointer data, GError **error)
{
  g_autoptr (RlxRunner) reference = rlx_runner_new (rlx_cpu_backend_new (0, 0, 1));
  g_autoptr (GHashTable) expected =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  Checker checker = { reference, expected, report, data };
  if (device)
    return check_device (&checker, device, error);

  g_autoptr (GPtrArray) devices = rlx_list_devices (error);
  for (guint i = 0; devices && i < devices->len; i++)
    if (!check_device (&checker, ((RlxDeviceInfo *) devices->pdata[i])->id, error))
      return FALSE;
  return devices != NULL;
}
