/* Lays a linear op's weights out as the panels that kernels.h describes. */
#include <string.h>

#include "cpu/ops.h"

/* One output's weights, already in the op's format, and where they go. */
typedef struct {
  const void *weights;
  gsize depth;
  guint8 *panel;
  gsize lane;
  const RlxKernels *kernels;
} Row;

static void
place_f32 (const Row *row)
{
  const float *weights = row->weights;
  float *place = (float *) row->panel + row->lane;
  for (gsize k = 0, depth = row->depth; k < depth; k++)
    place[k * RLX_PANEL] = weights[k];
}

static void
place_f16 (const Row *row)
{
  const guint16 *weights = row->weights;
  guint16 *place = (guint16 *) row->panel + row->lane;
  for (gsize k = 0, depth = row->depth; k < depth; k++)
    place[k * RLX_PANEL] = weights[k];
}

static void
place_int8 (const Row *row)
{
  const gint8 *weights = row->weights;
  gsize depth = row->depth, group = row->kernels->int8_group;
  guint8 *place = row->panel + RLX_PANEL * sizeof (gint32) + row->lane * group;
  gint32 total = 0;
  for (gsize k = 0; k < depth; k++)
    total += weights[k];
  ((gint32 *) row->panel)[row->lane] = total;
  guint32 offsets = row->kernels->int8_offset * 0x01010101U;
  for (gsize k = 0; k < depth; k += sizeof offsets) {
    guint32 quad = 0;
    memcpy (&quad, weights + k, sizeof quad);
    quad ^= offsets;
    memcpy (place + (k & -group) * RLX_PANEL + (k & (group - 1)), &quad, sizeof quad);
  }
}

static void
place_int4 (const Row *row)
{
  const guint8 *bytes = row->weights;
  gsize depth = row->depth, size = rlx_int4_nibble_bytes (depth), lane = row->lane;
  guint8 *nibbles = row->panel + RLX_PANEL * sizeof (gint32), *codes = nibbles + RLX_PANEL * size;
  ((gint32 *) row->panel)[lane] = rlx_int4_sum (bytes, depth);
  for (gsize group = 0; group < rlx_int4_groups (depth); group++) {
    codes[group * RLX_PANEL + lane] = bytes[size + group];
    for (gsize part = 0; part < RLX_INT4_GROUP_BYTES; part += RLX_INT4_PANEL_GROUP) {
      gsize k = group * RLX_INT4_GROUP_BYTES + part;
      memcpy (nibbles + k * RLX_PANEL + lane * RLX_INT4_PANEL_GROUP, bytes + k,
              RLX_INT4_PANEL_GROUP);
    }
  }
}

static const struct {
  gsize header_bytes; /* for each output, at the start of its panel */
  gsize depth_multiple;
  void (*place) (const Row *row);
} layouts[RLX_FORMAT_COUNT] = {
  [RLX_FORMAT_F32] = { 0, 1, place_f32 },
  [RLX_FORMAT_F16] = { 0, 1, place_f16 },
  [RLX_FORMAT_INT8] = { sizeof (gint32), RLX_INT8_BLOCK, place_int8 },
  [RLX_FORMAT_INT4] = { sizeof (gint32), RLX_INT4_GROUP, place_int4 },
};

static gsize
panel_count (const RlxProduct *product)
{
  return rlx_divide_up (rlx_cpu_packed_rows (product), RLX_PANEL);
}

static gsize
panel_size (const RlxProduct *product, const RlxFormat *format)
{
  gsize depth = rlx_round_up (product->weights.columns, layouts[format->id].depth_multiple);
  return RLX_PANEL * (layouts[format->id].header_bytes + rlx_format_bytes (format, depth));
}

/* The panels, and after them any scales. */
static gsize
product_size (const RlxProduct *product, const RlxFormat *format)
{
  gsize scales = format->scales == RLX_SCALES_ROW ? RLX_PANEL * sizeof (float) : 0;
  return panel_count (product) * (panel_size (product, format) + scales);
}

static void
pack_product (const RlxPackedProduct *packed, const RlxProduct *product, const RlxLinear *linear,
              const RlxKernels *kernels)
{
  const RlxFormat *format = linear->format;
  gsize depth = product->weights.columns;
  guint matrices = rlx_product_rows_an_output (product);
  g_autofree float *values = g_new (float, depth);
  g_autofree void *encoded = g_malloc (rlx_format_bytes (format, depth));
  for (guint output = 0; output < rlx_cpu_packed_rows (product); output++) {
    const RlxMatrix *matrix = output % matrices ? &product->factors : &product->weights;
    float scale = rlx_linear_read_row (linear, matrix, output / matrices, values, encoded);
    rlx_matrix_release_behind (matrix, output / matrices);
    if (packed->scales)
      packed->scales[output] = scale;
    layouts[format->id].place (
        &(Row){ .weights = encoded,
                .depth = depth,
                .panel = packed->panels + output / RLX_PANEL * packed->panel_size,
                .lane = output % RLX_PANEL,
                .kernels = kernels });
  }
}

gsize
rlx_cpu_packed_size (const RlxLinear *linear)
{
  gsize size = 0;
  for (guint i = 0; i < linear->product_count; i++)
    size += product_size (&linear->products[i], linear->format);
  return size;
}

void
rlx_cpu_pack_linear (RlxPackedLinear *packed, const RlxLinear *linear, const RlxKernels *kernels)
{
  guint8 *memory = packed->memory;
  for (guint i = 0; i < linear->product_count; i++) {
    const RlxProduct *product = &linear->products[i];
    RlxPackedProduct *target = &packed->products[i];
    *target =
        (RlxPackedProduct){ .panels = memory, .panel_size = panel_size (product, linear->format) };
    if (linear->format->scales == RLX_SCALES_ROW)
      target->scales = (float *) (memory + panel_count (product) * target->panel_size);
    pack_product (target, product, linear, kernels);
    memory += product_size (product, linear->format);
  }
}
