/* Values are first rounded to fine units. All choices after that are made in integers, so every
 * processor writes the same bytes. */
#include "base/int4.h"

#include <string.h>

#include "base/matrix.h"

#define FINE 16 /* units in one of a row's scale */
/* A row's greatest magnitude, in its scale. 15 of the longest steps span that both ways. */
#define GREATEST 120
#define EACH_BYTE G_GUINT64_CONSTANT (0x0101010101010101)

typedef struct {
  guint8 nibbles[RLX_INT4_GROUP];
  guint8 code;
  gint32 error; /* the sum of squares */
} Fit;

/* Puts the 16 levels of a step around the middle of the group's range. The loops work in 16 bits,
 * and are kept rolled, so that the compiler uses wide vectors. */
static void
fit_group (const gint16 *restrict fine, int low, int high, int step, Fit *restrict fit)
{
  int unit = FINE * step, zero = CLAMP ((16 * unit - low - high) / (2 * unit), 0, 15);
  gint16 origin = (gint16) (zero * unit), half = (gint16) (unit / 2),
         least = (gint16) (MAX (zero - 127 / step, 0) * unit),
         most = (gint16) (MIN (zero + 127 / step, 15) * unit);
  /* Exact for numbers below 16 steps. */
  guint16 reciprocal = rlx_divide_up (4096, step);
  gint32 error = 0;
#pragma GCC unroll 1
  for (gsize i = 0; i < RLX_INT4_GROUP; i++) {
    gint16 shifted = (gint16) (fine[i] + origin), held = (gint16) (shifted + half);
    held = (gint16) MAX (held, least);
    held = (gint16) MIN (held, most);
    guint16 nibble = (guint16) ((guint16) held / FINE * reciprocal) >> 12;
    gint16 miss = (gint16) (shifted - nibble * unit);
    error += miss * miss;
    fit->nibbles[i] = nibble;
  }
  fit->code = zero << 4 | (step - 1);
  fit->error = error;
}

/* Tries the shortest step that spans the group, and the one below it, which clips. Trying more
 * lowers the error by less than 1%. Returns the code. */
static guint8
encode_group (const float *restrict values, float factor, guint8 *restrict bytes)
{
  gint16 fine[RLX_INT4_GROUP], low = 0, high = 0;
#pragma GCC unroll 1
  for (gsize i = 0; i < RLX_INT4_GROUP; i++) {
    fine[i] = (gint16) (values[i] * factor + copysignf (0.5F, values[i]));
    low = (gint16) MIN (low, fine[i]);
    high = (gint16) MAX (high, fine[i]);
  }
  int step = MAX ((high - low + 15 * FINE - 1) / (15 * FINE), 2);
  Fit spanning, clipping;
  fit_group (fine, low, high, step, &spanning);
  fit_group (fine, low, high, step - 1, &clipping);

  const Fit *best = clipping.error < spanning.error ? &clipping : &spanning;
  for (gsize i = 0; i < RLX_INT4_GROUP_BYTES; i += sizeof (guint64)) {
    guint64 halves[2];
    memcpy (halves, best->nibbles + rlx_int4_place (i, 0), sizeof halves);
    halves[0] |= halves[1] << 4;
    memcpy (bytes + i, halves, sizeof halves[0]);
  }
  return best->code;
}

float
rlx_int4_encode (const float *values, void *bytes, gsize count)
{
  guint8 *nibbles = bytes, *codes = nibbles + rlx_int4_nibble_bytes (count);
  float greatest = rlx_greatest_magnitude (values, count);
  memset (bytes, 0, rlx_int4_row_bytes (count));
  if (!isfinite (greatest) || greatest <= 1e-30F)
    return greatest / GREATEST;

  float last[RLX_INT4_GROUP] = { 0 };
  gsize whole = count / RLX_INT4_GROUP;
  memcpy (last, values + whole * RLX_INT4_GROUP, count % RLX_INT4_GROUP * sizeof (float));
  for (gsize group = 0; group < rlx_int4_groups (count); group++)
    codes[group] =
        encode_group (group < whole ? values + group * RLX_INT4_GROUP : last,
                      GREATEST * FINE / greatest, nibbles + group * RLX_INT4_GROUP_BYTES);
  return greatest / GREATEST;
}

void
rlx_int4_unpack (const guint8 *restrict row, gsize count, gsize group,
                 gint8 weights[restrict RLX_INT4_GROUP])
{
  const guint8 *nibbles = row + group * RLX_INT4_GROUP_BYTES;
  int code = row[rlx_int4_nibble_bytes (count) + group], step = (code & 15) + 1, zero = code >> 4;
  for (gsize i = 0; i < RLX_INT4_GROUP_BYTES; i += sizeof (guint64)) {
    guint64 both = 0;
    memcpy (&both, nibbles + i, sizeof both);
    /* Eight at a time. With 128 added, no byte borrows from the next. */
    for (gsize half = 0; half < 2; half++) {
      guint64 biased = (both >> 4 * half & 15 * EACH_BYTE) * step + (128 - zero * step) * EACH_BYTE,
              signed_bytes = biased ^ 128 * EACH_BYTE;
      memcpy (weights + rlx_int4_place (i, half), &signed_bytes, sizeof signed_bytes);
    }
  }
}

gint32
rlx_int4_sum (const guint8 *row, gsize count)
{
  const guint8 *codes = row + rlx_int4_nibble_bytes (count);
  gint32 total = 0;
  for (gsize group = 0; group < rlx_int4_groups (count); group++) {
    int sum = -RLX_INT4_GROUP * (codes[group] >> 4);
    for (gsize i = 0; i < RLX_INT4_GROUP_BYTES; i += sizeof (guint64)) {
      guint64 both = 0;
      memcpy (&both, row + group * RLX_INT4_GROUP_BYTES + i, sizeof both);
      /* The product's top byte is the sum of all eight, which is at most 240. */
      sum += (int) (((both & 15 * EACH_BYTE) + (both >> 4 & 15 * EACH_BYTE)) * EACH_BYTE >> 56);
    }
    total += sum * ((codes[group] & 15) + 1);
  }
  return total;
}
