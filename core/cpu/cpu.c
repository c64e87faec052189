#include "cpu/cpu.h"

#include <string.h>

#include "common.h"
#include "cpu/ops.h"

/* Small models gain little from more. */
#define MOST_CHOSEN_THREADS 8

typedef struct {
  RlxBackend parent;
  const RlxKernels *kernels;
  RlxThreads *threads;
} Backend;

typedef struct {
  float *values;
  gsize count;
} Memory;

typedef struct {
  RlxProgram parent;
  RlxPackedLinear *packed; /* one an op */
  Memory scratch, result, state;
} Program;

static void (*const op_functions[]) (const RlxCpuCall *call) = {
  [RLX_OP_EMBED] = rlx_cpu_embed,       [RLX_OP_NORM] = rlx_cpu_norm,
  [RLX_OP_LINEAR] = rlx_cpu_linear,     [RLX_OP_ATTENTION] = rlx_cpu_attention,
  [RLX_OP_RWKV7] = rlx_cpu_rwkv7,       [RLX_OP_POOL] = rlx_cpu_pool,
  [RLX_OP_FEATURES] = rlx_cpu_features, [RLX_OP_TIME_NORM] = rlx_cpu_time_norm,
  [RLX_OP_ROPE] = rlx_cpu_rope,         [RLX_OP_GLA] = rlx_cpu_gla,
  [RLX_OP_PICK] = rlx_cpu_pick,
};

static void
unload (RlxProgram *parent)
{
  Program *program = (Program *) parent;
  for (guint i = 0; i < parent->plan->ops->len; i++)
    g_free (program->packed[i].panels);
  g_free (program->packed);
  g_free (program->scratch.values);
  g_free (program->result.values);
  g_free (program->state.values);
  g_free (program);
}

static RlxProgram *
load (RlxBackend *backend, const RlxPlan *plan, RlxPrecision precision, GError **error)
{
  const RlxKernels *kernels = ((Backend *) backend)->kernels;
  RlxMatrix table = rlx_plan_reads_ids (plan) ? rlx_plan_input (plan)->table : (RlxMatrix){ 0 };
  Program *program = g_new0 (Program, 1);
  program->parent = (RlxProgram){
    .backend = backend,
    .plan = plan,
    .kernels = kernels->name,
    .dispatches = plan->ops->len,
    .memory = rlx_element_size (table.type) * table.rows * table.columns,
  };
  program->packed = g_new0 (RlxPackedLinear, plan->ops->len);

  for (guint i = 0; i < plan->ops->len; i++) {
    const RlxOp *op = rlx_plan_op (plan, i);
    if (op->kind == RLX_OP_LINEAR
        && !rlx_cpu_pack_linear (&program->packed[i], &op->linear, kernels, precision)) {
      rlx_fail (error, RLX_ERROR_DEVICE, "out of memory for the weights; choose a smaller model");
      unload (&program->parent);
      return NULL;
    }
    program->parent.memory += program->packed[i].size;
  }
  return &program->parent;
}

static gboolean
reserve (Program *program, Memory *memory, gsize count, GError **error)
{
  if (count <= memory->count)
    return TRUE;
  float *values = g_try_renew (float, memory->values, count);
  if (!values)
    return rlx_fail (error, RLX_ERROR_DEVICE, "out of memory for a step that needs %zu bytes",
                     count * sizeof (float));
  program->parent.memory += (count - memory->count) * sizeof (float);
  *memory = (Memory){ values, count };
  return TRUE;
}

static const float *
run (RlxProgram *parent, const RlxStep *step, GError **error)
{
  Program *program = (Program *) parent;
  const RlxPlan *plan = parent->plan;
  const RlxStorage *result = rlx_plan_storage (plan, rlx_plan_result (plan));
  if (!reserve (program, &program->scratch,
                rlx_plan_scratch_size (plan, step->token_count, step->sequence_count), error)
      || !reserve (program, &program->result, (gsize) result->stride * rlx_step_rows (step, result),
                   error)
      || !reserve (program, &program->state,
                   (gsize) plan->slot_size * plan->bank_count * step->slot_count, error))
    return NULL;

  RlxCpuCall call = {
    .plan = plan,
    .step = step,
    .kernels = ((Backend *) parent->backend)->kernels,
    .threads = ((Backend *) parent->backend)->threads,
    .scratch = program->scratch.values,
    .result = program->result.values,
    .state = program->state.values,
  };
  for (guint i = 0; i < plan->ops->len; i++) {
    call.op = rlx_plan_op (plan, i);
    call.packed = &program->packed[i];
    op_functions[call.op->kind](&call);
  }
  return call.result;
}

static gboolean
copy_slot (RlxProgram *parent, guint slot, float *host, gboolean to_host, GError **error)
{
  Program *program = (Program *) parent;
  gsize size = parent->plan->slot_size;
  if (!reserve (program, &program->state, size * (slot + 1), error))
    return FALSE;
  float *own = program->state.values + size * slot;
  memcpy (to_host ? host : own, to_host ? own : host, size * sizeof (float));
  return TRUE;
}

static void
free_backend (RlxBackend *backend)
{
  rlx_threads_free (((Backend *) backend)->threads);
  g_free (backend->name);
  g_free (backend);
}

char *
rlx_cpu_name (void)
{
  g_autofree char *listing = NULL;
  g_autoptr (GRegex) pattern =
      g_regex_new ("^(?:model name|Model)\\s*: (.+)", G_REGEX_MULTILINE, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  if (g_file_get_contents ("/proc/cpuinfo", &listing, NULL, NULL)
      && g_regex_match (pattern, listing, 0, &match))
    return g_match_info_fetch (match, 1);
  return g_strdup ("CPU");
}

const char *
rlx_cpu_kernels_name (RlxFeatures allowed)
{
  return rlx_kernels_choose (allowed)->name;
}

RlxBackend *
rlx_cpu_backend_new (RlxFeatures allowed, guint threads)
{
  Backend *backend = g_new0 (Backend, 1);
  g_autofree char *name = rlx_cpu_name ();
  backend->kernels = rlx_kernels_choose (allowed);
  backend->threads =
      rlx_threads_new (threads ? threads : MIN (g_get_num_processors (), MOST_CHOSEN_THREADS));
  backend->parent = (RlxBackend){
    .name = g_strdup_printf ("cpu (%s)", name),
    .best_precision = backend->kernels->f16_is_faster ? RLX_PRECISION_F16 : RLX_PRECISION_F32,
    .load = load,
    .run = run,
    .copy_slot = copy_slot,
    .unload = unload,
    .free = free_backend,
  };
  return &backend->parent;
}
