#include <math.h>
#include <string.h>

#include "common.h"
#include "cpu/ops.h"

/* One task's share. Its rows and panels fit in a core's second-level cache. */
#define TASK_ROWS (8 * RLX_BLOCK_ROWS)
#define TASK_COLUMNS (4 * RLX_PANEL)

static guint
packed_rows (const RlxProduct *product)
{
  return product->weights.rows * rlx_product_rows_an_output (product);
}

static void
pack_product (const RlxProduct *product, guint8 *panels, gboolean half)
{
  gsize depth = product->weights.columns;
  guint turns = rlx_product_rows_an_output (product);
  g_autofree float *row = g_new (float, depth);
  for (guint output = 0; output < packed_rows (product); output++) {
    gsize first = output / RLX_PANEL * depth * RLX_PANEL + output % RLX_PANEL;
    rlx_matrix_read_row (output % turns ? &product->factors : &product->weights, output / turns,
                         row);
    for (gsize k = 0; k < depth; k++)
      if (half)
        ((guint16 *) panels)[first + k * RLX_PANEL] = rlx_float_to_half (row[k]);
      else
        ((float *) panels)[first + k * RLX_PANEL] = row[k];
  }
}

gboolean
rlx_cpu_pack_linear (RlxPackedLinear *packed, const RlxLinear *linear, const RlxKernels *kernels,
                     RlxPrecision precision)
{
  gboolean half = precision == RLX_PRECISION_F16;
  *packed = (RlxPackedLinear){ .element_size = half ? sizeof (guint16) : sizeof (float),
                               .multiply = half ? kernels->multiply_f16 : kernels->multiply_f32 };
  for (guint i = 0; i < linear->product_count; i++) {
    const RlxProduct *product = &linear->products[i];
    packed->offsets[i] = packed->size;
    packed->size += rlx_round_up (packed_rows (product), RLX_PANEL) * product->weights.columns
                    * packed->element_size;
  }
  packed->panels = g_try_malloc0 (packed->size);
  for (guint i = 0; packed->panels && i < linear->product_count; i++)
    pack_product (&linear->products[i], packed->panels + packed->offsets[i], half);
  return packed->panels != NULL;
}

static float
activate (RlxActivation activation, float x)
{
  switch (activation) {
  case RLX_ACTIVATION_GELU:
    return 0.5F * x * (1 + erff (x * (float) (1 / G_SQRT2)));
  case RLX_ACTIVATION_GELU_TANH:
    return 0.5F * x * (1 + tanhf (sqrtf (2 / (float) G_PI) * (x + 0.044715F * x * x * x)));
  case RLX_ACTIVATION_RELU:
    return MAX (x, 0);
  case RLX_ACTIVATION_RELU_SQUARED:
    return MAX (x, 0) * x;
  case RLX_ACTIVATION_TANH:
    return tanhf (x);
  case RLX_ACTIVATION_SIGMOID:
    return 1 / (1 + expf (-x));
  case RLX_ACTIVATION_SILU:
    return x / (1 + expf (-x));
  default:
    return x;
  }
}

void
rlx_cpu_activate (RlxActivation activation, float *x, gsize count)
{
  for (gsize i = 0; activation && i < count; i++)
    x[i] = activate (activation, x[i]);
}

static void
shift_sequence (const RlxCpuCall *call, const RlxSequence *sequence)
{
  const RlxLinear *linear = &call->op->linear;
  gsize width = linear->normed.width;
  float *copies = rlx_cpu_slot (call, sequence) + linear->shift_state;
  gsize current = sequence->flags & RLX_SEQUENCE_ODD ? width : 0;
  const float *previous = copies + current;
  if (sequence->flags & RLX_SEQUENCE_RESET)
    memset (copies + current, 0, width * sizeof (float));

  for (guint row = sequence->start; row < sequence->start + sequence->length; row++) {
    const float *x = rlx_cpu_row (call, linear->normed, row);
    float *shifted = rlx_cpu_row (call, linear->shifted, row);
    for (guint p = 0; p < linear->product_count; p++, shifted += width)
      for (gsize i = 0; i < width; i++)
        shifted[i] = x[i] + (previous[i] - x[i]) * linear->products[p].mix[i];
    previous = x;
  }
  /* This copy becomes the current one only if the runner commits the step. */
  memcpy (copies + (width - current),
          rlx_cpu_row (call, linear->normed, sequence->start + sequence->length - 1),
          width * sizeof (float));
}

static RlxTensor
product_input (const RlxOp *op, guint index)
{
  const RlxLinear *linear = &op->linear;
  const RlxProduct *product = &linear->products[index];
  guint depth = product->weights.columns;
  if (linear->shifted.storage)
    return rlx_tensor_columns (linear->shifted, index * depth, depth);
  return rlx_tensor_columns (linear->normed.storage ? linear->normed : op->input,
                             product->input_column, depth);
}

