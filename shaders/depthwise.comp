// y = activation (bias + a convolution of each column on its own); see RlxDepthwise
//
// Both are [time][band][width]. A workgroup owns THREADS quads of one token's rows, end to end.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "activation.glsl"
#include "ring.glsl"

layout (constant_id = RLX_VK_SPEC_ACTIVATION) const uint ACTIVATION = 0;
layout (constant_id = RLX_VK_SPEC_ROWS) const uint TAPS = 1;
layout (constant_id = RLX_VK_SPEC_COLUMNS) const uint BAND_TAPS = 1;

void
main ()
{
  uint token = gl_WorkGroupID.x, quads = op.width / 4, cell = gl_WorkGroupID.y * THREADS + thread;
  if (token >= token_count || cell >= op.rows_a_token * quads)
    return;
  RlxVkSequence sequence = tokens[token].sequence;
  uint quad = cell % quads, row = (token - sequence.start) * op.rows_a_token + cell / quads;
  uint bands = op.bands / op.stride, source_rows = op.rows_a_token * op.stride * op.stride;
  uint times = sequence.size * source_rows / op.bands;
  uint recalled = min (sequence.position, op.ring.positions);

  // A time or a band before the first wraps round, and so is past the last.
  vec4 y = constant4 (op.bias, quad);
  [[unroll]] for (uint tap = 0; tap < TAPS * BAND_TAPS; tap++) {
    uint time = row / bands * op.stride + tap / BAND_TAPS - TAPS / 2;
    uint band = row % bands * op.stride + tap % BAND_TAPS - BAND_TAPS / 2;
    vec4 x = vec4 (0);
    if (time < times && band < op.bands)
      x = source4[at4 (op.source, sequence.start * source_rows + time * op.bands + band, quad)];
    else if (time + recalled < recalled)
      x = ring4[ring_row (sequence, sequence.position + time) + quad];
    y += x * constant4 (op.weights, tap * quads + quad);
  }
  store4 (op.target, token * op.rows_a_token + cell / quads, quad, activate4 (ACTIVATION, y));
}
