#include <string.h>

#include "cpu/ops.h"

/* One task's share. Its rows and panels fit in a core's second-level cache. */
#define TASK_ROWS 64
#define TASK_COLUMNS RLX_EPILOGUE_COLUMNS
#define PREPARED_ROWS 8

static guint
input_count (const RlxLinear *linear)
{
  return rlx_linear_shifts (linear) ? linear->product_count : 1;
}

/* Each input of a row ends in a block that opens with its scale. */
static gsize
quantized_input_size (const RlxOp *op, const RlxKernels *kernels)
{
  return rlx_round_up (op->input.width, op->linear.format->block_size) * kernels->quantized_size
         + RLX_INT8_BLOCK;
}

gsize
rlx_cpu_quantized_size (const RlxOp *op, const RlxKernels *kernels)
{
  return op->kind == RLX_OP_LINEAR && rlx_format_quantizes_input (op->linear.format)
             ? input_count (&op->linear) * quantized_input_size (op, kernels)
             : 0;
}

static guint8 *
quantized_row (const RlxCpuCall *call, gsize input, gsize row)
{
  return call->quantized
         + (input * rlx_cpu_row_count (call) + row)
               * quantized_input_size (call->op, call->kernels);
}

static float *
quantized_scale (const RlxCpuCall *call, gsize input, gsize row)
{
  return (float *) (quantized_row (call, input, row + 1) - RLX_INT8_BLOCK);
}

static void
quantize_row (const RlxCpuCall *call, guint input, guint row, const float *x)
{
  if (rlx_format_quantizes_input (call->op->linear.format))
    *quantized_scale (call, input, row) = call->kernels->quantize[call->op->linear.format->id](
        x, quantized_row (call, input, row), call->op->input.width);
}

static void
prepare_rows (gconstpointer data, guint task)
{
  const RlxCpuCall *call = data;
  const RlxOp *op = call->op;
  float *rotated = g_newa (float, op->linear.rotates ? op->input.width : 1);
  for (guint row = task * PREPARED_ROWS;
       row < MIN ((task + 1) * PREPARED_ROWS, rlx_cpu_row_count (call)); row++) {
    float *x = rlx_cpu_row (call, op->input, row);
    if (op->linear.normed.storage) {
      call->kernels->normalize (&op->linear.norm, x, rlx_cpu_row (call, op->linear.normed, row),
                                op->input.width);
      x = rlx_cpu_row (call, op->linear.normed, row);
    }
    if (op->linear.rotates) {
      call->kernels->rotate (x, rotated, op->input.width);
      x = rotated;
    }
    if (!rlx_linear_shifts (&op->linear))
      quantize_row (call, 0, row, x);
  }
}

static void
shift_row (const RlxCpuCall *call, guint row, const float *restrict previous)
{
  const RlxLinear *linear = &call->op->linear;
  const float *restrict x = rlx_cpu_row (call, linear->normed, row);
  gsize width = linear->normed.width;
  /* Rows that are quantised at once all pass through their task's first row, which stays cached. */
  guint place =
      rlx_format_quantizes_input (linear->format) ? row / PREPARED_ROWS * PREPARED_ROWS : row;
  for (guint p = 0; p < linear->product_count; p++) {
    float *restrict shifted = rlx_cpu_row (call, linear->prepared, place) + p * width;
    const float *restrict mix = linear->products[p].mix;
    for (gsize i = 0; i < width; i++)
      shifted[i] = x[i] + (previous[i] - x[i]) * mix[i];
    quantize_row (call, p, row, shifted);
  }
}

