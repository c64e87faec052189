/* int8 products, where an instruction adds four of them to each 32-bit sum. */
#pragma once

#include "cpu/kernels/multiply.h"

#define quantize_for_int8 quantize
#define QUANTIZED_SIZE 1
#define WEIGHT_OFFSET 0

INLINE void
multiply_integers (const RlxBlock *block, Tile tile, gsize rows, gsize vectors)
{
  Sums sums[MOST_SUMS];
  UNROLLED (i, rows * vectors) {
    Sums totals;
    memcpy (&totals, panel_of (block, tile, i % vectors) + i % PANEL_VECTORS * sizeof totals,
            sizeof totals);
    sums[i] = totals * -INPUT_OFFSET;
  }
  /* Not unrolled, as GCC then spills the sums. */
  for (gsize k = 0; k < block->depth; k += GROUP) {
    Weights weights[MOST_SUMS];
    UNROLLED (v, vectors) {
      const gint8 *place = weights_of (block, tile, v, k);
      if (v % PANEL_VECTORS == 0)
        __builtin_prefetch (place + PREFETCH_BYTES);
      weights[v] = load_weights (place);
    }
    UNROLLED (row, rows) {
      Inputs inputs =
          spread_inputs ((const Quantized *) (tile.input + row * block->input_stride) + k);
      UNROLLED (v, vectors)
        sums[row * vectors + v] = add_products (sums[row * vectors + v], inputs, weights[v]);
    }
  }
  store_sums (block, tile, rows, vectors, sums);
}

static void
multiply_int8 (const RlxBlock *block)
{
  multiply (block, TILE_ROWS, multiply_integers);
}
