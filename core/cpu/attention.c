#include <math.h>

#include "cpu/ops.h"

static void
attend (const RlxCpuCall *call, const RlxSequence *sequence, guint column, guint row)
{
  const RlxOp *op = call->op;
  gsize width = op->output.width, size = width / op->attention.heads;
  gsize stride = rlx_plan_storage (call->plan, op->input)->stride;
  const float *query = rlx_cpu_row (call, op->input, row) + column;
  const float *key = rlx_cpu_row (call, op->input, sequence->start) + width + column;
  float mixed[RLX_MAX_ATTENTION_HEAD] = { 0 };
  float top = -G_MAXFLOAT, total = 0;

  /* The softmax is kept relative to the top score so far, so no scores are stored. */
  for (guint j = 0; j < sequence->length; j++, key += stride) {
    float score = op->attention.scale * rlx_dot (query, key, size);
    if (score > top) {
      float fade = expf (top - score);
      for (gsize i = 0; i < size; i++)
        mixed[i] *= fade;
      total *= fade;
      top = score;
    }
    float weight = expf (score - top);
    const float *value = key + width;
    for (gsize i = 0; i < size; i++)
      mixed[i] += weight * value[i];
    total += weight;
  }

  float *y = rlx_cpu_row (call, op->output, row) + column;
  for (gsize i = 0; i < size; i++)
    y[i] = mixed[i] / total;
}

static void
run_head (gconstpointer data, guint task)
{
  const RlxCpuCall *call = data;
  guint heads = call->op->attention.heads;
  const RlxSequence *sequence = &call->step->sequences[task / heads];
  for (guint i = 0; i < sequence->length + call->plan->margin; i++)
    attend (call, sequence, task % heads * (call->op->output.width / heads), sequence->start + i);
}

void
rlx_cpu_attention (const RlxCpuCall *call)
{
  rlx_threads_run (call->threads, run_head, call,
                   call->step->sequence_count * call->op->attention.heads);
}
