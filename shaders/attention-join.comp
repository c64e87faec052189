// y = the attention of one query, from the SPLITS parts that attention-direct.comp left
//
// A workgroup owns one head of one token, and a thread one quad.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "attention.glsl"

void
main ()
{
  uint row = gl_WorkGroupID.x;
  vec4 parts[SPLITS], sum = vec4 (0);
  vec2 weights[SPLITS];
  float top = NO_SCORE, total = 0;
  [[unroll]] for (uint i = 0; i < SPLITS; i++) {
    parts[i] = source4[split_start (row, i) + thread];
    weights[i] = source4[split_start (row, i) + QUADS].xy;
    top = max (top, weights[i].x);
  }
  [[unroll]] for (uint i = 0; i < SPLITS; i++) {
    float factor = exp (weights[i].x - top);
    total += factor * weights[i].y;
    sum += factor * parts[i];
  }
  if (row < token_count)
    store4 (op.target, row, query_quad + thread, sum / total);
}
