/* The formats that a device keeps weights in. Each is one row of a table. */
#pragma once

#include "base/int4.h"
#include "base/matrix.h"

typedef enum {
  RLX_FORMAT_F32,
  RLX_FORMAT_F16,
  RLX_FORMAT_INT8,
  RLX_FORMAT_INT4,
  RLX_FORMAT_COUNT,
} RlxFormatId;

typedef enum {
  RLX_SCALES_NONE,
  RLX_SCALES_ROW, /* one float for each row, kept apart from its values */
} RlxScales;

/* int8 is symmetric: q = x * (127 / max |x|) over a row, rounded half away from zero. Sums of q are
 * exact. A row is padded with zeros to a multiple of this many values. */
#define RLX_INT8_BLOCK 16

typedef struct RlxFormat RlxFormat;

struct RlxFormat {
  RlxFormatId id;
  const char *name;
  guint block_size;  /* the values that a kernel loads at once */
  guint block_bytes; /* and the room that they take */
  RlxScales scales;
  RlxElementType element; /* the type in a file that has the same bytes */

  /* What a product's input is converted to. If that has no scales, a kernel may also read f32. */
  const RlxFormat *input;
  /* What takes its place where the input cannot be quantised, and in KV caches. */
  const RlxFormat *unquantized;
  /* What precision "auto" steps down to when memory is short, or NULL. */
  const RlxFormat *smaller;

  /* Writes a row as a file holds it. Returns its scale, or 1. */
  float (*encode) (const float *values, void *bytes, gsize count);
};

extern const RlxFormat rlx_formats[RLX_FORMAT_COUNT];

#define RLX_F32 (&rlx_formats[RLX_FORMAT_F32])
#define RLX_F16 (&rlx_formats[RLX_FORMAT_F16])
#define RLX_INT8 (&rlx_formats[RLX_FORMAT_INT8])
#define RLX_INT4 (&rlx_formats[RLX_FORMAT_INT4])

/* The format that holds a file's values as they are, or NULL. */
const RlxFormat *rlx_format_of_element (RlxElementType element);

/* Writes a row of a matrix in a format, and returns its scale. A row that is already in that format
 * is copied. The room is for as many floats as the row has columns. */
float rlx_format_read_row (const RlxFormat *format, const RlxMatrix *matrix, guint row, float *room,
                           void *bytes);

static inline gboolean
rlx_format_quantizes_input (const RlxFormat *format)
{
  return format->input->scales != RLX_SCALES_NONE;
}

static inline guint
rlx_format_bits (const RlxFormat *format)
{
  return 8 * format->block_bytes / format->block_size;
}

/* The room for a row of some values, without its scale. */
static inline gsize
rlx_format_bytes (const RlxFormat *format, gsize count)
{
  return rlx_element_row_bytes (format->element, count);
}
