/* A matrix of weights as its file stores it. */
#pragma once

#include <glib.h>
#include <math.h>

typedef enum {
  RLX_ELEMENT_F32,
  RLX_ELEMENT_F16,
  RLX_ELEMENT_BF16,
  RLX_ELEMENT_I8,
  RLX_ELEMENT_I4, /* see int4.h */
} RlxElementType;

/* Row-major and borrowed. The data need not be aligned. */
typedef struct {
  const void *data;
  const float *scales; /* one a row, for RLX_ELEMENT_I8 and RLX_ELEMENT_I4 */
  RlxElementType type;
  guint rows;
  guint columns;
  GMappedFile *file;       /* that the data lies in, or NULL */
  gboolean rounds_to_int8; /* its rows read as they would if it were stored in int8 */
} RlxMatrix;

gsize rlx_element_row_bytes (RlxElementType type, gsize columns);
gsize rlx_matrix_bytes (const RlxMatrix *matrix);

/* Gives back the memory of a mapped matrix, which is read from its file again if it is needed. */
void rlx_matrix_release (const RlxMatrix *matrix);
/* For whoever reads the rows in order, after each one: gives back all but the last megabyte. */
void rlx_matrix_release_behind (const RlxMatrix *matrix, guint row);

RlxMatrix rlx_matrix_rows (RlxMatrix matrix, guint first, guint count);
void rlx_matrix_read_row (const RlxMatrix *matrix, guint row, float *values);

typedef union {
  float value;
  guint32 bits;
} RlxFloatBits;

/* NaN if any value is. */
float rlx_greatest_magnitude (const float *values, gsize count);

/* Writes a row in int8, as format.h describes it, and returns its scale. */
float rlx_int8_encode (const float *values, void *bytes, gsize count);

float rlx_half_to_float (guint16 half);

/* Rounds to the nearest, ties to even. It is inline, as loading calls it for every weight. */
static inline guint16
rlx_float_to_half (float value)
{
  guint32 bits = (RlxFloatBits){ .value = value }.bits;
  guint32 sign = bits >> 16 & 0x8000, magnitude = bits & 0x7fffffff;
  float size = fabsf (value);
  if (isnan (value))
    return sign | 0x7e00;
  if (size >= 65520.0F)
    return sign | 0x7c00;
  /* Adding 0.5 rounds to a multiple of 2^-24, which is the spacing of subnormal halves. */
  if (size < 0x1p-14F)
    return sign | ((RlxFloatBits){ .value = size + 0.5F }.bits & 0x7ff);
  return sign | (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
}
