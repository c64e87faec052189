// What the shaders that prepare a product's input share: norm, token shift and int8.
//
// A slot has two copies of the last token's normed row. A step reads one and writes the other, so
// no workgroup overwrites what another still reads.
layout (constant_id = RLX_VK_SPEC_SHIFT) const bool SHIFT = false;
layout (constant_id = RLX_VK_SPEC_ROTATES) const bool ROTATES = false;
layout (binding = RLX_VK_BIND_STATE) buffer State4 { vec4 state4[]; };

uint
shift_copy (RlxVkSequence sequence, bool second)
{
  return (sequence.slot_offset + op.shift_state + (second ? op.width : 0)) / 4;
}

// With a shift, each y of a grid has one product.
RlxVkProduct
shifted_product ()
{
  return products[SHIFT ? op.first_product + gl_WorkGroupID.y : 0];
}

// The pieces of one product share its input, which the first prepares.
bool
prepares (RlxVkProduct product)
{
  return op.prepared.offset != RLX_VK_NONE
         && (gl_WorkGroupID.y == 0 || products[op.first_product + gl_WorkGroupID.y - 1].block != product.block);
}

uint
prepared_start (RlxVkProduct product, uint row)
{
  return at4 (op.prepared, row, SHIFT ? product.block * op.block_width / 4 : 0);
}

// In int8, the scale follows them.
uint
prepared_quads ()
{
  return op.block_width / 4 - (INPUT_BITS == 8 ? 4 : 0);
}

// The part of base/rotation.h's rotation that lies within a quad. The rest is among four quads.
vec4
rotate_quad (vec4 x)
{
  x = x.yxwz + x * vec4 (1, -1, 1, -1);
  return (x.zwxy + x * vec4 (1, 1, -1, -1)) / 4;
}

// The top is the greatest size in the row.
vec4
to_whole (vec4 x, float top)
{
  return trunc (x * (top > 1e-30 ? 127 / top : 0) + 0.5 * sign (x));
}

void
store_prepared (uint quad, vec4 x)
{
  uvec4 bytes = (uvec4 (ivec4 (x)) & 255) << uvec4 (0, 8, 16, 24);
  if (INPUT_BITS == 8)
    target_words[quad] = bytes.x | bytes.y | bytes.z | bytes.w;
  else if (INPUT_BITS == 16)
    target_pairs[quad] = to_halves (x);
  else
    target4[quad] = x;
}
