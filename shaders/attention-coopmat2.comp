// y = softmax (scale q k') v over whole sequences, by flash attention that never leaves matrices
//
// VK_NV_cooperative_matrix2 can reduce a matrix's rows and make an operand of its sums, so only
// keys and values go through shared memory. The source is f16. A workgroup owns neighbouring tokens
// of one head, M a subgroup. For each sequence among them it walks that sequence's keys, KEYS at a
// time, while the next are on their way.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_NV_cooperative_matrix2 : require
#include "coopmat.glsl"
#include "attention.glsl"

layout (constant_id = RLX_VK_SPEC_COLUMNS) const uint KEYS = 64;

const uint QUERIES = SUBGROUPS * M, OCTETS = DEPTH / 8, LOADS = (KEYS * OCTETS + THREADS - 1) / THREADS;
// The spare octet keeps neighbouring lines in different banks.
const uint STRIDE = OCTETS + 1, TILE = 2 * KEYS * STRIDE;
const uint OWN_LOADS = M * OCTETS / LANES;
const float LOG2_E = 1.44269504;

// Two tiles, of which one is filled while the other is read. Each has keys, and then values. A
// matrix's rows are too short to be loaded or stored well, so queries and results pass through too.
shared uvec4 lines[TILE + (TILE > QUERIES * STRIDE ? TILE : QUERIES * STRIDE)];

#define own_lines (TILE + gl_SubgroupID * M * STRIDE)
#define own_cell(i) ((i) * LANES + gl_SubgroupInvocationID)
#define staged(cell) lines[own_lines + (cell) + (cell) / OCTETS]

uvec4 next[2 * LOADS];
Left queries[DEPTH / K];
Sums scores[KEYS / N];
// Each row of the tops repeats one value. A row of the totals is only added up at the end.
Sums tops, totals, mixed[DEPTH / N], results[DEPTH / N];

float
greater (const in float a, const in float b)
{
  return max (a, b);
}

float
added (const in float a, const in float b)
{
  return a + b;
}

float
mask (const in uint query, const in uint key, const in float score, const in int count)
{
  return int (key) < count ? score : NO_SCORE;
}

// The queries from first up to end take the new value.
float
merge (const in uint query, const in uint column, const in float fresh, const in float old,
       const in uint first, const in uint end)
{
  return query - first < end - first ? fresh : old;
}

// Keys past the end repeat the last.
void
fetch (uint first_key, uint end)
{
  [[unroll]] for (uint i = 0; i < 2 * LOADS; i++) {
    uint cell = thread + i / 2 * THREADS, row = min (first_key + cell / OCTETS, end - 1);
    next[i] = source_cells[at_cell (op.source, row, 4 * (i % 2 == 0 ? key_quad : value_quad)) + cell % OCTETS];
  }
}

void
fill_tile (uint tile)
{
  [[unroll]] for (uint i = 0; i < 2 * LOADS; i++) {
    uint cell = thread + i / 2 * THREADS;
    if (KEYS * OCTETS % THREADS == 0 || cell < KEYS * OCTETS)
      lines[tile + (i % 2 * KEYS + cell / OCTETS) * STRIDE + cell % OCTETS] = next[i];
  }
}

// Raises the tops to the scores', and rescales all that was weighed against the old ones.
void
raise_tops ()
{
  Sums greatest = scores[0], factors;
  [[unroll]] for (uint n = 1; n < KEYS / N; n++) {
    [[unroll]] for (uint i = 0; i < greatest.length (); i++)
      greatest[i] = max (greatest[i], scores[n][i]);
  }
  coopMatReduceNV (greatest, greatest, gl_CooperativeMatrixReduceRowNV, greater);
  [[unroll]] for (uint i = 0; i < greatest.length (); i++) {
    float top = max (tops[i], greatest[i] * (op.scale * LOG2_E));
    factors[i] = exp2 (tops[i] - top);
    tops[i] = top;
  }
  totals = totals * factors;
  [[unroll]] for (uint n = 0; n < DEPTH / N; n++)
    mixed[n] = mixed[n] * factors;
}

