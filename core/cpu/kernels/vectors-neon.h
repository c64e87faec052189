/* NEON, with or without the extensions for dot products, f16 products and i8mm. */
#pragma once

#include <arm_neon.h>
#include <string.h>

#define IS_SIMD TRUE
#define LANES 4
#define TILE_ROWS 5
#define TILE_VECTORS 4
#define INPUT_OFFSET 0

#ifdef __ARM_FEATURE_FP16_FML
#define MULTIPLIES_HALVES
#endif
#ifdef __ARM_FEATURE_MATMUL_INT8
#define MULTIPLIES_SQUARES
#define GROUP 8
#else
#define GROUP 4
#endif

typedef float32x4_t Floats;
typedef int32x4_t Sums;
typedef uint32x4_t Words;
typedef uint16x8_t Pairs;
typedef gint8 Quantized;
typedef int8x16_t Weights, Inputs;

#define max_floats vmaxq_f32
#define min_floats vminq_f32
#define max_sums vmaxq_s32

INLINE void
store_bytes (Quantized *bytes, Sums x)
{
  int8x8_t narrow = vmovn_s16 (vcombine_s16 (vmovn_s32 (x), vdup_n_s16 (0)));
  memcpy (bytes, &narrow, LANES);
}

INLINE Floats
load_halves (const guint16 *halves)
{
  return vcvt_f32_f16 (vreinterpret_f16_u16 (vld1_u16 (halves)));
}

INLINE Weights
load_weights (const gint8 *weights)
{
  return vld1q_s8 (weights);
}

INLINE Sums
load_codes (const guint8 *codes)
{
  guint32 word = 0;
  memcpy (&word, codes, sizeof word);
  return vreinterpretq_s32_u32 (vmovl_u16 (vget_low_u16 (vmovl_u8 (vcreate_u8 (word)))));
}

INLINE Inputs
spread_inputs (const Quantized *inputs)
{
  gint32 group = 0;
  memcpy (&group, inputs, sizeof group);
  return vreinterpretq_s8_s32 (vdupq_n_s32 (group));
}

INLINE Sums
add_products (Sums sums, Inputs inputs, Weights weights)
{
#ifdef __ARM_FEATURE_DOTPROD
  return vdotq_s32 (sums, weights, inputs);
#else
  /* No value is -128, so two products fit in 16 bits. */
  return vpadalq_s16 (sums, vpaddq_s16 (vmull_s8 (vget_low_s8 (weights), vget_low_s8 (inputs)),
                                        vmull_high_s8 (weights, inputs)));
#endif
}
