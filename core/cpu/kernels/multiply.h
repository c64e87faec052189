/* Products of rows and panels, in tiles whose sums stay in registers. */
#pragma once

#include "cpu/kernels/vectors.h"

#define PANEL_VECTORS (RLX_PANEL / LANES)
#define TILE_PANELS (TILE_VECTORS / PANEL_VECTORS)
/* A lone row would wait on each addition, so it takes more panels at a time. */
#define LONE_ROW_PANELS (LANES >= 8 ? 4 : 2)
#define MOST_SUMS (TILE_ROWS * TILE_VECTORS)
/* Weights come from memory, and the hardware looks no further ahead than a page. */
#define PREFETCH_BYTES 1024

G_STATIC_ASSERT (TILE_ROWS <= 6); /* see multiply_panels () */

typedef struct {
  const guint8 *input, *panels;
  float *sums;
} Tile;

INLINE const guint8 *
panel_of (const RlxBlock *block, Tile tile, gsize vector)
{
  return tile.panels + vector / PANEL_VECTORS * block->panel_stride;
}

/* Where a vector's part of the int8 group that starts at input k lies. */
INLINE const gint8 *
weights_of (const RlxBlock *block, Tile tile, gsize vector, gsize k)
{
  return (const gint8 *) panel_of (block, tile, vector) + (k + sizeof (gint32)) * RLX_PANEL
         + vector % PANEL_VECTORS * LANES * GROUP;
}

/* Where a vector's part of an int4 group starts, and its codes. */
INLINE const guint8 *
nibbles_of (const RlxBlock *block, Tile tile, gsize vector, gsize group)
{
  return panel_of (block, tile, vector)
         + (sizeof (gint32) + group * RLX_INT4_GROUP_BYTES) * RLX_PANEL
         + vector % PANEL_VECTORS * LANES * RLX_INT4_PANEL_GROUP;
}

INLINE const guint8 *
codes_of (const RlxBlock *block, Tile tile, gsize vector, gsize group)
{
  return panel_of (block, tile, vector)
         + (sizeof (gint32) + rlx_int4_nibble_bytes (block->depth) + group) * RLX_PANEL
         + vector % PANEL_VECTORS * LANES;
}

INLINE void
store_sums (const RlxBlock *block, Tile tile, gsize rows, gsize vectors, const Sums *sums)
{
  UNROLLED (i, rows * vectors) {
    Floats sum = __builtin_convertvector(sums[i], Floats);
    memcpy (tile.sums + i / vectors * block->sums_stride + i % vectors * LANES, &sum, sizeof sum);
  }
}

/* It is inlined, with constants for the rows and vectors. */
typedef void (*TileFunc) (const RlxBlock *block, Tile tile, gsize rows, gsize vectors);

INLINE Tile
tile_at (const RlxBlock *block, gsize row, gsize panel)
{
  return (Tile){ (const guint8 *) block->input + row * block->input_stride,
                 (const guint8 *) block->panels + panel * block->panel_stride,
                 block->sums + row * block->sums_stride + panel * RLX_PANEL };
}

/* Takes the rows from this one on, if there are just that many. */
INLINE void
multiply_rest (const RlxBlock *block, gsize row, gsize first, gsize panels, gsize rest, gsize rows,
               TileFunc multiply_tile)
{
  if (rest < rows && block->rows - row == rest)
    multiply_tile (block, tile_at (block, row, first), rest, panels * PANEL_VECTORS);
}

INLINE void
multiply_panels (const RlxBlock *block, gsize first, gsize panels, gsize rows,
                 TileFunc multiply_tile)
{
  gsize row = 0;
  for (; row + rows <= block->rows; row += rows)
    multiply_tile (block, tile_at (block, row, first), rows, panels * PANEL_VECTORS);
  /* As a loop, this is too large for Clang to unroll. */
  multiply_rest (block, row, first, panels, 1, rows, multiply_tile);
  multiply_rest (block, row, first, panels, 2, rows, multiply_tile);
  multiply_rest (block, row, first, panels, 3, rows, multiply_tile);
  multiply_rest (block, row, first, panels, 4, rows, multiply_tile);
  multiply_rest (block, row, first, panels, 5, rows, multiply_tile);
}

INLINE void
multiply (const RlxBlock *shared, gsize tile_rows, TileFunc multiply_tile)
{
  /* A copy, which the compiler knows that no store changes. */
  const RlxBlock block = *shared;
  gsize panel = 0;
  for (; block.rows == 1 && panel + LONE_ROW_PANELS <= block.panel_count; panel += LONE_ROW_PANELS)
    multiply_tile (&block, tile_at (&block, 0, panel), 1, (gsize) LONE_ROW_PANELS * PANEL_VECTORS);
  for (; TILE_PANELS > 1 && panel + TILE_PANELS <= block.panel_count; panel += TILE_PANELS)
    multiply_panels (&block, panel, TILE_PANELS, tile_rows, multiply_tile);
  for (; TILE_PANELS > 2 && panel + 2 <= block.panel_count; panel += 2)
    multiply_panels (&block, panel, 2, tile_rows, multiply_tile);
  for (; panel < block.panel_count; panel++)
    multiply_panels (&block, panel, 1, tile_rows, multiply_tile);
}