/* A convolution's input for one row. */
static void
gather_window (const RlxCpuCall *call, const RlxProduct *product, guint row, float *x)
{
  const RlxOp *op = call->op;
  const RlxWindow *window = &op->linear.window;
  gsize rows_a_token = rlx_plan_storage (call->plan, op->input)->rows_a_token,
        source = (gsize) row * window->stride;
  const RlxSequence *sequence = call->step->sequences;
  while ((sequence->start + sequence->length + call->plan->margin) * rows_a_token <= source)
    sequence++;
  gsize first = sequence->start * rows_a_token,
        count = (sequence->length + (window->padding ? 0 : call->plan->margin)) * rows_a_token;

  source -= window->padding;
  for (guint done = 0; done < product->weights.columns; done += window->channels, source++)
    if (source - first < count)
      memcpy (x + done, rlx_cpu_row (call, op->input, source) + product->input_column,
              window->channels * sizeof (float));
    else
      memset (x + done, 0, window->channels * sizeof (float));
}

static void
store_gated (const RlxProduct *product, const float *pairs, gsize count, float *y)
{
  for (gsize i = 0; i < count; i++)
    y[i] = activate (product->activation, pairs[2 * i]) * pairs[2 * i + 1];
}

/* One panel of a product, whose outputs start at output_column, for the rows from first_row on. */
static void
run_panel (const RlxCpuCall *call, guint index, guint output_column, guint column, guint first_row,
           RlxBlock rows)
{
  const RlxOp *op = call->op;
  const RlxProduct *product = &op->linear.products[index];
  const RlxPackedLinear *packed = call->packed;
  guint columns = MIN (RLX_PANEL, packed_rows (product) - column);
  RlxBlock block = rows;
  block.panel =
      packed->panels + packed->offsets[index] + (gsize) column * block.depth * packed->element_size;

  for (guint done = 0; done < rows.rows; done += RLX_BLOCK_ROWS) {
    float sums[RLX_BLOCK_ROWS][RLX_PANEL];
    block.input = rows.input + done * rows.stride;
    block.rows = MIN (RLX_BLOCK_ROWS, rows.rows - done);
    packed->multiply (&block, sums);

    for (guint r = 0, row = first_row + done; r < block.rows; r++, row++) {
      if (product->factors.rows) {
        store_gated (product, sums[r], columns / 2,
                     rlx_cpu_row (call, op->output, row) + column / 2);
        continue;
      }
      float *y = rlx_cpu_row (call, op->output, row) + output_column + column;
      for (guint i = 0; i < columns; i++)
        y[i] = sums[r][i] + (product->bias ? product->bias[column + i] : 0);
      rlx_cpu_activate (product->activation, y, columns);
      if (op->linear.residual.storage) {
        const float *residual =
            rlx_cpu_row (call, op->linear.residual, row) + output_column + column;
        for (guint i = 0; i < columns; i++)
          y[i] += residual[i];
      }
    }
  }
}

static guint
column_tasks (const RlxProduct *product)
{
  return rlx_divide_up (packed_rows (product), (gsize) TASK_COLUMNS);
}

static guint
row_tasks (const RlxCpuCall *call)
{
  return rlx_divide_up (rlx_cpu_row_count (call), (gsize) TASK_ROWS);
}

static void
run_task (gconstpointer data, guint task)
{
  const RlxCpuCall *call = data;
  const RlxProduct *products = call->op->linear.products;
  guint first_row = task % row_tasks (call) * TASK_ROWS,
        end_row = MIN (first_row + TASK_ROWS, rlx_cpu_row_count (call));
  guint part = task / row_tasks (call), index = 0, output_column = 0;
  for (; part >= column_tasks (&products[index]); index++) {
    part -= column_tasks (&products[index]);
    output_column += products[index].weights.rows;
  }

  RlxTensor input = product_input (call->op, index);
  RlxBlock rows = { rlx_cpu_row (call, input, first_row),
                    rlx_plan_storage (call->plan, input)->stride, end_row - first_row, input.width,
                    NULL };
  g_autofree float *windows =
      call->op->linear.window.channels ? g_new (float, (gsize) rows.rows *rows.depth) : NULL;
  if (windows) {
    for (gsize i = 0; i < rows.rows; i++)
      gather_window (call, &products[index], first_row + i, windows + i * rows.depth);
    rows.input = windows;
    rows.stride = rows.depth;
  }
  guint end_column = MIN ((part + 1) * TASK_COLUMNS, packed_rows (&products[index]));
  for (guint column = part * TASK_COLUMNS; column < end_column; column += RLX_PANEL)
    run_panel (call, index, output_column, column, first_row, rows);
}

void
rlx_cpu_linear (const RlxCpuCall *call)
{
  const RlxOp *op = call->op;
  const RlxLinear *linear = &op->linear;
  for (guint row = 0; linear->normed.storage && row < rlx_cpu_row_count (call); row++)
    rlx_cpu_normalize (&linear->norm, rlx_cpu_row (call, op->input, row),
                       rlx_cpu_row (call, linear->normed, row), op->input.width);
  for (guint s = 0; linear->shifted.storage && s < call->step->sequence_count; s++)
    shift_sequence (call, &call->step->sequences[s]);

  guint parts = 0;
  for (guint i = 0; i < linear->product_count; i++)
    parts += column_tasks (&linear->products[i]);
  rlx_threads_run (call->threads, run_task, call, parts * row_tasks (call));
}
