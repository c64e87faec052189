// Reads a matrix in the bound arena: rows of f32, f16 or int8, each padded with zeros; or of int4,
// as core/base/int4.h lays them out.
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

// Products see int4 as int8.
const bool IS_INT8 = WEIGHT_BITS <= 8;
const uint WEIGHTS_A_CELL = IS_INT8 ? 16 : 128 / WEIGHT_BITS;

uint
weight_cell_row (RlxVkProduct product, uint row)
{
  return weight_row (product.weights, product.depth, min (row, product.columns - 1))
         / (WEIGHTS_A_CELL / 4);
}

// The same in int4, where a cell is a group.
uint
nibble_cell_row (RlxVkProduct product, uint row)
{
  uint groups = (product.depth + 31) / 32;
  return product.weights / 32 + min (row, product.columns - 1) * (groups + (groups + 15) / 16);
}

// A cell's nibbles, the word that holds its group's code, and that code's place in the word.
uvec4
load_nibbles (RlxVkProduct product, uint row, uint cell)
{
  uint groups = (product.depth + 31) / 32, group = cell / 2, start = nibble_cell_row (product, row);
  return uvec4 (weights16[2 * start + cell], weights8[4 * (start + groups) + group / 4], group % 4 * 8);
}

// Past the depth a row repeats its last cell, which meets an input of zeros.
uvec4
load_weights (RlxVkProduct product, uint row, uint cell)
{
  cell = min (cell, (product.depth - 1) / WEIGHTS_A_CELL);
  if (WEIGHT_BITS == 4)
    return load_nibbles (product, row, cell);
  return weight_cells[weight_cell_row (product, row) + cell];
}

// Makes a cell of what was loaded. Call it late, as it waits for the load.
uvec4
unpack_weights (uvec4 loaded)
{
  if (WEIGHT_BITS != 4)
    return loaded;
  uint code = loaded.z >> loaded.w, step = (code & 15) + 1, zero = code >> 4 & 15;
  uvec4 nibbles = uvec4 (loaded.xy, loaded.xy >> 4) & 0x0f0f0f0fU;
  // With 128 added, no byte borrows from the next.
  return (nibbles * step + (128 - zero * step) * 0x01010101U) ^ 0x80808080U;
}
