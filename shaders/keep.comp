// Copies the rows within each sequence's extent to its ring, which keeps the last of them
//
// A workgroup owns one token.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "ring.glsl"

void
main ()
{
  uint row = gl_WorkGroupID.x;
  if (row >= token_count)
    return;
  RlxVkSequence sequence = tokens[row].sequence;
  uint place = row - sequence.start;
  if (has_flag (sequence, RLX_VK_NO_COMMIT) || place >= sequence.extent
      || place + op.ring.positions < sequence.extent)
    return;
  for (uint quad = thread; quad < op.width / 4; quad += THREADS)
    ring4[ring_row (sequence, sequence.position + place) + quad] =
        source4[at4 (op.source, row, quad)];
}
