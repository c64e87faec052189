// y = softmax (scale q k' + bias) v, over keys that a stream has kept
//
// Those are its cache's up to the query's own, or all of them in cross attention. With RECALLS they
// are a ring's, and then all of the sequence's own.
//
// A workgroup owns one head of one token, and takes THREADS keys at a time. Each thread scores one.
// To sum the values, TEAMS of threads split the keys, and the threads of a team the columns.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "attention.glsl"
#include "cache.glsl"

const uint TEAMS = THREADS / QUADS, IN_FLIGHT = 8;

shared vec4 query[QUADS];
shared float scores[THREADS];
shared float part_tops[THREADS / 8];
shared vec4 team_sums[THREADS];
shared float team_totals[THREADS];

float
top_score ()
{
  if (thread < THREADS / 8) {
    float top = NO_SCORE;
    [[unroll]] for (uint i = 0; i < 8; i++)
      top = max (top, scores[thread + i * (THREADS / 8)]);
    part_tops[thread] = top;
  }
  barrier ();
  float top = NO_SCORE;
  [[unroll]] for (uint i = 0; i < THREADS / 8; i++)
    top = max (top, part_tops[i]);
  return top;
}

// V's heads are counted on from K's.
vec4
load_quad (RlxVkSequence sequence, uint position, uint head, uint quad)
{
  if (RECALLS && position >= sequence.position)
    return source4[at4 (op.source, sequence.start + position - sequence.position,
                        (op.query_heads + head) * QUADS + quad)];
  return load_cached (cache_head (sequence, RECALLS ? position % op.cache.positions : position, head)
                      + quad);
}

void
main ()
{
  uint row = gl_WorkGroupID.x, team = thread / QUADS, own_quad = thread % QUADS;
  if (row >= token_count)
    return;
  RlxVkSequence sequence = tokens[row].sequence;
  uint position = sequence.position + row - sequence.start;
  uvec2 keys = visible_positions (sequence, position);
  if (thread < QUADS)
    query[thread] = source4[at4 (op.source, row, query_quad + thread)] * op.scale;

  float top = NO_SCORE, total = 0;
  vec4 mixed = vec4 (0);
  for (uint first = keys.x; first < keys.y; first += THREADS) {
    uint count = min (keys.y - first, THREADS);
    uint key = first + min (thread, count - 1);
    barrier ();
    vec4 products = vec4 (0);
    [[unroll]] for (uint quad = 0; quad < QUADS; quad++)
      products += query[quad] * load_quad (sequence, key, key_head, quad);
    float score = sum4 (products) + (BIASED ? distance_bias (row, key - position) : 0);
    scores[thread] = thread < count ? score : MASKED;
    barrier ();

    float old_top = top;
    top = max (top, top_score ());
    total *= exp (old_top - top);
    mixed *= exp (old_top - top);
    for (uint turn = 0; turn * TEAMS < count; turn += IN_FLIGHT) {
      [[unroll]] for (uint i = 0; i < IN_FLIGHT; i++) {
        uint index = (turn + i) * TEAMS + team, held = min (index, count - 1);
        float weight = index < count ? exp (scores[held] - top) : 0;
        total += weight;
        mixed += weight * load_quad (sequence, first + held, op.key_heads + key_head, own_quad);
      }
    }
  }

  team_sums[thread] = mixed;
  team_totals[thread] = total;
  barrier ();
  if (thread < QUADS) {
    [[unroll]] for (uint i = 1; i < TEAMS; i++) {
      mixed += team_sums[i * QUADS + thread];
      total += team_totals[i * QUADS];
    }
    store4 (op.target, row, query_quad + thread, mixed / total);
  }
}
