/* The inputs, the norms and pooling. */
#include <math.h>
#include <string.h>

#include "check/reference/ops.h"

void
rlx_ref_embed (const RlxRefCall *call)
{
  const RlxEmbed *embed = &call->op->embed;
  const guint32 *ids = call->work->input;
  gsize width = call->op->output.width;
  g_autofree double *entry = g_new (double, width);

  for (gsize token = 0; token < call->length; token++) {
    double *y = rlx_ref_row (call, call->op->output, token);
    for (gsize place = 0; place < embed->ids_per_token; place++) {
      guint32 id = ids[token * embed->ids_per_token + place];
      if (id == RLX_NO_ID)
        continue;
      rlx_ref_read_row (&embed->table, id, entry);
      for (gsize i = 0; i < width; i++)
        y[i] += entry[i] * (embed->id_scales ? embed->id_scales[place * width + i] : 1);
    }
    for (gsize i = 0; i < width; i++) {
      if (embed->bias)
        y[i] += embed->bias[i];
      if (embed->positions)
        y[i] += embed->positions[(call->position + token) * width + i];
    }
  }
}

void
rlx_ref_features (const RlxRefCall *call)
{
  RlxTensor output = call->op->output;
  const float *features = call->work->input;
  for (gsize row = 0; row < rlx_ref_row_count (call, output); row++) {
    double *y = rlx_ref_row (call, output, row);
    for (gsize i = 0; i < output.width; i++)
      y[i] = features[row * output.width + i];
  }
}

void
rlx_ref_norm (const RlxRefCall *call)
{
  const RlxOp *op = call->op;
  for (gsize row = 0; row < rlx_ref_row_count (call, op->output); row++) {
    double *y = rlx_ref_row (call, op->output, row);
    memcpy (y, rlx_ref_row (call, op->input, row), op->input.width * sizeof (double));
    rlx_ref_normalize (&op->norm, 0, y, op->input.width);
    for (gsize i = 0; i < op->norm.residual.width; i++)
      y[i] += rlx_ref_row (call, op->norm.residual, row)[i];
  }
}

void
rlx_ref_time_norm (const RlxRefCall *call)
{
  const RlxOp *op = call->op;
  guint extent = call->work->extents[0];
  for (gsize column = 0; column < op->input.width; column++) {
    double mean = 0, variance = 0;
    for (gsize row = 0; row < extent; row++)
      mean += rlx_ref_row (call, op->input, row)[column] / extent;
    for (gsize row = 0; row < extent; row++)
      variance += pow (rlx_ref_row (call, op->input, row)[column] - mean, 2) / extent;

    for (gsize row = 0; row < rlx_ref_row_count (call, op->input); row++) {
      double *x = rlx_ref_row (call, op->input, row) + column;
      double normed = (*x - mean) / sqrt (variance + op->norm.epsilon);
      *x = rlx_ref_activate (op->norm.activation,
                             normed * op->norm.weight[column] + op->norm.bias[column]);
    }
  }
}

void
rlx_ref_pool (const RlxRefCall *call)
{
  const RlxOp *op = call->op;
  gsize first = op->pooling == RLX_POOL_LAST ? call->length - 1 : 0;
  gsize end = op->pooling == RLX_POOL_FIRST ? 1 : call->length;
  double *y = rlx_ref_row (call, op->output, 0);
  for (gsize row = first; row < end; row++) {
    const double *x = rlx_ref_row (call, op->input, row);
    for (gsize i = 0; i < op->input.width; i++)
      y[i] += x[i] / (double) (end - first);
  }
}
