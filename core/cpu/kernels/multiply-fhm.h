/* f16 products with ARM's FMLAL, which adds products of halves to f32 sums, so that no weight is
 * converted. Sums in f16 would be faster, but lose too much. */
#pragma once

#include "cpu/kernels/multiply.h"
#include "cpu/kernels/rows.h"

#define HALVES_DEPTH 512

/* A piece of a row, scaled by a power of two so that f16's range suits it. */
typedef struct {
  float16_t values[HALVES_DEPTH];
  float scale;
} Halves;

INLINE void
round_to_halves (const float *x, gsize count, Halves *halves)
{
  /* The greatest lands from 2^14 to 2^15. */
  guint32 exponent =
      (RlxFloatBits){ .value = greatest_magnitude (x, count, spread (0)) }.bits >> 23;
  halves->scale = (RlxFloatBits){ .bits = (MAX (exponent, 15) - 14) << 23 }.value;
  float factor = 1 / halves->scale;
  for (gsize i = 0; i < count; i += LANES)
    vst1_f16 (halves->values + i, vcvt_f16_f32 (load_floats (x + i) * factor));
}

/* One of four inputs. Its lane must be a literal. */
#define ADD_LANE(lane)                                                                             \
  UNROLLED (pair, vectors / 2) {                                                                   \
    const float16_t *place = (const float16_t *) panel_of (block, tile, 2 * pair)                  \
                             + (k + (lane)) * RLX_PANEL + 2 * pair % PANEL_VECTORS * LANES;        \
    float16x8_t weights = vld1q_f16 (place);                                                       \
    UNROLLED (row, rows) {                                                                         \
      Floats *own = sums + row * vectors + 2 * pair;                                               \
      own[0] = vfmlalq_lane_low_f16 (own[0], weights, inputs[row], lane);                          \
      own[1] = vfmlalq_lane_high_f16 (own[1], weights, inputs[row], lane);                         \
    }                                                                                              \
  }

/* Adds to the block's sums. Its input is Halves. */
INLINE void
add_halves (const RlxBlock *block, Tile tile, gsize rows, gsize vectors)
{
  const Halves *halves = (const Halves *) tile.input;
  Floats sums[MOST_SUMS];
  UNROLLED (i, rows * vectors)
    sums[i] = (Floats){ 0 };
  for (gsize k = 0; k < block->depth; k += LANES) {
    float16x4_t inputs[TILE_ROWS];
    UNROLLED (row, rows)
      inputs[row] = vld1_f16 (halves[row].values + k);
    UNROLLED (line, vectors / 2)
      __builtin_prefetch (panel_of (block, tile, 2 * line) + k * RLX_PANEL * sizeof (float16_t)
                          + line % 2 * 64 + PREFETCH_BYTES);
    ADD_LANE (0)
    ADD_LANE (1)
    ADD_LANE (2)
    ADD_LANE (3)
  }
  UNROLLED (i, rows * vectors) {
    float *y = tile.sums + i / vectors * block->sums_stride + i % vectors * LANES;
    store_floats (y, load_floats (y) + sums[i] * halves[i / vectors].scale);
  }
}

static void
multiply_f16 (const RlxBlock *block)
{
  Halves halves[TILE_ROWS];
  RlxBlock piece = *block;
  piece.input = halves;
  piece.input_stride = sizeof (Halves);
  for (gsize first = 0; first < block->rows; first += TILE_ROWS) {
    piece.rows = MIN (block->rows - first, TILE_ROWS);
    piece.sums = tile_at (block, first, 0).sums;
    for (gsize row = 0; row < piece.rows; row++)
      memset (tile_at (&piece, row, 0).sums, 0, sizeof (float) * RLX_PANEL * piece.panel_count);
    for (gsize start = 0; start < block->depth; start += HALVES_DEPTH) {
      piece.depth = MIN (block->depth - start, HALVES_DEPTH);
      piece.panels = (const float16_t *) block->panels + start * RLX_PANEL;
      for (gsize row = 0; row < piece.rows; row++)
        round_to_halves ((const float *) tile_at (block, first + row, 0).input + start, piece.depth,
                         &halves[row]);
      multiply (&piece, TILE_ROWS, add_halves);
    }
  }
}
