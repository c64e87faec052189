/* RlxSampling: the greatest of logit / temperature + Gumbel noise, within the nucleus. */
#include <math.h>
#include <stdlib.h>

#include "check/reference/ops.h"

/* MurmurHash3's finaliser. */
static guint32
hash (guint32 x)
{
  x ^= x >> 16;
  x *= 0x85ebca6bU;
  x ^= x >> 13;
  x *= 0xc2b2ae35U;
  x ^= x >> 16;
  return x;
}

/* A seed must give the same text on every device, so the noise is part of the specification. */
static double
gumbel_noise (guint32 seed, guint32 index)
{
  guint32 bits = hash (hash (seed) + 0x9e3779b9U * (index + 1)) >> 9;
  return -log (-log ((bits + 0.5) / (1 << 23)));
}

static int
descending (const void *a, const void *b)
{
  return (*(const double *) a < *(const double *) b) - (*(const double *) a > *(const double *) b);
}

static double
least_in_nucleus (const double *logits, gsize count, const RlxSampling *sampling)
{
  g_autofree double *sorted = g_memdup2 (logits, count * sizeof (double));
  double total = 0, sum = 0;
  qsort (sorted, count, sizeof (double), descending);
  for (gsize i = 0; i < count; i++)
    total += exp ((sorted[i] - sorted[0]) / sampling->temperature);
  for (gsize i = 0; i < count; i++) {
    sum += exp ((sorted[i] - sorted[0]) / sampling->temperature);
    if (sum >= sampling->top_p * total)
      return sorted[i];
  }
  return -INFINITY;
}

void
rlx_ref_sample (const RlxRefCall *call)
{
  const RlxSampling *sampling = &call->work->sampling;
  const double *logits = rlx_ref_row (call, call->op->input, 0);
  guint count = call->op->input.width;
  gboolean is_greedy = sampling->temperature <= 0;
  double least = is_greedy ? -INFINITY : least_in_nucleus (logits, count, sampling),
         best = -INFINITY;
  for (guint i = 0; i < count; i++) {
    double score = is_greedy ? logits[i]
                             : logits[i] / sampling->temperature + gumbel_noise (sampling->seed, i);
    if (logits[i] >= least && score > best) {
      best = score;
      *rlx_ref_row (call, call->op->output, 0) = i;
    }
  }
}
