/* int8 products with ARM's i8mm, which multiplies 8 inputs of two rows by those of two outputs. */
#pragma once

#include "cpu/kernels/multiply.h"

#define quantize_for_int8 quantize
#define QUANTIZED_SIZE 1
#define WEIGHT_OFFSET 0
#define ROW_PAIRS 3

/* A last row that has no partner takes its own place again. */
INLINE Inputs
load_row_pair (const RlxBlock *block, Tile tile, gsize row, gsize rows, gsize k)
{
  const gint8 *first = (const gint8 *) tile.input + row * block->input_stride + k;
  return vcombine_s8 (vld1_s8 (first),
                      vld1_s8 (first + (row + 1 < rows ? block->input_stride : 0)));
}

INLINE void
multiply_squares (const RlxBlock *block, Tile tile, gsize rows, gsize vectors)
{
  /* Each has two outputs of one row, and then of the next. */
  Sums squares[2 * ROW_PAIRS * TILE_VECTORS], sums[2 * ROW_PAIRS * TILE_VECTORS];
  const gsize pairs = (rows + 1) / 2, across = 2 * vectors;
  UNROLLED (i, pairs * across)
    squares[i] = (Sums){ 0 };
  for (gsize k = 0; k < block->depth; k += GROUP) {
    Inputs inputs[ROW_PAIRS];
    UNROLLED (pair, pairs)
      inputs[pair] = load_row_pair (block, tile, 2 * pair, rows, k);
    UNROLLED (i, across) {
      const gint8 *place = weights_of (block, tile, i / 2, k) + i % 2 * sizeof (Weights);
      if (i % PANEL_VECTORS == 0)
        __builtin_prefetch (place + PREFETCH_BYTES);
      Weights weights = load_weights (place);
      UNROLLED (pair, pairs)
        squares[pair * across + i] = vmmlaq_s32 (squares[pair * across + i], inputs[pair], weights);
    }
  }
  UNROLLED (i, rows * vectors) {
    gsize row = i / vectors, first = row / 2 * across + i % vectors * 2;
    Sums left = squares[first], right = squares[first + 1];
    sums[i] = row % 2 ? vcombine_s32 (vget_high_s32 (left), vget_high_s32 (right))
                      : vcombine_s32 (vget_low_s32 (left), vget_low_s32 (right));
  }
  store_sums (block, tile, rows, vectors, sums);
}

static void
multiply_int8 (const RlxBlock *block)
{
  multiply (block, (gsize) 2 * ROW_PAIRS, multiply_squares);
}
