/* Products in f32, of weights in f32 or f16. */
#pragma once

#include "cpu/kernels/multiply.h"

INLINE void
multiply_floats (const RlxBlock *block, Tile tile, gsize rows, gsize vectors, gsize size)
{
  Floats sums[MOST_SUMS];
  UNROLLED (i, rows * vectors)
    sums[i] = (Floats){ 0 };
#pragma GCC unroll 2
  for (gsize k = 0; k < block->depth; k++) {
    Floats weights[MOST_SUMS];
    UNROLLED (v, vectors) {
      const guint8 *place =
          panel_of (block, tile, v) + (k * RLX_PANEL + v % PANEL_VECTORS * LANES) * size;
      if (v % PANEL_VECTORS == 0)
        __builtin_prefetch (place + PREFETCH_BYTES);
      if (size == sizeof (float))
        memcpy (&weights[v], place, sizeof (Floats));
      else
        weights[v] = load_halves ((const guint16 *) place);
    }
    UNROLLED (i, rows * vectors)
      sums[i] += ((const float *) (tile.input + i / vectors * block->input_stride))[k]
                 * weights[i % vectors];
  }
  UNROLLED (i, rows * vectors) {
    Floats sum = sums[i];
    memcpy (tile.sums + i / vectors * block->sums_stride + i % vectors * LANES, &sum, sizeof sum);
  }
}

INLINE void
multiply_singles (const RlxBlock *block, Tile tile, gsize rows, gsize vectors)
{
  multiply_floats (block, tile, rows, vectors, sizeof (float));
}

INLINE void
multiply_halves (const RlxBlock *block, Tile tile, gsize rows, gsize vectors)
{
  multiply_floats (block, tile, rows, vectors, sizeof (guint16));
}

static void
multiply_f32 (const RlxBlock *block)
{
  multiply (block, TILE_ROWS, multiply_singles);
}

#ifndef MULTIPLIES_HALVES
static void
multiply_f16 (const RlxBlock *block)
{
  multiply (block, TILE_ROWS, multiply_halves);
}
#endif
