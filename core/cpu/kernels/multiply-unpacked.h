/* int4 products where int8's are fast: a piece of the panels is unpacked to int8 at a time, and
 * serves all of the block's rows from the cache. */
#pragma once

#include "cpu/kernels/multiply.h"

#define PIECE_DEPTH 256
#define PIECE_PANELS 4
#define PIECE_ROWS 64
#define PIECE_PANEL_BYTES (RLX_PANEL * (sizeof (gint32) + PIECE_DEPTH))

typedef guint8 Bytes __attribute__ ((vector_size (4 * LANES)));

#define quantize_for_int4 quantize

/* A vector's weights for 8 inputs, as two groups of four or one of eight. */
INLINE void
store_unpacked (guint8 *weights, gsize vector, Bytes first, Bytes second)
{
  weights += vector * LANES * GROUP;
#if GROUP == 8
  vst2q_u32 ((guint32 *) weights, ((uint32x4x2_t){ { (Words) first, (Words) second } }));
#else
  memcpy (weights, &first, sizeof first);
  memcpy (weights + (gsize) GROUP * RLX_PANEL, &second, sizeof second);
#endif
}

/* One group of one panel. A nibble times a step fits in a byte, so two are multiplied at once. */
INLINE void
unpack_group (const RlxBlock *block, Tile tile, gsize group, guint8 *restrict weights)
{
  UNROLLED (v, PANEL_VECTORS) {
    Sums codes = load_codes (codes_of (block, tile, v, group));
    Pairs pairs = (Pairs) (codes | codes << 16), steps = (pairs & 15) + 1;
    Bytes zeros = (Bytes) ((pairs >> 4) * steps * 0x0101);
    UNROLLED (octet, RLX_INT4_GROUP_BYTES / 8) {
      Pairs nibbles[2];
      UNROLLED (part, 2) {
        const guint8 *place = nibbles_of (block, tile, v, group)
                              + (8 * octet + part * RLX_INT4_PANEL_GROUP) * RLX_PANEL;
        memcpy (&nibbles[part], place, sizeof (Pairs));
        if (v == 0)
          __builtin_prefetch (place + (gsize) PIECE_DEPTH / 2 * RLX_PANEL, 0, 2);
      }
      UNROLLED (half, 2) {
        Bytes unpacked[2];
        UNROLLED (part, 2)
          unpacked[part] = (Bytes) ((nibbles[part] >> (half ? 4 : 0) & 0x0f0f) * steps) - zeros;
        store_unpacked (weights + rlx_int4_place (8 * octet, half) * RLX_PANEL, v, unpacked[0],
                        unpacked[1]);
      }
    }
  }
}

/* The first piece answers for the sums of all of the weights. */
INLINE void
unpack_piece (const RlxBlock *block, Tile tile, gsize start, gsize depth, guint8 *restrict panel)
{
  const gsize header = RLX_PANEL * sizeof (gint32);
  if (start)
    memset (panel, 0, header);
  else
    memcpy (panel, tile.panels, header);
  for (gsize k = 0; k < depth; k += RLX_INT4_GROUP)
    unpack_group (block, tile, (start + k) / RLX_INT4_GROUP, panel + header + k * RLX_PANEL);
}

/* Whole sums are exact as floats up to 2^24, so adding the pieces' loses nothing in practice. */
INLINE void
multiply_pieces (const RlxBlock *block, Tile tile, gsize rows, gsize panels)
{
  _Alignas(64) guint8 unpacked[PIECE_PANELS][PIECE_PANEL_BYTES];
  _Alignas(64) float sums[PIECE_ROWS][PIECE_PANELS * RLX_PANEL];
  RlxBlock piece = { .input_stride = block->input_stride,
                     .rows = rows,
                     .panels = unpacked,
                     .panel_stride = PIECE_PANEL_BYTES,
                     .panel_count = panels };
  for (gsize start = 0; start < block->depth; start += PIECE_DEPTH) {
    piece.input = tile.input + start * sizeof (Quantized);
    piece.depth = MIN (block->depth - start, PIECE_DEPTH);
    piece.sums = start ? sums[0] : tile.sums;
    piece.sums_stride = start ? G_N_ELEMENTS (sums[0]) : block->sums_stride;
    for (gsize panel = 0; panel < panels; panel++)
      unpack_piece (block, (Tile){ .panels = tile.panels + panel * block->panel_stride }, start,
                    piece.depth, unpacked[panel]);
    MULTIPLY_INT8 (&piece);
    for (gsize row = 0; start && row < rows; row++)
      for (gsize column = 0; column < panels * RLX_PANEL; column++)
        tile.sums[row * block->sums_stride + column] += sums[row][column];
  }
}

static void
multiply_int4 (const RlxBlock *shared)
{
  const RlxBlock block = *shared;
  for (gsize panel = 0; panel < block.panel_count; panel += PIECE_PANELS)
    for (gsize row = 0; row < block.rows; row += PIECE_ROWS)
      multiply_pieces (&block, tile_at (&block, row, panel), MIN (block.rows - row, PIECE_ROWS),
                       MIN (block.panel_count - panel, PIECE_PANELS));
}
