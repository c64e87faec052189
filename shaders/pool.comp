// y = the mean, the first or the last of a sequence's rows
//
// The source is [token][width] and y is [sequence][width]. A workgroup owns THREADS quads of one
// sequence.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout (push_constant) uniform Push { RlxVkPoolPush op; };

const uint ROWS_IN_FLIGHT = 16;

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
  uint count = op.pooling == RLX_VK_POOL_MEAN ? sequence.size : 1;
  uint quad = thread + gl_WorkGroupID.y * THREADS;
  if (quad < op.width / 4)
    target4[at4 (op.target, gl_WorkGroupID.x, quad)] = sum_rows (first, count, quad) / count;
}
