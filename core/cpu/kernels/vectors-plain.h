/* Vectors that any C compiler with GNU extensions can make. */
#pragma once

#include <string.h>

#define IS_SIMD FALSE
#define LANES 4
#define TILE_ROWS 3
#define TILE_VECTORS 4
#define GROUP 4
#define INPUT_OFFSET 0

typedef float Floats __attribute__ ((vector_size (16)));
typedef gint32 Sums __attribute__ ((vector_size (16)));
typedef guint32 Words __attribute__ ((vector_size (16)));
typedef guint16 Pairs __attribute__ ((vector_size (16)));
typedef gint8 Quantized;
typedef const gint8 *Weights, *Inputs;

INLINE Floats
max_floats (Floats x, Floats y)
{
  UNROLLED (lane, LANES)
    x[lane] = x[lane] < y[lane] ? y[lane] : x[lane];
  return x;
}

INLINE Floats
min_floats (Floats x, Floats y)
{
  return -max_floats (-x, -y);
}

INLINE Sums
max_sums (Sums x, Sums y)
{
  return x ^ ((x ^ y) & (x < y));
}

INLINE void
store_bytes (Quantized *bytes, Sums x)
{
  UNROLLED (lane, LANES)
    bytes[lane] = (Quantized) x[lane];
}

INLINE Floats
load_halves (const guint16 *halves)
{
  return (Floats){ rlx_half_to_float (halves[0]), rlx_half_to_float (halves[1]),
                   rlx_half_to_float (halves[2]), rlx_half_to_float (halves[3]) };
}

INLINE Weights
load_weights (const gint8 *weights)
{
  return weights;
}

INLINE Sums
load_codes (const guint8 *codes)
{
  return (Sums){ codes[0], codes[1], codes[2], codes[3] };
}

INLINE Inputs
spread_inputs (const Quantized *inputs)
{
  return inputs;
}

INLINE Sums
add_products (Sums sums, Inputs inputs, Weights weights)
{
  for (gsize lane = 0; lane < LANES; lane++)
    for (gsize i = 0; i < GROUP; i++)
      sums[lane] += inputs[i] * weights[GROUP * lane + i];
  return sums;
}
