/* int4 products on x86 without VNNI. Its instruction for bytes saturates on int8 weights, but not
 * on nibbles, and a whole group's sums fit in 16 bits. That halves the work of int8. */
#pragma once

#include "cpu/kernels/multiply.h"
#include "cpu/kernels/rows.h"

typedef guint16 Pairs __attribute__ ((vector_size (4 * LANES)));

/* A group of inputs. An output has two 16-bit sums, one for the first two of every four inputs and
 * one for the others. Each starts at its offset times the weights' zero point. */
typedef struct {
  gint8 values[RLX_INT4_GROUP];
  gint16 offsets[2]; /* minus the sum of its inputs */
} InputGroup;

/* Rewrites int8's input in place, which is larger. */
static float
quantize_for_int4 (const float *x, void *bytes, gsize count)
{
  float scale = quantize (x, bytes, count);
  Quantized *wide = bytes;
  memset (wide + count, 0, (rlx_round_up (count, RLX_INT4_GROUP) - count) * sizeof *wide);
  for (gsize index = 0; index < rlx_int4_groups (count); index++, wide += RLX_INT4_GROUP) {
    InputGroup group = { 0 };
    EACH (i, RLX_INT4_GROUP)
      group.values[i] = (gint8) wide[i];
    for (gsize i = 0; i < RLX_INT4_GROUP; i += 4) {
      group.offsets[0] = (gint16) (group.offsets[0] - wide[i] - wide[i + 1]);
      group.offsets[1] = (gint16) (group.offsets[1] - wide[i + 2] - wide[i + 3]);
    }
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

/* In assembly for the same reason as add_products. */
INLINE Pairs
add_nibble_products (Pairs sums, Inputs inputs, Pairs nibbles)
{
  Integers products;
  __asm__("vpmaddubsw %2, %3, %1\n\tvpaddw %1, %0, %0"
          : "+v"(sums), "=&v"(products)
          : "v"(inputs), "v"(nibbles));
  return sums;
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
      Inputs inputs = spread_inputs ((const Quantized *) (values + rlx_int4_place (byte, is_high)));
      UNROLLED (v, vectors)
        partial[row * vectors + v] =
            add_nibble_products (partial[row * vectors + v], inputs, operands[v]);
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
  multiply (block, multiply_nibbles);
}
