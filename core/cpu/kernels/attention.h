/* What attention does between its products. */
#pragma once

#include "cpu/kernels/vectors.h"

/* Each round exchanges one bit of the row's number with that bit of the column's. */
INLINE void
transpose_square (const float *x, gsize stride, float *y)
{
  Floats rows[LANES];
  UNROLLED (row, LANES)
    rows[row] = load_floats (x + row * stride);
  UNROLLED (bit, LANE_BITS) {
    Sums is_set = (lane_numbers () & 1 << bit) != 0;
    UNROLLED (row, LANES) {
      if (row >> bit & 1)
        continue;
      Floats low = rows[row], high = rows[row | 1U << bit];
      rows[row] = blend (is_set, swap_lanes (high, bit), low);
      rows[row | 1U << bit] = blend (is_set, high, swap_lanes (low, bit));
    }
  }
  UNROLLED (row, LANES)
    store_floats (y + row * RLX_PANEL, rows[row]);
}

static void
transpose (const float *x, gsize stride, gsize columns, float *panel)
{
  for (gsize column = 0; column < columns; column += LANES)
    for (gsize row = 0; row < RLX_PANEL; row += LANES)
      transpose_square (x + row * stride + column, stride, panel + column * RLX_PANEL + row);
}

/* 2^x for x up to 0, by a fitted polynomial, within 2e-7. Exponents stop at -58, as subnormal
 * products are slow, and a weight that small changes nothing. A NaN stays one. */
INLINE Floats
power_of_two (Floats x)
{
  static const float terms[] = { 1.32764718e-3F, 9.67554133e-3F, 5.55071327e-2F,
                                 0.240221197F,   0.693146967F,   1.00000007F };
  /* Adding this leaves the power's biased exponent in the lowest bits. */
  const float rounder = 0x1.8p23F + 127;
  x = max_floats (x, spread (-58));
  Floats shifted = x + rounder, fraction = x - (shifted - rounder), series = spread (terms[0]);
  UNROLLED (i, G_N_ELEMENTS (terms) - 1)
    series = series * fraction + terms[i + 1];
  return series * (Floats) ((Words) shifted << 23);
}

static float
exponentiate (float *x, gsize count, float scale)
{
  gsize last = (count - 1) / LANES * LANES;
  Sums is_inside = lane_numbers () < (gint32) (count - last);
  Floats tail = load_floats (x + last), top = blend (is_inside, tail, spread (-G_MAXFLOAT));
  for (gsize i = 0; i < last; i += LANES)
    top = max_floats (top, load_floats (x + i));
  UNROLLED (bit, LANE_BITS)
    top = max_floats (top, swap_lanes (top, bit));

  scale *= (float) (1 / G_LN2);
  Floats total = blend (is_inside, power_of_two ((tail - top) * scale), spread (0));
  store_floats (x + last, total);
  for (gsize i = 0; i < last; i += LANES) {
    Floats power = power_of_two ((load_floats (x + i) - top) * scale);
    store_floats (x + i, power);
    total += power;
  }
  return sum_lanes (total);
}
