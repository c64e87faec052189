/* The light ops, which go row by row: embed, norm and pool. */
#include <math.h>
#include <string.h>

#include "cpu/ops.h"

static void
add_row (float *sum, const float *row, guint width)
{
  for (guint i = 0; i < width; i++)
    sum[i] += row[i];
}

static void
embed_token (const RlxEmbed *embed, const guint32 *ids, gsize position, float *y)
{
  gsize width = embed->table.columns;
  float *entry = g_newa (float, width);
  memset (y, 0, width * sizeof (float));
  for (guint place = 0; place < embed->ids_per_token; place++) {
    if (ids[place] == RLX_NO_ID)
      continue;
    rlx_matrix_read_row (&embed->table, ids[place], entry);
    for (gsize i = 0; embed->id_scales && i < width; i++)
      entry[i] *= embed->id_scales[place * width + i];
    add_row (y, entry, width);
  }
  if (embed->bias)
    add_row (y, embed->bias, width);
  if (embed->positions)
    add_row (y, embed->positions + position * width, width);
}

void
rlx_cpu_embed (const RlxCpuCall *call)
{
  const RlxEmbed *embed = &call->op->embed;
  for (guint s = 0; s < call->step->sequence_count; s++) {
    const RlxSequence *sequence = &call->step->sequences[s];
    for (gsize i = 0; i < sequence->length; i++) {
      gsize row = sequence->start + i;
      embed_token (embed, call->step->ids + row * embed->ids_per_token, sequence->position + i,
                   rlx_cpu_row (call, call->op->output, row));
    }
  }
}

void
rlx_cpu_normalize (const RlxNorm *norm, const float *x, float *y, guint width)
{
  double sum = 0;
  for (guint i = 0; i < width; i++)
    sum += x[i];
  float mean = (float) (sum / width);
  for (guint i = 0; i < width; i++)
    y[i] = x[i] - mean;
  float scale = 1 / sqrtf (rlx_cpu_dot (y, y, width) / (float) width + norm->epsilon);
  for (guint i = 0; i < width; i++)
    y[i] = y[i] * scale * norm->weight[i] + norm->bias[i];
}

void
rlx_cpu_norm (const RlxCpuCall *call)
{
  const RlxOp *op = call->op;
  for (guint row = 0; row < rlx_cpu_row_count (call); row++)
    rlx_cpu_normalize (&op->norm, rlx_cpu_row (call, op->input, row),
                       rlx_cpu_row (call, op->output, row), op->input.width);
}

void
rlx_cpu_pool (const RlxCpuCall *call)
{
  const RlxOp *op = call->op;
  guint width = op->input.width;
  for (guint s = 0; s < call->step->sequence_count; s++) {
    const RlxSequence *sequence = &call->step->sequences[s];
    guint first = sequence->start + (op->pooling == RLX_POOL_LAST ? sequence->length - 1 : 0);
    guint count = op->pooling == RLX_POOL_MEAN ? sequence->length : 1;
    float *y = rlx_cpu_row (call, op->output, s);

    memset (y, 0, width * sizeof (float));
    for (guint row = first; row < first + count; row++)
      add_row (y, rlx_cpu_row (call, op->input, row), width);
    for (guint i = 0; i < width; i++)
      y[i] /= (float) count;
  }
}
