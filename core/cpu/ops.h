/* Each op on the CPU. */
#pragma once

#include "common.h"
#include "cpu/kernels.h"
#include "cpu/threads.h"
#include "plan/backend.h"

/* A linear op's weights, as panels of each product in turn. */
typedef struct {
  guint8 *panels;
  gsize size;
  gsize offsets[RLX_MAX_PRODUCTS];
  gsize element_size;
  RlxMultiplyFunc multiply;
} RlxPackedLinear;

/* One op of one step, and the memory that it works in. */
typedef struct {
  const RlxPlan *plan;
  const RlxOp *op;
  const RlxPackedLinear *packed;
  const RlxStep *step;
  const RlxKernels *kernels;
  RlxThreads *threads;
  float *scratch;
  float *result;
  float *state;
} RlxCpuCall;

static inline float *
rlx_cpu_row (const RlxCpuCall *call, RlxTensor x, gsize row)
{
  const RlxStorage *storage = rlx_plan_storage (call->plan, x);
  float *base = storage->is_result
                    ? call->result
                    : call->scratch
                          + rlx_plan_offset (call->plan, storage, call->step->token_count,
                                             call->step->sequence_count);
  return base + row * storage->stride + x.column;
}

static inline guint
rlx_cpu_row_count (const RlxCpuCall *call)
{
  return rlx_step_rows (call->step, rlx_plan_storage (call->plan, call->op->output));
}

static inline float *
rlx_cpu_slot (const RlxCpuCall *call, const RlxSequence *sequence)
{
  return call->state + (gsize) sequence->slot * call->plan->bank_count * call->plan->slot_size;
}

void rlx_cpu_normalize (const RlxNorm *norm, const float *x, float *y, guint width);

void rlx_cpu_activate (RlxActivation activation, float *x, gsize count);

/* FALSE if memory runs out. The caller frees the panels. */
gboolean rlx_cpu_pack_linear (RlxPackedLinear *packed, const RlxLinear *linear,
                              const RlxKernels *kernels, RlxPrecision precision);

/* Puts a sequence's K and V in a bank's cache. */
void rlx_cpu_store_keys (const RlxCpuCall *call, const RlxSequence *sequence, RlxHeads heads,
                         guint bank);

void rlx_cpu_embed (const RlxCpuCall *call);
void rlx_cpu_features (const RlxCpuCall *call);
void rlx_cpu_time_norm (const RlxCpuCall *call);
void rlx_cpu_norm (const RlxCpuCall *call);
void rlx_cpu_linear (const RlxCpuCall *call);
void rlx_cpu_attention (const RlxCpuCall *call);
void rlx_cpu_rope (const RlxCpuCall *call);
void rlx_cpu_gla (const RlxCpuCall *call);
void rlx_cpu_pick (const RlxCpuCall *call);
void rlx_cpu_rwkv7 (const RlxCpuCall *call);
void rlx_cpu_pool (const RlxCpuCall *call);
