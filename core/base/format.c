#include "base/format.h"

#include <math.h>
#include <string.h>

static float
encode_f32 (const float *values, void *bytes, gsize count)
{
  memcpy (bytes, values, count * sizeof (float));
  return 1;
}

static float
encode_f16 (const float *values, void *bytes, gsize count)
{
  guint16 *halves = bytes;
  for (gsize i = 0; i < count; i++)
    halves[i] = rlx_float_to_half (values[i]);
  return 1;
}

const RlxFormat rlx_formats[RLX_FORMAT_COUNT] = {
  { .id = RLX_FORMAT_F32,
    .name = "f32",
    .block_size = 4,
    .block_bytes = 16,
    .scales = RLX_SCALES_NONE,
    .element = RLX_ELEMENT_F32,
    .input = RLX_F32,
    .unquantized = RLX_F32,
    .smaller = RLX_INT8,
    .encode = encode_f32 },
  { .id = RLX_FORMAT_F16,
    .name = "f16",
    .block_size = 8,
    .block_bytes = 16,
    .scales = RLX_SCALES_NONE,
    .element = RLX_ELEMENT_F16,
    .input = RLX_F16,
    .unquantized = RLX_F16,
    .smaller = RLX_INT8,
    .encode = encode_f16 },
  { .id = RLX_FORMAT_INT8,
    .name = "int8",
    .block_size = RLX_INT8_BLOCK,
    .block_bytes = RLX_INT8_BLOCK,
    .scales = RLX_SCALES_ROW,
    .element = RLX_ELEMENT_I8,
    .input = RLX_INT8,
    .unquantized = RLX_F16,
    .smaller = RLX_INT4,
    .encode = rlx_int8_encode },
  { .id = RLX_FORMAT_INT4,
    .name = "int4",
    .block_size = RLX_INT4_GROUP,
    .block_bytes = RLX_INT4_GROUP_BYTES,
    .scales = RLX_SCALES_ROW,
    .element = RLX_ELEMENT_I4,
    .input = RLX_INT8,
    .unquantized = RLX_F16,
    .encode = rlx_int4_encode },
};

const RlxFormat *
rlx_format_of_element (RlxElementType element)
{
  for (const RlxFormat *format = rlx_formats; format < rlx_formats + RLX_FORMAT_COUNT; format++)
    if (format->element == element)
      return format;
  return NULL;
}

float
rlx_format_read_row (const RlxFormat *format, const RlxMatrix *matrix, guint row, float *room,
                     void *bytes)
{
  if (matrix->type != format->element) {
    RlxMatrix source = *matrix;
    source.rounds_to_int8 &= format != RLX_INT8; /* which must not round twice */
    rlx_matrix_read_row (&source, row, room);
    return format->encode (room, bytes, matrix->columns);
  }
  memcpy (bytes, rlx_matrix_rows (*matrix, row, 1).data,
          rlx_format_bytes (format, matrix->columns));
  return matrix->scales ? matrix->scales[row] : 1;
}
