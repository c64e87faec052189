#include "cpu/cpu.h"

#include <string.h>
#include <sys/mman.h>

#include "base/common.h"
#include "cpu/ops.h"
#include "rlx.h"

/* Larger batches are no faster, as their tensors no longer fit in the caches. */
#define BATCH_TOKENS 384

typedef struct {
  RlxBackend parent;
  const RlxKernels *kernels;
  RlxThreads *threads;
  guint thread_count;
} Backend;

/* Whole pages, so aligned for any vector, and zeros until written. */
typedef struct {
  void *bytes;
  gsize size;
} Memory;

typedef struct Program {
  RlxProgram parent;
  struct Program *keeper;  /* the one whose state it uses */
  RlxPackedLinear *packed; /* one an op */
  gsize quantized_size;    /* the most bytes a token */
  Memory weights, scratch, quantized, result, state;
} Program;

static void (*const op_functions[]) (const RlxCpuCall *call) = {
  [RLX_OP_EMBED] = rlx_cpu_embed,       [RLX_OP_NORM] = rlx_cpu_norm,
  [RLX_OP_LINEAR] = rlx_cpu_linear,     [RLX_OP_ATTENTION] = rlx_cpu_attention,
  [RLX_OP_RWKV7] = rlx_cpu_rwkv7,       [RLX_OP_POOL] = rlx_cpu_pool,
  [RLX_OP_FEATURES] = rlx_cpu_features, [RLX_OP_TIME_NORM] = rlx_cpu_time_norm,
  [RLX_OP_ROPE] = rlx_cpu_rope,         [RLX_OP_GLA] = rlx_cpu_gla,
  [RLX_OP_SAMPLE] = rlx_cpu_sample,     [RLX_OP_DEPTHWISE] = rlx_cpu_depthwise,
  [RLX_OP_SCORES] = rlx_cpu_scores,     [RLX_OP_KEEP] = rlx_cpu_keep,
};

static gboolean
reserve (Program *program, Memory *memory, gsize size, GError **error)
{
  if (size <= memory->size)
    return TRUE;
  void *bytes = memory->size
                    ? mremap (memory->bytes, memory->size, size, MREMAP_MAYMOVE)
                    : mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (bytes == MAP_FAILED)
    return rlx_fail (
        error, RLX_ERROR_DEVICE,
        "out of memory for %zu bytes; choose a smaller model, or precision int8 or int4", size);
  program->parent.memory += size - memory->size;
  *memory = (Memory){ bytes, size };
  return TRUE;
}

static void
unload (RlxProgram *parent)
{
  Program *program = (Program *) parent;
  const Memory all[] = { program->weights, program->scratch, program->quantized, program->result,
                         program->state };
  for (gsize i = 0; i < G_N_ELEMENTS (all); i++)
    if (all[i].size)
      munmap (all[i].bytes, all[i].size);
  g_free (program->packed);
  g_free (program);
}

typedef struct {
  const Program *program;
  const gint *cancelled;
} Packing;

static void
pack_op (gconstpointer data, guint index)
{
  const Packing *packing = data;
  const Program *program = packing->program;
  const RlxOp *op = rlx_plan_op (program->parent.plan, index);
  if (op->kind == RLX_OP_LINEAR && !rlx_is_cancelled (packing->cancelled))
    rlx_cpu_pack_linear (&program->packed[index], &op->linear,
                         ((Backend *) program->parent.backend)->kernels);
}

static gsize
packed_size (const RlxPlan *plan, guint index)
{
  return rlx_plan_op (plan, index)->kind == RLX_OP_LINEAR
             ? rlx_cpu_packed_size (&rlx_plan_op (plan, index)->linear)
             : 0;
}

static RlxProgram *
load (RlxBackend *parent, const RlxPlan *plan, RlxProgram *whole, const RlxLoading *loading,
      GError **error)
{
  const Backend *backend = (Backend *) parent;
  RlxMatrix table = rlx_plan_reads_ids (plan) ? rlx_plan_input (plan)->table : (RlxMatrix){ 0 };
  Program *program = g_new0 (Program, 1);
  program->parent = (RlxProgram){
    .backend = parent,
    .plan = plan,
    .kernels = backend->kernels->name,
    .dispatches = plan->ops->len,
    .memory = rlx_matrix_bytes (&table),
  };
  program->keeper = whole ? (Program *) whole : program;
  program->packed = g_new0 (RlxPackedLinear, plan->ops->len);

  gsize size = 0;
  for (guint i = 0; i < plan->ops->len; i++) {
    const RlxOp *op = rlx_plan_op (plan, i);
    gsize quantized = rlx_cpu_quantized_size (op, backend->kernels)
                      * rlx_plan_storage (plan, op->output)->rows_a_token;
    program->quantized_size = MAX (program->quantized_size, quantized);
    size += packed_size (plan, i);
  }
  if (!reserve (program, &program->weights, size, error)) {
    unload (&program->parent);
    return NULL;
  }
  /* Every step reads all of the weights, which is faster from huge pages. */
  if (size)
    madvise (program->weights.bytes, size, MADV_HUGEPAGE);
  for (gsize i = 0, offset = 0; size && i < plan->ops->len; offset += packed_size (plan, i++))
    program->packed[i].memory = (guint8 *) program->weights.bytes + offset;

  /* The back end's own threads stay free for steps. */
  rlx_threads_run_once (backend->thread_count, pack_op, &(Packing){ program, loading->cancelled },
                        plan->ops->len);
  if (!rlx_loading_may_go_on (loading->cancelled, error)) {
    unload (&program->parent);
    return NULL;
  }
  return &program->parent;
}

