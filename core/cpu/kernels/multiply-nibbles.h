/* int4 products on x86 without VNNI. Its instruction for bytes saturates on int8 weights, but not
 * on nibbles, and a whole group's sums fit in 16 bits. */
#pragma once

#include "cpu/kernels/multiply.h"
#include "cpu/kernels/spills.h"

/* A group of inputs. An output has two 16-bit sums, one for the first two of every four inputs and
 * one for the others. Each starts at its offset times the weights' zero point. */
typedef struct {
  gint8 values[RLX_INT4_GROUP];
  gint16 offsets[2]; /* minus the sum of its inputs */
} InputGroup;

/* The groups are larger than their values, so they are spread out from the last one back. */
static float
quantize_for_int4 (const float *x, void *bytes, gsize count)
{
  float scale = quantize (x, bytes, count);
  Quantized *values = bytes;
  memset (values + count, 0, rlx_round_up (count, RLX_INT4_GROUP) - count);
  for (gsize index = rlx_int4_groups (count); index--;) {
    InputGroup group;
    memcpy (group.values, values + index * RLX_INT4_GROUP, RLX_INT4_GROUP);
    __m128i sums = sum_runs (_mm_add_epi16 (sum_pairs (load_block (group.values)),
                                            sum_pairs (load_block (group.values + RLX_INT8_BLOCK))),
                             4);
    sums = _mm_sub_epi16 (_mm_setzero_si128 (), sums);
    memcpy (group.offsets, &sums, sizeof group.offsets);
    memcpy ((InputGroup *) bytes + index, &group, sizeof group);
  }
  return scale;
}

/* Each output's code, in both halves of its lane. */
INLINE Pairs
load_code_pairs (const RlxBlock *block, Tile tile, gsize vector, gsize group)
{
  Sums codes = load_codes (codes_of (block, tile, vector, group));
  return (Pairs) (codes | codes << 16);
}

INLINE const InputGroup *
input_group (const RlxBlock *block, Tile tile, gsize row, gsize group)
{
  return (const InputGroup *) (tile.input + row * block->input_stride) + group;
}

INLINE void
add_group (const RlxBlock *block, Tile tile, gsize rows, gsize vectors, gsize group, Sums *sums)
{
  Pairs partial[MOST_SUMS], operands[MOST_SUMS];
  UNROLLED (v, vectors)
    operands[v] = load_code_pairs (block, tile, v, group) >> 4;
  UNROLLED (row, rows) {
    Pairs offsets = (Pairs) spread_inputs (input_group (block, tile, row, group)->offsets);
    UNROLLED (v, vectors)
      partial[row * vectors + v] = offsets * operands[v];
  }

  UNROLLED (part, RLX_INT4_GROUP / 4) {
    gsize byte = part / 2 * 4, is_high = part % 2;
    UNROLLED (v, vectors) {
      const guint8 *place = nibbles_of (block, tile, v, group) + byte * RLX_PANEL;
      if (v % PANEL_VECTORS == 0 && !is_high)
        __builtin_prefetch (place + PREFETCH_BYTES);
      memcpy (&operands[v], place, sizeof (Pairs));
      operands[v] = operands[v] >> (is_high ? 4 : 0) & 0x0f0f;
    }
    UNROLLED (row, rows) {
      const gint8 *values = input_group (block, tile, row, group)->values;
      Inputs inputs = spread_inputs (values + rlx_int4_place (byte, is_high));
      UNROLLED (v, vectors)
        partial[row * vectors + v] =
            add_pair_products (partial[row * vectors + v], (Integers) operands[v], inputs);
    }
  }

  UNROLLED (v, vectors) {
    Integers steps = (Integers) ((load_code_pairs (block, tile, v, group) & 15) + 1);
    UNROLLED (row, rows)
      sums[row * vectors + v] +=
          (Sums) WIDE (madd_epi16) ((Integers) partial[row * vectors + v], steps);
  }
}

INLINE void
multiply_nibbles (const RlxBlock *block, Tile tile, gsize rows, gsize vectors)
{
  Sums sums[MOST_SUMS];
  UNROLLED (i, rows * vectors)
    sums[i] = (Sums){ 0 };
  for (gsize group = 0; group < rlx_int4_groups (block->depth); group++)
    add_group (block, tile, rows, vectors, group, sums);
  store_sums (block, tile, rows, vectors, sums);
}

static void
multiply_int4 (const RlxBlock *block)
{
  multiply (block, TILE_ROWS, multiply_nibbles);
}
