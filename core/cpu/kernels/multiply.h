/* Products of rows and panels, in tiles whose sums stay in registers. */
#pragma once

#define UNROLLED(i, count) _Pragma ("GCC unroll 24") for (gsize i = 0; (i) < (count); (i)++)
#define PANEL_VECTORS (RLX_PANEL / LANES)
#define TILE_PANELS (TILE_VECTORS / PANEL_VECTORS)
/* A lone row would wait on each addition, so it takes more panels at a time. */
#define LONE_ROW_PANELS (LANES >= 8 ? 4 : 2)
#define MOST_SUMS (TILE_ROWS * TILE_VECTORS)
/* Weights come from memory, and the hardware looks no further ahead than a page. */
#define PREFETCH_BYTES 1024

typedef struct {
  const guint8 *input, *panels;
  float *sums;
} Tile;

INLINE Floats
load_floats (const float *x)
{
  Floats loaded;
  memcpy (&loaded, x, sizeof loaded);
  return loaded;
}

INLINE void
store_floats (float *y, Floats x)
{
  memcpy (y, &x, sizeof x);
}

INLINE const guint8 *
panel_of (const RlxBlock *block, Tile tile, gsize vector)
{
  return tile.panels + vector / PANEL_VECTORS * block->panel_stride;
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
store_sums (const RlxBlock *block, Tile tile, gsize rows, gsize vectors, const Sums *sums)
{
  UNROLLED (i, rows * vectors) {
    Floats sum = __builtin_convertvector(sums[i], Floats);
    memcpy (tile.sums + i / vectors * block->sums_stride + i % vectors * LANES, &sum, sizeof sum);
  }
}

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
      const guint8 *place = panel_of (block, tile, v) + (k + sizeof (gint32)) * RLX_PANEL
                            + v % PANEL_VECTORS * LANES * GROUP;
      if (v % PANEL_VECTORS == 0)
        __builtin_prefetch (place + PREFETCH_BYTES);
      weights[v] = load_weights ((const gint8 *) place);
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

/* It is inlined, with constants for the rows and vectors. */
typedef void (*TileFunc) (const RlxBlock *block, Tile tile, gsize rows, gsize vectors);

INLINE Tile
tile_at (const RlxBlock *block, gsize row, gsize panel)
{
  return (Tile){ (const guint8 *) block->input + row * block->input_stride,
                 (const guint8 *) block->panels + panel * block->panel_stride,
                 block->sums + row * block->sums_stride + panel * RLX_PANEL };
}

INLINE void
multiply_panels (const RlxBlock *block, gsize first, gsize panels, TileFunc multiply_tile)
{
  gsize row = 0;
  for (; row + TILE_ROWS <= block->rows; row += TILE_ROWS)
    multiply_tile (block, tile_at (block, row, first), TILE_ROWS, panels * PANEL_VECTORS);
  UNROLLED (rest, TILE_ROWS)
    if (rest && block->rows - row == rest)
      multiply_tile (block, tile_at (block, row, first), rest, panels * PANEL_VECTORS);
}

INLINE void
multiply (const RlxBlock *shared, TileFunc multiply_tile)
{
  /* A copy, which the compiler knows that no store changes. */
  const RlxBlock block = *shared;
  gsize panel = 0;
  for (; block.rows == 1 && panel + LONE_ROW_PANELS <= block.panel_count; panel += LONE_ROW_PANELS)
    multiply_tile (&block, tile_at (&block, 0, panel), 1, (gsize) LONE_ROW_PANELS * PANEL_VECTORS);
  for (; TILE_PANELS > 1 && panel + TILE_PANELS <= block.panel_count; panel += TILE_PANELS)
    multiply_panels (&block, panel, TILE_PANELS, multiply_tile);
  for (; TILE_PANELS > 2 && panel + 2 <= block.panel_count; panel += 2)
    multiply_panels (&block, panel, 2, multiply_tile);
  for (; panel < block.panel_count; panel++)
    multiply_panels (&block, panel, 1, multiply_tile);
}

static void
multiply_f32 (const RlxBlock *block)
{
  multiply (block, multiply_singles);
}

static void
multiply_f16 (const RlxBlock *block)
{
  multiply (block, multiply_halves);
}

static void
multiply_int8 (const RlxBlock *block)
{
  multiply (block, multiply_integers);
}
