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
store_row (RlxVkProduct product, uint row)
{
  uint start = prepared_start (product, row);
  float scale = prepare (INPUT_BITS == 8);
  if (INPUT_BITS == 8 && thread == 0)
    target[start + prepared_quads ()] = scale;
  [[unroll]] for (uint i = 0; i < HELD; i++) {
    if (thread + i * THREADS < prepared_quads ())
      store_prepared (start + thread + i * THREADS, prepared[i]);
  }
}

void
main ()
{
  uint row = gl_WorkGroupID.x + gl_WorkGroupID.z * RLX_VK_FOLDED_ROWS;
  if (row >= row_count)
    return;
  RlxVkProduct product = shifted_product ();
  load_mix (product);
  hold_row (row, gl_WorkGroupID.y == 0);

  [[unroll]] for (uint i = 0; i < HELD; i++) {
    vec4 y = activate4 (ACTIVATION, held[i]);
    if (RESIDUAL)
      y += source4[at4 (op.residual, row, held_quad (i))];
    if (holds (i) && op.normed.offset != RLX_VK_NONE && gl_WorkGroupID.y == 0)
      target4[at4 (op.normed, row, held_quad (i))] = y;
  }
  if (prepares (product))
    store_row (product, row);
}
