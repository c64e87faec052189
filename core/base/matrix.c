#include "base/matrix.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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

gsize
rlx_element_size (RlxElementType type)
{
  return type == RLX_ELEMENT_F32 ? 4 : type == RLX_ELEMENT_I8 ? 1 : 2;
}

void
rlx_matrix_release (const RlxMatrix *matrix)
{
  gsize before = GPOINTER_TO_SIZE (matrix->data) % sysconf (_SC_PAGESIZE);
  if (matrix->is_mapped)
    madvise ((guint8 *) matrix->data - before,
             before + rlx_element_size (matrix->type) * matrix->rows * matrix->columns,
             MADV_DONTNEED);
}

RlxMatrix
rlx_matrix_rows (RlxMatrix matrix, guint first, guint count)
{
  if (matrix.data)
    matrix.data =
        (const guint8 *) matrix.data + rlx_element_size (matrix.type) * first * matrix.columns;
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

void
rlx_matrix_read_row (const RlxMatrix *matrix, guint row, float *values)
{
  gsize count = matrix->columns;
  const guint8 *bytes =
      (const guint8 *) matrix->data + row * count * rlx_element_size (matrix->type);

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
  }
}
