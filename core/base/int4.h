/* Rows of 4-bit weights.
 *
 * A row has a float scale, and each group of 32 weights has a whole step from 1 to 16 and a zero
 * point from 0 to 15:
 *
 *   weight = scale * step * (nibble - zero)
 *
 * The part after the scale is within -127 to 127. So a row unpacks to int8, and its sums are exact.
 *
 * A row's bytes are each group's nibbles, and then a code for each group, with zeros up to a
 * multiple of 16. Every 16 weights take 8 bytes, whose low halves hold the first 8 and whose high
 * halves hold the rest. A code has step - 1 in its low half and the zero point in its high half.
 * The last group is filled up with weights of 0.
 */
#pragma once

#include "base/common.h"

#define RLX_INT4_GROUP 32
#define RLX_INT4_GROUP_BYTES 16

/* Which weight is in the low (0) or high (1) half of a byte. */
static inline gsize
rlx_int4_place (gsize byte, gsize half)
{
  return byte / 8 * 16 + half * 8 + byte % 8;
}

static inline gsize
rlx_int4_groups (gsize count)
{
  return rlx_divide_up (count, RLX_INT4_GROUP);
}

/* Where a row's codes start. */
static inline gsize
rlx_int4_nibble_bytes (gsize count)
{
  return rlx_int4_groups (count) * RLX_INT4_GROUP_BYTES;
}

static inline gsize
rlx_int4_row_bytes (gsize count)
{
  return rlx_int4_nibble_bytes (count) + rlx_round_up (rlx_int4_groups (count), 16);
}

/* Writes a whole row, and returns its scale. That is not finite if any value is not. */
float rlx_int4_encode (const float *values, void *bytes, gsize count);

/* One group of a row of that many weights, without the scale. */
void rlx_int4_unpack (const guint8 *row, gsize count, gsize group, gint8 weights[RLX_INT4_GROUP]);
/* The sum of a row's weights, without the scale. */
gint32 rlx_int4_sum (const guint8 *row, gsize count);
