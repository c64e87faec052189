/* int8 products on Intel's matrix tiles, whose layout for weights is that of VNNI. */
#pragma once

#include "cpu/kernels/multiply-dot.h"

#define AMX_ROWS 16
#define AMX_BYTES 64
#define AMX_PANELS 4

G_STATIC_ASSERT (RLX_PANEL *GROUP == AMX_BYTES);

/* Tiles 0 to 3 hold sums, 4 the input, and the rest weights. Their numbers must be literals. */
#define ADD_PANEL(panel, weights)                                                                  \
  do {                                                                                             \
    _tile_loadd (weights, panel_of (block, tile, panel) + (k + sizeof (gint32)) * RLX_PANEL,       \
                 AMX_BYTES);                                                                       \
    _tile_dpbusd (panel, 4, weights);                                                              \
  } while (0)

INLINE void
multiply_amx_tile (const RlxBlock *block, Tile tile)
{
  Sums sums[AMX_PANELS][AMX_ROWS];
  _tile_zero (0);
  _tile_zero (1);
  _tile_zero (2);
  _tile_zero (3);
  for (gsize k = 0; k < block->depth; k += AMX_BYTES) {
    _tile_loadd (4, tile.input + k, block->input_stride);
    ADD_PANEL (0, 5);
    ADD_PANEL (1, 6);
    ADD_PANEL (2, 7);
    ADD_PANEL (3, 5);
  }
  _tile_stored (0, sums[0], AMX_BYTES);
  _tile_stored (1, sums[1], AMX_BYTES);
  _tile_stored (2, sums[2], AMX_BYTES);
  _tile_stored (3, sums[3], AMX_BYTES);

  for (gsize panel = 0; panel < AMX_PANELS; panel++) {
    Sums totals;
    memcpy (&totals, panel_of (block, tile, panel), sizeof totals);
    for (gsize row = 0; row < AMX_ROWS; row++) {
      Floats sum = __builtin_convertvector(sums[panel][row] - totals * INPUT_OFFSET, Floats);
      memcpy (tile.sums + row * block->sums_stride + panel * RLX_PANEL, &sum, sizeof sum);
    }
  }
}

/* What fills no tile is left to VNNI. */
static void
multiply_int8_amx (const RlxBlock *block)
{
  static const struct {
    guint8 palette[16];
    guint16 bytes[16];
    guint8 rows[16];
  } shapes = { { 1 }, { [0 ... 7] = AMX_BYTES }, { [0 ... 7] = AMX_ROWS } };
  RlxBlock rest = *block;
  if (block->rows >= AMX_ROWS && block->panel_count == AMX_PANELS
      && block->depth % AMX_BYTES == 0) {
    _tile_loadconfig (&shapes);
    for (; rest.rows >= AMX_ROWS; rest.rows -= AMX_ROWS) {
      multiply_amx_tile (block, tile_at (&rest, 0, 0));
      rest.input = tile_at (&rest, AMX_ROWS, 0).input;
      rest.sums += AMX_ROWS * rest.sums_stride;
    }
    _tile_release ();
  }
  if (rest.rows)
    multiply_int8 (&rest);
}
