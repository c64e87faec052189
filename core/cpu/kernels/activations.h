/* Activations, mostly as loops that the compiler vectorises. */
#pragma once

#include <math.h>

#include "cpu/kernels/vectors.h"

typedef union {
  float value;
  gint32 bits;
} FloatBits;

/* It compares bits, which takes one instruction; for a comparison of floats, GCC computes both
 * outcomes. A positive NaN becomes the bound. */
INLINE float
at_most (float x, float positive)
{
  gint32 bits = (FloatBits){ .value = x }.bits, bound = (FloatBits){ .value = positive }.bits;
  return (FloatBits){ .bits = MIN (bits, bound) }.value;
}

/* For x within 87 of 0. x = n ln 2 + r, and Taylor's series to r^6 is within 2e-7. */
INLINE float
bounded_exponential (float x)
{
  const float rounder = 0x1.8p23F;
  float shifted = x * 1.44269504F + rounder, n = shifted - rounder;
  float r = x - n * 0.693359375F + n * 2.12194440e-4F;
  float series =
      1
      + r
            * (1
               + r
                     * (0.5F
                        + r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720))))));
  return series
         * (FloatBits){ .bits = (gint32) (((guint32) (FloatBits){ .value = shifted }.bits + 127)
                                          << 23) }
               .value;
}

/* A NaN stays one. */
INLINE float
exponential (float x)
{
  x = x < -87 ? -87 : x;
  return bounded_exponential (x > 87 ? 87 : x);
}

INLINE float
sigmoid (float x)
{
  return 1 / (1 + exponential (-x));
}

/* By Abramowitz and Stegun's 7.1.26, within 1e-7. Far out, the tail is kept from going subnormal,
 * which is slow. */
INLINE float
gelu (float x)
{
  float size = at_most (fabsf (x), 8), t = 1 / (1 + 0.3275911F * 0.70710678F * size);
  float series =
      t
      * (0.254829592F
         + t * (-0.284496736F + t * (1.421413741F + t * (-1.453152027F + t * 1.061405429F))));
  return (x < 0 ? 0 : x) - 0.5F * size * series * bounded_exponential (-0.5F * size * size);
}

/* A fitted polynomial, within 2e-4: far less than int8 rounds away. */
INLINE Floats
rough_gelu (Floats x)
{
  static const float terms[] = { 2.7301218e-8F,  -1.82456869e-6F, 5.23542784e-5F, -8.55981521e-4F,
                                 8.97444929e-3F, -6.50223088e-2F, 0.398223757F };
  Floats above = max_floats (x, spread (-3.9F)), within = min_floats (above, spread (3.9F));
  Floats series = spread (terms[0]);
  UNROLLED (i, G_N_ELEMENTS (terms) - 1)
    series = series * (within * within) + terms[i + 1];
  return above * (0.5F + within * series);
}

static void
activate (RlxActivation activation, float *x, gsize count)
{
  /* NOLINTBEGIN(bugprone-branch-clone): it does not look inside these loops */
  switch (activation) {
  case RLX_ACTIVATION_NONE:
    break;
  case RLX_ACTIVATION_GELU:
    EACH (i, count)
      x[i] = gelu (x[i]);
    break;
  case RLX_ACTIVATION_GELU_TANH:
    EACH (i, count)
      x[i] *= sigmoid (1.59576912F * (x[i] + 0.044715F * x[i] * x[i] * x[i]));
    break;
  case RLX_ACTIVATION_RELU:
    EACH (i, count)
      x[i] = x[i] < 0 ? 0 : x[i];
    break;
  case RLX_ACTIVATION_RELU_SQUARED:
    EACH (i, count)
      x[i] = x[i] < 0 ? 0 : x[i] * x[i];
    break;
  case RLX_ACTIVATION_TANH:
    EACH (i, count)
      x[i] = 2 * sigmoid (2 * x[i]) - 1;
    break;
  case RLX_ACTIVATION_SIGMOID:
    EACH (i, count)
      x[i] = sigmoid (x[i]);
    break;
  case RLX_ACTIVATION_SILU:
    EACH (i, count)
      x[i] *= sigmoid (x[i]);
    break;
  case RLX_ACTIVATION_HALF_SILU:
    EACH (i, count)
      x[i] *= 0.5F * sigmoid (x[i]);
    break;
  }
  /* NOLINTEND(bugprone-branch-clone) */
}
