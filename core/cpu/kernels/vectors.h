/* Vectors, and what every instruction set does with them in the same way. */
#pragma once

#include "cpu/kernels.h"

#define INLINE static inline __attribute__ ((always_inline))
/* Given a number, Clang unrolls by it before the count is known, and sums then stay in memory. */
#ifdef __clang__
#define UNROLL_FULLY _Pragma ("clang loop unroll(full)")
#else
#define UNROLL_FULLY _Pragma ("GCC unroll 24")
#endif
#define UNROLLED(i, count) UNROLL_FULLY for (gsize i = 0; (i) < (count); (i)++)
#define EACH(i, count) _Pragma ("omp simd") for (gsize i = 0; (i) < (count); (i)++)

/* Each gives the types Floats, Sums, Weights and Inputs of LANES lanes, and a few operations on
 * them. max_floats and min_floats keep a NaN in their first argument. */
#if defined(RLX_PLAIN)
#include "cpu/kernels/vectors-plain.h"
#elif defined(__x86_64__)
#include "cpu/kernels/vectors-x86.h"
#else
#include "cpu/kernels/vectors-neon.h"
#endif

#define LANE_BITS ((gsize) __builtin_ctz (LANES))

INLINE Floats
spread (float x)
{
  return x - (Floats){ 0 };
}

/* The other lanes are 0. */
INLINE Floats
load_some (const float *x, gsize lanes)
{
  Floats loaded = { 0 };
  memcpy (&loaded, x, lanes * sizeof (float));
  return loaded;
}

INLINE Floats
load_floats (const float *x)
{
  return load_some (x, LANES);
}

INLINE void
store_floats (float *y, Floats x)
{
  memcpy (y, &x, sizeof x);
}

INLINE Sums
lane_numbers (void)
{
  static const gint32 numbers[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
  Sums loaded;
  memcpy (&loaded, numbers, sizeof loaded);
  return loaded;
}

/* The mask is the result of a comparison. */
INLINE Floats
blend (Sums mask, Floats chosen, Floats otherwise)
{
  return (Floats) (((Sums) chosen & mask) | ((Sums) otherwise & ~mask));
}

/* Exchanges the lanes whose numbers differ only in one bit. */
INLINE Floats
swap_lanes (Floats x, gsize bit)
{
  Floats swapped;
  UNROLLED (lane, LANES)
    swapped[lane] = x[lane ^ 1U << bit];
  return swapped;
}

INLINE float
sum_lanes (Floats x)
{
  UNROLLED (bit, LANE_BITS)
    x += swap_lanes (x, bit);
  return x[0];
}
