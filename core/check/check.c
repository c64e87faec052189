/* Runs each case on each variant of a device, and compares the results with the reference's. */
#include <math.h>

#include "check/trial.h"
#include "cpu/cpu.h"
#include "runtime/device.h"

/* Small enough that the cases' matrices span several arenas. */
#define SMALL_ARENA_BYTES 100000
/* And that their passes span several submits. */
#define SMALL_SUBMIT_WORK 500000
#define THREADS 3

/* A value may differ by this share of its own size plus the typical size. */
static const double tolerances[RLX_FORMAT_COUNT] = {
  [RLX_FORMAT_F32] = 5e-5,
  /* The reference does not round to f16, whose last place is worth 5e-4. */
  [RLX_FORMAT_F16] = 5e-3,
  /* It does round to int8. But an input near a tie may go either way, which moves it by 8e-3. */
  [RLX_FORMAT_INT8] = 2e-2,
  /* It rounds the weights to int4, and the inputs as above. */
  [RLX_FORMAT_INT4] = 2e-2,
};

typedef struct {
  GHashTable *expected; /* the reference's results, by case and rounding */
  RlxCheckFunc report;
  gpointer data;
} Checker;

/* A back end with some choice of kernels. */
typedef struct {
  const char *note; /* goes after the kernels' name */
  gboolean only_quantized;
  gboolean only_products; /* those of the cases that can be quantised */
  gboolean only_attention;
  gboolean is_large;
  gboolean is_cpu;
} Variant;

