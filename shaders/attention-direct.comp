// y = softmax (scale q k' + bias) v, straight from the cache of the GPU
//
// The keys are the step's own. With CACHE_BITS they are a stream's KV cache, up to the query's own
// or all of them in cross attention. With RECALLS they are a ring's, and then the step's own.
//
// LANES threads form a team, and split the columns of a head. TEAMS of them split the keys of one
// query, and each takes TURNS at a time. Only a query of more than SUBGROUP threads needs shared
// memory, and it has a workgroup to itself. With SPLITS it has so many, one at each z, whose results
// attention-join.comp adds up.
//
// With STORES the step has one token, whose key and value are not in the cache until this puts them.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "attention.glsl"
#include "cache.glsl"
#include "lanes.glsl"

layout (constant_id = RLX_VK_SPEC_ACROSS) const uint LANES = 8;
layout (constant_id = RLX_VK_SPEC_MEMBERS) const uint TEAMS = 1;
layout (constant_id = RLX_VK_SPEC_TURNS) const uint TURNS = 2;
layout (constant_id = RLX_VK_SPEC_COLUMNS) const uint SUBGROUP = 16;
layout (constant_id = RLX_VK_SPEC_STORES) const bool STORES = false;

// The quads in a cell of keys, the cells in a head, and those that a thread owns.
const uint SPAN = (CACHE_BITS > 0 ? CACHE_BITS : INPUT_BITS) == 16 ? 2 : 1;
const uint CELLS = QUADS / SPAN, OWNED = (CELLS + LANES - 1) / LANES;
const uint PARTS = (TEAMS * LANES + SUBGROUP - 1) / SUBGROUP;

layout (binding = RLX_VK_BIND_STATE) readonly buffer CacheCells { uvec4 cache_cells[]; };

shared vec4 part_sums[PARTS > 1 ? PARTS * QUADS : 1];
shared vec2 part_weights[PARTS];

#define lane (thread % LANES)
#define owns(i) (CELLS % LANES == 0 || lane + (i) * LANES < CELLS)
#define own_cell(i) min (lane + (i) * LANES, CELLS - 1)

RlxVkSequence sequence;
vec4 query[OWNED * SPAN], mixed[OWNED * SPAN];
uvec4 new_keys[OWNED], new_values[OWNED];
float top = NO_SCORE, total = 0;
// One turn is for a GPU short of registers, and a loop for the ring's keys alone needs fewer.
const bool RING_APART = RECALLS && TURNS == 1;
bool is_in_ring = true;

// V's heads are counted on from K's. Where there is a cache a key is a position, and else a row.
uvec4
load_cell (uint key, uint head, uint cell)
{
  if (CACHE_BITS > 0 && (!RECALLS || (RING_APART ? is_in_ring : key < sequence.position)))
    return cache_cells[cache_head (sequence, RECALLS ? key % op.cache.positions : key, head) / SPAN + cell];
  uint row = RECALLS ? sequence.start + key - sequence.position : key;
  return source_cells[at_cell (op.source, row, (op.query_heads + head) * DEPTH) + cell];
}

vec4
quad_of (uvec4 cell, uint quad)
{
  return SPAN == 1 ? uintBitsToFloat (cell) : from_halves (quad == 0 ? cell.xy : cell.zw);
}

void
load_query (uint row)
{
  uint start = at_cell (op.source, row, 4 * query_quad);
  [[unroll]] for (uint i = 0; i < OWNED * SPAN; i++) {
    uint cell = own_cell (i / SPAN);
    vec4 q = INPUT_BITS == 16 ? quad_of (source_cells[start + cell], i % SPAN)
                              : source4[start + cell * SPAN + i % SPAN];
    query[i] = owns (i / SPAN) ? q * op.scale : vec4 (0);
    mixed[i] = vec4 (0);
  }
}

// A cell of the token's own, as the cache will have it.
uvec4
load_new (uint head, uint cell)
{
  uint quad = at4 (op.source, 0, (op.query_heads + head) * QUADS + cell * SPAN);
  return SPAN == 2 ? to_octet (source4[quad], source4[quad + 1]) : floatBitsToUint (source4[quad]);
}

void
store_new (uint head, uint cell, uvec4 x)
{
  [[unroll]] for (uint j = 0; j < SPAN; j++)
    store_cached (cache_head (sequence, sequence.position, head) + cell * SPAN + j, quad_of (x, j));
}

void
rescale_to (float new_top)
{
  float factor = exp (top - new_top);
  top = new_top;
  total *= factor;
  [[unroll]] for (uint i = 0; i < OWNED * SPAN; i++)
    mixed[i] *= factor;
}

