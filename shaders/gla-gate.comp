// y = rms norm (y) * silu (gate), in place; the end of RlxGla, whose heads span workgroups
//
// Both are [token][head][value]. A workgroup owns one head of one token, and a thread one quad.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout (push_constant) uniform Push { RlxVkGlaPush op; };

shared float squares[THREADS];

void
main ()
{
  uint row = gl_WorkGroupID.x, quad = gl_WorkGroupID.y * THREADS + thread;
  if (row >= token_count)
    return;
  vec4 y = target4[at4 (op.target, row, quad)], gate = source4[at4 (op.gate, row, quad)];
  squares[thread] = dot (y, y);
  barrier ();
  vec4 sums = vec4 (0);
  [[unroll]] for (uint i = 0; i < THREADS; i++)
    sums[i % 4] += squares[i];
  y *= inversesqrt (sum4 (sums) / op.values + op.norm.epsilon) * constant4 (op.norm.weight, thread);
  target4[at4 (op.target, row, quad)] =
      y * gate * vec4 (sigmoid (gate.x), sigmoid (gate.y), sigmoid (gate.z), sigmoid (gate.w));
}
