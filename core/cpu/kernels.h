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

#define RLX_EPILOGUE_COLUMNS 64

/* y = activation (sums * scales * the row's scale + bias) + residual. Strides count floats. */
typedef struct {
  float *sums; /* are overwritten */
  gsize sums_stride;
  guint rows, columns;
  const float *scales, *row_scales; /* optional; the first has whole panels, as the sums do */
  gsize row_scales_stride;
  const float *bias, *residual; /* optional */
  gsize residual_stride;
  RlxActivation activation;
  gboolean is_gated; /* two sums make an output */
  float *y;
  gsize y_stride;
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
  guint8 int8_offset;   /* 0 or 128, added to each weight of an int8 panel */
  guint quantized_size; /* the most bytes for each value that quantize writes */

  RlxMultiplyFunc multiply[RLX_FORMAT_COUNT];
  /* For weights of a format. It pads the row, at most to RLX_INT4_GROUP, and returns its scale. */
  float (*quantize[RLX_FORMAT_COUNT]) (const float *x, void *quantized, gsize count);
  /* As rotation.h says. */
  void (*rotate) (const float *x, float *y, gsize count);
  void (*apply_epilogue) (const RlxEpilogue *epilogue);
  void (*activate) (RlxActivation activation, float *x, gsize count);
  /* y += x * weights */
  void (*accumulate) (const float *x, const float *weights, float *y, gsize count);
  /* Without the residual. */
  void (*normalize) (const RlxNorm *norm, const float *x, float *y, gsize width);
  /* Makes a panel of as many rows. The columns are a multiple of that too. */
  void (*transpose) (const float *x, gsize stride, gsize columns, float *panel);
  /* x = exp (scale (x - its greatest)), and returns the sum. It may read and clear what follows, up
   * to a multiple of RLX_PANEL. */
  float (*exponentiate) (float *x, gsize count, float scale);
  void (*advance_rwkv7) (const RlxRwkv7 *rwkv, gsize column, const RlxRwkv7Token *token,
                         float *state);
} RlxKernels;

/* The variants that this processor can run, fastest first, until NULL. The last is plain C. */
const RlxKernels *rlx_kernels_at (RlxFeatures allowed, guint index);
