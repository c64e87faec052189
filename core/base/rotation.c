#include "base/rotation.h"

#include <string.h>

#include "base/matrix.h"

typedef gint8 Bytes __attribute__ ((vector_size (RLX_ROTATION_BLOCK / 2)));
typedef gint16 Half __attribute__ ((vector_size (RLX_ROTATION_BLOCK)));

/* Sums and differences of values 1, 2 and 4 apart. */
static inline Half
transform_half (const gint8 *values)
{
  Bytes bytes;
  memcpy (&bytes, values, sizeof bytes);
  Half x = __builtin_convertvector(bytes, Half);
  x = (Half){ x[1], x[0], x[3], x[2], x[5], x[4], x[7], x[6] }
      + x * (Half){ 1, -1, 1, -1, 1, -1, 1, -1 };
  x = (Half){ x[2], x[3], x[0], x[1], x[6], x[7], x[4], x[5] }
      + x * (Half){ 1, 1, -1, -1, 1, 1, -1, -1 };
  return (Half){ x[4], x[5], x[6], x[7], x[0], x[1], x[2], x[3] }
         + x * (Half){ 1, 1, 1, 1, -1, -1, -1, -1 };
}

float
rlx_int8_rotate (gint8 *values, gsize count, float *room)
{
  for (gsize start = 0; start < count; start += RLX_ROTATION_BLOCK) {
    Half low = transform_half (values + start),
         high = transform_half (values + start + RLX_ROTATION_BLOCK / 2);
    Half halves[2] = { low + high, low - high };
    gint16 sums[RLX_ROTATION_BLOCK];
    memcpy (sums, halves, sizeof sums);
    for (gsize i = 0; i < RLX_ROTATION_BLOCK; i++)
      room[start + i] = sums[i];
  }
  return rlx_int8_encode (room, values, count) / 4;
}
