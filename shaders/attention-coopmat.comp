// y = softmax (scale q k' + bias) v, by flash attention on cooperative matrices: f16 operands, f32
// sums
//
// A workgroup owns neighbouring tokens of one head, M a subgroup, and walks the keys that any
// of them sees, KEYS at a time. Which lane holds which score is the driver's secret, so masks and
// top scores go through shared memory, where PARTS lanes share a query. Most tiles need neither: all
// of their keys are seen, and none is far above the top so far. Those are weighed in place.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_vote : require
#include "coopmat.glsl"
#include "attention.glsl"

layout (constant_id = RLX_VK_SPEC_COLUMNS) const uint KEYS = 32;

const uint QUERIES = SUBGROUPS * M, PARTS = LANES / M;
const uint OCTETS = DEPTH / 8, STRIDE = OCTETS + 1, LOADS = (KEYS * OCTETS + THREADS - 1) / THREADS;
const uint SCORE_STRIDE = KEYS / 4 + 1, WEIGHT_STRIDE = KEYS / 8 + 1, OWN_OCTETS = KEYS / 8 / PARTS;

const float LOG2_E = 1.44269504, MOST_ABOVE_TOP = 8;

// The keys' lines, then the values'. At first, the queries'. Each has a spare octet, which
// keeps neighbours in different banks.
shared uvec4 lines[(2 * KEYS > QUERIES ? 2 * KEYS : QUERIES) * STRIDE];
// Each query's scores, and then its factor for a matrix of sums.
shared vec4 scores[QUERIES * SCORE_STRIDE];
shared uvec4 weights[QUERIES * WEIGHT_STRIDE];
shared float exchange[THREADS];

uvec4 next[2 * LOADS];
uint query, part;

uvec4
load_octet (uint row, uint quad)
{
  uint cell = at_cell (op.source, row, 4 * quad);
  return INPUT_BITS == 16 ? source_cells[cell] : to_octet (source4[cell], source4[cell + 1]);
}

void
fetch (uint first_key, uint end)
{
  [[unroll]] for (uint i = 0; i < 2 * LOADS; i++) {
    uint cell = thread + i / 2 * THREADS;
    next[i] = load_octet (min (first_key + cell / OCTETS, end - 1),
                          (i % 2 == 0 ? key_quad : value_quad) + cell % OCTETS * 2);
  }
}

// See spans_sequences. Adding 1 to the exponent of a half carries into its sign only if that half
// is not finite.
void
move_nans_to_keys ()
{
  const uint EXPONENTS = 0x7c007c00, ONES = 0x04000400, SIGNS = 0x80008000, NANS = 0x7e007e00;
  [[unroll]] for (uint i = 0; i < LOADS; i++) {
    uvec4 carries = (next[2 * i + 1] & EXPONENTS) + ONES;
    if (((carries.x | carries.y | carries.z | carries.w) & SIGNS) != 0) {
      next[2 * i] = uvec4 (NANS);
      next[2 * i + 1] = uvec4 (0);
    }
  }
}

