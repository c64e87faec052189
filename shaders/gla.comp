// S = diag (g) S + k v' and y = scale q' S; see RlxGla
//
// Inputs are [token][head][channel] and the state is [head][key][value]. A workgroup owns COLUMNS
// values of one head of one sequence. Each thread keeps up to OWNED keys of one value in registers
// over all of the tokens.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout (push_constant) uniform Push { RlxVkGlaPush op; };
layout (binding = RLX_VK_BIND_STATE) buffer State { float state[]; };
layout (constant_id = RLX_VK_SPEC_DEPTH) const uint KEYS = 64;
layout (constant_id = RLX_VK_SPEC_COLUMNS) const uint COLUMNS = 64;

const uint PARTS = THREADS / COLUMNS, OWNED = (KEYS + PARTS - 1) / PARTS;
const uint LOADS = (KEYS + THREADS - 1) / THREADS;

// Each key channel's kept share, key and scaled query.
shared vec4 channels[KEYS];
shared float reads[THREADS];

vec3 next_channels[LOADS];
float next_value;

void
fetch (uint row, uint column)
{
  uint head = gl_WorkGroupID.y, group = head / op.heads_a_group;
  [[unroll]] for (uint i = 0; i < LOADS; i++) {
    uint key = min (thread + i * THREADS, KEYS - 1);
    next_channels[i] = vec3 (source[at (op.decay, row, group * KEYS + key)],
                             source[at (op.key, row, group * KEYS + key)],
                             source[at (op.query, row, head * KEYS + key)]);
  }
  next_value = source[at (op.value, row, group * op.values + min (column, op.values - 1))];
}

float
kept_share (float decay)
{
  float log_sigmoid = min (decay, 0) - log (1 + exp (-abs (decay)));
  return exp (max (log_sigmoid * op.decay_scale, op.least_log_decay));
}

void
main ()
{
  if (gl_WorkGroupID.x >= sequence_count)
    return;
  RlxVkSequence sequence = sequences[gl_WorkGroupID.x];
  uint column = gl_WorkGroupID.z * COLUMNS + thread % COLUMNS, first_key = thread / COLUMNS * OWNED;
  uint first_cell = sequence.slot_offset + op.state + gl_WorkGroupID.y * KEYS * op.values + column;
  uint last_row = sequence.start + sequence.size - 1;
  bool has_column = column < op.values;

  fetch (sequence.start, column);
  float cells[OWNED];
  [[unroll]] for (uint i = 0; i < OWNED; i++) {
    bool is_kept = has_column && first_key + i < KEYS && !has_flag (sequence, RLX_VK_RESET);
    cells[i] = is_kept ? state[first_cell + (first_key + i) * op.values] : 0;
  }

  for (uint row = sequence.start; row <= last_row; row++) {
    float value = next_value;
    [[unroll]] for (uint i = 0; i < LOADS; i++) {
      vec3 channel = next_channels[i];
      if (thread + i * THREADS < KEYS)
        channels[thread + i * THREADS] =
            vec4 (kept_share (channel.x), channel.y, channel.z * op.scale, 0);
    }
    fetch (min (row + 1, last_row), column);
    barrier ();

    vec4 read = vec4 (0);
    [[unroll]] for (uint i = 0; i < OWNED; i++) {
      vec4 channel = first_key + i < KEYS ? channels[min (first_key + i, KEYS - 1)] : vec4 (0);
      cells[i] = cells[i] * channel.x + channel.y * value;
      read[i % 4] += cells[i] * channel.z;
    }
    reads[thread] = sum4 (read);
    barrier ();

    if (thread < COLUMNS && has_column) {
      float y = 0;
      [[unroll]] for (uint part = 0; part < PARTS; part++)
        y += reads[part * COLUMNS + thread];
      target[at (op.target, row, gl_WorkGroupID.y * op.values + column)] = y;
    }
  }

  [[unroll]] for (uint i = 0; i < OWNED; i++)
    if (has_column && first_key + i < KEYS && !has_flag (sequence, RLX_VK_NO_COMMIT))
      state[first_cell + (first_key + i) * op.values] = cells[i];
}
