/* Turns a block of sums into a product's outputs. */
#pragma once

#include "cpu/kernels/activations.h"

INLINE Floats
scale_sums (const RlxEpilogue *epilogue, gsize row, gsize column)
{
  Floats y = load_floats (epilogue->sums + row * epilogue->sums_stride + column);
  if (epilogue->scales)
    y *= load_floats (epilogue->scales + column)
         * epilogue->row_scales[row * epilogue->row_scales_stride];
  return y;
}

/* The usual kinds, in one pass over whole vectors. */
INLINE void
finish_vectors (const RlxEpilogue *epilogue, gboolean has_gelu, gboolean has_residual)
{
  for (gsize row = 0; row < epilogue->rows; row++)
    UNROLLED (v, RLX_EPILOGUE_COLUMNS / LANES) {
      Floats y = scale_sums (epilogue, row, v * LANES);
      if (epilogue->bias)
        y += load_floats (epilogue->bias + v * LANES);
      if (has_gelu)
        y = rough_gelu (y);
      if (has_residual)
        y += load_floats (epilogue->residual + row * epilogue->residual_stride + v * LANES);
      store_floats (epilogue->y + row * epilogue->y_stride + v * LANES, y);
    }
}

INLINE gboolean
takes_rough_gelu (const RlxEpilogue *epilogue)
{
  return IS_SIMD && epilogue->scales && epilogue->activation == RLX_ACTIVATION_GELU;
}

static void
finish_row (const RlxEpilogue *epilogue, gsize row)
{
  float *sums = epilogue->sums + row * epilogue->sums_stride,
        *y = epilogue->y + row * epilogue->y_stride;
  const float *bias = epilogue->bias, *residual = epilogue->residual;
  gsize count = epilogue->columns;
  for (gsize i = 0; epilogue->scales && i < count; i += LANES)
    store_floats (sums + i, scale_sums (epilogue, row, i));
  if (bias)
    EACH (i, count)
      sums[i] += bias[i];
  if (epilogue->is_gated) {
    EACH (i, count / 2)
      y[i] = sums[2 * i];
    activate (epilogue->activation, y, count / 2);
    EACH (i, count / 2)
      y[i] *= sums[2 * i + 1];
    return;
  }
  activate (epilogue->activation, sums, count);
  if (!residual) {
    memcpy (y, sums, count * sizeof (float));
    return;
  }
  residual += row * epilogue->residual_stride;
  EACH (i, count)
    y[i] = sums[i] + residual[i];
}

static void
apply_epilogue (const RlxEpilogue *shared)
{
  /* A copy, which the compiler knows that no store changes. */
  const RlxEpilogue epilogue = *shared;
  gboolean is_whole = epilogue.columns == RLX_EPILOGUE_COLUMNS && !epilogue.is_gated;
  if (is_whole && takes_rough_gelu (&epilogue) && !epilogue.residual)
    finish_vectors (&epilogue, TRUE, FALSE);
  else if (is_whole && !epilogue.activation)
    finish_vectors (&epilogue, FALSE, epilogue.residual != NULL);
  else
    for (gsize row = 0; row < epilogue.rows; row++)
      finish_row (shared, row);
}
