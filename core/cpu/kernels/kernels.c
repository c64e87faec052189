/* One build of the kernels, for the instruction set that the compiler's flags allow. */
#include "cpu/kernels.h"

#define INLINE static inline __attribute__ ((always_inline))

/* Each gives the types Floats, Sums, Weights and Inputs of LANES lanes, and the few operations on
 * them that multiply.h needs. */
#if defined(RLX_PLAIN)
#include "cpu/kernels/vectors-plain.h"
#elif defined(__x86_64__)
#include "cpu/kernels/vectors-x86.h"
#else
#include "cpu/kernels/vectors-neon.h"
#endif

#include "cpu/kernels/multiply.h"
#include "cpu/kernels/recurrence.h"
#include "cpu/kernels/rows.h"
#ifdef __AMX_INT8__
#include "cpu/kernels/multiply-amx.h"
#define MULTIPLY_INT8 multiply_int8_amx
#else
#define MULTIPLY_INT8 multiply_int8
#endif

/* Each gives multiply_int4 and quantize_for_int4. */
#if GROUP == 2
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
  .quantized_size = sizeof (Quantized),
  .multiply[RLX_FORMAT_F32] = multiply_f32,
  .multiply[RLX_FORMAT_F16] = multiply_f16,
  .multiply[RLX_FORMAT_INT8] = MULTIPLY_INT8,
  .multiply[RLX_FORMAT_INT4] = multiply_int4,
  .quantize[RLX_FORMAT_INT8] = quantize,
  .quantize[RLX_FORMAT_INT4] = quantize_for_int4,
  .rotate = rotate,
  .apply_epilogue = apply_epilogue,
  .activate = activate,
  .accumulate = accumulate,
  .normalize = normalize,
  .exponentiate = exponentiate,
  .advance_rwkv7 = advance_rwkv7,
};
