// S = S diag (w) - (S e) (e * rate)' + v k' and y = (norm (S r) + bonus v) * gate; see RlxRwkv7
//
// Inputs are [token][head][channel] and the state is [head][key][value]. A workgroup owns one head
// of one sequence. Each thread keeps one value's row of S in registers over all of the tokens.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout (push_constant) uniform Push { RlxVkRwkv7Push op; };
layout (binding = RLX_VK_BIND_STATE) buffer State { float state[]; };

const uint SIZE = THREADS;

// What each key channel contributes: kept share, erased direction times its rate, key, receptance.
shared vec4 channels[SIZE];
// The erased direction, not yet of length 1, and the channel's part of the bonus.
shared vec2 erase_and_bonus[SIZE];
shared float reads[SIZE];

struct Token {
  float receptance, key, value, decay, rate, gate;
};

Token
load_token (uint row, uint column)
{
  Token token = Token (source[at (op.receptance, row, column)], source[at (op.key, row, column)],
                       source[at (op.value, row, column)], source[at (op.decay, row, column)],
                       source[at (op.rate, row, column)], source[at (op.gate, row, column)]);
  if (op.first_value.offset != RLX_VK_NONE)
    token.value += (source[at (op.first_value, row, column)] - token.value)
                   * source[at (op.value_gate, row, column)];
  return token;
}

float
normalize_read (float read)
{
  vec4 sums = vec4 (0), squares = vec4 (0);
  [[unroll]] for (uint j = 0; j < SIZE; j++)
    sums[j % 4] += reads[j];
  float mean = sum4 (sums) / SIZE;
  [[unroll]] for (uint j = 0; j < SIZE; j++)
    squares[j % 4] += (reads[j] - mean) * (reads[j] - mean);
  return (read - mean) * inversesqrt (sum4 (squares) / SIZE + op.norm.epsilon);
}

void
main ()
{
  if (gl_WorkGroupID.x >= sequence_count)
    return;
  RlxVkSequence sequence = sequences[gl_WorkGroupID.x];
  uint column = gl_WorkGroupID.y * SIZE + thread, last_row = sequence.start + sequence.size - 1;
  uint first_cell = sequence.slot_offset + op.state + gl_WorkGroupID.y * SIZE * SIZE + thread;
  float erase_scale = constants[op.erase_scale + column],
        rate_mix = constants[op.rate_mix + column];
  float bonus_scale = constants[op.bonus + column];
  float norm_weight = constants[op.norm.weight + column],
        norm_bias = constants[op.norm.bias + column];

  Token next = load_token (sequence.start, column);
  float cells[SIZE];
  [[unroll]] for (uint j = 0; j < SIZE; j++) {
    float cell = state[first_cell + j * SIZE];
    cells[j] = has_flag (sequence, RLX_VK_RESET) ? 0 : cell;
  }

  for (uint row = sequence.start; row <= last_row; row++) {
    Token token = next;
    next = load_token (min (row + 1, last_row), column);
    float erase = token.key * erase_scale, key = token.key * (1 + (token.rate - 1) * rate_mix);
    channels[thread] =
        vec4 (exp (-0.60653066 * token.decay), erase * token.rate, key, token.receptance);
    erase_and_bonus[thread] = vec2 (erase, token.receptance * key * bonus_scale);
    barrier ();

    vec4 along = vec4 (0), squares = vec4 (0), bonus = vec4 (0), read = vec4 (0);
    [[unroll]] for (uint j = 0; j < SIZE; j++) {
      vec2 channel = erase_and_bonus[j];
      along[j % 4] += cells[j] * channel.x;
      squares[j % 4] += channel.x * channel.x;
      bonus[j % 4] += channel.y;
    }
    // The direction stands twice in the update, so its squared length normalises both.
    float erased = sum4 (along) / max (sum4 (squares), 1e-24);
    [[unroll]] for (uint j = 0; j < SIZE; j++) {
      vec4 channel = channels[j];
      cells[j] = cells[j] * channel.x - erased * channel.y + token.value * channel.z;
      read[j % 4] += cells[j] * channel.w;
    }
    reads[thread] = sum4 (read);
    barrier ();

    float y = normalize_read (sum4 (read)) * norm_weight + norm_bias;
    target[at (op.target, row, column)] = (y + sum4 (bonus) * token.value) * token.gate;
  }

  if (!has_flag (sequence, RLX_VK_NO_COMMIT)) {
    [[unroll]] for (uint j = 0; j < SIZE; j++)
      state[first_cell + j * SIZE] = cells[j];
  }
}
