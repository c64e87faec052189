/* The inner loops that have faster variants. The plain C ones are their specification. */
#pragma once

#include "plan/features.h"

/* Weights are packed in panels of this many outputs, as [input][output]. */
#define RLX_PANEL 16
#define RLX_BLOCK_ROWS 6

/* Up to RLX_BLOCK_ROWS rows of input, times one panel. */
typedef struct {
  const float *input;
  gsize stride;
  guint rows;
  guint depth;
  const void *panel;
} RlxBlock;

typedef void (*RlxMultiplyFunc) (const RlxBlock *block, float sums[RLX_BLOCK_ROWS][RLX_PANEL]);

typedef struct {
  const char *name;
  RlxMultiplyFunc multiply_f32;
  RlxMultiplyFunc multiply_f16;
  gboolean f16_is_faster;
} RlxKernels;

const RlxKernels *rlx_kernels_choose (RlxFeatures allowed);

/* NULL where the processor lacks them. */
const RlxKernels *rlx_kernels_avx2 (void);
