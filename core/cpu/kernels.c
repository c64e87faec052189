#include "cpu/kernels.h"

#include <string.h>

#include "files/matrix.h"

static inline void
accumulate (const RlxBlock *block, gsize k, const float *restrict weights,
            float sums[restrict RLX_BLOCK_ROWS][RLX_PANEL])
{
  for (gsize row = 0; row < block->rows; row++) {
    float x = block->input[row * block->stride + k];
    for (guint i = 0; i < RLX_PANEL; i++)
      sums[row][i] += x * weights[i];
  }
}

static void
multiply_f32 (const RlxBlock *block, float sums[RLX_BLOCK_ROWS][RLX_PANEL])
{
  const float *panel = block->panel;
  memset (sums, 0, block->rows * sizeof sums[0]);
  for (gsize k = 0; k < block->depth; k++)
    accumulate (block, k, panel + k * RLX_PANEL, sums);
}

static void
multiply_f16 (const RlxBlock *block, float sums[RLX_BLOCK_ROWS][RLX_PANEL])
{
  const guint16 *panel = block->panel;
  memset (sums, 0, block->rows * sizeof sums[0]);
  for (gsize k = 0; k < block->depth; k++) {
    float weights[RLX_PANEL];
    for (guint i = 0; i < RLX_PANEL; i++)
      weights[i] = rlx_half_to_float (panel[k * RLX_PANEL + i]);
    accumulate (block, k, weights, sums);
  }
}

const RlxKernels *
rlx_kernels_choose (RlxFeatures allowed)
{
  static const RlxKernels plain = { "plain", multiply_f32, multiply_f16, FALSE };
  const RlxKernels *avx2 = allowed & RLX_FEATURE_AVX2 ? rlx_kernels_avx2 () : NULL;
  return avx2 ? avx2 : &plain;
}