void
fill_lines ()
{
  [[unroll]] for (uint i = 0; i < 2 * LOADS; i++) {
    uint cell = thread + i / 2 * THREADS;
    if (cell < KEYS * OCTETS)
      lines[(i % 2 * KEYS + cell / OCTETS) * STRIDE + cell % OCTETS] = next[i];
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

// Turns scores into weights, relative to the top score so far. Returns the factor that rescales
// the earlier ones.
float
weigh (uint row, uvec2 visible, uint first_key, inout float top, inout float total)
{
  vec4 own[2 * OWN_OCTETS], tops = vec4 (top);
  [[unroll]] for (uint i = 0; i < 2 * OWN_OCTETS; i++) {
    uint quad = part * 2 * OWN_OCTETS + i;
    uvec4 keys = first_key + 4 * quad + uvec4 (0, 1, 2, 3);
    vec4 score = scores[query * SCORE_STRIDE + quad] * (op.scale * LOG2_E);
    [[unroll]] for (uint j = 0; BIASED && j < 4; j++)
      score[j] += distance_bias (row, keys[j] - row) * LOG2_E;
    own[i] = mix (vec4 (MASKED), score, lessThan (keys - visible.x, uvec4 (visible.y - visible.x)));
    tops = max (tops, own[i]);
  }
  float old_top = top;
  top = combine (max (max (tops.x, tops.y), max (tops.z, tops.w)), false);
  float rescale = exp2 (old_top - top);
  total *= rescale;
  [[unroll]] for (uint i = 0; i < OWN_OCTETS; i++) {
    vec4 low = exp2 (own[2 * i] - top), high = exp2 (own[2 * i + 1] - top);
    weights[query * WEIGHT_STRIDE + part * OWN_OCTETS + i] = to_octet (low, high);
    total += sum4 (low + high);
  }
  return rescale;
}

// A matrix whose rows each repeat their query's value.
Sums
spread (float own)
{
  for (uint quad = part; quad < N / 4; quad += PARTS)
    scores[query * SCORE_STRIDE + quad] = vec4 (own);
  subgroupBarrier ();
  Sums all;
  coopMatLoad (all, scores, gl_SubgroupID * M * SCORE_STRIDE, SCORE_STRIDE, BY_ROWS);
  subgroupBarrier ();
  return all;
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
  bool is_shared = spans_sequences (first_row, last_row);

  [[unroll]] for (uint i = 0; i < (QUERIES * OCTETS + THREADS - 1) / THREADS; i++) {
    uint cell = thread + i * THREADS;
    if (cell < QUERIES * OCTETS)
      lines[cell / OCTETS * STRIDE + cell % OCTETS] =
          load_octet (min (first_row + cell / OCTETS, last_row), query_quad + cell % OCTETS * 2);
  }
  fetch (begin, end);
  barrier ();
  Left queries[DEPTH / K];
  [[unroll]] for (uint k = 0; k < DEPTH / K; k++)
    coopMatLoad (queries[k], lines, first_query * STRIDE + k * K / 8, STRIDE, BY_ROWS);

  float top = NO_SCORE, total = 0;
  Sums mixed[DEPTH / N], tops = Sums (NO_SCORE), totals = Sums (0.0);
  [[unroll]] for (uint n = 0; n < DEPTH / N; n++)
    mixed[n] = Sums (0.0);

  for (uint first_key = begin; first_key < end; first_key += KEYS) {
    barrier ();
    [[dont_flatten]] if (is_shared)
      move_nans_to_keys ();
    fill_lines ();
    barrier ();
    fetch (first_key + KEYS, end);

    Sums products[KEYS / N];
    float excess = MASKED;
    [[unroll]] for (uint n = 0; n < KEYS / N; n++) {
      products[n] = Sums (0.0);
      [[unroll]] for (uint k = 0; k < DEPTH / K; k++) {
        Right keys;
        coopMatLoad (keys, lines, n * N * STRIDE + k * K / 8, STRIDE, BY_COLUMNS);
        products[n] = coopMatMulAdd (queries[k], keys, products[n]);
      }
      [[unroll]] for (uint i = 0; i < tops.length (); i++)
        excess = max (excess, products[n][i] * (op.scale * LOG2_E) - tops[i]);
    }

    bool sees_all = first_key >= visible.x && first_key + KEYS <= visible.y;
    if (!BIASED && subgroupAll (sees_all && excess <= MOST_ABOVE_TOP)) {
      [[unroll]] for (uint n = 0; n < KEYS / N; n++) {
        [[unroll]] for (uint i = 0; i < tops.length (); i++)
          products[n][i] = exp2 (products[n][i] * (op.scale * LOG2_E) - tops[i]);
        totals = totals + products[n];
        coopMatStore (Halves (products[n]), weights, first_query * WEIGHT_STRIDE + n * N / 8,
                      WEIGHT_STRIDE, BY_ROWS);
      }
      // One would do, but lavapipe loses step unless both branches have as many.
      [[unroll]] for (uint i = 0; i < 7; i++)
        subgroupBarrier ();
    } else {
      [[unroll]] for (uint n = 0; n < KEYS / N; n++)
        coopMatStore (products[n], scores, first_query * SCORE_STRIDE + n * N / 4, SCORE_STRIDE,
                      BY_ROWS);
      subgroupBarrier ();
      Sums rescales = spread (weigh (row, visible, first_key, top, total));
      tops = spread (top);
      totals = totals * rescales;
      [[unroll]] for (uint n = 0; n < DEPTH / N; n++)
        mixed[n] = mixed[n] * rescales;
    }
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

  coopMatStore (totals, scores, first_query * SCORE_STRIDE, SCORE_STRIDE, BY_ROWS);
  subgroupBarrier ();
  for (uint quad = part; quad < N / 4; quad += PARTS)
    total += sum4 (scores[query * SCORE_STRIDE + quad]);
  total = combine (total, true);
  [[unroll]] for (uint n = 0; n < DEPTH / N; n++) {
    coopMatStore (mixed[n], scores, first_query * SCORE_STRIDE, SCORE_STRIDE, BY_ROWS);
    subgroupBarrier ();
    for (uint quad = part; quad < N / 4 && first_row + query == row; quad += PARTS)
      store4 (op.target, row, query_quad + n * N / 4 + quad,
              scores[query * SCORE_STRIDE + quad] / total);
    subgroupBarrier ();
  }
}
