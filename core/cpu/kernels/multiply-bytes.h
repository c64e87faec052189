/* int8 products on x86 without VNNI, of rows that spills.h has prepared. */
#pragma once

#include "cpu/kernels/multiply.h"
#include "cpu/kernels/spills.h"

/* Each sum has a 16-bit one beside it, so fewer fit in the registers. */
#define BYTE_TILE_ROWS 3
#define SPILL_PANELS 4

INLINE Weights
weights_at (const RlxBlock *block, Tile tile, gsize vector, gsize k)
{
  return load_weights (weights_of (block, tile, vector, k));
}

INLINE const Spills *
spills_of (const RlxBlock *block, Tile tile, gsize row)
{
  return (const Spills *) (tile.input + row * block->input_stride + spills_offset (block->depth));
}

/* The starts are those of the first row. */
INLINE void
add_run (const RlxBlock *block, Tile tile, gsize rows, gsize vectors, gsize first, gsize length,
         const gint16 *starts, Sums *sums)
{
  Pairs partial[MOST_SUMS];
  UNROLLED (i, rows * vectors)
    partial[i] =
        (Pairs) spread_inputs ((const guint8 *) starts + i / vectors * block->input_stride);
  UNROLLED (group, length / GROUP) {
    gsize k = first + group * GROUP;
    Weights weights[MOST_SUMS];
    UNROLLED (v, vectors) {
      if (v % PANEL_VECTORS == 0)
        __builtin_prefetch (weights_of (block, tile, v, k) + PREFETCH_BYTES);
      weights[v] = weights_at (block, tile, v, k);
    }
    UNROLLED (row, rows) {
      Inputs inputs = spread_inputs (tile.input + row * block->input_stride + k);
      UNROLLED (v, vectors)
        partial[row * vectors + v] =
            add_pair_products (partial[row * vectors + v], weights[v], inputs);
    }
  }
  UNROLLED (i, rows * vectors)
    sums[i] = add_pairs (sums[i], partial[i]);
}

/* Leaves the sums as integers. */
INLINE void
multiply_runs (const RlxBlock *block, Tile tile, gsize rows, gsize vectors)
{
  Sums sums[MOST_SUMS];
  gboolean has_long_runs = TRUE;
  UNROLLED (row, rows)
    has_long_runs &= spills_of (block, tile, row)->has_long_runs;
  UNROLLED (i, rows * vectors)
    sums[i] = (Sums){ 0 };

  const Starts *starts = (const Starts *) (tile.input + starts_offset (block->depth));
  if (has_long_runs)
    for (gsize k = 0; k < block->depth; k += LONG_RUN, starts++)
      add_run (block, tile, rows, vectors, k, LONG_RUN, starts->long_run, sums);
  else
    for (gsize k = 0; k < block->depth; k += LONG_RUN, starts++)
      UNROLLED (run, 2)
        add_run (block, tile, rows, vectors, k + run * SHORT_RUN, SHORT_RUN,
                 starts->short_runs[run], sums);
  UNROLLED (i, rows * vectors)
    store_floats (tile.sums + i / vectors * block->sums_stride + i % vectors * LANES,
                  (Floats) sums[i]);
}

/* For one row. Also turns the sums into floats. */
INLINE void
add_spills (const RlxBlock *block, Tile tile, gsize vectors)
{
  const Spills *spills = spills_of (block, tile, 0);
  Sums sums[MOST_SUMS];
  UNROLLED (v, vectors)
    sums[v] = (Sums) load_floats (tile.sums + v * LANES) + spills->start;
  for (gsize i = 0; i < spills->count; i++) {
    Spill spill = spills->spills[i];
    Words inputs = (Words){ 0 } + ((guint32) (guint8) spill.value << spill.place % GROUP * 8);
    UNROLLED (v, vectors) {
      Weights weights = weights_at (block, tile, v, (gsize) spill.place / GROUP * GROUP);
      sums[v] = add_pairs (sums[v], (Pairs) WIDE (maddubs_epi16) (weights, (Inputs) inputs));
    }
  }
  store_sums (block, tile, 1, vectors, sums);
}

static void
multiply_int8 (const RlxBlock *shared)
{
  const RlxBlock block = *shared;
  multiply (&block, BYTE_TILE_ROWS, multiply_runs);
  for (gsize row = 0; row < block.rows; row++) {
    gsize panel = 0;
    for (; panel + SPILL_PANELS <= block.panel_count; panel += SPILL_PANELS)
      add_spills (&block, tile_at (&block, row, panel), (gsize) SPILL_PANELS * PANEL_VECTORS);
    for (; panel < block.panel_count; panel++)
      add_spills (&block, tile_at (&block, row, panel), PANEL_VECTORS);
  }
}
