#include "base/int4.h"

#include <math.h>

#include "base/matrix.h"
#include "support/testing.h"

#define MOST_COLUMNS 600

/* Only processors with VNNI use that sum, so "rlx check" does not try it on others. */
static void
a_rows_sum_is_that_of_its_weights (void)
{
  float values[MOST_COLUMNS];
  for (guint columns = 4; columns <= MOST_COLUMNS; columns += 4) {
    g_autofree guint8 *bytes = g_malloc (rlx_int4_row_bytes (columns));
    double low = columns % 12 ? -1 : 0.9, sum = 0;
    for (guint i = 0; i < columns; i++)
      values[i] = (float) g_test_rand_double_range (low, 1);
    rlx_int4_encode (values, bytes, columns);
    rlx_matrix_read_row (
        &(RlxMatrix){
            .data = bytes, .scales = &(float){ 1 }, .type = RLX_ELEMENT_I4, .columns = columns },
        0, values);
    for (guint i = 0; i < columns; i++)
      sum += values[i];
    g_assert_cmpfloat (rlx_int4_sum (bytes, columns), ==, sum);
  }
}

/* A row of two groups whose values all come back within a share of their group's greatest. */
static void
assert_survives (float first, float second, float share)
{
  float values[2 * RLX_INT4_GROUP], read[2 * RLX_INT4_GROUP];
  g_autofree guint8 *bytes = g_malloc (rlx_int4_row_bytes (G_N_ELEMENTS (values)));
  for (guint i = 0; i < G_N_ELEMENTS (values); i++)
    values[i] = (i < RLX_INT4_GROUP ? first : second) * cosf ((float) i);
  float scale = rlx_int4_encode (values, bytes, G_N_ELEMENTS (values));
  rlx_matrix_read_row (&(RlxMatrix){ .data = bytes,
                                     .scales = &scale,
                                     .type = RLX_ELEMENT_I4,
                                     .columns = G_N_ELEMENTS (values) },
                       0, read);
  for (guint i = 0; i < G_N_ELEMENTS (values); i++)
    g_assert_cmpfloat (fabsf (read[i] - values[i]), <=,
                       share * (i < RLX_INT4_GROUP ? first : second));
}

/* Zero is a level, so the last of 16 may lie a step of 2/15 inside the range. */
static void
small_weights_survive_beside_large_ones (void)
{
  assert_survives (1, 0.1F, 2.0F / 15);
  assert_survives (1e-20F, 1e-20F, 2.0F / 15);
  assert_survives (1e30F, 0, 2.0F / 15);
  assert_survives (0, 0, 0);
}

static void
a_weight_that_is_no_number_reaches_the_scale (void)
{
  guint8 bytes[2 * RLX_INT4_GROUP_BYTES];
  g_assert_true (isnan (rlx_int4_encode ((const float[]){ 1, NAN, 2, 3 }, bytes, 4)));
  g_assert_true (isinf (rlx_int4_encode ((const float[]){ 1, -INFINITY, 2, 3 }, bytes, 4)));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (a_rows_sum_is_that_of_its_weights);
  ADD_TEST (small_weights_survive_beside_large_ones);
  ADD_TEST (a_weight_that_is_no_number_reaches_the_scale);
  return g_test_run ();
}
