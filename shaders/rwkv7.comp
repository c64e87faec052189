// S = S diag (w) - (S e) (e * rate)' + v k' and y = (norm (S r) + bonus v) * gate; see RlxRwkv7
//
// Inputs are [token][head][channel] and the state is [head][key][value]. A workgroup owns one head
// of one sequence. PARTS threads keep one value's row of S in registers over all of the tokens.
// Tokens come CHUNK at a time: the work before and after the recurrence is spread over all of their
// quads, and with one part the recurrence needs no barrier.
//
// With RANKS the step has one token, and the workgroup also runs its head's share of the low-rank
// products in f16 that make the decay, the rate, the gate and the value gate. That saves a dispatch.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout (push_constant) uniform Push { RlxVkRwkv7Push op; };
layout (binding = RLX_VK_BIND_STATE) buffer State { float state[]; };
// These are not read-only, so that their loads stay early.
layout (binding = RLX_VK_BIND_WEIGHTS) buffer WeightCells { uvec4 weight_cells[]; };
layout (binding = RLX_VK_BIND_CONSTANTS) buffer EarlyConstants { float early_constants[]; };
layout (constant_id = RLX_VK_SPEC_RANKS) const uint RANKS = 0; // a byte for each, which counts cells
layout (constant_id = RLX_VK_SPEC_DEPTH) const uint SIZE = 64;
layout (constant_id = RLX_VK_SPEC_ROWS) const uint CHUNK = 1;
layout (constant_id = RLX_VK_SPEC_RESIDUAL) const bool HAS_FIRST_VALUE = false;

const uint PARTS = THREADS / SIZE, QUADS = SIZE / 4, OWNED = QUADS / PARTS;
const uint CELLS = CHUNK * QUADS, LOADS = (CELLS + THREADS - 1) / THREADS;

// Each is [token][quad]. The erased direction is not yet of length 1.
shared vec4 kept[CELLS], erases[CELLS], removed[CELLS], keys[CELLS], receptances[CELLS];
// A quad's parts of that direction's squared length, and of the bonus.
shared float squares[CELLS], bonuses[CELLS];
// [token][value], which the first part's reads replace.
shared float reads[PARTS * CHUNK * SIZE];
shared vec2 exchange[PARTS > 1 ? THREADS : 1];
// [part][channel], and then [channel]. Each has the four products.
shared vec4 widened[RANKS > 0 ? THREADS : 1];

struct Quad {
  vec4 receptance, key, value, decay, rate, gate, first_value, value_gate;
};

Quad next[LOADS];
vec4 values[LOADS], gates[LOADS];

#define head_quad (gl_WorkGroupID.y * QUADS + thread % QUADS)

void
fetch (uint first_row, uint last_row)
{
  if (CELLS < THREADS && thread >= CELLS)
    return;
  [[unroll]] for (uint i = 0; i < LOADS; i++) {
    uint row = min (first_row + (thread + i * THREADS) / QUADS, last_row);
#define load(view) scratch4[at4 (view, row, head_quad)]
#define load_gate(view) (RANKS == 0 ? load (view) : vec4 (0))
    next[i] = Quad (load (op.receptance), load (op.key), load (op.value), load_gate (op.decay),
                    load_gate (op.rate), load_gate (op.gate),
                    HAS_FIRST_VALUE ? load (op.first_value) : vec4 (0),
                    HAS_FIRST_VALUE ? load_gate (op.value_gate) : vec4 (0));
  }
}

const uint TURNS = RLX_VK_LOW_RANK_TURNS;
uvec4 low_rank_weights[4 * TURNS];
vec4 low_rank_biases, narrow_quad;

#define rank_cells(i) (RANKS >> 8 * (i) & 255)
#define rank_cell(turn) (thread % PARTS + (turn) * PARTS)
#define width op.target.stride

const uint NARROW_CELLS = rank_cells (0) + rank_cells (1) + rank_cells (2) + rank_cells (3);

// [the first quad of a cell, or its second][cell]
shared vec4 narrow[2 * NARROW_CELLS + 1];

