// y = the mean, the first or the last of a sequence's rows, optionally scaled to length 1
//
// The source is [token][width] and y is [sequence][width]. A workgroup owns one sequence, and a
// thread TURNS quads of it.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout (push_constant) uniform Push { RlxVkPoolPush op; };
layout (constant_id = RLX_VK_SPEC_TURNS) const uint TURNS = 1;

const uint ROWS_IN_FLIGHT = 16;

shared float squares[THREADS];

vec4
sum_rows (uint first, uint count, uint quad)
{
  vec4 sum = vec4 (0);
  for (uint done = 0; done < count; done += ROWS_IN_FLIGHT) {
    [[unroll]] for (uint i = 0; i < ROWS_IN_FLIGHT; i++) {
      vec4 x = source4[at4 (op.source, first + min (done + i, count - 1), quad)];
      sum += done + i < count ? x : vec4 (0);
    }
  }
  return sum;
}

void
main ()
{
  if (gl_WorkGroupID.x >= sequence_count)
    return;
  RlxVkSequence sequence = sequences[gl_WorkGroupID.x];
  uint first = sequence.start + (op.pooling == RLX_VK_POOL_LAST ? sequence.size - 1 : 0);
  uint count = op.pooling == RLX_VK_POOL_MEAN ? sequence.size : 1, quads = op.width / 4;

  vec4 sums[TURNS];
  float square = 0;
  for (uint turn = 0; turn < TURNS; turn++) {
    uint quad = thread + turn * THREADS;
    sums[turn] = quad < quads ? sum_rows (first, count, quad) : vec4 (0);
    square += dot (sums[turn], sums[turn]);
  }
  squares[thread] = square;
  barrier ();

  vec4 total = vec4 (0);
  [[unroll]] for (uint i = 0; i < THREADS; i++)
    total[i % 4] += squares[i];
  float divisor = op.normalize != 0 ? max (sqrt (sum4 (total)), 1e-12) : count;
  for (uint turn = 0; turn < TURNS; turn++) {
    uint quad = thread + turn * THREADS;
    if (quad < quads)
      target4[at4 (op.target, gl_WorkGroupID.x, quad)] = sums[turn] / divisor;
  }
}
