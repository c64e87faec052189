/* Each op on the CPU. */
#pragma once

#include "base/common.h"
#include "base/threads.h"
#include "cpu/kernels.h"
#include "plan/backend.h"

/* One product's weights. */
typedef struct {
  guint8 *panels;
  gsize panel_size;
  float *scales; /* of int8 and int4 */
} RlxPackedProduct;

typedef struct {
  RlxPackedProduct products[RLX_MAX_PRODUCTS];
  guint8 *memory;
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
  guint8 *quantized;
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

static inline float *
rlx_cpu_cache (const RlxCpuCall *call, const RlxSequence *sequence, const RlxCache *cache)
{
  return rlx_cpu_slot (call, sequence) + (gsize) cache->bank * call->plan->slot_size
         + cache->offset;
}

static inline float *
rlx_cpu_ring_row (const RlxCpuCall *call, const RlxSequence *sequence, const RlxCache *ring,
                  guint position, gsize width)
{
  return rlx_cpu_cache (call, sequence, ring) + position % ring->positions * width;
}

/* The memory is zeros, of that size, and lasts as long as the packed weights. */
gsize rlx_cpu_packed_size (const RlxLinear *linear);
void rlx_cpu_pack_linear (RlxPackedLinear *packed, const RlxLinear *linear,
                          const RlxKernels *kernels);

static inline guint
rlx_cpu_packed_rows (const RlxProduct *product)
{
  return product->weights.rows * rlx_product_rows_an_output (product);
}

/* The bytes of one row of a linear op's quantised inputs; 0 if it has none. */
gsize rlx_cpu_quantized_size (const RlxOp *op, const RlxKernels *kernels);

/* Puts one head of a sequence's K and V in a rope op's cache. */
void rlx_cpu_store_keys (const RlxCpuCall *call, const RlxSequence *sequence, guint head);

void rlx_cpu_embed (const RlxCpuCall *call);
void rlx_cpu_features (const RlxCpuCall *call);
void rlx_cpu_time_norm (const RlxCpuCall *call);
void rlx_cpu_norm (const RlxCpuCall *call);
void rlx_cpu_linear (const RlxCpuCall *call);
void rlx_cpu_attention (const RlxCpuCall *call);
void rlx_cpu_rope (const RlxCpuCall *call);
void rlx_cpu_gla (const RlxCpuCall *call);
void rlx_cpu_sample (const RlxCpuCall *call);
void rlx_cpu_rwkv7 (const RlxCpuCall *call);
void rlx_cpu_pool (const RlxCpuCall *call);
void rlx_cpu_depthwise (const RlxCpuCall *call);
void rlx_cpu_scores (const RlxCpuCall *call);
void rlx_cpu_keep (const RlxCpuCall *call);