void
fetch_low_rank ()
{
  uint channel = gl_WorkGroupID.y * SIZE + thread / PARTS, first = op.weights / 8;
  [[unroll]] for (uint i = 0; i < 4; i++) {
    [[unroll]] for (uint turn = 0; turn < TURNS; turn++) {
      if (turn * PARTS < rank_cells (i))
        low_rank_weights[i * TURNS + turn] = weight_cells[first + channel * rank_cells (i) + min (rank_cell (turn), rank_cells (i) - 1)];
    }
    low_rank_biases[i] = rank_cells (i) > 0 ? early_constants[op.biases + i * width + channel] : 0;
    first += width * rank_cells (i);
  }
  narrow_quad = scratch4[op.narrow / 4 + min (thread, 2 * NARROW_CELLS - 1)];
}

void
widen_gates ()
{
  if (thread < 2 * NARROW_CELLS)
    narrow[thread % 2 * NARROW_CELLS + thread / 2] = narrow_quad;
  barrier ();
  vec4 sums = thread % PARTS == 0 ? low_rank_biases : vec4 (0);
  uint first = 0;
  [[unroll]] for (uint i = 0; i < 4; i++) {
    [[unroll]] for (uint turn = 0; turn < TURNS; turn++) {
      uvec4 weights = low_rank_weights[i * TURNS + turn];
      uint cell = first + rank_cell (turn);
      if (turn * PARTS < rank_cells (i) && rank_cell (turn) < rank_cells (i))
        sums[i] += dot (narrow[cell], from_halves (weights.xy)) + dot (narrow[NARROW_CELLS + cell], from_halves (weights.zw));
    }
    first += rank_cells (i);
  }
  widened[thread % PARTS * SIZE + thread / PARTS] = sums;
  barrier ();
  if (thread < SIZE) {
    sums = vec4 (0);
    [[unroll]] for (uint part = 0; part < PARTS; part++)
      sums += widened[part * SIZE + thread];
    widened[thread] = vec4 (sigmoid (sums.x), sigmoid (sums.y), sums.z, sigmoid (sums.w));
  }
  barrier ();
  if (thread >= CELLS)
    return;
  [[unroll]] for (uint j = 0; j < 4; j++) {
    vec4 own = widened[4 * (thread % QUADS) + j];
    next[0].decay[j] = own.x;
    next[0].rate[j] = own.y;
    next[0].gate[j] = own.z;
    next[0].value_gate[j] = HAS_FIRST_VALUE ? own.w : 0;
  }
}

void
share_chunk (vec4 erase_scale, vec4 rate_mix, vec4 bonus)
{
  [[unroll]] for (uint i = 0; i < LOADS; i++) {
    uint cell = thread + i * THREADS;
    Quad x = next[i];
    values[i] = x.value + (x.first_value - x.value) * x.value_gate;
    gates[i] = x.gate;
    if (cell >= CELLS)
      continue;
    vec4 erase = x.key * erase_scale, key = x.key * (1 + (x.rate - 1) * rate_mix);
    kept[cell] = exp (-0.60653066 * x.decay);
    erases[cell] = erase;
    removed[cell] = erase * x.rate;
    keys[cell] = key;
    receptances[cell] = x.receptance;
    squares[cell] = dot (erase, erase);
    bonuses[cell] = dot (x.receptance * key, bonus);
    [[unroll]] for (uint j = 0; j < 4; j++)
      reads[4 * cell + j] = values[i][j];
  }
}

vec4 cells[OWNED];

void
advance (uint token)
{
  uint first = token * QUADS + thread / SIZE * OWNED;
  float value = reads[token * SIZE + thread % SIZE], square = 0;
  vec4 along = vec4 (0), read = vec4 (0);
  [[unroll]] for (uint j = 0; j < OWNED; j++) {
    along += cells[j] * erases[first + j];
    square += squares[first + j];
  }
  vec2 sums = vec2 (sum4 (along), square);
  if (PARTS > 1) {
    if (CHUNK > 1)
      barrier ();
    exchange[thread] = sums;
    barrier ();
    sums = vec2 (0);
    [[unroll]] for (uint part = 0; part < PARTS; part++)
      sums += exchange[part * SIZE + thread % SIZE];
  }
  // The direction stands twice in the update, so its squared length normalises both.
  float erased = sums.x / max (sums.y, 1e-24);
  [[unroll]] for (uint j = 0; j < OWNED; j++) {
    cells[j] = cells[j] * kept[first + j] + (value * keys[first + j] - erased * removed[first + j]);
    read += cells[j] * receptances[first + j];
  }
  reads[(thread / SIZE * CHUNK + token) * SIZE + thread % SIZE] = sum4 (read);
}

