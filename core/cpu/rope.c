#include "cpu/ops.h"

static void
rotate_head (const RlxRope *rope, const float *cosines, float *x)
{
  gsize pairs = rope->rotary_dims / 2, step = rope->is_interleaved ? 2 : 1,
        apart = rope->is_interleaved ? 1 : pairs;
  for (gsize i = 0; i < pairs; i++) {
    float a = x[i * step], b = x[i * step + apart], sine = cosines[pairs + i];
    x[i * step] = a * cosines[i] - b * sine;
    x[i * step + apart] = b * cosines[i] + a * sine;
  }
}

static void
run_sequence (gconstpointer data, guint task)
{
  const RlxCpuCall *call = data;
  const RlxRope *rope = &call->op->rope;
  const RlxSequence *sequence = &call->step->sequences[task];
  for (gsize i = 0; i < sequence->length; i++) {
    float *x = rlx_cpu_row (call, call->op->input, sequence->start + i);
    for (guint head = 0; head < rope->heads.queries + rope->heads.keys;
         head++, x += rope->heads.size) {
      const RlxNorm *norm = head < rope->heads.queries ? &rope->query_norm : &rope->key_norm;
      if (norm->weight)
        call->kernels->normalize (norm, x, x, rope->heads.size);
      rotate_head (rope, rope->table + (sequence->position + i) * rope->rotary_dims, x);
    }
  }
  if (call->plan->context)
    rlx_cpu_store_keys (call, sequence, rope->heads, rope->bank);
}

void
rlx_cpu_rope (const RlxCpuCall *call)
{
  rlx_threads_run (call->threads, run_sequence, call, call->step->sequence_count);
}
