// y = activation (x W' + bias) + residual, with no optional feature
//
// x is [row][depth] and W is [column][depth]. A workgroup owns ROWS x COLUMNS outputs, and takes
// DEPTH of both through shared memory at a time, while the next DEPTH are on their way.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "linear.glsl"
#include "weights.glsl"

layout (constant_id = RLX_VK_SPEC_ROWS) const uint ROWS = 32;
layout (constant_id = RLX_VK_SPEC_COLUMNS) const uint COLUMNS = 64;
layout (constant_id = RLX_VK_SPEC_DEPTH) const uint DEPTH = 32;

const uint ACROSS = 16, DOWN = THREADS / ACROSS;
const uint OWN_ROWS = ROWS / DOWN, OWN_COLUMNS = COLUMNS / ACROSS;
const uint QUADS = DEPTH / 4, LINES_A_LOAD = THREADS / QUADS;
const uint INPUT_LOADS = ROWS / LINES_A_LOAD, WEIGHT_LOADS = COLUMNS / LINES_A_LOAD;

// The spare quad keeps neighbouring lines in different banks.
shared vec4 input_tile[ROWS][QUADS + 1];
shared vec4 weight_tile[COLUMNS][QUADS + 1];

vec4 next_inputs[INPUT_LOADS], next_weights[WEIGHT_LOADS];
uvec2 bounds[INPUT_LOADS];

void
fetch (RlxVkProduct product, uvec2 corner, uint depth)
{
  uint line = thread / QUADS, quad = depth / 4 + thread % QUADS;
  [[unroll]] for (uint i = 0; i < INPUT_LOADS; i++)
    next_inputs[i] = load_input (product, corner.y + line + i * LINES_A_LOAD, bounds[i], quad);
  [[unroll]] for (uint i = 0; i < WEIGHT_LOADS; i++) {
    uint column = min (corner.x + line + i * LINES_A_LOAD, product.columns - 1);
    next_weights[i] = weight4 (weight_row (product.weights, product.depth, column)
                               + min (quad, product.depth / 4 - 1));
  }
}

// A gated output's two columns stay in one thread.
uint
own_column (uint index)
{
  return GATED ? 2 * (thread % ACROSS + index / 2 * ACROSS) + index % 2
               : thread % ACROSS + index * ACROSS;
}

void
main ()
{
  RlxVkProduct product = products[op.first_product + gl_WorkGroupID.z];
  uvec2 corner = gl_WorkGroupID.xy * uvec2 (COLUMNS, ROWS);
  if (corner.y >= row_count || corner.x >= product.columns)
    return;

  uint down = thread / ACROSS;
  float sums[OWN_ROWS * OWN_COLUMNS];
  [[unroll]] for (uint i = 0; i < OWN_ROWS * OWN_COLUMNS; i++)
    sums[i] = 0;

  [[unroll]] for (uint i = 0; i < INPUT_LOADS; i++)
    bounds[i] = window_bounds (corner.y + thread / QUADS + i * LINES_A_LOAD);
  fetch (product, corner, 0);
  for (uint depth = 0; depth < product.depth; depth += DEPTH) {
    [[unroll]] for (uint i = 0; i < INPUT_LOADS; i++)
      input_tile[thread / QUADS + i * LINES_A_LOAD][thread % QUADS] = next_inputs[i];
    [[unroll]] for (uint i = 0; i < WEIGHT_LOADS; i++)
      weight_tile[thread / QUADS + i * LINES_A_LOAD][thread % QUADS] = next_weights[i];
    barrier ();
    fetch (product, corner, depth + DEPTH);

    [[unroll]] for (uint quad = 0; quad < QUADS; quad++) {
      [[unroll]] for (uint c = 0; c < OWN_COLUMNS; c++) {
        vec4 w = weight_tile[own_column (c)][quad];
        [[unroll]] for (uint r = 0; r < OWN_ROWS; r++)
          sums[r * OWN_COLUMNS + c] += dot (input_tile[down + r * DOWN][quad], w);
      }
    }
    barrier ();
  }

  [[unroll]] for (uint i = 0; i < OWN_ROWS * OWN_COLUMNS; i++) {
    uint row = corner.y + down + i / OWN_COLUMNS * DOWN,
         column = corner.x + own_column (i % OWN_COLUMNS);
    if (!GATED)
      store_output (product, row, column, sums[i], load_addends (product, row, column));
    else if (i % 2 == 0)
      store_gated (product, row, column, sums[i], sums[i | 1]);
  }
}