vec4
read_quad (uint cell)
{
  vec4 sum = vec4 (0);
  [[unroll]] for (uint i = 0; i < 4 * PARTS; i++)
    sum[i % 4] += reads[i / 4 * CHUNK * SIZE + 4 * cell + i % 4];
  return sum;
}

// Each quad's mean and its squares about that add up to the head's, with nothing to cancel out.
void
store_chunk (uint first_row, uint count, vec4 weight, vec4 bias)
{
  vec4 own[LOADS];
  [[unroll]] for (uint i = 0; i < LOADS; i++) {
    uint cell = thread + i * THREADS;
    if (cell >= CELLS)
      continue;
    own[i] = read_quad (cell);
    float mean = sum4 (own[i]) / 4;
    kept[cell] = vec4 (mean, dot (own[i] - mean, own[i] - mean), bonuses[cell], 0);
  }
  barrier ();
  [[unroll]] for (uint i = 0; i < LOADS; i++) {
    uint token = (thread + i * THREADS) / QUADS;
    if (token >= count)
      continue;
    float pivot = kept[token * QUADS].x;
    vec4 sums = vec4 (0);
    [[unroll]] for (uint j = 0; j < QUADS; j++) {
      vec4 part = kept[token * QUADS + j];
      sums += vec4 (part.x - pivot, part.yz, (part.x - pivot) * (part.x - pivot));
    }
    float offset = sums.x / QUADS, variance = sums.y / SIZE + max (sums.w / QUADS - offset * offset, 0);
    vec4 y = (own[i] - pivot - offset) * inversesqrt (variance + op.norm.epsilon) * weight + bias;
    store4 (op.target, first_row + token, head_quad, (y + sums.z * values[i]) * gates[i]);
  }
}

void
main ()
{
  RlxVkSequence sequence = sequences[gl_WorkGroupID.x];
  vec4 erase_scale = early_constant4 (op.erase_scale, head_quad), bonus = early_constant4 (op.bonus, head_quad);
  vec4 weight = early_constant4 (op.norm.weight, head_quad), bias = early_constant4 (op.norm.bias, head_quad);
  vec4 rate_mix = early_constant4 (op.rate_mix, head_quad);
  if (RANKS > 0)
    fetch_low_rank ();
  else if (gl_WorkGroupID.x >= sequence_count)
    return;
  uint first_row = RANKS > 0 ? 0 : sequence.start, last_row = RANKS > 0 ? 0 : first_row + sequence.size - 1;
  uint first_cell = sequence.slot_offset + op.state
                    + (gl_WorkGroupID.y * SIZE + thread / SIZE * 4 * OWNED) * SIZE + thread % SIZE;

  fetch (first_row, last_row);
  [[unroll]] for (uint j = 0; j < 4 * OWNED; j++) {
    float cell = state[first_cell + j * SIZE];
    cells[j / 4][j % 4] = has_flag (sequence, RLX_VK_RESET) ? 0 : cell;
  }
  if (RANKS > 0)
    widen_gates ();

  for (uint row = first_row; row <= last_row; row += CHUNK) {
    uint count = min (last_row + 1 - row, CHUNK);
    if (CHUNK == 1 && row > first_row)
      fetch (row, last_row);
    share_chunk (erase_scale, rate_mix, bonus);
    if (CHUNK > 1 && row + CHUNK <= last_row)
      fetch (row + CHUNK, last_row);
    barrier ();
    [[dont_unroll]] for (uint token = 0; token < count; token++)
      advance (token);
    barrier ();
    store_chunk (row, count, weight, bias);
    barrier ();
  }

  if (!has_flag (sequence, RLX_VK_NO_COMMIT)) {
    [[unroll]] for (uint j = 0; j < 4 * OWNED; j++)
      state[first_cell + j * SIZE] = cells[j / 4][j % 4];
  }
}
