// y = the mean, the first or the last of a sequence's rows
//
// The source is [token][width] and y is [sequence][width]. A workgroup owns QUADS quads of one
// sequence, whose rows its threads share.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout (push_constant) uniform Push { RlxVkPoolPush op; };
layout (constant_id = RLX_VK_SPEC_COLUMNS) const uint QUADS = 8;

const uint LANES = THREADS / QUADS, IN_FLIGHT = LANES == 1 ? 1 : 8;

shared vec4 sums[THREADS];

void
main ()
{
  if (gl_WorkGroupID.x >= sequence_count)
    return;
  RlxVkSequence sequence = sequences[gl_WorkGroupID.x];
  uint first = sequence.start + (op.pooling == RLX_VK_POOL_LAST ? sequence.size - 1 : 0);
  uint count = op.pooling == RLX_VK_POOL_MEAN ? sequence.size : 1;
  uint own_quad = gl_WorkGroupID.y * QUADS + thread % QUADS, quad = min (own_quad, op.width / 4 - 1);

  vec4 sum = vec4 (0);
  for (uint done = thread / QUADS; done < count; done += IN_FLIGHT * LANES) {
    [[unroll]] for (uint i = 0; i < IN_FLIGHT; i++) {
      vec4 x = source4[at4 (op.source, first + min (done + i * LANES, count - 1), quad)];
      sum += done + i * LANES < count ? x : vec4 (0);
    }
  }
  sums[thread] = sum;
  barrier ();
  if (thread >= QUADS || quad != own_quad)
    return;
  [[unroll]] for (uint lane = 1; lane < LANES; lane++)
    sum += sums[lane * QUADS + thread];
  target4[at4 (op.target, gl_WorkGroupID.x, quad)] = sum / count;
}
