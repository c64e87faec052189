/* Draws by the Gumbel-max trick: the greatest of logit / temperature + noise is a true sample. */
#include <math.h>

#include "cpu/ops.h"
#include "shaders/noise.h"

static int
descending (gconstpointer a, gconstpointer b)
{
  return (*(const float *) a < *(const float *) b) - (*(const float *) a > *(const float *) b);
}

/* The least of the fewest likeliest logits whose chances add up to top_p. */
static float
nucleus_floor (const float *logits, guint count, float top, const RlxSampling *sampling)
{
  g_autoptr (GArray) likely = g_array_new (FALSE, FALSE, sizeof (float));
  double total = 0, sum = 0;
  for (guint i = 0; i < count; i++)
    total += expf ((logits[i] - top) / sampling->temperature);
  /* Those below this add up to less than what is left out, and need no sorting. */
  float least = top + sampling->temperature * logf ((1 - sampling->top_p) / (float) count);
  for (guint i = 0; i < count; i++)
    if (logits[i] >= least)
      g_array_append_vals (likely, &logits[i], 1);
  g_array_sort (likely, descending);
  for (guint i = 0; i < likely->len; i++)
    if ((sum += expf ((g_array_index (likely, float, i) - top) / sampling->temperature))
        >= sampling->top_p * total)
      return g_array_index (likely, float, i);
  return least;
}

static float
sample (const float *logits, guint count, const RlxSampling *sampling)
{
  guint best = 0;
  if (!rlx_are_finite (logits, count))
    return NAN;
  for (guint i = 1; i < count; i++)
    best = logits[i] > logits[best] ? i : best;
  if (sampling->temperature <= 0)
    return (float) best;

  float top = logits[best], best_score = -G_MAXFLOAT;
  float least = sampling->top_p < 1 ? nucleus_floor (logits, count, top, sampling) : -G_MAXFLOAT;
  for (guint i = 0; i < count; i++) {
    if (logits[i] < least)
      continue;
    float score =
        (logits[i] - top) / sampling->temperature - logf (-logf (rlx_noise (sampling->seed, i)));
    if (score > best_score) {
      best_score = score;
      best = i;
    }
  }
  return (float) best;
}

void
rlx_cpu_sample (const RlxCpuCall *call)
{
  const RlxOp *op = call->op;
  for (guint i = 0; i < call->step->sequence_count; i++)
    *rlx_cpu_row (call, op->output, i) = sample (rlx_cpu_row (call, op->input, i), op->input.width,
                                                 &call->step->sequences[i].sampling);
}
