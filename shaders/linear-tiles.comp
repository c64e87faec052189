// y = activation (x W' + bias) + residual, with no optional feature; or with PACKED_DOT
//
// x is [row][depth] and W is [column][depth]. A workgroup owns ROWS x COLUMNS outputs, and takes
// CELLS of both through shared memory at a time, while the next are on their way. A thread owns a
// quad of columns in some rows.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "dot.glsl"
#include "linear.glsl"
#include "weights.glsl"

layout (constant_id = RLX_VK_SPEC_ROWS) const uint ROWS = 32;
layout (constant_id = RLX_VK_SPEC_COLUMNS) const uint COLUMNS = 64;
layout (constant_id = RLX_VK_SPEC_DEPTH) const uint CELLS = 8; // of f32, or of int8

const uint ACROSS = COLUMNS / 4, DOWN = THREADS / ACROSS, OWN_ROWS = ROWS / DOWN;
const uint LINES_A_LOAD = THREADS / CELLS;
const uint INPUT_LOADS = ROWS / LINES_A_LOAD, WEIGHT_LOADS = COLUMNS / LINES_A_LOAD;

// The spare cell keeps neighbouring lines in different banks. So does the weights' order of lines:
// the first column of each quad, then the second, and so on.
shared uvec4 input_tile[ROWS][CELLS + 1];
shared uvec4 weight_tile[COLUMNS][CELLS + 1];

uvec4 next_inputs[INPUT_LOADS], next_weights[WEIGHT_LOADS];
uvec2 bounds[INPUT_LOADS];

void
fetch (RlxVkProduct product, uvec2 corner, uint first_cell)
{
  uint cell = first_cell + thread % CELLS;
  [[unroll]] for (uint i = 0; i < INPUT_LOADS; i++)
    next_inputs[i] = load_input (product, corner.y + thread / CELLS + i * LINES_A_LOAD, bounds[i], cell);
  [[unroll]] for (uint i = 0; i < WEIGHT_LOADS; i++) {
    uint line = thread / CELLS + i * LINES_A_LOAD;
    uint column = min (corner.x + line % ACROSS * 4 + line / ACROSS, product.columns - 1);
    uint quad = weight_row (product.weights, product.depth, column) + min (cell, product.depth / 4 - 1);
    next_weights[i] = IS_INT8 ? load_weights (product, column, cell) : floatBitsToUint (weight4 (quad));
  }
}

void
main ()
{
  RlxVkProduct product = own_product ();
  uvec2 corner = gl_WorkGroupID.xy * uvec2 (COLUMNS, ROWS);
  if (corner.y >= row_count || corner.x >= product.columns)
    return;

  uint across = thread % ACROSS, down = thread / ACROSS;
  vec4 sums[OWN_ROWS];
  ivec4 whole_sums[OWN_ROWS];
  [[unroll]] for (uint r = 0; r < OWN_ROWS; r++) {
    sums[r] = vec4 (0);
    whole_sums[r] = ivec4 (0);
  }

  [[unroll]] for (uint i = 0; i < INPUT_LOADS; i++)
    bounds[i] = window_bounds (corner.y + thread / CELLS + i * LINES_A_LOAD);
  fetch (product, corner, 0);
  for (uint first = 0; first * INPUTS_A_CELL < product.depth; first += CELLS) {
    [[unroll]] for (uint i = 0; i < INPUT_LOADS; i++)
      input_tile[thread / CELLS + i * LINES_A_LOAD][thread % CELLS] =
          mask_input (product, corner.y + thread / CELLS + i * LINES_A_LOAD, bounds[i],
                      first + thread % CELLS, next_inputs[i]);
    [[unroll]] for (uint i = 0; i < WEIGHT_LOADS; i++)
      weight_tile[thread / CELLS + i * LINES_A_LOAD][thread % CELLS] = unpack_weights (next_weights[i]);
    barrier ();
    fetch (product, corner, first + CELLS);

    for (uint cell = 0; cell < CELLS; cell++) {
      [[unroll]] for (uint c = 0; c < 4; c++) {
        uvec4 w = weight_tile[across + c * ACROSS][cell];
        [[unroll]] for (uint r = 0; r < OWN_ROWS; r++) {
          uvec4 x = input_tile[down + r * DOWN][cell];
          if (IS_INT8)
            whole_sums[r][c] = add_dot (whole_sums[r][c], x, w);
          else
            sums[r][c] += dot (uintBitsToFloat (x), uintBitsToFloat (w));
        }
      }
    }
    barrier ();
  }

  [[unroll]] for (uint r = 0; r < OWN_ROWS; r++) {
    uint row = corner.y + down + r * DOWN, column = corner.x + 4 * across;
    store_sums (product, row, column, IS_INT8 ? vec4 (whole_sums[r]) : sums[r],
                load_epilogue (product, row, column, IS_INT8));
  }
}
