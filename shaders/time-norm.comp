// x = activation ((x - mean) / sqrt (variance + epsilon) * weight + bias), over a sequence's time
//
// x is [row][width], and is changed in place. A workgroup owns QUADS quads of one sequence, whose
// rows its threads share.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "linear.glsl"

const uint QUADS = RLX_VK_TIME_NORM_QUADS, LANES = THREADS / QUADS, IN_FLIGHT = 16;

shared vec4 sums[THREADS], squares[THREADS];

void
main ()
{
  if (gl_WorkGroupID.x >= sequence_count)
    return;
  RlxVkSequence sequence = sequences[gl_WorkGroupID.x];
  uint own_quad = gl_WorkGroupID.y * QUADS + thread % QUADS,
       quad = min (own_quad, op.width / 4 - 1);
  uint first = sequence.start * op.rows_a_token,
       count = (sequence.size + op.margin) * op.rows_a_token;

  // Sums are taken about the first row, so that an offset does not cancel the variance out.
  vec4 pivot = target4[at4 (op.source, first, quad)], sum = vec4 (0), square = vec4 (0);
  for (uint row = thread / QUADS; row < sequence.extent; row += IN_FLIGHT * LANES) {
    [[unroll]] for (uint i = 0; i < IN_FLIGHT; i++) {
      uint index = row + i * LANES;
      vec4 x =
          target4[at4 (op.source, first + (index < sequence.extent ? index : 0), quad)] - pivot;
      sum += x;
      square += x * x;
    }
  }
  sums[thread] = sum;
  squares[thread] = square;
  memoryBarrierBuffer ();
  barrier ();

  sum = square = vec4 (0);
  for (uint lane = 0; lane < LANES; lane++) {
    sum += sums[lane * QUADS + thread % QUADS];
    square += squares[lane * QUADS + thread % QUADS];
  }
  sum /= sequence.extent;
  vec4 scale = inversesqrt (max (square / sequence.extent - sum * sum, 0) + op.norm.epsilon)
               * constant4 (op.norm.weight, quad);
  vec4 mean = pivot + sum, bias = constant4 (op.norm.bias, quad);
  for (uint row = thread / QUADS; row < count && quad == own_quad; row += IN_FLIGHT * LANES) {
    vec4 x[IN_FLIGHT];
    [[unroll]] for (uint i = 0; i < IN_FLIGHT; i++)
      x[i] =
          target4[at4 (op.source, first + (row + i * LANES < count ? row + i * LANES : row), quad)];
    [[unroll]] for (uint i = 0; i < IN_FLIGHT; i++) {
      if (row + i * LANES < count)
        target4[at4 (op.source, first + row + i * LANES, quad)] =
            activate4 (ACTIVATION, (x[i] - mean) * scale + bias);
    }
  }
}