/* The copy that a step writes becomes the current one only if the runner commits it. */
static void
shift_rows (gconstpointer data, guint task)
{
  const RlxCpuCall *call = data;
  const RlxLinear *linear = &call->op->linear;
  const RlxSequence *sequence = call->step->sequences;
  gsize width = linear->normed.width;
  for (guint row = task * PREPARED_ROWS;
       row < MIN ((task + 1) * PREPARED_ROWS, rlx_cpu_row_count (call)); row++) {
    while (sequence->start + sequence->length <= row)
      sequence++;
    float *copies = rlx_cpu_slot (call, sequence) + linear->shift_state;
    gsize current = sequence->flags & RLX_SEQUENCE_ODD ? width : 0;
    if (row == sequence->start && (sequence->flags & RLX_SEQUENCE_RESET))
      memset (copies + current, 0, width * sizeof (float));
    shift_row (call, row,
               row == sequence->start ? copies + current
                                      : rlx_cpu_row (call, linear->normed, row - 1));
    if (row + 1 == sequence->start + sequence->length)
      memcpy (copies + (width - current), rlx_cpu_row (call, linear->normed, row),
              width * sizeof (float));
  }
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

/* Some rows of one product. */
typedef struct {
  const RlxCpuCall *call;
  guint index, output_column, first_row;
  RlxBlock block;
} Share;

static void
find_input (Share *share)
{
  const RlxCpuCall *call = share->call;
  const RlxLinear *linear = &call->op->linear;
  guint input = rlx_linear_shifts (linear) ? share->index : 0;
  RlxTensor x = rlx_linear_shifts (linear) ? linear->prepared
                : linear->normed.storage   ? linear->normed
                                           : call->op->input;
  if (rlx_format_quantizes_input (linear->format)) {
    share->block.input = quantized_row (call, input, share->first_row);
    share->block.input_stride = quantized_input_size (call->op, call->kernels);
  } else {
    share->block.input = rlx_cpu_row (call, x, share->first_row)
                         + (gsize) input * share->block.depth
                         + linear->products[share->index].input_column;
    share->block.input_stride = rlx_plan_storage (call->plan, x)->stride * sizeof (float);
  }
}

/* Rows lie too far apart for the hardware's own prefetcher. */
static void
prefetch_rows (const Share *share, RlxTensor x, guint column)
{
  const float *row = rlx_cpu_row (share->call, x, share->first_row) + column;
  gsize stride = rlx_plan_storage (share->call->plan, x)->stride;
  for (guint i = 0; i < share->block.rows; i++, row += stride)
    for (guint line = 0; line < TASK_COLUMNS; line += 16)
      __builtin_prefetch (row + line, 1, 2);
}

static void
run_columns (Share *share, guint column)
{
  const RlxCpuCall *call = share->call;
  const RlxLinear *linear = &call->op->linear;
  const RlxProduct *product = &linear->products[share->index];
  const RlxPackedProduct *packed = &call->packed->products[share->index];
  const RlxKernels *kernels = call->kernels;
  guint count = MIN (TASK_COLUMNS, rlx_cpu_packed_rows (product) - column),
        output = share->output_column + column / rlx_product_rows_an_output (product);
  _Alignas(64) float sums[TASK_ROWS][TASK_COLUMNS];
  RlxBlock block = share->block;
  prefetch_rows (share, call->op->output, output);
  if (linear->residual.storage)
    prefetch_rows (share, linear->residual, output);
  block.panels = packed->panels + column / RLX_PANEL * packed->panel_size;
  block.panel_stride = packed->panel_size;
  block.panel_count = rlx_divide_up (count, RLX_PANEL);
  block.sums = sums[0];
  block.sums_stride = TASK_COLUMNS;
  kernels->multiply[linear->format->id](&block);

  RlxEpilogue epilogue = { .sums = sums[0],
                           .sums_stride = TASK_COLUMNS,
                           .rows = block.rows,
                           .columns = count,
                           .bias = product->bias ? product->bias + column : NULL,
                           .activation = product->activation,
                           .is_gated = product->factors.rows > 0,
                           .y = rlx_cpu_row (call, call->op->output, share->first_row) + output,
                           .y_stride = rlx_plan_storage (call->plan, call->op->output)->stride };
  if (packed->scales) {
    epilogue.scales = packed->scales + column;
    epilogue.row_scales =
        quantized_scale (call, rlx_linear_shifts (linear) ? share->index : 0, share->first_row);
    epilogue.row_scales_stride = block.input_stride / sizeof (float);
  }
  if (linear->residual.storage) {
    epilogue.residual = rlx_cpu_row (call, linear->residual, share->first_row) + output;
    epilogue.residual_stride = rlx_plan_storage (call->plan, linear->residual)->stride;
  }
  kernels->apply_epilogue (&epilogue);
}

/* A convolution's task has all of a product's columns, so that it gathers its input only once. */
static guint
column_tasks (const RlxCpuCall *call, guint index)
{
  const RlxLinear *linear = &call->op->linear;
  return linear->window.channels
             ? 1
             : rlx_divide_up (rlx_cpu_packed_rows (&linear->products[index]), TASK_COLUMNS);
}

typedef struct {
  const RlxCpuCall *call;
  guint column_tasks;
} Tasks;

static void
run_task (gconstpointer data, guint task)
{
  const Tasks *tasks = data;
  const RlxCpuCall *call = tasks->call;
  const RlxLinear *linear = &call->op->linear;
  Share share = { call, .first_row = task / tasks->column_tasks * TASK_ROWS };
  guint part = task % tasks->column_tasks;
  for (; part >= column_tasks (call, share.index); share.index++) {
    part -= column_tasks (call, share.index);
    share.output_column += linear->products[share.index].weights.rows;
  }
  const RlxProduct *product = &linear->products[share.index];
  gsize rows = share.block.rows = MIN (TASK_ROWS, rlx_cpu_row_count (call) - share.first_row),
        depth = share.block.depth = product->weights.columns;
  if (!linear->window.channels) {
    find_input (&share);
    run_columns (&share, part * TASK_COLUMNS);
    return;
  }

  g_autofree float *windows = g_malloc (sizeof (float) * rows * depth);
  for (gsize i = 0; i < rows; i++)
    gather_window (call, product, share.first_row + i, windows + i * depth);
  share.block.input = windows;
  share.block.input_stride = depth * sizeof (float);
  for (guint column = 0; column < rlx_cpu_packed_rows (product); column += TASK_COLUMNS)
    run_columns (&share, column);
}

void
rlx_cpu_linear (const RlxCpuCall *call)
{
  const RlxLinear *linear = &call->op->linear;
  guint rows = rlx_cpu_row_count (call);
  if (linear->normed.storage || rlx_format_quantizes_input (linear->format))
    rlx_threads_run (call->threads, prepare_rows, call, rlx_divide_up (rows, PREPARED_ROWS));
  if (rlx_linear_shifts (linear))
    rlx_threads_run (call->threads, shift_rows, call, rlx_divide_up (rows, PREPARED_ROWS));

  Tasks tasks = { call, 0 };
  for (guint i = 0; i < linear->product_count; i++)
    tasks.column_tasks += column_tasks (call, i);
  rlx_threads_run (call->threads, run_task, &tasks,
                   tasks.column_tasks * rlx_divide_up (rows, TASK_ROWS));
}
