// y = activation ((x - mean) / sqrt (variance + epsilon) * weight + bias) + residual
// With SHIFT, also y + (previous y - y) * mix for each product, side by side in "shifted".
//
// A workgroup owns one row. This stands alone, or prepares the input of a tiled product.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "linear.glsl"
#include "norm.glsl"

void
main ()
{
  first_row = gl_WorkGroupID.x;
  if (first_row >= row_count)
    return;
  RlxVkSequence sequence = tokens[SHIFT ? first_row : 0].sequence;
  measure_rows ();

  for (uint quad = thread; quad < op.width / 4; quad += THREADS) {
    vec4 x = normed (0, quad);
    if (SHIFT) {
      vec4 towards = previous (0, sequence, quad) - x;
      for (uint i = 0; i < op.product_count; i++) {
        RlxVkProduct product = products[op.first_product + i];
        target4[at4 (op.shifted, first_row, product.shifted_column / 4 + quad)] =
            x + towards * constant4 (product.mix, quad);
      }
      carry (first_row, sequence, quad, x);
    }
    x = activate4 (op.activation, x);
    if (op.residual.offset != RLX_VK_NONE)
      x += source4[at4 (op.residual, first_row, quad)];
    target4[at4 (op.normed, first_row, quad)] = x;
  }
}
