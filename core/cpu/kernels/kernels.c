/* One build of the kernels, for the instruction set that the compiler's flags allow. */
#include "cpu/kernels.h"

#include "cpu/kernels/attention.h"
#include "cpu/kernels/epilogue.h"
#include "cpu/kernels/multiply-floats.h"
#include "cpu/kernels/recurrence.h"
#include "cpu/kernels/rows.h"

#ifdef MULTIPLIES_HALVES
#include "cpu/kernels/multiply-fhm.h"
#endif

/* These give the products in int8 and int4, and what quantises their inputs. */
#if defined(SUMS_SATURATE)
#include "cpu/kernels/multiply-bytes.h"
#define MULTIPLY_INT8 multiply_int8
#elif defined(__AMX_INT8__)
#include "cpu/kernels/multiply-amx.h"
#define MULTIPLY_INT8 multiply_int8_amx
#elif defined(MULTIPLIES_SQUARES)
#include "cpu/kernels/multiply-i8mm.h"
#define MULTIPLY_INT8 multiply_int8
#else
#include "cpu/kernels/multiply-dot.h"
#define MULTIPLY_INT8 multiply_int8
#endif

#ifdef SUMS_SATURATE
#include "cpu/kernels/multiply-nibbles.h"
#else
#include "cpu/kernels/multiply-unpacked.h"
#endif

extern const RlxKernels RLX_VARIANT;

const RlxKernels RLX_VARIANT = {
  .name = RLX_VARIANT_NAME,
  .f16_is_faster = IS_SIMD,
  .int8_is_faster = IS_SIMD,
  .int8_group = GROUP,
  .int8_offset = WEIGHT_OFFSET,
  .quantized_size = QUANTIZED_SIZE,
  .multiply[RLX_FORMAT_F32] = multiply_f32,
  .multiply[RLX_FORMAT_F16] = multiply_f16,
  .multiply[RLX_FORMAT_INT8] = MULTIPLY_INT8,
  .multiply[RLX_FORMAT_INT4] = multiply_int4,
  .quantize[RLX_FORMAT_INT8] = quantize_for_int8,
  .quantize[RLX_FORMAT_INT4] = quantize_for_int4,
  .rotate = rotate,
  .apply_epilogue = apply_epilogue,
  .activate = activate,
  .accumulate = accumulate,
  .normalize = normalize,
  .transpose = transpose,
  .exponentiate = exponentiate,
  .advance_rwkv7 = advance_rwkv7,
};
