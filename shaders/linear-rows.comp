// y = activation (shift (norm (x)) W' + bias) + residual, for few rows
//
// x is [row][depth] and W is [column][depth]. A workgroup owns ROWS x COLUMNS outputs; LANES
// threads split the depth of each, so that all of their loads are in flight at once. With NORM, one
// extra column of workgroups stores the normed rows.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "linear.glsl"
#include "norm.glsl"
#include "weights.glsl"

layout (constant_id = RLX_VK_SPEC_NORM) const bool NORM = false;
layout (constant_id = RLX_VK_SPEC_COLUMNS) const uint COLUMNS = 16;
layout (constant_id = RLX_VK_SPEC_TURNS) const uint TURNS = 1; // quads that a lane loads together

layout (binding = RLX_VK_BIND_SCRATCH) writeonly buffer Scratch4 { vec4 scratch4[]; };

const uint OWNED = RLX_VK_ROWS_COLUMNS_A_THREAD;
const uint LANES = THREADS * OWNED / COLUMNS;

shared float partial_sums[ROWS * COLUMNS][LANES + 1];

RlxVkSequence owners[ROWS];

void
store_normed ()
{
  for (uint quad = thread; quad < op.width / 4; quad += THREADS) {
    [[unroll]] for (uint r = 0; r < ROWS; r++) {
      if (first_row + r >= row_count)
        continue;
      vec4 x = normed (r, quad);
      scratch4[at4 (op.normed, first_row + r, quad)] = x;
      if (SHIFT)
        carry (first_row + r, owners[r], quad, x);
    }
  }
}

vec4
prepared (RlxVkProduct product, uint r, uint quad)
{
  uint source_quad = product.source_column / 4 + quad;
  if (!NORM)
    return source4[at4 (op.source, row_of (r), source_quad)];
  vec4 x = normed (r, source_quad);
  return SHIFT ? x + (previous (r, owners[r], quad) - x) * constant4 (product.mix, quad) : x;
}

vec4 weights[TURNS][OWNED];

void
load_weights (RlxVkProduct product, uint first_column, uint first_quad)
{
  uint last = product.depth / 4 - 1;
  [[unroll]] for (uint c = 0; c < OWNED; c++) {
    uint start =
        weight_row (product.weights, product.depth, min (first_column + c, product.columns - 1));
    [[unroll]] for (uint turn = 0; turn < TURNS; turn++) {
      uint quad = first_quad + turn * LANES;
      vec4 w = weight4 (start + min (quad, last));
      weights[turn][c] = quad <= last ? w : vec4 (0);
    }
  }
}

float
total (uint cell)
{
  vec4 sums = vec4 (0);
  [[unroll]] for (uint i = 0; i < LANES; i++)
    sums[i % 4] += partial_sums[cell][i];
  return sum4 (sums);
}

void
main ()
{
  RlxVkProduct product = products[op.first_product + gl_WorkGroupID.z];
  uint first_column = gl_WorkGroupID.x * COLUMNS;
  bool stores_normed = NORM && gl_WorkGroupID.x == gl_NumWorkGroups.x - 1 && gl_WorkGroupID.z == 0;
  first_row = gl_WorkGroupID.y * ROWS;
  if (first_row >= row_count || (first_column >= product.columns && !stores_normed))
    return;

  // Whatever does not depend on the norm is asked for before it.
  uint lane = thread % LANES, own_column = thread / LANES * OWNED, quads = product.depth / 4;
  uint output_row = first_row + thread / COLUMNS, output_column = first_column + thread % COLUMNS;
  vec2 addends = load_addends (product, output_row, output_column);
  load_weights (product, first_column + own_column, lane);
  if (SHIFT) {
    [[unroll]] for (uint r = 0; r < ROWS; r++)
      owners[r] = tokens[row_of (r)].sequence;
  }
  if (NORM)
    measure_rows ();
  if (stores_normed) {
    store_normed ();
    return;
  }

  vec4 sums[ROWS];
  [[unroll]] for (uint r = 0; r < ROWS; r++)
    sums[r] = vec4 (0);
  for (uint first = lane; first < quads; first += TURNS * LANES) {
    if (first != lane)
      load_weights (product, first_column + own_column, first);
    [[unroll]] for (uint turn = 0; turn < TURNS; turn++) {
      [[unroll]] for (uint r = 0; r < ROWS; r++) {
        vec4 x = prepared (product, r, min (first + turn * LANES, quads - 1));
        [[unroll]] for (uint c = 0; c < OWNED; c++)
          sums[r][c] += dot (x, weights[turn][c]);
      }
    }
  }

  [[unroll]] for (uint r = 0; r < ROWS; r++) {
    [[unroll]] for (uint c = 0; c < OWNED; c++)
      partial_sums[r * COLUMNS + own_column + c][lane] = sums[r][c];
  }
  barrier ();
  if (thread >= ROWS * COLUMNS)
    return;
  if (!GATED)
    store_output (product, output_row, output_column, total (thread), addends);
  else if (thread % 2 == 0)
    store_gated (product, output_row, output_column, total (thread), total (thread + 1));
}