static const GArray *
find_expected (const Checker *checker, const RlxCheckCase *check, const RlxTrial *trial)
{
  const RlxFormat *format = rlx_trial_plan (trial)->format;
  g_autofree char *key = g_strdup_printf (
      "%s %s", check->name, rlx_format_quantizes_input (format) ? format->name : "exact");
  GArray *results = g_hash_table_lookup (checker->expected, key);
  if (!results) {
    results = rlx_trial_run_reference (trial);
    g_hash_table_insert (checker->expected, g_steal_pointer (&key), results);
  }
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

static void
report_result (const Checker *checker, RlxCheckResult result)
{
  result.passed = result.error <= result.tolerance;
  checker->report (&result, checker->data);
}

static gboolean
has_op (const RlxPlan *plan, RlxOpKind kind)
{
  for (guint i = 0; i < plan->ops->len; i++)
    if (rlx_plan_op (plan, i)->kind == kind)
      return TRUE;
  return FALSE;
}

static gboolean
repeats_a_run (const RlxPlan *plan, const Variant *variant)
{
  if (variant->only_attention)
    return plan->format != RLX_F16 || !has_op (plan, RLX_OP_ATTENTION);
  /* On the CPU, only products and KV caches depend on the format. */
  return variant->is_cpu && plan->format != RLX_F32 && !plan->context
         && !has_op (plan, RLX_OP_LINEAR);
}

static gboolean
check_case (const Checker *checker, const RlxCheckCase *check, const RlxFormat *format,
            RlxRunner *runner, const Variant *variant, GError **error)
{
  g_autoptr (RlxTrial) trial = rlx_trial_new (check, format);
  if (repeats_a_run (rlx_trial_plan (trial), variant))
    return TRUE;
  g_autoptr (RlxLoadedPlan) loaded =
      rlx_loaded_plan_new (runner, rlx_trial_plan (trial), NULL, error);
  if (!loaded)
    return FALSE;

  /* The poisoned run goes first, so that the clean one finds NaN in its scratch memory and state.
   */
  g_autoptr (GArray) poisoned = NULL;
  if (check->flags & RLX_CHECK_POISON) {
    poisoned = rlx_trial_run_poisoned (trial, loaded, error);
    if (!poisoned)
      return FALSE;
  }
  RlxStats stats;
  g_autoptr (GArray) clean = rlx_trial_run (trial, loaded, &stats, error);
  if (!clean)
    return FALSE;

  g_autofree char *kernels = g_strconcat (stats.kernels, variant->note, NULL);
  RlxCheckResult result = {
    .device = stats.device,
    .kernels = kernels,
    .precision = stats.precision,
    .name = check->name,
    .error = worst_error (find_expected (checker, check, trial), clean),
    .tolerance = tolerances[format->id],
  };
  report_result (checker, result);
  if (!poisoned)
    return TRUE;

  g_autofree char *name = g_strconcat (check->name, ", beside NaN", NULL);
  result.name = name;
  result.error =
      rlx_trial_drop_poisoned (trial, poisoned, clean) ? worst_error (clean, poisoned) : INFINITY;
  result.tolerance = 0;
  report_result (checker, result);
  return TRUE;
}

static gboolean
is_worth_checking (const RlxCheckCase *check, const RlxFormat *format, const Variant *variant)
{
  if ((check->flags & RLX_CHECK_GPU_ONLY) && variant->is_cpu)
    return FALSE;
  if (check->flags & RLX_CHECK_LARGE)
    return variant->is_large && format == RLX_F16;
  if (variant->only_products && format == RLX_F32)
    return FALSE;
  if (rlx_format_quantizes_input (format) || variant->only_products)
    return (check->flags & RLX_CHECK_QUANTIZED) != 0;
  return !variant->only_quantized;
}

/* Takes the back end. */
static gboolean
check_backend (const Checker *checker, RlxBackend *backend, const Variant *variant, GError **error)
{
  g_autoptr (RlxRunner) runner = rlx_runner_new (backend);
  for (const RlxCheckCase *check = rlx_check_cases; check->name; check++)
    for (const RlxFormat *format = rlx_formats; format < rlx_formats + RLX_FORMAT_COUNT; format++) {
      if (!is_worth_checking (check, format, variant))
        continue;
      if (!check_case (checker, check, format, runner, variant, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
check_cpu (const Checker *checker, RlxFeatures allowed, GError **error)
{
  for (guint index = 0; rlx_cpu_kernels_name (allowed, index); index++)
    if (!check_backend (checker, rlx_cpu_backend_new (allowed, index, THREADS),
                        &(Variant){ .note = "", .is_cpu = TRUE }, error))
      return FALSE;
  return TRUE;
}

static gboolean
check_gpu_variant (const Checker *checker, const RlxDevice *gpu, RlxVkOptions options,
                   const Variant *variant, GError **error)
{
  options.index = gpu->index;
  RlxBackend *backend = rlx_vk_backend_new (gpu->instance, &options, error);
  if (!backend)
    return FALSE;
  return check_backend (checker, backend, variant, error);
}

/* The direct kernels have other products for GPUs with less arithmetic. */
static gboolean
check_plainer_products (const Checker *checker, const RlxDevice *gpu, RlxFeatures allowed,
                        GError **error)
{
  if (!check_gpu_variant (checker, gpu, (RlxVkOptions){ .allowed = allowed & ~RLX_FEATURE_F16 },
                          &(Variant){ .note = ", no f16", .only_products = TRUE }, error))
    return FALSE;
  return check_gpu_variant (checker, gpu, (RlxVkOptions){ .allowed = allowed & ~RLX_FEATURE_DOT },
                            &(Variant){ .note = ", no dot", .only_quantized = TRUE }, error);
}

static gboolean
check_gpu (const Checker *checker, const RlxDevice *gpu, RlxFeatures allowed, GError **error)
{
  RlxFeatures variants[RLX_VK_MOST_VARIANTS];
  guint count = rlx_vk_gpu_variants (gpu->instance, gpu->index, allowed, variants);
  for (guint i = 0; i < count; i++) {
    RlxGpuInfo info = rlx_vk_gpu_info (gpu->instance, gpu->index, variants[i]);
    const char *name = info.kernels;
    /* For the other cases, "dot" has the shaders of the last run, and "coopmat" of the first. */
    Variant variant = { .note = "",
                        .only_quantized = i > 0 && g_str_equal (name, "dot"),
                        .only_attention = i > 0 && g_str_equal (name, "coopmat"),
                        .is_large = g_str_has_prefix (name, "coopmat")
                                    && !g_str_equal (info.kind, "software") };
    if (!check_gpu_variant (checker, gpu, (RlxVkOptions){ .allowed = variants[i] }, &variant,
                            error))
      return FALSE;
    if (!g_str_equal (name, "direct"))
      continue;
    if (!check_plainer_products (checker, gpu, variants[i], error))
      return FALSE;
  }
  return check_gpu_variant (
      checker, gpu,
      (RlxVkOptions){ .arena_size = SMALL_ARENA_BYTES, .submit_work = SMALL_SUBMIT_WORK },
      &(Variant){ .note = ", small limits" }, error);
}

static gboolean
check_device (const Checker *checker, const char *name, GError **error)
{
  g_auto (RlxDevice) device = { 0 };
  RlxFeatures allowed = 0;
  if (!rlx_features_allowed (&allowed, error))
    return FALSE;
  if (!rlx_device_find (&device, name, error))
    return FALSE;
  if (device.instance)
    return check_gpu (checker, &device, allowed, error);
  return check_cpu (checker, allowed, error);
}

gboolean
rlx_check (const char *device, RlxCheckFunc report, gpointer data, GError **error)
{
  g_return_val_if_fail (report != NULL, FALSE);
  g_autoptr (GHashTable) expected =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  Checker checker = { expected, report, data };
  if (device)
    return check_device (&checker, device, error);

  g_autoptr (GPtrArray) devices = rlx_list_devices (error);
  if (!devices)
    return FALSE;
  for (guint i = 0; i < devices->len; i++)
    if (!check_device (&checker, ((RlxDeviceInfo *) devices->pdata[i])->id, error))
      return FALSE;
  return TRUE;
}
