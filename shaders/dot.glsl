// Dot products of bytes: by hand, or with PACKED_DOT by the GPU's own instruction. With MIXED_SIGNS
// the second operand's bytes have no sign.
layout (constant_id = RLX_VK_SPEC_MIXED_SIGNS) const bool MIXED_SIGNS = false;

#ifdef PACKED_DOT
#extension GL_EXT_spirv_intrinsics : require
// OpSDot and OpSUDot
spirv_instruction (extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6019, 6018], id = 4450)
int signed_dot (int a, int b, spirv_literal int format);
spirv_instruction (extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6019, 6018], id = 4452)
int mixed_dot (int a, uint b, spirv_literal int format);
#endif

// Of two words.
int
add_dot (int sum, uint a, uint b)
{
#ifdef PACKED_DOT
  return sum + (MIXED_SIGNS ? mixed_dot (int (a), b, 0) : signed_dot (int (a), int (b), 0));
#else
  ivec4 terms = from_bytes (int (a)) * from_bytes (int (b));
  return sum + terms.x + terms.y + terms.z + terms.w;
#endif
}

// Of two cells.
int
add_dot (int sum, uvec4 a, uvec4 b)
{
  [[unroll]] for (uint i = 0; i < 4; i++)
    sum = add_dot (sum, a[i], b[i]);
  return sum;
}
