/* The products of every build of the kernels, on values that "rlx check" is unlikely to draw. */
#include <math.h>
#include <string.h>

#include "cpu/ops.h"
#include "support/testing.h"

#define ROWS 19
#define OUTPUTS 80
#define MOST_DEPTH 1060
#define GUARD 0x5a

typedef enum {
  GREATEST,
  LEAST,
  EXTREMES,
  UNIFORM,
  SMALL_WITH_BURSTS,
  NEAR_A_QUARTER,
  NEAR_A_HALF,
  SMALL,
  MIDDLING,
  MOST_SPILLS,
  PATTERN_COUNT,
} Pattern;

static int
draw (Pattern pattern, gsize place)
{
  int sign = g_test_rand_bit () ? 1 : -1;
  const int values[PATTERN_COUNT] = {
    [GREATEST] = 127,
    [LEAST] = -127,
    [EXTREMES] = sign * 127,
    [UNIFORM] = g_test_rand_int_range (-127, 128),
    [SMALL_WITH_BURSTS] = place % 160 < 16 ? g_test_rand_int_range (28, 68) : sign,
    [NEAR_A_QUARTER] = g_test_rand_int_range (30, 35),
    [NEAR_A_HALF] = -g_test_rand_int_range (62, 68),
    [SMALL] = g_test_rand_int_range (0, 27),
    [MIDDLING] = -g_test_rand_int_range (0, 46),
    [MOST_SPILLS] = place % 32 < 16 ? 26 : 0,
  };
  return values[pattern];
}

/* The block has all but its panels. */
static void
multiply (const RlxKernels *kernels, const RlxFormat *format, RlxMatrix weights, RlxBlock block)
{
  RlxLinear linear = { .products = { { .weights = weights } },
                       .product_count = 1,
                       .format = format };
  g_autofree guint8 *memory = g_malloc0 (rlx_cpu_packed_size (&linear));
  RlxPackedLinear packed = { .memory = memory };
  rlx_cpu_pack_linear (&packed, &linear, kernels);
  block.panels = packed.products[0].panels;
  block.panel_stride = packed.products[0].panel_size;
  block.panel_count = weights.rows / RLX_PANEL;
  kernels->multiply[format->id](&block);
}

/* With PATTERN_COUNT, neighbouring rows have different patterns. */
static void
check_int8 (const RlxKernels *kernels, guint depth, Pattern pattern)
{
  static gint8 weights[OUTPUTS * MOST_DEPTH];
  static float x[ROWS][MOST_DEPTH], scales[OUTPUTS], sums[ROWS][OUTPUTS];
  /* A file may hold -128, though rlx never writes it. */
  for (gsize i = 0; i < (gsize) OUTPUTS * depth; i++)
    weights[i] = (gint8) (i < depth ? -128 : draw (i / depth % PATTERN_COUNT, i));

  gsize size = rlx_round_up (depth, RLX_INT8_BLOCK) * kernels->quantized_size,
        stride = size + RLX_INT8_BLOCK;
  g_autofree guint8 *input = memset (g_malloc (ROWS * stride), GUARD, ROWS * stride);
  for (gsize row = 0; row < ROWS; row++) {
    Pattern own = pattern == PATTERN_COUNT ? row % PATTERN_COUNT : pattern;
    for (gsize k = 0; k < depth; k++)
      x[row][k] = (float) (k == row % depth ? 127 : draw (own, k + 16 * row));
    g_assert_cmpfloat (kernels->quantize[RLX_FORMAT_INT8](x[row], input + row * stride, depth), ==,
                       1);
    g_assert_cmpuint (input[row * stride + size], ==, GUARD);
  }

  multiply (kernels, RLX_INT8,
            (RlxMatrix){ .data = weights,
                         .scales = scales,
                         .type = RLX_ELEMENT_I8,
                         .rows = OUTPUTS,
                         .columns = depth },
            (RlxBlock){ .input = input,
                        .input_stride = stride,
                        .rows = ROWS,
                        .depth = depth,
                        .sums = sums[0],
                        .sums_stride = OUTPUTS });
  for (gsize row = 0; row < ROWS; row++)
    for (gsize output = 0; output < OUTPUTS; output++) {
      int sum = 0;
      for (gsize k = 0; k < depth; k++)
        sum += (int) x[row][k] * weights[output * depth + k];
      g_assert_cmpfloat (sums[row][output], ==, (float) sum);
    }
}

static void
int8_sums_are_exact_for_any_values (void)
{
  static const guint depths[] = { 4, 16, 44, 384, MOST_DEPTH };
  const RlxKernels *kernels = NULL;
  for (guint index = 0; (kernels = rlx_kernels_at (RLX_FEATURE_ALL, index)); index++)
    for (gsize i = 0; i < G_N_ELEMENTS (depths); i++)
      for (Pattern pattern = 0; pattern <= PATTERN_COUNT; pattern++)
        check_int8 (kernels, depths[i], pattern);
}

/* Every value has few enough bits for f16, so the sums are exact here too. */
static void
f16_weights_take_inputs_beyond_the_range_of_f16 (void)
{
  static float weights[OUTPUTS][MOST_DEPTH], x[ROWS][MOST_DEPTH], sums[ROWS][OUTPUTS];
  for (gsize k = 0; k < MOST_DEPTH; k++) {
    for (gsize output = 0; output < OUTPUTS; output++)
      weights[output][k] = (float) draw (UNIFORM, k);
    for (int row = 1; row < ROWS; row++)
      x[row][k] = ldexpf ((float) draw (UNIFORM, k), 10 * row - 100);
  }
  const RlxKernels *kernels = NULL;
  for (guint index = 0; (kernels = rlx_kernels_at (RLX_FEATURE_ALL, index)); index++) {
    multiply (kernels, RLX_F16,
              (RlxMatrix){ .data = weights, .rows = OUTPUTS, .columns = MOST_DEPTH },
              (RlxBlock){ .input = x,
                          .input_stride = sizeof x[0],
                          .rows = ROWS,
                          .depth = MOST_DEPTH,
                          .sums = sums[0],
                          .sums_stride = OUTPUTS });
    for (gsize i = 0; i < (gsize) ROWS * OUTPUTS; i++) {
      double sum = 0;
      for (gsize k = 0; k < MOST_DEPTH; k++)
        sum += (double) x[i / OUTPUTS][k] * weights[i % OUTPUTS][k];
      g_assert_cmpfloat (sums[i / OUTPUTS][i % OUTPUTS], ==, sum);
    }
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (int8_sums_are_exact_for_any_values);
  ADD_TEST (f16_weights_take_inputs_beyond_the_range_of_f16);
  return g_test_run ();
}
