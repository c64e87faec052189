#include <math.h>
#include <string.h>

#include "cpu/ops.h"

/* Advances one head, whose channels start at column, by one token. */
static void
advance (const RlxCpuCall *call, float *restrict state, guint column, guint row)
{
  const RlxRwkv7 *rwkv = &call->op->rwkv7;
  gsize size = rwkv->head_size;
  const float *receptance = rlx_cpu_row (call, call->op->input, row) + column;
  const float *key = rlx_cpu_row (call, rwkv->key, row) + column;
  const float *decay = rlx_cpu_row (call, rwkv->decay, row) + column;
  const float *rate = rlx_cpu_row (call, rwkv->rate, row) + column;
  float value[RLX_MAX_RWKV7_HEAD], erase[RLX_MAX_RWKV7_HEAD] = { 0 };
  float erased[RLX_MAX_RWKV7_HEAD] = { 0 }, read[RLX_MAX_RWKV7_HEAD] = { 0 };

  memcpy (value, rlx_cpu_row (call, rwkv->value, row) + column, size * sizeof (float));
  if (rwkv->first_value.storage) {
    const float *first = rlx_cpu_row (call, rwkv->first_value, row) + column;
    const float *share = rlx_cpu_row (call, rwkv->value_gate, row) + column;
    for (gsize i = 0; i < size; i++)
      value[i] += (first[i] - value[i]) * share[i];
  }

  for (gsize j = 0; j < size; j++)
    erase[j] = key[j] * rwkv->erase_scale[column + j];
  float length = MAX (sqrtf (rlx_dot (erase, erase, size)), 1e-12F);
  for (gsize j = 0; j < size; j++) {
    erase[j] /= length;
    for (gsize i = 0; i < size; i++)
      erased[i] += state[j * size + i] * erase[j];
  }

  float bonus = 0;
  for (gsize j = 0; j < size; j++) {
    float kept = expf (-expf (-0.5F) * decay[j]), removed = erase[j] * rate[j];
    float written = key[j] * (1 + (rate[j] - 1) * rwkv->rate_mix[column + j]);
    float *cells = state + j * size;
    for (gsize i = 0; i < size; i++) {
      cells[i] = cells[i] * kept - erased[i] * removed + value[i] * written;
      read[i] += cells[i] * receptance[j];
    }
    bonus += receptance[j] * written * rwkv->bonus[column + j];
  }

  const float *gate = rlx_cpu_row (call, rwkv->gate, row) + column;
  float *y = rlx_cpu_row (call, call->op->output, row) + column;
  RlxNorm norm = { .weight = rwkv->norm.weight + column,
                   .bias = rwkv->norm.bias + column,
                   .epsilon = rwkv->norm.epsilon };
  rlx_cpu_normalize (&norm, read, y, size);
  for (gsize i = 0; i < size; i++)
    y[i] = (y[i] + bonus * value[i]) * gate[i];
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
