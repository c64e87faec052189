// y = (norm (y) + sum (r * k * bonus) v) * gate, in place, after rwkv7-direct.comp
//
// LANES threads own one head of one token.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "lanes.glsl"
#include "rwkv7.glsl"

void
main ()
{
  uint row = gl_WorkGroupID.x * (THREADS / LANES) + thread / LANES;
  if (row >= token_count)
    return;
  vec4 reads[OWNED];
  vec2 sums = vec2 (0);
  [[unroll]] for (uint i = 0; i < OWNED; i++) {
    uint quad = own_quad (i);
    reads[i] = target4[at4 (op.target, row, quad)];
    float bonus = dot (load (op.receptance, row, quad) * load_key (row, quad), constant4 (op.bonus, quad));
    sums += owns (i) ? vec2 (sum4 (reads[i]), bonus) : vec2 (0);
  }
  sums = lanes_sum (sums, LANES);

  float squares = 0;
  [[unroll]] for (uint i = 0; i < OWNED; i++) {
    reads[i] -= sums.x / SIZE;
    squares += owns (i) ? dot (reads[i], reads[i]) : 0;
  }
  float scale = inversesqrt (lanes_sum (squares, LANES) / SIZE + op.norm.epsilon);
  [[unroll]] for (uint i = 0; i < OWNED; i++) {
    uint quad = own_quad (i);
    vec4 y = reads[i] * scale * constant4 (op.norm.weight, quad) + constant4 (op.norm.bias, quad);
    if (owns (i))
      target4[at4 (op.target, row, quad)] = (y + sums.y * load_value (row, quad)) * load (op.gate, row, quad);
  }
}
