// y = activation ((x - mean) / sqrt (variance + epsilon) * weight + bias) + residual
//
// A workgroup owns one row. This stands alone, or prepares the input of products in INPUT_BITS: y,
// or with SHIFT y + (previous y - y) * mix for each of them, side by side.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "linear.glsl"
#include "row.glsl"

void
store_prepared (uint row, uint block)
{
  uint start = at4 (op.prepared, row, block * op.block_width / 4);
  uint quads = op.block_width / 4 - (INPUT_BITS == 8 ? 4 : 0);
  float scale = prepare (INPUT_BITS == 8);
  if (INPUT_BITS == 8 && thread == 0)
    target[start + quads] = scale;
  [[unroll]] for (uint i = 0; i < HELD; i++) {
    uint quad = thread + i * THREADS;
    uvec4 bytes = (uvec4 (ivec4 (prepared[i])) & 255) << uvec4 (0, 8, 16, 24);
    if (quad >= quads)
      continue;
    if (INPUT_BITS == 8)
      target_words[start + quad] = bytes.x | bytes.y | bytes.z | bytes.w;
    else if (INPUT_BITS == 16)
      target_pairs[start + quad] = to_halves (prepared[i]);
    else
      target4[start + quad] = prepared[i];
  }
}

void
main ()
{
  uint row = gl_WorkGroupID.x + gl_WorkGroupID.z * RLX_VK_FOLDED_ROWS;
  if (row >= row_count)
    return;
  // With a shift, each y has one product.
  RlxVkProduct product = products[SHIFT ? op.first_product + gl_WorkGroupID.y : 0];
  load_mix (product);
  hold_row (row, gl_WorkGroupID.y == 0);

  [[unroll]] for (uint i = 0; i < HELD; i++) {
    vec4 y = activate4 (ACTIVATION, held[i]);
    if (RESIDUAL)
      y += source4[at4 (op.residual, row, held_quad (i))];
    if (holds (i) && op.normed.offset != RLX_VK_NONE && gl_WorkGroupID.y == 0)
      target4[at4 (op.normed, row, held_quad (i))] = y;
  }
  // The pieces of one product share its input.
  if (op.prepared.offset != RLX_VK_NONE
      && (gl_WorkGroupID.y == 0 || products[op.first_product + gl_WorkGroupID.y - 1].block != product.block))
    store_prepared (row, SHIFT ? product.block : 0);
}