static gboolean
run_batch (Program *program, const RlxStep *step, float *result, GError **error)
{
  const RlxPlan *plan = program->parent.plan;
  const Backend *backend = (Backend *) program->parent.backend;
  if (!reserve (program, &program->scratch,
                sizeof (float)
                    * rlx_plan_scratch_size (plan, step->token_count, step->sequence_count),
                error))
    return FALSE;
  if (!reserve (program, &program->quantized, program->quantized_size * step->token_count, error))
    return FALSE;

  RlxCpuCall call = {
    .plan = plan,
    .step = step,
    .kernels = backend->kernels,
    .threads = backend->threads,
    .scratch = program->scratch.bytes,
    .quantized = program->quantized.bytes,
    .state = program->keeper->state.bytes,
  };
  call.result = result;
  for (guint i = 0; i < plan->ops->len; i++) {
    gint64 start = step->profile ? g_get_monotonic_time () : 0;
    call.op = rlx_plan_op (plan, i);
    call.packed = &program->packed[i];
    op_functions[call.op->kind](&call);
    if (step->profile) {
      RlxDispatchTime time = { .ms = (double) (g_get_monotonic_time () - start) / 1000 };
      rlx_op_describe (call.op, time.name, sizeof time.name);
      g_array_append_val (step->profile, time);
    }
  }
  return TRUE;
}

/* Takes sequences from the first on, as far as a batch goes, and counts their rows from 0. */
static RlxStep
take_batch (const RlxPlan *plan, const RlxStep *step, guint first, RlxSequence *sequences)
{
  RlxStep batch = { .input = (const guint32 *) step->input
                             + (gsize) step->sequences[first].start * plan->input_size,
                    .sequences = sequences,
                    .profile = step->profile };
  for (guint i = first;
       i < step->sequence_count
       && (i == first || batch.token_count + step->sequences[i].length <= BATCH_TOKENS);
       i++) {
    sequences[batch.sequence_count] = step->sequences[i];
    sequences[batch.sequence_count++].start = batch.token_count;
    batch.token_count += step->sequences[i].length + plan->margin;
  }
  return batch;
}

static gboolean
reserve_slots (Program *program, gsize count, GError **error)
{
  const RlxPlan *plan = program->parent.plan;
  return reserve (program->keeper, &program->keeper->state,
                  sizeof (float) * plan->slot_size * plan->bank_count * count, error);
}

static const float *
run (RlxProgram *parent, const RlxStep *step, GError **error)
{
  Program *program = (Program *) parent;
  const RlxStorage *result = rlx_plan_storage (parent->plan, rlx_plan_result (parent->plan));
  if (!reserve (program, &program->result,
                sizeof (float) * result->stride * rlx_step_rows (step, result), error))
    return NULL;
  if (!reserve_slots (program, step->slot_count, error))
    return NULL;

  RlxSequence sequences[BATCH_TOKENS];
  float *rows = program->result.bytes;
  for (guint first = 0; first < step->sequence_count;) {
    RlxStep batch = take_batch (parent->plan, step, first, sequences);
    if (!run_batch (program, &batch, rows, error))
      return NULL;
    first += batch.sequence_count;
    rows += (gsize) result->stride * rlx_step_rows (&batch, result);
  }
  return program->result.bytes;
}

static gboolean
copy_slot (RlxProgram *parent, guint slot, float *host, gboolean to_host, GError **error)
{
  Program *program = (Program *) parent;
  gsize size = parent->plan->slot_size;
  if (!reserve_slots (program, slot + 1, error))
    return FALSE;
  float *own = (float *) program->state.bytes + size * parent->plan->bank_count * slot;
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
rlx_cpu_kernels_name (RlxFeatures allowed, guint variant)
{
  return rlx_kernels_at (allowed, variant) ? rlx_kernels_at (allowed, variant)->name : NULL;
}

RlxBackend *
rlx_cpu_backend_new (RlxFeatures allowed, guint variant, guint threads)
{
  Backend *backend = g_new0 (Backend, 1);
  g_autofree char *name = rlx_cpu_name ();
  backend->kernels = rlx_kernels_at (allowed, variant);
  backend->thread_count = threads ? threads : rlx_usual_thread_count ();
  backend->threads = rlx_threads_new (backend->thread_count);
  backend->parent = (RlxBackend){
    .name = g_strdup_printf ("cpu (%s)", name),
    .best_format = backend->kernels->f16_is_faster ? RLX_F16 : RLX_F32,
    .prefers_int8 = backend->kernels->int8_is_faster,
    .batch_tokens = BATCH_TOKENS,
    .load = load,
    .run = run,
    .copy_slot = copy_slot,
    .unload = unload,
    .free = free_backend,
  };
  return &backend->parent;
}
