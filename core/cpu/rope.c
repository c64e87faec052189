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
rotate_rows (const RlxCpuCall *call, const RlxSequence *sequence, guint head)
{
  const RlxRope *rope = &call->op->rope;
  const RlxNorm *norm = head < rope->heads.queries ? &rope->query_norm : &rope->key_norm;
  for (gsize i = 0; i < sequence->length; i++) {
    float *x =
        rlx_cpu_row (call, call->op->input, sequence->start + i) + (gsize) head * rope->heads.size;
    if (norm->weight)
      call->kernels->normalize (norm, x, x, rope->heads.size);
    if (rope->rotary_dims)
      rotate_head (rope, rope->table + (sequence->position + i) * rope->rotary_dims, x);
  }
}

/* A lone token is too little work to share among threads. */
static guint
tasks_a_sequence (const RlxCpuCall *call)
{
  return call->step->token_count > call->step->sequence_count ? call->op->rope.heads.keys : 1;
}

static void
run_task (gconstpointer data, guint task)
{
  const RlxCpuCall *call = data;
  RlxHeads heads = call->op->rope.heads;
  guint tasks = tasks_a_sequence (call);
  const RlxSequence *sequence = &call->step->sequences[task / tasks];
  for (guint head = task % tasks; head < heads.queries; head += tasks)
    rotate_rows (call, sequence, head);
  for (guint head = task % tasks; head < heads.keys; head += tasks) {
    rotate_rows (call, sequence, heads.queries + head);
    if (call->op->rope.cache.positions)
      rlx_cpu_store_keys (call, sequence, head);
  }
}

void
rlx_cpu_rope (const RlxCpuCall *call)
{
  rlx_threads_run (call->threads, run_task, call,
                   call->step->sequence_count * tasks_a_sequence (call));
}
