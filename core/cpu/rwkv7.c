#include <string.h>

#include "cpu/ops.h"

static void
advance (const RlxCpuCall *call, float *state, guint column, guint row)
{
  const RlxRwkv7 *rwkv = &call->op->rwkv7;
  RlxRwkv7Token token = {
    .receptance = rlx_cpu_row (call, call->op->input, row) + column,
    .key = rlx_cpu_row (call, rwkv->key, row) + column,
    .value = rlx_cpu_row (call, rwkv->value, row) + column,
    .decay = rlx_cpu_row (call, rwkv->decay, row) + column,
    .rate = rlx_cpu_row (call, rwkv->rate, row) + column,
    .gate = rlx_cpu_row (call, rwkv->gate, row) + column,
    .y = rlx_cpu_row (call, call->op->output, row) + column,
  };
  if (rwkv->first_value.storage) {
    token.first_value = rlx_cpu_row (call, rwkv->first_value, row) + column;
    token.value_gate = rlx_cpu_row (call, rwkv->value_gate, row) + column;
  }
  call->kernels->advance_rwkv7 (rwkv, column, &token, state);
}

static void
run_head (gconstpointer data, guint task)
{
  const RlxCpuCall *call = data;
  gsize size = call->op->rwkv7.head_size, heads = call->op->output.width / size;
  gsize column = task % heads * size, bytes = size * size * sizeof (float);
  const RlxSequence *sequence = &call->step->sequences[task / heads];
  float *state = rlx_cpu_slot (call, sequence) + call->op->rwkv7.state + column * size;
  float trial[RLX_MAX_RWKV7_HEAD * RLX_MAX_RWKV7_HEAD];

  if (sequence->flags & RLX_SEQUENCE_NO_COMMIT)
    state = memcpy (trial, state, bytes);
  if (sequence->flags & RLX_SEQUENCE_RESET)
    memset (state, 0, bytes);
  for (guint i = 0; i < sequence->length; i++)
    advance (call, state, column, sequence->start + i);
}

void
rlx_cpu_rwkv7 (const RlxCpuCall *call)
{
  guint heads = call->op->output.width / call->op->rwkv7.head_size;
  rlx_threads_run (call->threads, run_head, call, call->step->sequence_count * heads);
}
