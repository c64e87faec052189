/* RlxLinear, with its norm, token shift, convolution and gate. */
#include <math.h>
#include <string.h>

#include "check/reference/ops.h"

static float
greatest_magnitude (const double *values, gsize count)
{
  float greatest = 0;
  for (gsize i = 0; i < count; i++)
    greatest = MAX (greatest, fabsf ((float) values[i]));
  return greatest;
}

/* Moves each value to the nearest that int8 can hold. Which way a near tie goes is part of the
 * format, so the rounding is in f32. */
static void
round_to_int8 (double *values, gsize count)
{
  float greatest = greatest_magnitude (values, count);
  for (gsize i = 0; greatest > 0 && i < count; i++)
    values[i] = roundf ((float) values[i] * (127 / greatest)) * (double) greatest / 127;
}

/* Moves up to 32 values, in sixteenths of the row's scale, to the nearest of 16 levels that are a
 * step apart. The levels include 0, and lie as evenly as they can about the values and 0. Returns
 * the sum of the squared errors. */
static double
round_to_levels (const double *values, gsize count, double middle, int step, double *rounded)
{
  double zero = CLAMP (floor (8 - middle / (16 * step)), 0, 15), reach = floor (127.0 / step);
  double error = 0;
  for (gsize i = 0; i < count; i++) {
    double level = floor (values[i] / (16 * step) + 0.5);
    rounded[i] = CLAMP (level, MAX (-zero, -reach), MIN (15 - zero, reach)) * 16 * step;
    error += pow (rounded[i] - values[i], 2);
  }
  return error;
}

/* The step is the least that spans the values and 0, or one less if that does better. */
static void
round_group (double *values, gsize count)
{
  double low = 0, high = 0, spanning[32], clipping[32];
  for (gsize i = 0; i < count; i++) {
    low = MIN (low, values[i]);
    high = MAX (high, values[i]);
  }
  int step = (int) MAX (ceil ((high - low) / 16 / 15), 2);
  double error = round_to_levels (values, count, (low + high) / 2, step, spanning);
  gboolean clips = round_to_levels (values, count, (low + high) / 2, step - 1, clipping) < error;
  memcpy (values, clips ? clipping : spanning, count * sizeof (double));
}

/* A row's scale is a 120th of its greatest magnitude. */
static void
round_to_int4 (double *values, gsize count)
{
  float greatest = greatest_magnitude (values, count);
  if (greatest == 0)
    return;
  for (gsize i = 0; i < count; i++)
    values[i] = roundf ((float) values[i] * (120 * 16 / greatest));
  for (gsize start = 0; start < count; start += 32)
    round_group (values + start, MIN (count - start, 32));
  for (gsize i = 0; i < count; i++)
    values[i] *= (double) greatest / (120 * 16);
}

static void
round_to_format (const RlxFormat *format, double *values, gsize count)
{
  switch (format->id) {
  case RLX_FORMAT_INT8:
    round_to_int8 (values, count);
    break;
  case RLX_FORMAT_INT4:
    round_to_int4 (values, count);
    break;
  case RLX_FORMAT_F32:
  case RLX_FORMAT_F16:
  case RLX_FORMAT_COUNT:
    break;
  }
}

/* Multiplies each block of 16 by Hadamard's matrix, over 4. */
static void
rotate (double *values, gsize count)
{
  for (double *block = values; block < values + count; block += 16) {
    double sums[16] = { 0 };
    for (guint i = 0; i < 16; i++)
      for (guint j = 0; j < 16; j++)
        sums[i] += (__builtin_parity (i & j) ? -block[j] : block[j]) / 4;
    memcpy (block, sums, sizeof sums);
  }
}

/* Returns the tensor that the products read. */
static RlxTensor
normalize_input (const RlxRefCall *call)
{
  const RlxOp *op = call->op;
  if (!op->linear.normed.storage)
    return op->input;
  for (gsize row = 0; row < rlx_ref_row_count (call, op->input); row++) {
    double *y = rlx_ref_row (call, op->linear.normed, row);
    memcpy (y, rlx_ref_row (call, op->input, row), op->input.width * sizeof (double));
    rlx_ref_normalize (&op->linear.norm, 0, y, op->input.width);
  }
  return op->linear.normed;
}

