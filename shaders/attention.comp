// y = softmax (scale q k' + bias) v, by flash attention
//
// A workgroup owns QUERIES neighbouring tokens of one head, whichever sequences they are in, and
// walks the keys that any of them sees, KEYS at a time. LANES threads share a query: they split the
// keys to score them, and the columns to sum the values.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "attention.glsl"

layout (constant_id = RLX_VK_SPEC_COLUMNS) const uint KEYS = 16;

const uint QUERIES = RLX_VK_ATTENTION_QUERIES, LANES = THREADS / QUERIES;
const uint OWN_KEYS = (KEYS + LANES - 1) / LANES, OWN_QUADS = (QUADS + LANES - 1) / LANES;
const uint LOADS = (KEYS * QUADS + THREADS - 1) / THREADS;

shared vec4 key_tile[KEYS][QUADS + 1];
shared vec4 value_tile[KEYS][QUADS];
shared float scores[QUERIES][KEYS + 1];

vec4 next_keys[LOADS], next_values[LOADS];

void
fetch (uint first_key, uint end)
{
  [[unroll]] for (uint i = 0; i < LOADS; i++) {
    uint cell = thread + i * THREADS;
    uint quad = at4 (op.source, min (first_key + cell / QUADS, end - 1), cell % QUADS);
    next_keys[i] = source4[quad + key_quad];
    next_values[i] = source4[quad + value_quad];
  }
}

// See spans_sequences.
void
move_nans_to_keys ()
{
  const uint EXPONENT = 0x7f800000, NAN = 0x7fc00000;
  [[unroll]] for (uint i = 0; i < LOADS; i++) {
    if (any (equal (floatBitsToUint (next_values[i]) & EXPONENT, uvec4 (EXPONENT)))) {
      next_keys[i] = uintBitsToFloat (floatBitsToUint (next_keys[i]) | NAN);
      next_values[i] = vec4 (0);
    }
  }
}

void
fill_tiles ()
{
  [[unroll]] for (uint i = 0; i < LOADS; i++) {
    uint cell = thread + i * THREADS;
    if (cell < KEYS * QUADS) {
      key_tile[cell / QUADS][cell % QUADS] = next_keys[i];
      value_tile[cell / QUADS][cell % QUADS] = next_values[i];
    }
  }
}

void
score_keys (uint row, uvec2 visible, uint first_key)
{
  uint lane = thread % LANES, query = at4 (op.source, row, query_quad);
  float sums[OWN_KEYS];
  [[unroll]] for (uint i = 0; i < OWN_KEYS; i++)
    sums[i] = 0;
  for (uint quad = 0; quad < QUADS; quad++) {
    vec4 q = source4[query + quad];
    [[unroll]] for (uint i = 0; i < OWN_KEYS; i++)
      sums[i] += dot (q, key_tile[min (lane + i * LANES, KEYS - 1)][quad]);
  }
  [[unroll]] for (uint i = 0; i < OWN_KEYS; i++) {
    uint key = lane + i * LANES;
    float score = sums[i] * op.scale + (BIASED ? distance_bias (row, first_key + key - row) : 0);
    if (key < KEYS)
      scores[thread / LANES][key] =
          first_key + key - visible.x < visible.y - visible.x ? score : MASKED;
  }
}

void
main ()
{
  uint first_row = gl_WorkGroupID.x * QUERIES, query = thread / LANES, lane = thread % LANES;
  if (first_row >= token_count)
    return;
  uint last_row = min (first_row + QUERIES, token_count) - 1,
       row = min (first_row + query, last_row);
  uvec2 visible = visible_rows (row);
  uint begin = visible_rows (first_row).x, end = visible_rows (last_row).y;
  bool is_shared = spans_sequences (first_row, last_row);

  float top = NO_SCORE, total = 0;
  vec4 mixed[OWN_QUADS];
  [[unroll]] for (uint i = 0; i < OWN_QUADS; i++)
    mixed[i] = vec4 (0);

  fetch (begin, end);
  for (uint first_key = begin; first_key < end; first_key += KEYS) {
    [[dont_flatten]] if (is_shared)
      move_nans_to_keys ();
    fill_tiles ();
    barrier ();
    fetch (first_key + KEYS, end);
    score_keys (row, visible, first_key);
    barrier ();

    float old_top = top;
    [[unroll]] for (uint key = 0; key < KEYS; key++)
      top = max (top, scores[query][key]);
    float rescale = exp (old_top - top);
    total *= rescale;
    [[unroll]] for (uint i = 0; i < OWN_QUADS; i++)
      mixed[i] *= rescale;
    for (uint key = 0; key < KEYS; key++) {
      float weight = exp (scores[query][key] - top);
      total += weight;
      [[unroll]] for (uint i = 0; i < OWN_QUADS; i++)
        mixed[i] += weight * value_tile[key][min (lane + i * LANES, QUADS - 1)];
    }
    barrier ();
  }

  [[unroll]] for (uint i = 0; i < OWN_QUADS; i++) {
    uint quad = lane + i * LANES;
    if (quad < QUADS && first_row + query == row)
      store4 (op.target, row, query_quad + quad, mixed[i] / total);
  }
}
