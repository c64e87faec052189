/* The light ops, which go row by row: embed, the norms and pool. */
#include <math.h>
#include <string.h>

#include "base/common.h"
#include "cpu/ops.h"

#define TASK_ROWS 8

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

static guint
task_end (const RlxCpuCall *call, guint task)
{
  return MIN ((task + 1) * TASK_ROWS, rlx_cpu_row_count (call));
}

static void
embed_rows (gconstpointer data, guint task)
{
  const RlxCpuCall *call = data;
  const RlxEmbed *embed = &call->op->embed;
  for (guint s = 0; s < call->step->sequence_count; s++) {
    const RlxSequence *sequence = &call->step->sequences[s];
    guint end = MIN (task_end (call, task), sequence->start + sequence->length);
    for (gsize row = MAX (task * TASK_ROWS, sequence->start); row < end; row++)
      embed_token (embed, (const guint32 *) call->step->input + row * embed->ids_per_token,
                   sequence->position + (row - sequence->start),
                   rlx_cpu_row (call, call->op->output, row));
  }
}

void
rlx_cpu_embed (const RlxCpuCall *call)
{
  rlx_threads_run (call->threads, embed_rows, call,
                   rlx_divide_up (rlx_cpu_row_count (call), TASK_ROWS));
}

static void
normalize_rows (gconstpointer data, guint task)
{
  const RlxCpuCall *call = data;
  const RlxOp *op = call->op;
  for (guint row = task * TASK_ROWS; row < task_end (call, task); row++) {
    float *y = rlx_cpu_row (call, op->output, row);
    call->kernels->normalize (&op->norm, rlx_cpu_row (call, op->input, row), y, op->input.width);
    if (op->norm.residual.storage)
      add_row (y, rlx_cpu_row (call, op->norm.residual, row), op->input.width);
  }
}

void
rlx_cpu_norm (const RlxCpuCall *call)
{
  rlx_threads_run (call->threads, normalize_rows, call,
                   rlx_divide_up (rlx_cpu_row_count (call), TASK_ROWS));
}

void
rlx_cpu_features (const RlxCpuCall *call)
{
  memcpy (rlx_cpu_row (call, call->op->output, 0), call->step->input,
          sizeof (float) * call->step->token_count * call->plan->input_size);
}

#define TIME_NORM_COLUMNS 64

static void
normalize_columns (gconstpointer data, guint task)
{
  const RlxCpuCall *call = data;
  const RlxOp *op = call->op;
  const RlxSequence *sequence = &call->step->sequences[task % call->step->sequence_count];
  const RlxStorage *storage = rlx_plan_storage (call->plan, op->input);
  guint column = task / call->step->sequence_count * TIME_NORM_COLUMNS,
        count = MIN (TIME_NORM_COLUMNS, op->input.width - column);
  float *x =
      rlx_cpu_row (call, op->input, (gsize) sequence->start * storage->rows_a_token) + column;
  double sums[TIME_NORM_COLUMNS] = { 0 }, squares[TIME_NORM_COLUMNS] = { 0 };
  float means[TIME_NORM_COLUMNS], scales[TIME_NORM_COLUMNS];

  for (gsize row = 0; row < sequence->extent; row++)
    for (guint i = 0; i < count; i++) {
      double value = x[row * storage->stride + i];
      sums[i] += value;
      squares[i] += value * value;
    }
  for (guint i = 0; i < count; i++) {
    double mean = sums[i] / sequence->extent,
           variance = squares[i] / sequence->extent - mean * mean;
    means[i] = (float) mean;
    scales[i] = (float) (op->norm.weight[column + i] / sqrt (MAX (variance, 0) + op->norm.epsilon));
  }
  for (guint rows = (sequence->length + call->plan->margin) * storage->rows_a_token; rows;
       rows--, x += storage->stride) {
    for (guint i = 0; i < count; i++)
      x[i] = (x[i] - means[i]) * scales[i] + op->norm.bias[column + i];
    call->kernels->activate (op->norm.activation, x, count);
  }
}

void
rlx_cpu_time_norm (const RlxCpuCall *call)
{
  rlx_threads_run (call->threads, normalize_columns, call,
                   call->step->sequence_count
                       * rlx_divide_up (call->op->input.width, TIME_NORM_COLUMNS));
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
