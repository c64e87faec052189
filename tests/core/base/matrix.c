#include "base/matrix.h"

#include <math.h>

#include "support/testing.h"

static void
halves_have_the_values_that_ieee_754_gives (void)
{
  for (guint bits = 0; bits < 0x7c00; bits++) {
    int exponent = (int) bits >> 10, fraction = (int) bits & 0x3ff;
    double value = exponent ? ldexp (1024 + fraction, exponent - 25) : ldexp (fraction, -24);
    g_assert_cmpfloat (rlx_half_to_float (bits), ==, value);
    g_assert_cmpfloat (rlx_half_to_float (bits | 0x8000), ==, -value);
  }
  g_assert_true (isinf (rlx_half_to_float (0x7c00)) && isnan (rlx_half_to_float (0x7e00)));
}

static void
floats_round_to_the_nearest_half_and_ties_to_even (void)
{
  for (guint bits = 0; bits < 0x7bff; bits++) {
    float low = rlx_half_to_float (bits), tie = (low + rlx_half_to_float (bits + 1)) / 2;
    g_assert_cmpuint (rlx_float_to_half (-low), ==, bits | 0x8000);
    g_assert_cmpuint (rlx_float_to_half (nextafterf (tie, 0)), ==, bits);
    g_assert_cmpuint (rlx_float_to_half (tie), ==, bits + bits % 2);
    g_assert_cmpuint (rlx_float_to_half (nextafterf (tie, INFINITY)), ==, bits + 1);
  }
  g_assert_cmpuint (rlx_float_to_half (65519), ==, 0x7bff);
  g_assert_cmpuint (rlx_float_to_half (65520), ==, 0x7c00);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (halves_have_the_values_that_ieee_754_gives);
  ADD_TEST (floats_round_to_the_nearest_half_and_ties_to_even);
  return g_test_run ();
}
