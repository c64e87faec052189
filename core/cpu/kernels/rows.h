/* Work on one row, as loops that the compiler vectorises. */
#pragma once

#include <math.h>

#include "cpu/kernels/multiply.h"

#define EACH(i, count) _Pragma ("omp simd") for (gsize i = 0; (i) < (count); (i)++)

typedef union {
  float value;
  gint32 bits;
} FloatBits;

/* These compare bits, which takes one instruction; for a comparison of floats, GCC computes both
 * outcomes. A NaN of the bound's sign becomes the bound. */
INLINE float
at_least (float x, float negative)
{
  guint32 bits = (FloatBits){ .value = x }.bits, bound = (FloatBits){ .value = negative }.bits;
  return (FloatBits){ .bits = (gint32) MIN (bits, bound) }.value;
}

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
INLINE float
rough_gelu (float x)
{
  static const float terms[] = { 2.7301218e-8F,  -1.82456869e-6F, 5.23542784e-5F, -8.55981521e-4F,
                                 8.97444929e-3F, -6.50223088e-2F, 0.398223757F };
  float within = at_most (at_least (x, -3.9F), 3.9F), series = terms[0];
#pragma GCC unroll 8
  for (gsize i = 1; i < G_N_ELEMENTS (terms); i++)
    series = series * (within * within) + terms[i];
  return (x < within ? within : x) * (0.5F + within * series);
}

INLINE void
activate_inline (RlxActivation activation, float *x, gsize count)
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

static void
activate (RlxActivation activation, float *x, gsize count)
{
  activate_inline (activation, x, count);
}

static void
accumulate (const float *x, const float *weights, float *y, gsize count)
{
  EACH (i, count)
    y[i] += x[i] * weights[i];
}

static void
apply_epilogue (const RlxEpilogue *epilogue, float *sums, float *y, gsize count)
{
  const float *scales = epilogue->scales, *bias = epilogue->bias, *residual = epilogue->residual,
              row_scale = epilogue->row_scale;
  if (scales)
    EACH (i, count)
      sums[i] *= scales[i] * row_scale;
  if (bias)
    EACH (i, count)
      sums[i] += bias[i];
  if (epilogue->is_gated) {
    EACH (i, count / 2)
      y[i] = sums[2 * i];
    activate (epilogue->activation, y, count / 2);
    EACH (i, count / 2)
      y[i] *= sums[2 * i + 1];
    return;
  }
  if (IS_SIMD && scales && epilogue->activation == RLX_ACTIVATION_GELU)
    EACH (i, count)
      sums[i] = rough_gelu (sums[i]);
  else
    activate_inline (epilogue->activation, sums, count);
  if (residual)
    EACH (i, count)
      y[i] = sums[i] + residual[i];
  else
    EACH (i, count)
      y[i] = sums[i];
}

static void
normalize (const RlxNorm *norm, const float *x, float *y, gsize width)
{
  const float *weight = norm->weight, *bias = norm->bias, offset = norm->weight_offset;
  float sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum)
  for (gsize i = 0; i < width; i++)
    sum += x[i];
  float mean = norm->is_rms ? 0 : sum / (float) width;
#pragma omp simd reduction(+ : squares)
  for (gsize i = 0; i < width; i++)
    squares += (x[i] - mean) * (x[i] - mean);
  float scale = 1 / sqrtf (squares / (float) width + norm->epsilon);
  if (bias)
    EACH (i, width)
      y[i] = (x[i] - mean) * scale * (weight[i] + offset) + bias[i];
  else
    EACH (i, width)
      y[i] = (x[i] - mean) * scale * (weight[i] + offset);
  if (norm->activation)
    activate (norm->activation, y, width);
}

/* The softmax's numerators. Exponents stop at -40, as subnormal products are slow, and a weight
 * that small changes nothing. */
static float
exponentiate (float *x, gsize count, float scale)
{
  float top = -G_MAXFLOAT, total = 0;
#pragma omp simd reduction(max : top)
  for (gsize i = 0; i < count; i++)
    top = x[i] > top ? x[i] : top;
#pragma omp simd reduction(+ : total)
  for (gsize i = 0; i < count; i++) {
    float power = (x[i] - top) * scale;
    x[i] = bounded_exponential (at_least (power, -40));
    total += x[i] + 0 * power; /* which keeps a NaN */
  }
  return total;
}

/* The sums and differences of lanes that are a power of two apart. */
INLINE Floats
butterfly (Floats x, gsize distance)
{
  Floats partners, signs;
  UNROLLED (lane, LANES) {
    partners[lane] = x[lane ^ distance];
    signs[lane] = lane & distance ? -1 : 1;
  }
  return partners + x * signs;
}

static void
rotate (const float *x, float *y, gsize count)
{
  enum {
    VECTORS = RLX_ROTATION_BLOCK / LANES
  };
  for (gsize start = 0; start < count; start += RLX_ROTATION_BLOCK) {
    Floats parts[VECTORS];
    UNROLLED (v, VECTORS) {
      parts[v] = load_floats (x + start + v * LANES) * 0.25F;
      UNROLLED (stage, (gsize) __builtin_ctz (LANES))
        parts[v] = butterfly (parts[v], 1U << stage);
    }
    UNROLLED (v, VECTORS) {
      Floats sum = parts[0];
      for (gsize other = 1; other < VECTORS; other++)
        sum += __builtin_parity (v & other) ? -parts[other] : parts[other];
      store_floats (y + start + v * LANES, sum);
    }
  }
}

static float
quantize (const float *x, void *bytes, gsize count)
{
  Quantized *quantized = bytes;
  /* Magnitudes are compared by their bits, so that a NaN is the greatest and reaches the scale. */
  gint32 top = 0;
#pragma omp simd reduction(max : top)
  for (gsize i = 0; i < count; i++) {
    gint32 size = (FloatBits){ .value = x[i] }.bits & 0x7fffffff;
    top = size > top ? size : top;
  }
  float greatest = (FloatBits){ .bits = top }.value, factor = 127 / greatest;
  gsize done = greatest > 1e-30F && greatest <= G_MAXFLOAT ? count : 0;
  EACH (i, done)
    quantized[i] = (Quantized) ((gint32) (x[i] * factor + copysignf (0.5F, x[i])) + INPUT_OFFSET);
  while (done < count || done % RLX_INT8_BLOCK)
    quantized[done++] = INPUT_OFFSET;
  return greatest / 127;
}
