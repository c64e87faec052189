// y = activation (shift (norm (x)) W' + bias) + residual, for few rows
//
// x is [row][depth] and W is [column][depth]. A workgroup owns ROWS x COLUMNS outputs; LANES
// threads split the depth of each, so that all of their loads are in flight at once. With HELD, it
// has one row, which it prepares itself.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "linear.glsl"
#include "row.glsl"
#include "weights.glsl"

layout (constant_id = RLX_VK_SPEC_ROWS) const uint ROWS = 1;
layout (constant_id = RLX_VK_SPEC_COLUMNS) const uint COLUMNS = 16;
layout (constant_id = RLX_VK_SPEC_DEPTH) const uint LANES = 32;
layout (constant_id = RLX_VK_SPEC_TURNS) const uint TURNS = 1; // cells that a lane loads together

const uint OWNED = COLUMNS * LANES / THREADS, QUADS = WEIGHTS_A_CELL / 4;
const uint OUTPUTS = ROWS * COLUMNS, PARTS = THREADS / OUTPUTS < LANES / 8 ? THREADS / OUTPUTS : LANES / 8;

shared vec4 staged[HELD > 0 ? HELD * THREADS : 1];
shared float partial_sums[OUTPUTS][LANES + 1];
shared float part_sums[PARTS][OUTPUTS];

uvec4 weights[TURNS][OWNED];

void
fetch (RlxVkProduct product, uint first_column, uint first_cell)
{
  [[unroll]] for (uint turn = 0; turn < TURNS; turn++) {
    [[unroll]] for (uint c = 0; c < OWNED; c++)
      weights[turn][c] = load_weights (product, first_column + c, first_cell + turn * LANES);
  }
}

vec4
weight_quad (uvec4 cell, uint quad)
{
  return WEIGHT_BITS == 32   ? uintBitsToFloat (cell)
         : WEIGHT_BITS == 16 ? from_halves (quad == 0 ? cell.xy : cell.zw)
                             : vec4 (from_bytes (int (cell[quad])));
}

vec4
input_quad (RlxVkProduct product, uint row, uint quad)
{
  uint inside = input_column (product) / 4 + min (quad, product.depth / 4 - 1);
  uint place = at4 (op.source, readable_row (row), inside);
  vec4 x = HELD > 0 ? staged[inside] : IS_INT8 ? vec4 (from_bytes (source_words[place])) : source4[place];
  return quad < product.depth / 4 ? x : vec4 (0);
}

vec4
total (uint first_output)
{
  vec4 sums = vec4 (0);
  [[unroll]] for (uint part = 0; part < PARTS; part++) {
    [[unroll]] for (uint i = 0; i < 4; i++)
      sums[i] += part_sums[part][first_output + i];
  }
  return sums;
}

void
main ()
{
  RlxVkProduct product = own_product ();
  uvec2 corner = gl_WorkGroupID.xy * uvec2 (COLUMNS, ROWS);
  bool is_first = gl_WorkGroupID.x == 0 && gl_WorkGroupID.z == 0;
  if ((!WHOLE_TILES && corner.y >= row_count) || corner.x >= product.columns)
    return;

  // Whatever does not depend on the norm is asked for before it.
  uint lane = thread % LANES, own_column = thread / LANES * OWNED;
  uvec2 place = corner + uvec2 (4 * thread % COLUMNS, 4 * thread / COLUMNS);
  fetch (product, corner.x + own_column, lane);
  Epilogue epilogue = load_epilogue (product, place.y, place.x, IS_INT8);
  if (HELD > 0) {
    load_mix (product);
    hold_row (corner.y, is_first);
    epilogue.scale *= prepare (IS_INT8);
    [[unroll]] for (uint i = 0; i < HELD; i++) {
      staged[thread + i * THREADS] = prepared[i];
      if (is_first && holds (i) && op.normed.offset != RLX_VK_NONE)
        scratch4[at4 (op.normed, corner.y, held_quad (i))] = held[i];
    }
    barrier ();
  }

  float sums[ROWS * OWNED];
  [[unroll]] for (uint i = 0; i < ROWS * OWNED; i++)
    sums[i] = 0;
  for (uint done = 0; done * WEIGHTS_A_CELL < product.depth; done += TURNS * LANES) {
    uint first = done + lane;
    if (done > 0)
      fetch (product, corner.x + own_column, first);
    [[unroll]] for (uint i = 0; i < TURNS * QUADS; i++) {
      [[unroll]] for (uint r = 0; r < ROWS; r++) {
        vec4 x = input_quad (product, corner.y + r, (first + i / QUADS * LANES) * QUADS + i % QUADS);
        [[unroll]] for (uint c = 0; c < OWNED; c++)
          sums[r * OWNED + c] += dot (x, weight_quad (unpack_weights (weights[i / QUADS][c]), i % QUADS));
      }
    }
  }

  [[unroll]] for (uint i = 0; i < ROWS * OWNED; i++)
    partial_sums[i / OWNED * COLUMNS + own_column + i % OWNED][lane] = sums[i];
  barrier ();
  if (thread < PARTS * OUTPUTS) {
    // A lane's int8 sums are exact as floats.
    float sum = 0;
    int whole_sum = 0;
    [[unroll]] for (uint i = 0; i < LANES / PARTS; i++) {
      float term = partial_sums[thread % OUTPUTS][thread / OUTPUTS * (LANES / PARTS) + i];
      sum += term;
      whole_sum += int (term);
    }
    part_sums[thread / OUTPUTS][thread % OUTPUTS] = IS_INT8 ? float (whole_sum) : sum;
  }
  barrier ();
  if (thread < OUTPUTS / 4)
    store_sums (product, place.y, place.x, total (4 * thread), epilogue);
}
