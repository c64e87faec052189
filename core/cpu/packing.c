/* Lays a linear op's weights out as panels. */
#include <string.h>

#include "cpu/ops.h"

typedef struct {
  const RlxProduct *product;
  const RlxPackedProduct *packed;
  guint bits, group;
} Packing;

static gsize
panel_size (const RlxProduct *product, guint bits)
{
  gsize depth = product->weights.columns;
  return RLX_PANEL
         * (bits == 8 ? sizeof (gint32) + rlx_round_up (depth, RLX_INT8_BLOCK) : depth * bits / 8);
}

static void
pack_int8 (const Packing *packing, const float *row, gsize output, gint8 *bytes, guint8 *panel)
{
  gsize depth = packing->product->weights.columns, group = packing->group;
  guint8 *place = panel + RLX_PANEL * sizeof (gint32) + output % RLX_PANEL * group;
  gint32 total = 0;
  packing->packed->scales[output] = rlx_quantize (row, bytes, depth);
  for (gsize k = 0; k < depth; k++)
    total += bytes[k];
  ((gint32 *) panel)[output % RLX_PANEL] = total;
  /* Copies of a constant size are inlined. */
  for (gsize k = 0; k < depth; k += group)
    if (group == 2)
      memcpy (place + k * RLX_PANEL, bytes + k, 2);
    else
      memcpy (place + k * RLX_PANEL, bytes + k, 4);
}

static void
pack_product (const Packing *packing)
{
  const RlxProduct *product = packing->product;
  gsize depth = product->weights.columns;
  guint turns = rlx_product_rows_an_output (product);
  g_autofree float *row = g_new (float, depth);
  g_autofree gint8 *bytes = g_new (gint8, depth);
  for (guint output = 0; output < rlx_cpu_packed_rows (product); output++) {
    guint8 *panel = packing->packed->panels + output / RLX_PANEL * packing->packed->panel_size;
    rlx_matrix_read_row (output % turns ? &product->factors : &product->weights, output / turns,
                         row);
    if (packing->bits == 8)
      pack_int8 (packing, row, output, bytes, panel);
    for (gsize k = 0; packing->bits == 16 && k < depth; k++)
      ((guint16 *) panel)[k * RLX_PANEL + output % RLX_PANEL] = rlx_float_to_half (row[k]);
    for (gsize k = 0; packing->bits == 32 && k < depth; k++)
      ((float *) panel)[k * RLX_PANEL + output % RLX_PANEL] = row[k];
  }
  rlx_matrix_release (&product->weights);
  rlx_matrix_release (&product->factors);
}

gsize
rlx_cpu_packed_size (const RlxLinear *linear)
{
  gsize size = 0;
  for (guint i = 0; i < linear->product_count; i++)
    size += rlx_divide_up (rlx_cpu_packed_rows (&linear->products[i]), RLX_PANEL)
            * (panel_size (&linear->products[i], linear->bits)
               + (linear->bits == 8 ? RLX_PANEL * sizeof (float) : 0));
  return size;
}

void
rlx_cpu_pack_linear (RlxPackedLinear *packed, const RlxLinear *linear, const RlxKernels *kernels)
{
  guint8 *memory = packed->memory;
  for (guint i = 0; i < linear->product_count; i++) {
    RlxPackedProduct *product = &packed->products[i];
    gsize panels = rlx_divide_up (rlx_cpu_packed_rows (&linear->products[i]), RLX_PANEL);
    product->panels = memory;
    product->panel_size = panel_size (&linear->products[i], linear->bits);
    memory += panels * product->panel_size;
    product->scales = linear->bits == 8 ? (float *) memory : NULL;
    memory += linear->bits == 8 ? panels * RLX_PANEL * sizeof (float) : 0;
    pack_product (&(Packing){ &linear->products[i], product, linear->bits, kernels->int8_group });
  }
}
