/* The inner loops. kernels/ is compiled once for each instruction set, and once as plain C.
 * check/reference/ is their specification. */
#pragma once

#include "plan/features.h"
#include "plan/ops.h"

/* Weights are packed in panels of this many outputs: [input][output]. An int8 panel opens with each
 * output's sum of weights as i32, and goes on as [input / group][output][group]. An int4
 * panel is the same with a row's bytes of nibbles in the place of inputs, and ends in their codes,
 * as [code][output]. */
#define RLX_PANEL 16
#define RLX_INT4_PANEL_GROUP 4

/* sums = rows of input times some panels */
typedef struct {
  const void *input;  /* f32, or what quantize wrote */
  gsize input_stride; /* bytes */
  guint rows;
  guint depth;
  const void *panels;
  gsize panel_stride; /* bytes */
  guint panel_count;
  float *sums;
  gsize sums_stride; /* floats */
} RlxBlock;

typedef void (*RlxMultiplyFunc) (const RlxBlock *block);

/* y = activation (sums * scales * row_scale + bias) + residual. The pointers are optional. */
typedef struct {
  const float *scales, *bias, *residual;
  float row_scale;
  RlxActivation activation;
  gboolean is_gated; /* two sums make an output */
} RlxEpilogue;

/* One token of one head; see RlxRwkv7. The pointers are to its channels. */
typedef struct {
  const float *receptance, *key, *value, *decay, *rate, *gate, *first_value, *value_gate;
  float *y;
} RlxRwkv7Token;

typedef struct {
  const char *name;
  gboolean f16_is_faster, int8_is_faster;
  guint int8_group;
  guint quantized_size; /* the most bytes for each value that quantize writes */

  RlxMultiplyFunc multiply[RLX_FORMAT_COUNT];
  /* For weights of a format. It pads the row, at most to RLX_INT4_GROUP, and returns its scale. */
  float (*quantize[RLX_FORMAT_COUNT]) (const float *x, void *quantized, gsize count);
  /* As rotation.h says. */
  void (*rotate) (const float *x, float *y, gsize count);
  /* Overwrites the sums. */
  void (*apply_epilogue) (const RlxEpilogue *epilogue, float *sums, float *y, gsize sum_count);
  void (*activate) (RlxActivation activation, float *x, gsize count);
  /* y += x * weights */
  void (*accumulate) (const float *x, const float *weights, float *y, gsize count);
  /* Without the residual. */
  void (*normalize) (const RlxNorm *norm, const float *x, float *y, gsize width);
  /* x = exp (scale (x - its greatest)). Returns the sum. */
  float (*exponentiate) (float *x, gsize count, float scale);
  void (*advance_rwkv7) (const RlxRwkv7 *rwkv, gsize column, const RlxRwkv7Token *token,
                         float *state);
} RlxKernels;

/* The variants that this processor can run, fastest first, until NULL. The last is plain C. */
const RlxKernels *rlx_kernels_at (RlxFeatures allowed, guint index);
