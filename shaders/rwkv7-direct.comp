// S = S diag (w) - (S e) (e * rate)' + v k' and y = S r, with no shared memory; see RlxRwkv7
//
// Inputs are [token][head][channel] and the state is [head][key][value]. LANES threads own a quad of
// one head's values in one sequence, and split the keys. They keep that part of S in registers over
// all of the tokens. rwkv7-gate.comp then finishes y.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "lanes.glsl"
#include "rwkv7.glsl"

layout (binding = RLX_VK_BIND_STATE) buffer State { vec4 state4[]; };

// The values of four keys.
mat4 cells[OWNED];

void
advance (uint row, uint value_quad)
{
  vec4 along = vec4 (0), read = vec4 (0);
  float square = 0;
  [[unroll]] for (uint i = 0; i < OWNED; i++) {
    vec4 erase = load (op.key, row, own_quad (i)) * constant4 (op.erase_scale, own_quad (i));
    along += cells[i] * erase * float (owns (i));
    square += dot (erase, erase) * float (owns (i));
  }
  // The direction stands twice in the update, so its squared length normalises both.
  vec4 erased = lanes_sum (along, LANES) / max (lanes_sum (square, LANES), 1e-24);

  vec4 value = load_value (row, value_quad);
  [[unroll]] for (uint i = 0; i < OWNED; i++) {
    uint quad = own_quad (i);
    vec4 kept = exp (-0.60653066 * load (op.decay, row, quad)), key = load_key (row, quad);
    vec4 removed = load (op.key, row, quad) * constant4 (op.erase_scale, quad) * load (op.rate, row, quad);
    [[unroll]] for (uint j = 0; j < 4; j++)
      cells[i][j] = cells[i][j] * kept[j] + (value * key[j] - erased * removed[j]);
    read += cells[i] * load (op.receptance, row, quad) * float (owns (i));
  }
  read = lanes_sum (read, LANES);
  if (lane == 0)
    target4[at4 (op.target, row, value_quad)] = read;
}

void
main ()
{
  uint value = gl_WorkGroupID.z * (THREADS / LANES) + thread / LANES;
  if (gl_WorkGroupID.x >= sequence_count || value >= QUADS)
    return;
  RlxVkSequence sequence = sequences[gl_WorkGroupID.x];
  uint first_cell = (sequence.slot_offset + op.state) / 4 + value;

  [[unroll]] for (uint i = 0; i < 4 * OWNED; i++) {
    vec4 cell = state4[first_cell + (4 * own_quad (i / 4) + i % 4) * QUADS];
    cells[i / 4][i % 4] = has_flag (sequence, RLX_VK_RESET) ? vec4 (0) : cell;
  }
  [[dont_unroll]] for (uint row = sequence.start; row < sequence.start + sequence.size; row++)
    advance (row, gl_WorkGroupID.y * QUADS + value);
  [[unroll]] for (uint i = 0; i < 4 * OWNED; i++) {
    if (owns (i / 4) && !has_flag (sequence, RLX_VK_NO_COMMIT))
      state4[first_cell + (4 * own_quad (i / 4) + i % 4) * QUADS] = cells[i / 4][i % 4];
  }
}
