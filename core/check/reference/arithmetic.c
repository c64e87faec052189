/* The arithmetic that several ops use. */
#include <math.h>

#include "check/reference/ops.h"

/* Reads a little-endian IEEE 754 number with fields of these widths. Weights are finite. */
static double
read_float (const guint8 *bytes, int exponent_bits, int fraction_bits)
{
  guint32 bits = 0;
  for (int i = (1 + exponent_bits + fraction_bits) / 8; i--;)
    bits = bits << 8 | bytes[i];
  guint32 one = 1U << fraction_bits, fraction = bits % one;
  int exponent = (int) (bits / one % (1U << exponent_bits)), bias = (1 << (exponent_bits - 1)) - 1;
  double size =
      ldexp (exponent ? one + fraction : fraction, MAX (exponent, 1) - bias - fraction_bits);
  return bits >> (exponent_bits + fraction_bits) ? -size : size;
}

static double
read_weight (const RlxMatrix *matrix, gsize row, gsize column)
{
  const guint8 *bytes = matrix->data;
  gsize index = row * matrix->columns + column;
  switch (matrix->type) {
  case RLX_ELEMENT_F32:
    return ((const float *) matrix->data)[index];
  case RLX_ELEMENT_F16:
    return read_float (bytes + 2 * index, 5, 10);
  case RLX_ELEMENT_BF16:
    return read_float (bytes + 2 * index, 8, 7);
  case RLX_ELEMENT_I8:
    return (gint8) bytes[index] * (double) matrix->scales[row];
  case RLX_ELEMENT_I4: /* No case starts from such a matrix. */
    break;
  }
  g_assert_not_reached ();
}

void
rlx_ref_read_row (const RlxMatrix *matrix, gsize row, double *values)
{
  for (gsize column = 0; column < matrix->columns; column++)
    values[column] = read_weight (matrix, row, column);
}

double
rlx_ref_dot (const double *a, const double *b, gsize count)
{
  double sum = 0;
  for (gsize i = 0; i < count; i++)
    sum += a[i] * b[i];
  return sum;
}

double
rlx_ref_activate (RlxActivation activation, double x)
{
  switch (activation) {
  case RLX_ACTIVATION_NONE:
    return x;
  case RLX_ACTIVATION_GELU:
    return x / 2 * (1 + erf (x / sqrt (2)));
  case RLX_ACTIVATION_GELU_TANH:
    return x / 2 * (1 + tanh (sqrt (2 / G_PI) * (x + 0.044715 * x * x * x)));
  case RLX_ACTIVATION_RELU:
    return MAX (x, 0);
  case RLX_ACTIVATION_RELU_SQUARED:
    return MAX (x, 0) * x;
  case RLX_ACTIVATION_TANH:
    return tanh (x);
  case RLX_ACTIVATION_SIGMOID:
    return 1 / (1 + exp (-x));
  case RLX_ACTIVATION_SILU:
    return x / (1 + exp (-x));
  case RLX_ACTIVATION_HALF_SILU:
    return x / (1 + exp (-x)) / 2;
  }
  g_assert_not_reached ();
}

void
rlx_ref_normalize (const RlxNorm *norm, gsize column, double *x, gsize count)
{
  double sum = 0;
  for (gsize i = 0; i < count; i++)
    sum += x[i];
  double mean = norm->is_rms ? 0 : sum / (double) count;
  for (gsize i = 0; i < count; i++)
    x[i] -= mean;

  double deviation = sqrt (rlx_ref_dot (x, x, count) / (double) count + norm->epsilon);
  for (gsize i = 0; i < count; i++) {
    double weight = (double) norm->weight[column + i] + norm->weight_offset;
    double bias = norm->bias ? norm->bias[column + i] : 0;
    x[i] = rlx_ref_activate (norm->activation, x[i] / deviation * weight + bias);
  }
}
