// y = softmax (scale q k' + bias) v, by flash attention on cooperative matrices: f16 operands, f32
// sums
//
// A workgroup owns 4 M neighbouring tokens of one head, M a subgroup, and walks the keys that any
// of them sees, KEYS at a time. Which lane holds which score is the driver's secret, so the softmax
// goes through shared memory, where PARTS lanes share a query.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "coopmat.glsl"
#include "attention.glsl"

layout (constant_id = RLX_VK_SPEC_COLUMNS) const uint KEYS = 32;

const uint QUERIES = 4 * M, PARTS = LANES / M;
const uint OCTETS = DEPTH / 8, STRIDE = OCTETS + 1, LOADS = (KEYS * OCTETS + THREADS - 1) / THREADS;
const uint SCORE_STRIDE = KEYS / 4 + 1, WEIGHT_STRIDE = KEYS / 8 + 1, OWN_OCTETS = KEYS / 8 / PARTS;

// The keys' lines, then the values'. At first, the queries'.
shared uvec4 lines[2 * KEYS * STRIDE];
// Each query's scores, and then its factor for a matrix of sums.
shared vec4 scores[QUERIES * SCORE_STRIDE];
shared uvec4 weights[QUERIES * WEIGHT_STRIDE];
shared float exchange[THREADS];

vec4 next[4 * LOADS];
uint query, part;

void
fetch (uint first_key, uint end)
{
  [[unroll]] for (uint i = 0; i < LOADS; i++) {
    uint cell = thread + i * THREADS,
         quad = at4 (op.source, min (first_key + cell / OCTETS, end - 1), cell % OCTETS * 2);
    [[unroll]] for (uint j = 0; j < 4; j++)
      next[4 * i + j] = source4[quad + (j < 2 ? key_quad : value_quad) + j % 2];
  }
}

void
fill_lines ()
{
  [[unroll]] for (uint i = 0; i < LOADS; i++) {
    uint cell = thread + i * THREADS, place = cell / OCTETS * STRIDE + cell % OCTETS;
    if (cell < KEYS * OCTETS) {
      lines[place] = to_octet (next[4 * i], next[4 * i + 1]);
      lines[KEYS * STRIDE + place] = to_octet (next[4 * i + 2], next[4 * i + 3]);
    }
  }
}

// The sum, or the greatest, of the values of a query's lanes.
float
combine (float own, bool sums)
{
  exchange[query * PARTS + part] = own;
  subgroupBarrier ();
  float all = exchange[query * PARTS];
  [[unroll]] for (uint i = 1; i < PARTS; i++)
    all = sums ? all + exchange[query * PARTS + i] : max (all, exchange[query * PARTS + i]);
  subgroupBarrier ();
  return all;
}

// Turns scores into weights, relative to the top score so far. Returns how much the earlier ones
// fade.
float
weigh (uint row, uvec2 visible, uint first_key, inout float top, inout float total)
{
  vec4 own[2 * OWN_OCTETS], tops = vec4 (top);
  [[unroll]] for (uint i = 0; i < 2 * OWN_OCTETS; i++) {
    uint quad = part * 2 * OWN_OCTETS + i;
    uvec4 keys = first_key + 4 * quad + uvec4 (0, 1, 2, 3);
    vec4 score = scores[query * SCORE_STRIDE + quad] * (op.scale * 1.44269504);
    [[unroll]] for (uint j = 0; BIASED && j < 4; j++)
      score[j] += distance_bias (row, keys[j]) * 1.44269504;
    own[i] = mix (vec4 (MASKED), score, lessThan (keys - visible.x, uvec4 (visible.y - visible.x)));
    tops = max (tops, own[i]);
  }
  float old_top = top;
  top = combine (max (max (tops.x, tops.y), max (tops.z, tops.w)), false);
  float fade = exp2 (old_top - top);
  total *= fade;
  [[unroll]] for (uint i = 0; i < OWN_OCTETS; i++) {
    vec4 low = exp2 (own[2 * i] - top), high = exp2 (own[2 * i + 1] - top);
    weights[query * WEIGHT_STRIDE + part * OWN_OCTETS + i] = to_octet (low, high);
    total += sum4 (low + high);
  }
  return fade;
}

