/* int8 products on x86 without VNNI, of rows that spills.h has prepared. */
#pragma once

#include "cpu/kernels/multiply.h"
#include "cpu/kernels/spills.h"

/* A sixth row would leave AVX2 no register for the ones that widen a sum. */
#define BYTE_TILE_ROWS 5
#define LONG_RUN_ROWS 3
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

INLINE void
add_run (const RlxBlock *block, Tile tile, gsize rows, gsize vectors, gsize run, Sums *sums)
{
  Pairs partial[MOST_SUMS];
  UNROLLED (group, run) {
    Weights weights[MOST_SUMS];
    UNROLLED (v, vectors) {
      if (v % PANEL_VECTORS == 0)
        __builtin_prefetch (weights_of (block, tile, v, group * GROUP) + PREFETCH_BYTES);
      weights[v] = weights_at (block, tile, v, group * GROUP);
    }
    UNROLLED (row, rows) {
      Inputs inputs = spread_inputs (tile.input + row * block->input_stride + group * GROUP);
      UNROLLED (v, vectors) {
        gsize i = row * vectors + v;
        partial[i] = group ? add_pair_products (partial[i], weights[v], inputs)
                           : pair_products (weights[v], inputs);
        if (group + 1 == run)
          sums[i] = add_pairs (sums[i], partial[i]);
      }
    }
  }
}

/* Leaves the sums as integers. */
INLINE void
multiply_runs (const RlxBlock *block, Tile tile, gsize rows, gsize vectors, gsize run)
{
  Sums sums[MOST_SUMS];
  UNROLLED (i, rows * vectors)
    sums[i] = (Sums){ 0 };
  for (const guint8 *end = tile.input + block->depth; tile.input < end;
       tile.input += run * GROUP, tile.panels += run * GROUP * RLX_PANEL)
    add_run (block, tile, rows, vectors, run, sums);
  UNROLLED (i, rows * vectors)
    store_floats (tile.sums + i / vectors * block->sums_stride + i % vectors * LANES,
                  (Floats) sums[i]);
}

/* In a run of several groups each sum has a 16-bit one beside it, so fewer fit in the registers. */
INLINE void
multiply_long_runs (const RlxBlock *block, Tile tile, gsize rows, gsize vectors, gsize run)
{
  multiply_runs (block, tile, MIN (rows, LONG_RUN_ROWS), vectors, run);
  if (rows <= LONG_RUN_ROWS)
    return;
  tile.input += LONG_RUN_ROWS * block->input_stride;
  tile.sums += LONG_RUN_ROWS * block->sums_stride;
  multiply_runs (block, tile, rows - LONG_RUN_ROWS, vectors, run);
}

INLINE void
multiply_bytes (const RlxBlock *block, Tile tile, gsize rows, gsize vectors)
{
  guint runs = 0;
  UNROLLED (row, rows)
    runs |= spills_of (block, tile, row)->run;
  if (runs & 1)
    multiply_runs (block, tile, rows, vectors, 1);
  else if (runs & 2)
    multiply_long_runs (block, tile, rows, vectors, 2);
  else
    multiply_long_runs (block, tile, rows, vectors, 4);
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
      sums[v] = add_pairs (sums[v], pair_products (weights, (Inputs) inputs));
    }
  }
  store_sums (block, tile, 1, vectors, sums);
}

static void
multiply_int8 (const RlxBlock *shared)
{
  const RlxBlock block = *shared;
  multiply (&block, BYTE_TILE_ROWS, multiply_bytes);
  for (gsize row = 0; row < block.rows; row++) {
    gsize panel = 0;
    for (; panel + SPILL_PANELS <= block.panel_count; panel += SPILL_PANELS)
      add_spills (&block, tile_at (&block, row, panel), (gsize) SPILL_PANELS * PANEL_VECTORS);
    for (; panel < block.panel_count; panel++)
      add_spills (&block, tile_at (&block, row, panel), PANEL_VECTORS);
  }
}
