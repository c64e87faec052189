#include "base/matrix.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/int4.h"

#define RELEASED_AT_ONCE (1 << 20)

G_STATIC_ASSERT (G_BYTE_ORDER == G_LITTLE_ENDIAN);

float
rlx_half_to_float (guint16 half)
{
  guint32 magnitude = half & 0x7fffU;
  RlxFloatBits result;
  if (magnitude < 0x400)
    result.value = (float) magnitude * 0x1p-24F;
  else
    result.bits = (magnitude << 13) + ((magnitude < 0x7c00 ? 112U : 224U) << 23);
  result.bits |= (half & 0x8000U) << 16;
  return result.value;
}

/* Magnitudes are compared by their bits, so that a NaN is the greatest and reaches the scale. */
float
rlx_greatest_magnitude (const float *values, gsize count)
{
  gint32 greatest = 0;
  for (gsize i = 0; i < count; i++) {
    gint32 magnitude = (gint32) ((RlxFloatBits){ .value = values[i] }.bits & 0x7fffffff);
    greatest = MAX (greatest, magnitude);
  }
  return (RlxFloatBits){ .bits = greatest }.value;
}

static inline gint8
quantize (float value, float greatest)
{
  float factor = greatest > 1e-30F ? 127 / greatest : 0;
  return (gint8) (value * factor + copysignf (0.5F, value));
}

float
rlx_int8_encode (const float *restrict values, void *restrict bytes, gsize count)
{
  gint8 *quantized = bytes;
  float greatest = rlx_greatest_magnitude (values, count);
  if (!isfinite (greatest)) {
    memset (quantized, 0, count);
    return greatest;
  }
  for (gsize i = 0; i < count; i++)
    quantized[i] = quantize (values[i], greatest);
  return greatest / 127;
}

static void
round_to_int8 (float *values, gsize count)
{
  float greatest = rlx_greatest_magnitude (values, count);
  for (gsize i = 0; isfinite (greatest) && i < count; i++)
    values[i] = (float) quantize (values[i], greatest) * (greatest / 127);
}

gsize
rlx_element_row_bytes (RlxElementType type, gsize columns)
{
  if (type == RLX_ELEMENT_I4)
    return rlx_int4_row_bytes (columns);
  return columns * (type == RLX_ELEMENT_F32 ? 4 : type == RLX_ELEMENT_I8 ? 1 : 2);
}

gsize
rlx_matrix_bytes (const RlxMatrix *matrix)
{
  return matrix->rows * rlx_element_row_bytes (matrix->type, matrix->columns);
}

/* Reading one page maps in its neighbours, as far as one page table reaches. They go too, or each
 * tensor would leave some behind. */
void
rlx_matrix_release (const RlxMatrix *matrix)
{
  if (!matrix->file)
    return;
  char *file = g_mapped_file_get_contents (matrix->file);
  gsize page = sysconf (_SC_PAGESIZE), reach = page * (page / sizeof (guint64)),
        base = GPOINTER_TO_SIZE (file), data = GPOINTER_TO_SIZE (matrix->data),
        start = MAX (data / reach * reach, base) - base,
        end = MIN (rlx_round_up (data % reach + rlx_matrix_bytes (matrix), reach)
                       + (data / reach * reach - base),
                   g_mapped_file_get_length (matrix->file));
  madvise (file + start, end - start, MADV_DONTNEED);
}

void
rlx_matrix_release_behind (const RlxMatrix *matrix, guint row)
{
  guint batch =
      rlx_divide_up (RELEASED_AT_ONCE, rlx_element_row_bytes (matrix->type, matrix->columns));
  if ((row + 1) % batch && row + 1 < matrix->rows)
    return;
  RlxMatrix read = rlx_matrix_rows (*matrix, row / batch * batch, row % batch + 1);
  rlx_matrix_release (&read);
}

RlxMatrix
rlx_matrix_rows (RlxMatrix matrix, guint first, guint count)
{
  if (matrix.data)
    matrix.data =
        (const guint8 *) matrix.data + first * rlx_element_row_bytes (matrix.type, matrix.columns);
  if (matrix.scales)
    matrix.scales += first;
  matrix.rows = count;
  return matrix;
}

static guint16
read_u16 (const guint8 *bytes, gsize index)
{
  return bytes[2 * index] | bytes[2 * index + 1] << 8;
}

static void
read_int4 (const guint8 *bytes, float scale, float *values, gsize count)
{
  for (gsize start = 0; start < count; start += RLX_INT4_GROUP) {
    gint8 weights[RLX_INT4_GROUP];
    rlx_int4_unpack (bytes, count, start / RLX_INT4_GROUP, weights);
    for (gsize i = 0; i < MIN (count - start, RLX_INT4_GROUP); i++)
      values[start + i] = (float) weights[i] * scale;
  }
}

void
rlx_matrix_read_row (const RlxMatrix *matrix, guint row, float *values)
{
  gsize count = matrix->columns;
  const guint8 *bytes =
      (const guint8 *) matrix->data + row * rlx_element_row_bytes (matrix->type, count);

  switch (matrix->type) {
  case RLX_ELEMENT_F32:
    memcpy (values, bytes, count * sizeof (float));
    break;
  case RLX_ELEMENT_F16:
    for (gsize i = 0; i < count; i++)
      values[i] = rlx_half_to_float (read_u16 (bytes, i));
    break;
  case RLX_ELEMENT_BF16:
    for (gsize i = 0; i < count; i++)
      values[i] = (RlxFloatBits){ .bits = (guint32) read_u16 (bytes, i) << 16 }.value;
    break;
  case RLX_ELEMENT_I8:
    for (gsize i = 0; i < count; i++)
      values[i] = (float) (gint8) bytes[i] * matrix->scales[row];
    break;
  case RLX_ELEMENT_I4:
    read_int4 (bytes, matrix->scales[row], values, count);
    break;
  }
  if (matrix->rounds_to_int8)
    round_to_int8 (values, count);
}
