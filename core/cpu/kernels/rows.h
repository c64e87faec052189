/* Work on one row: norms, and what prepares it for a product in int8. */
#pragma once

#include "cpu/kernels/activations.h"

/* Sums that go on side by side, so that none waits for its last addition. */
#define CHAINS 4

static void
accumulate (const float *x, const float *weights, float *y, gsize count)
{
  EACH (i, count)
    y[i] += x[i] * weights[i];
}

/* The sum of x - centre, or of its squares. */
INLINE float
sum_row (const float *x, gsize count, float centre, gboolean squares)
{
  Floats sums[CHAINS] = { 0 };
  gsize i = 0;
  for (; i + (gsize) CHAINS * LANES <= count; i += (gsize) CHAINS * LANES)
    UNROLLED (chain, CHAINS) {
      Floats term = load_floats (x + i + chain * LANES) - centre;
      sums[chain] += squares ? term * term : term;
    }
  for (; i + LANES <= count; i += LANES) {
    Floats term = load_floats (x + i) - centre;
    sums[0] += squares ? term * term : term;
  }
  float sum = sum_lanes ((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; i < count; i++)
    sum += squares ? (x[i] - centre) * (x[i] - centre) : x[i] - centre;
  return sum;
}

static void
normalize (const RlxNorm *norm, const float *x, float *y, gsize width)
{
  const float *weight = norm->weight, *bias = norm->bias, offset = norm->weight_offset;
  float mean = norm->is_rms ? 0 : sum_row (x, width, 0, FALSE) / (float) width;
  float scale = 1 / sqrtf (sum_row (x, width, mean, TRUE) / (float) width + norm->epsilon);
  if (bias)
    EACH (i, width)
      y[i] = (x[i] - mean) * scale * (weight[i] + offset) + bias[i];
  else
    EACH (i, width)
      y[i] = (x[i] - mean) * scale * (weight[i] + offset);
  if (norm->activation)
    activate (norm->activation, y, width);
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
      UNROLLED (bit, LANE_BITS) {
        Floats signs = blend ((lane_numbers () & 1 << bit) != 0, spread (-1), spread (1));
        parts[v] = swap_lanes (parts[v], bit) + parts[v] * signs;
      }
    }
    UNROLLED (v, VECTORS) {
      Floats sum = parts[0];
      for (gsize other = 1; other < VECTORS; other++)
        sum += __builtin_parity (v & other) ? -parts[other] : parts[other];
      store_floats (y + start + v * LANES, sum);
    }
  }
}

/* Magnitudes are compared by their bits, so that a NaN is the greatest and reaches the scale. */
INLINE float
greatest_magnitude (const float *x, gsize whole, Floats tail)
{
  Sums top = (Sums) tail & G_MAXINT32;
  for (gsize i = 0; i < whole; i += LANES)
    top = max_sums (top, (Sums) load_floats (x + i) & G_MAXINT32);
  UNROLLED (bit, LANE_BITS)
    top = max_sums (top, (Sums) swap_lanes ((Floats) top, bit));
  return ((Floats) top)[0];
}

INLINE void
store_rounded (Quantized *quantized, Floats x, float factor)
{
  Floats half = (Floats) (((Sums) x & G_MININT32) | (Sums) spread (0.5F));
  store_bytes (quantized, __builtin_convertvector(x * factor + half, Sums) + INPUT_OFFSET);
}

static float
quantize (const float *x, void *bytes, gsize count)
{
  Quantized *quantized = bytes;
  gsize whole = count / LANES * LANES, done = 0;
  Floats tail = whole < count ? load_some (x + whole, count - whole) : spread (0);
  float greatest = greatest_magnitude (x, whole, tail), factor = 127 / greatest;
  if (greatest > 1e-30F && greatest <= G_MAXFLOAT) {
    for (; done < whole; done += LANES)
      store_rounded (quantized + done, load_floats (x + done), factor);
    for (; done < count; done += LANES)
      store_rounded (quantized + done, tail, factor);
  }
  for (; done < rlx_round_up (count, RLX_INT8_BLOCK); done += LANES)
    store_bytes (quantized + done, (Sums){ 0 } + INPUT_OFFSET);
  return greatest / 127;
}