void
add_keys (uint tile, uint count)
{
  [[unroll]] for (uint n = 0; n < KEYS / N; n++) {
    scores[n] = Sums (0.0);
    [[unroll]] for (uint k = 0; k < DEPTH / K; k++) {
      Right keys;
      coopMatLoad (keys, lines, tile + n * N * STRIDE + k * K / 8, STRIDE, BY_COLUMNS);
      scores[n] = coopMatMulAdd (queries[k], keys, scores[n]);
    }
  }
  [[dont_flatten]] if (count < KEYS) {
    [[unroll]] for (uint n = 0; n < KEYS / N; n++) {
      Sums masked;
      coopMatPerElementNV (masked, scores[n], mask, int (count - n * N));
      scores[n] = masked;
    }
  }
  raise_tops ();

  [[unroll]] for (uint k = 0; k < KEYS / N; k++) {
    Sums weights = scores[k];
    [[unroll]] for (uint i = 0; i < weights.length (); i++)
      weights[i] = exp2 (weights[i] * (op.scale * LOG2_E) - tops[i]);
    totals = totals + weights;
    Left shares = Left (weights);
    [[unroll]] for (uint n = 0; n < DEPTH / N; n++) {
      Right values;
      coopMatLoad (values, lines, tile + (KEYS + k * K) * STRIDE + n * N / 8, STRIDE, BY_ROWS);
      mixed[n] = coopMatMulAdd (shares, values, mixed[n]);
    }
  }
}

// The first keys have been fetched. The tile is the one to fill with them.
void
walk_keys (uint first_key, uint end, inout uint tile)
{
  tops = Sums (NO_SCORE);
  totals = Sums (0.0);
  [[unroll]] for (uint n = 0; n < DEPTH / N; n++)
    mixed[n] = Sums (0.0);
  [[dont_unroll]] for (uint key = first_key; key < end; key += KEYS) {
    fill_tile (tile);
    [[dont_flatten]] if (key + KEYS < end)
      fetch (key + KEYS, end);
    barrier ();
    add_keys (tile, end - key);
    tile = TILE - tile;
  }
  coopMatReduceNV (totals, totals, gl_CooperativeMatrixReduceRowNV, added);
}

void
store_results (uint own_row)
{
  if (!HALF_OUTPUT) {
    [[unroll]] for (uint n = 0; n < DEPTH / N; n++)
      coopMatStore (results[n], target_cells, at (op.target, own_row, 4 * query_quad + n * N) / 4,
                    op.target.stride / 4, BY_ROWS);
    return;
  }
  barrier ();
  [[unroll]] for (uint n = 0; n < DEPTH / N; n++)
    coopMatStore (Halves (results[n]), lines, own_lines + n * N / 8, STRIDE, BY_ROWS);
  subgroupBarrier ();
  [[unroll]] for (uint i = 0; i < OWN_LOADS; i++) {
    uint cell = own_cell (i);
    target_cells[at (op.target, own_row + cell / OCTETS, 4 * query_quad) / 8 + cell % OCTETS] = staged (cell);
  }
}

void
main ()
{
  // The step's buffers have room for the whole grid, so these loads need not wait for the count.
  uint first_row = gl_WorkGroupID.x * QUERIES, own_row = first_row + gl_SubgroupID * M, tile = 0;
  RlxVkSequence sequence = tokens[first_row].sequence;
  uvec4 octets[OWN_LOADS];
  [[unroll]] for (uint i = 0; i < OWN_LOADS; i++)
    octets[i] = source_cells[at_cell (op.source, own_row + own_cell (i) / OCTETS, 4 * query_quad) + own_cell (i) % OCTETS];
  uint end_row = min (first_row + QUERIES, token_count);
  if (first_row >= end_row)
    return;

  fetch (sequence.start, sequence.start + sequence.size);
  [[unroll]] for (uint i = 0; i < OWN_LOADS; i++)
    staged (own_cell (i)) = octets[i];
  subgroupBarrier ();
  [[unroll]] for (uint k = 0; k < DEPTH / K; k++)
    coopMatLoad (queries[k], lines, own_lines + k * K / 8, STRIDE, BY_ROWS);
  [[unroll]] for (uint n = 0; n < DEPTH / N; n++)
    results[n] = Sums (0.0);
  [[dont_unroll]] for (;;) {
    walk_keys (sequence.start, sequence.start + sequence.size, tile);
    uint row = sequence.start + sequence.size + op.margin;
    Sums fractions = Sums (1.0) / totals;
    [[unroll]] for (uint n = 0; n < DEPTH / N; n++) {
      Sums merged;
      coopMatPerElementNV (merged, mixed[n] * fractions, merge, results[n], sequence.start - own_row, row - own_row);
      results[n] = merged;
    }
    if (row >= end_row)
      break;
    sequence = tokens[row].sequence;
    fetch (sequence.start, sequence.start + sequence.size);
  }
  store_results (own_row);
}