void
main ()
{
  uint first_row = gl_WorkGroupID.x * QUERIES, first_query = gl_SubgroupID * M;
  if (first_row >= token_count)
    return;
  query = first_query + gl_SubgroupInvocationID % M;
  part = gl_SubgroupInvocationID / M;
  uint last_row = min (first_row + QUERIES, token_count) - 1,
       row = min (first_row + query, last_row);
  uvec2 visible = visible_rows (row);
  uint begin = visible_rows (first_row).x, end = visible_rows (last_row).y;

  [[unroll]] for (uint i = 0; i < (QUERIES * OCTETS + THREADS - 1) / THREADS; i++) {
    uint cell = min (thread + i * THREADS, QUERIES * OCTETS - 1),
         quad = at4 (op.source, min (first_row + cell / OCTETS, last_row),
                     query_quad + cell % OCTETS * 2);
    if (cell == thread + i * THREADS)
      lines[cell / OCTETS * STRIDE + cell % OCTETS] = to_octet (source4[quad], source4[quad + 1]);
  }
  fetch (begin, end);
  barrier ();
  Left queries[DEPTH / K];
  [[unroll]] for (uint k = 0; k < DEPTH / K; k++)
    coopMatLoad (queries[k], lines, first_query * STRIDE + k * K / 8, STRIDE, BY_ROWS);

  float top = NO_SCORE, total = 0;
  Sums mixed[DEPTH / N];
  [[unroll]] for (uint n = 0; n < DEPTH / N; n++)
    mixed[n] = Sums (0.0);

  for (uint first_key = begin; first_key < end; first_key += KEYS) {
    barrier ();
    fill_lines ();
    barrier ();
    if (first_key + KEYS < end)
      fetch (first_key + KEYS, end);

    [[unroll]] for (uint n = 0; n < KEYS / N; n++) {
      Sums sums = Sums (0.0);
      [[unroll]] for (uint k = 0; k < DEPTH / K; k++) {
        Right keys;
        coopMatLoad (keys, lines, n * N * STRIDE + k * K / 8, STRIDE, BY_COLUMNS);
        sums = coopMatMulAdd (queries[k], keys, sums);
      }
      coopMatStore (sums, scores, first_query * SCORE_STRIDE + n * N / 4, SCORE_STRIDE, BY_ROWS);
    }
    subgroupBarrier ();
    float fade = weigh (row, visible, first_key, top, total);
    for (uint quad = part; quad < N / 4; quad += PARTS)
      scores[query * SCORE_STRIDE + quad] = vec4 (fade);
    subgroupBarrier ();

    Sums fades;
    coopMatLoad (fades, scores, first_query * SCORE_STRIDE, SCORE_STRIDE, BY_ROWS);
    [[unroll]] for (uint n = 0; n < DEPTH / N; n++)
      mixed[n] = mixed[n] * fades;
    [[unroll]] for (uint k = 0; k < KEYS / K; k++) {
      Left shares;
      coopMatLoad (shares, weights, first_query * WEIGHT_STRIDE + k * K / 8, WEIGHT_STRIDE,
                   BY_ROWS);
      [[unroll]] for (uint n = 0; n < DEPTH / N; n++) {
        Right values;
        coopMatLoad (values, lines, (KEYS + k * K) * STRIDE + n * N / 8, STRIDE, BY_ROWS);
        mixed[n] = coopMatMulAdd (shares, values, mixed[n]);
      }
    }
  }

  total = combine (total, true);
  [[unroll]] for (uint n = 0; n < DEPTH / N; n++) {
    coopMatStore (mixed[n], scores, first_query * SCORE_STRIDE, SCORE_STRIDE, BY_ROWS);
    subgroupBarrier ();
    for (uint quad = part; quad < N / 4 && first_row + query == row; quad += PARTS)
      target4[at4 (op.target, row, query_quad + n * N / 4 + quad)] =
          scores[query * SCORE_STRIDE + quad] / total;
    subgroupBarrier ();
  }
}
