// Reads a matrix in the bound arena: rows of f32, f16 or int8, each padded with zeros.
layout (constant_id = RLX_VK_SPEC_WEIGHT_BITS) const uint WEIGHT_BITS = 32;

layout (binding = RLX_VK_BIND_WEIGHTS) readonly buffer Weights32 { vec4 weights32[]; };
layout (binding = RLX_VK_BIND_WEIGHTS) readonly buffer Weights16 { uvec2 weights16[]; };
layout (binding = RLX_VK_BIND_WEIGHTS) readonly buffer Weights8 { int weights8[]; };
layout (binding = RLX_VK_BIND_WEIGHTS) readonly buffer WeightCells { uvec4 weight_cells[]; };

// Where a row starts, in quads.
uint
weight_row (uint matrix, uint depth, uint row)
{
  const uint SPARE = RLX_VK_WEIGHT_ALIGNMENT - 1;
  return (matrix + row * ((depth + SPARE) & ~SPARE)) / 4;
}

vec4
weight4 (uint quad)
{
  return WEIGHT_BITS == 32   ? weights32[quad]
         : WEIGHT_BITS == 16 ? from_halves (weights16[quad])
                             : vec4 (from_bytes (weights8[quad]));
}

const uint WEIGHTS_A_CELL = 128 / WEIGHT_BITS;

uint
weight_cell_row (RlxVkProduct product, uint row)
{
  return weight_row (product.weights, product.depth, min (row, product.columns - 1))
         / (WEIGHTS_A_CELL / 4);
}

// Past the depth a row repeats its last cell, which meets an input of zeros.
uvec4
load_weights (RlxVkProduct product, uint row, uint cell)
{
  return weight_cells[weight_cell_row (product, row)
                      + min (cell, (product.depth - 1) / WEIGHTS_A_CELL)];
}