static void
read_window (const RlxRefCall *call, const RlxProduct *product, RlxTensor x, gsize row,
             double *input)
{
  const RlxWindow *window = &call->op->linear.window;
  gsize tokens = window->padding ? call->length : call->length + call->plan->margin;
  gssize end = (gssize) (tokens * rlx_plan_storage (call->plan, x)->rows_a_token);
  for (gsize i = 0; i < product->weights.columns; i++) {
    gssize source = (gssize) (row * window->stride + i / window->channels) - window->padding;
    gsize column = product->input_column + i % window->channels;
    input[i] = source >= 0 && source < end ? rlx_ref_row (call, x, source)[column] : 0;
  }
}

static void
read_input (const RlxRefCall *call, const RlxProduct *product, RlxTensor x, gsize row,
            double *input)
{
  gsize depth = product->weights.columns;
  if (call->op->linear.window.channels) {
    read_window (call, product, x, row, input);
    return;
  }
  memcpy (input, rlx_ref_row (call, x, row) + product->input_column, depth * sizeof (double));
  if (!product->mix)
    return;
  const double *previous =
      row ? rlx_ref_row (call, x, row - 1) : rlx_ref_state (call, call->index, x.width);
  for (gsize i = 0; i < depth; i++)
    input[i] += (previous[i] - input[i]) * product->mix[i];
}

static void
read_weights (const RlxRefCall *call, const RlxMatrix *matrix, gsize row, double *weights)
{
  rlx_ref_read_row (matrix, row, weights);
  round_to_format (call->op->linear.format, weights, matrix->columns);
  if (!call->op->linear.rotates)
    return;
  rotate (weights, matrix->columns);
  round_to_int8 (weights, matrix->columns);
}

static void
run_product (const RlxRefCall *call, const RlxProduct *product, RlxTensor x, gsize first_column)
{
  const RlxOp *op = call->op;
  gsize rows = rlx_ref_row_count (call, op->output), depth = product->weights.columns;
  g_autofree double *inputs = g_malloc0_n (rows * depth, sizeof (double));
  g_autofree double *weights = g_new (double, depth);
  g_autofree double *factors = g_new (double, depth);
  for (gsize row = 0; row < rows; row++) {
    read_input (call, product, x, row, inputs + row * depth);
    if (op->linear.rotates)
      rotate (inputs + row * depth, depth);
    round_to_format (op->linear.format->input, inputs + row * depth, depth);
  }

  for (gsize output = 0; output < product->weights.rows; output++) {
    read_weights (call, &product->weights, output, weights);
    if (product->factors.rows)
      read_weights (call, &product->factors, output, factors);
    for (gsize row = 0; row < rows; row++) {
      double y = rlx_ref_dot (inputs + row * depth, weights, depth);
      if (product->bias)
        y += product->bias[product->factors.rows ? 2 * output : output];
      y = rlx_ref_activate (product->activation, y);
      if (product->factors.rows)
        y *= rlx_ref_dot (inputs + row * depth, factors, depth)
             + (product->bias ? product->bias[2 * output + 1] : 0);
      if (op->linear.residual.storage)
        y += rlx_ref_row (call, op->linear.residual, row)[first_column + output];
      rlx_ref_row (call, op->output, row)[first_column + output] = y;
    }
  }
}

void
rlx_ref_linear (const RlxRefCall *call)
{
  const RlxLinear *linear = &call->op->linear;
  RlxTensor x = normalize_input (call);
  for (gsize i = 0, column = 0; i < linear->product_count; i++) {
    run_product (call, &linear->products[i], x, column);
    column += linear->products[i].weights.rows;
  }
  if (linear->products[0].mix)
    memcpy (rlx_ref_state (call, call->index, x.width), rlx_ref_row (call, x, call->length - 1),
            x.width * sizeof (double));
}
