#include <math.h>
#include <string.h>

#include "cpu/ops.h"

static float
kept_share (const RlxGla *gla, float decay)
{
  float log_sigmoid = MIN (decay, 0) - log1pf (expf (-fabsf (decay)));
  return expf (fmaxf (log_sigmoid * gla->decay_scale, gla->least_log_decay));
}

static void
run_token (const RlxCpuCall *call, gsize row, gsize head, float *restrict cells)
{
  const RlxOp *op = call->op;
  const RlxGla *gla = &op->gla;
  gsize keys = op->input.width / gla->heads, values = op->output.width / gla->heads,
        group = head / (op->input.width / gla->key.width);
  const float *query = rlx_cpu_row (call, op->input, row) + head * keys;
  const float *key = rlx_cpu_row (call, gla->key, row) + group * keys;
  const float *decay = rlx_cpu_row (call, gla->decay, row) + group * keys;
  const float *value = rlx_cpu_row (call, gla->value, row) + group * values;
  float read[RLX_MAX_GLA_VALUES] = { 0 }, *y = rlx_cpu_row (call, op->output, row) + head * values;

  for (gsize i = 0; i < keys; i++, cells += values) {
    float kept = kept_share (gla, decay[i]), weight = gla->scale * query[i];
    for (gsize j = 0; j < values; j++) {
      cells[j] = cells[j] * kept + key[i] * value[j];
      read[j] += weight * cells[j];
    }
  }
  call->kernels->normalize (&gla->norm, read, read, values);
  memcpy (y, rlx_cpu_row (call, gla->gate, row) + head * values, values * sizeof (float));
  call->kernels->activate (RLX_ACTIVATION_SILU, y, values);
  for (gsize j = 0; j < values; j++)
    y[j] *= read[j];
}

static void
run_head (gconstpointer data, guint task)
{
  const RlxCpuCall *call = data;
  const RlxGla *gla = &call->op->gla;
  const RlxSequence *sequence = &call->step->sequences[task / gla->heads];
  gsize head = task % gla->heads,
        size = (gsize) call->op->input.width / gla->heads * call->op->output.width / gla->heads;
  float *kept = rlx_cpu_slot (call, sequence) + gla->state + head * size;
  g_autofree float *trial =
      sequence->flags & RLX_SEQUENCE_NO_COMMIT ? g_memdup2 (kept, size * sizeof (float)) : NULL;
  float *cells = trial ? trial : kept;
  if (sequence->flags & RLX_SEQUENCE_RESET)
    memset (cells, 0, size * sizeof (float));
  for (guint i = 0; i < sequence->length; i++)
    run_token (call, sequence->start + i, head, cells);
}

void
rlx_cpu_gla (const RlxCpuCall *call)
{
  rlx_threads_run (call->threads, run_head, call, call->step->sequence_count * call->op->gla.heads);
}
