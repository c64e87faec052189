// Cooperative matrices of the device's shape, M x N x K: f16 into f32, or with INT8 into integers.
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#ifdef INT8
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#define Operand int8_t
#define Sum int
#else
#define Operand float16_t
#define Sum float
#endif
#include "common.glsl"

layout (constant_id = RLX_VK_SPEC_MATRIX_M) const uint M = 16;
layout (constant_id = RLX_VK_SPEC_MATRIX_N) const uint N = 16;
layout (constant_id = RLX_VK_SPEC_MATRIX_K) const uint K = 16;
layout (constant_id = RLX_VK_SPEC_LANES) const uint LANES = 32;

const uint SUBGROUPS = THREADS / LANES;

#define Left coopmat<Operand, gl_ScopeSubgroup, M, K, gl_MatrixUseA>
#define Right coopmat<Operand, gl_ScopeSubgroup, K, N, gl_MatrixUseB>
#define Sums coopmat<Sum, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>
#define Halves coopmat<float16_t, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define BY_COLUMNS gl_CooperativeMatrixLayoutColumnMajor
