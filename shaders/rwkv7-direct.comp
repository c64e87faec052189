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
#include "unroll.glsl"

layout (binding = RLX_VK_BIND_STATE) buffer State { vec4 state4[]; };

// On a board, a thread owns one quad of keys.
#define EACH_OWNED(statement)                                                                      \
  if (OWNED == 1) {                                                                                \
    uint i = 0;                                                                                    \
    statement;                                                                                     \
  } else {                                                                                         \
    [[unroll]] for (uint i = 0; i < OWNED; i++) statement;                                         \
  }

// The values of four keys.
mat4 cells[OWNED];

vec4
load_erase (uint row, uint quad)
{
  return load (op.key, row, quad) * constant4 (op.erase_scale, quad);
}

void
project (uint i, uint row, inout vec4 along, inout float square)
{
  vec4 erase = load_erase (row, own_quad (i)) * float (owns (i));
  along += cells[i] * erase;
  square += dot (erase, erase);
}

// Returns what these keys add to y.
vec4
update (uint i, uint row, vec4 value, vec4 erased)
{
  uint quad = own_quad (i);
  vec4 kept = exp (-0.60653066 * load (op.decay, row, quad)), key = load_key (row, quad);
  vec4 removed = load_erase (row, quad) * load (op.rate, row, quad);
  UNROLLED (j, 4, cells[i][j] = cells[i][j] * kept[j] + (value * key[j] - erased * removed[j]));
  return cells[i] * load (op.receptance, row, quad) * float (owns (i));
}

void
advance (uint row, uint value_quad)
{
  vec4 along = vec4 (0), read = vec4 (0);
  float square = 0;
  EACH_OWNED (project (i, row, along, square));
  // The direction stands twice in the update, so its squared length normalises both.
  vec4 erased = lanes_sum (along, LANES) / max (lanes_sum (square, LANES), 1e-24);

  vec4 value = load_value (row, value_quad);
  EACH_OWNED (read += update (i, row, value, erased));
  read = lanes_sum (read, LANES);
  if (lane == 0)
    target4[at4 (op.target, row, value_quad)] = read;
}

void
load_state (uint i, uint first_cell, bool is_reset)
{
  UNROLLED (j, 4, cells[i][j] = state4[first_cell + (4 * own_quad (i) + j) * QUADS]);
  if (is_reset)
    cells[i] = mat4 (0);
}

void
store_state (uint i, uint first_cell)
{
  if (owns (i))
    UNROLLED (j, 4, state4[first_cell + (4 * own_quad (i) + j) * QUADS] = cells[i][j]);
}

void
main ()
{
  uint value = gl_WorkGroupID.z * (THREADS / LANES) + thread / LANES;
  if (gl_WorkGroupID.x >= sequence_count || value >= QUADS)
    return;
  RlxVkSequence sequence = sequences[gl_WorkGroupID.x];
  uint first_cell = (sequence.slot_offset + op.state) / 4 + value;

  EACH_OWNED (load_state (i, first_cell, has_flag (sequence, RLX_VK_RESET)));
  [[dont_unroll]] for (uint row = sequence.start; row < sequence.start + sequence.size; row++)
    advance (row, gl_WorkGroupID.y * QUADS + value);
  if (!has_flag (sequence, RLX_VK_NO_COMMIT))
    EACH_OWNED (store_state (i, first_cell));
}
