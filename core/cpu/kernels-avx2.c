#include "cpu/kernels.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <immintrin.h>

#define AVX2 __attribute__ ((target ("avx2,fma,f16c")))
#define AVX2_INLINE AVX2 __attribute__ ((always_inline)) inline

AVX2_INLINE static __m256
load_weights (const void *panel, gsize index, gboolean half)
{
  return half ? _mm256_cvtph_ps (_mm_loadu_si128 ((const __m128i *) panel + index))
              : _mm256_loadu_ps ((const float *) panel + 8 * index);
}

/* Called with constant rows and half, so that the sums stay in registers. */
AVX2_INLINE static void
multiply_rows (const RlxBlock *block, float sums[RLX_BLOCK_ROWS][RLX_PANEL], guint rows,
               gboolean half)
{
  /* Few rows would wait on each addition, so they keep several partial sums. */
  const guint chains = rows == 1 ? 4 : rows <= 3 ? 2 : 1;
  __m256 low[RLX_BLOCK_ROWS], high[RLX_BLOCK_ROWS];
#pragma GCC unroll 6
  for (guint i = 0; i < rows * chains; i++)
    low[i] = high[i] = _mm256_setzero_ps ();

  for (gsize k = 0; k < block->depth; k += chains) {
#pragma GCC unroll 4
    for (guint chain = 0; chain < chains; chain++) {
      __m256 low_weights = load_weights (block->panel, 2 * (k + chain), half);
      __m256 high_weights = load_weights (block->panel, 2 * (k + chain) + 1, half);
#pragma GCC unroll 6
      for (guint row = 0; row < rows; row++) {
        __m256 x = _mm256_set1_ps (block->input[row * block->stride + k + chain]);
        guint i = chain * rows + row;
        low[i] = _mm256_fmadd_ps (x, low_weights, low[i]);
        high[i] = _mm256_fmadd_ps (x, high_weights, high[i]);
      }
    }
  }

#pragma GCC unroll 6
  for (guint i = rows; i < rows * chains; i++) {
    low[i % rows] = _mm256_add_ps (low[i % rows], low[i]);
    high[i % rows] = _mm256_add_ps (high[i % rows], high[i]);
  }
#pragma GCC unroll 6
  for (guint row = 0; row < rows; row++) {
    _mm256_storeu_ps (sums[row], low[row]);
    _mm256_storeu_ps (sums[row] + 8, high[row]);
  }
}

AVX2_INLINE static void
multiply (const RlxBlock *block, float sums[RLX_BLOCK_ROWS][RLX_PANEL], gboolean half)
{
  switch (block->rows) {
  case 1:
    multiply_rows (block, sums, 1, half);
    break;
  case 2:
    multiply_rows (block, sums, 2, half);
    break;
  case 3:
    multiply_rows (block, sums, 3, half);
    break;
  case 4:
    multiply_rows (block, sums, 4, half);
    break;
  case 5:
    multiply_rows (block, sums, 5, half);
    break;
  default:
    multiply_rows (block, sums, 6, half);
  }
}

AVX2 static void
multiply_f32 (const RlxBlock *block, float sums[RLX_BLOCK_ROWS][RLX_PANEL])
{
  multiply (block, sums, FALSE);
}

AVX2 static void
multiply_f16 (const RlxBlock *block, float sums[RLX_BLOCK_ROWS][RLX_PANEL])
{
  multiply (block, sums, TRUE);
}

const RlxKernels *
rlx_kernels_avx2 (void)
{
  static const RlxKernels kernels = { "avx2", multiply_f32, multiply_f16, TRUE };
  guint eax = 0, ebx = 0, ecx = 0, edx = 0;
  gboolean has_f16c = __get_cpuid (1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
  return has_f16c && __builtin_cpu_supports ("avx2") && __builtin_cpu_supports ("fma") ? &kernels
                                                                                       : NULL;
}

#else

const RlxKernels *
rlx_kernels_avx2 (void)
{
  return NULL;
}

#endif
