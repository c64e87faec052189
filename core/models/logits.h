/* What a row of logits says. */
#pragma once

#include <glib.h>
#include <math.h>

/* The first of the greatest. */
static inline guint
rlx_likeliest (const float *logits, guint count)
{
  guint best = 0;
  float greatest = logits[0];
  for (guint i = 1; i < count; i++)
    if (logits[i] > greatest) {
      greatest = logits[i];
      best = i;
    }
  return best;
}

/* One entry of their softmax. Most logits are too far below it to count, which saves their time. */
static inline float
rlx_probability (const float *logits, guint count, guint index)
{
  float sum = 0, own = logits[index];
  for (guint i = 0; i < count; i++)
    if (logits[i] > own - 14)
      sum += expf (MIN (logits[i] - own, 60));
  return 1 / sum;
}