// Keys past the end repeat the last, and weigh nothing.
void
add_keys (uint row, uint own_key, uint first, uint end)
{
  uvec4 values[TURNS * OWNED];
  float scores[TURNS], new_top = top;
  [[unroll]] for (uint turn = 0; turn < TURNS; turn++) {
    uint key = min (first + turn * TEAMS, end - 1);
    vec4 products = vec4 (0);
    [[unroll]] for (uint i = 0; i < OWNED; i++) {
      uvec4 keys = load_cell (key, key_head, own_cell (i));
      values[turn * OWNED + i] = load_cell (key, op.key_heads + key_head, own_cell (i));
      if (STORES) {
        keys = key == own_key ? new_keys[i] : keys;
        values[turn * OWNED + i] = key == own_key ? new_values[i] : values[turn * OWNED + i];
      }
      [[unroll]] for (uint j = 0; j < SPAN; j++)
        products += query[i * SPAN + j] * quad_of (keys, j);
    }
    scores[turn] = sum4 (products) + (BIASED ? distance_bias (row, key - own_key) / LANES : 0);
  }
  [[unroll]] for (uint turn = 0; turn < TURNS; turn++) {
    float score = lanes_sum (scores[turn], LANES);
    scores[turn] = first + turn * TEAMS < end ? score : MASKED;
    new_top = max (new_top, scores[turn]);
  }

  rescale_to (new_top);
  [[unroll]] for (uint turn = 0; turn < TURNS; turn++) {
    float weight = exp (scores[turn] - top);
    total += weight;
    [[unroll]] for (uint i = 0; i < OWNED * SPAN; i++)
      mixed[i] += weight * quad_of (values[turn * OWNED + i / SPAN], i % SPAN);
  }
}

// Those of one subgroup.
void
join_teams ()
{
  const uint JOINED = TEAMS * LANES / PARTS;
  float new_top = top;
  [[unroll]] for (uint apart = LANES; apart < JOINED; apart *= 2)
    new_top = max (new_top, subgroupShuffleXor (new_top, apart));
  rescale_to (new_top);
  [[unroll]] for (uint apart = LANES; apart < JOINED; apart *= 2) {
    total += subgroupShuffleXor (total, apart);
    [[unroll]] for (uint i = 0; i < OWNED * SPAN; i++)
      mixed[i] += subgroupShuffleXor (mixed[i], apart);
  }
}

void
join_parts_and_store (uint row)
{
  [[unroll]] for (uint i = 0; i < OWNED * SPAN; i++) {
    if (thread % SUBGROUP < LANES && owns (i / SPAN))
      part_sums[thread / SUBGROUP * QUADS + own_cell (i / SPAN) * SPAN + i % SPAN] = mixed[i];
  }
  if (thread % SUBGROUP == 0)
    part_weights[thread / SUBGROUP] = vec2 (top, total);
  barrier ();

  for (uint quad = thread; quad < QUADS; quad += THREADS) {
    [[unroll]] for (uint part = 0; part < PARTS; part++)
      top = max (top, part_weights[part].x);
    vec4 sum = vec4 (0);
    total = 0;
    [[unroll]] for (uint part = 0; part < PARTS; part++) {
      float factor = exp (part_weights[part].x - top);
      total += factor * part_weights[part].y;
      sum += factor * part_sums[part * QUADS + quad];
    }
    if (SPLITS == 1) {
      store4 (op.target, row, query_quad + quad, sum / total);
    } else {
      scratch4[split_start (row, gl_WorkGroupID.z) + quad] = sum;
      if (quad == 0)
        scratch4[split_start (row, gl_WorkGroupID.z) + QUADS] = vec4 (top, total, 0, 0);
    }
  }
}

void
main ()
{
  uint row = gl_WorkGroupID.x * (THREADS / (TEAMS * LANES)) + thread / (TEAMS * LANES);
  // The step's buffers have room for the whole grid, so these loads need not wait for the count.
  uint team = thread / LANES % TEAMS, inside = min (row, op.most_rows - 1);
  sequence = tokens[inside].sequence;
  load_query (inside);
  [[unroll]] for (uint i = 0; STORES && i < OWNED; i++) {
    new_keys[i] = load_new (key_head, own_cell (i));
    new_values[i] = load_new (op.key_heads + key_head, own_cell (i));
  }
  if (row >= token_count)
    return;

  uint own_key = CACHE_BITS > 0 ? sequence.position + row - sequence.start : row;
  uvec2 keys = CACHE_BITS > 0 ? visible_positions (sequence, own_key) : visible_rows (row);
  if (RING_APART) {
    [[dont_unroll]] for (uint first = keys.x; first < sequence.position; first += TEAMS)
      add_keys (row, own_key, first + team, sequence.position);
    keys.x = max (keys.x, sequence.position);
    is_in_ring = false;
  }
  if (SPLITS > 1)
    keys.x += gl_WorkGroupID.z * TURNS * TEAMS;
  [[dont_unroll]] for (uint first = keys.x; first < keys.y; first += SPLITS * TURNS * TEAMS)
    add_keys (row, own_key, first + team, keys.y);
  [[unroll]] for (uint i = 0; STORES && i < OWNED; i++) {
    if (team == 0 && owns (i) && gl_WorkGroupID.y % (op.query_heads / op.key_heads) == 0) {
      store_new (key_head, own_cell (i), new_keys[i]);
      store_new (op.key_heads + key_head, own_cell (i), new_values[i]);
    }
  }

  if (TEAMS > 1)
    join_teams ();
  if (PARTS > 1) {
    join_parts_and_store (row);
    return;
  }
  [[unroll]] for (uint i = 0; i < OWNED * SPAN; i++) {
    if (team == 0 && owns (i / SPAN))
      store4 (op.target, row, query_quad + own_cell (i / SPAN) * SPAN + i % SPAN, mixed[i] / total);
  }
}
