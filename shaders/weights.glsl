// Reads a matrix in the bound arena: rows of f32, f16 or int8, each padded with zeros.
layout (constant_id = RLX_VK_SPEC_WEIGHT_BITS) const uint WEIGHT_BITS = 32;

layout (binding = RLX_VK_BIND_WEIGHTS) readonly buffer Weights32 { vec4 weights32[]; };
layout (binding = RLX_VK_BIND_WEIGHTS) readonly buffer Weights16 { uvec2 weights16[]; };
layout (binding = RLX_VK_BIND_WEIGHTS) readonly buffer Weights8 { int weights8[]; };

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
  if (WEIGHT_BITS == 32)
    return weights32[quad];
  if (WEIGHT_BITS == 16) {
    uvec2 halves = weights16[quad];
    return vec4 (unpackHalf2x16 (halves.x), unpackHalf2x16 (halves.y));
  }
  return vec4 (ivec4 (weights8[quad]) << ivec4 (24, 16, 8, 0) >> 24);
}
