// What every variant of linear shares. A dispatch holds one product at each z.
layout (push_constant) uniform Push { RlxVkLinearPush op; };
layout (binding = RLX_VK_BIND_CONSTANTS) readonly buffer Products { RlxVkProduct products[]; };

layout (constant_id = RLX_VK_SPEC_WINDOW_CHANNELS) const uint WINDOW_CHANNELS = 0;
layout (constant_id = RLX_VK_SPEC_GATED) const bool GATED = false;

#define row_count (header.row_counts[op.rows] * op.rows_a_token)

// The normal distribution's tail beyond |x|: Abramowitz and Stegun's 7.1.26, within 1e-7.
float
normal_tail (float x)
{
  float t = 1 / (1 + 0.3275911 * 0.70710678 * abs (x));
  float series =
      t
      * (0.254829592
         + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
  return 0.5 * series * exp (-0.5 * x * x);
}

// The built-in tanh overflows on some GPUs and is coarse on others.
float
activate (uint activation, float x)
{
  switch (activation) {
  case RLX_VK_GELU:
    return max (x, 0) - abs (x) * normal_tail (x);
  case RLX_VK_GELU_TANH:
    return x * sigmoid (1.59576912 * (x + 0.044715 * x * x * x));
  case RLX_VK_RELU:
    return max (x, 0);
  case RLX_VK_RELU_SQUARED:
    return max (x, 0) * x;
  case RLX_VK_TANH:
    return 2 * sigmoid (2 * x) - 1;
  case RLX_VK_SIGMOID:
    return sigmoid (x);
  case RLX_VK_SILU:
    return x * sigmoid (x);
  default:
    return x;
  }
}

vec4
activate4 (uint activation, vec4 x)
{
  return vec4 (activate (activation, x.x), activate (activation, x.y), activate (activation, x.z),
               activate (activation, x.w));
}

// An output's bias and residual. Outputs past the edge repeat the last ones, and are not stored.
vec2
load_addends (RlxVkProduct product, uint row, uint column)
{
  row = min (row, row_count - 1);
  column = min (column, product.columns - 1);
  vec2 addends = vec2 (0);
  if (product.bias != RLX_VK_NONE)
    addends.x = constants[product.bias + column];
  if (op.residual.offset != RLX_VK_NONE)
    addends.y = source[at (op.residual, row, product.target_column + column)];
  return addends;
}

void
store_output (RlxVkProduct product, uint row, uint column, float sum, vec2 addends)
{
  if (row < row_count && column < product.columns)
    target[at (op.target, row, product.target_column + column)] =
        activate (product.activation, sum + addends.x) + addends.y;
}

// The column is even, and the factor is the sum of the next.
void
store_gated (RlxVkProduct product, uint row, uint column, float sum, float factor)
{
  if (row < row_count && column < product.columns)
    target[at (op.target, row, product.target_column + column / 2)] =
        activate (product.activation, sum) * factor;
}

// For a convolution: the first of the source's rows that a row may read, and their number.
uvec2
window_bounds (uint row)
{
  if (WINDOW_CHANNELS == 0)
    return uvec2 (0);
  RlxVkSequence sequence = tokens[min (row, row_count - 1) / op.rows_a_token].sequence;
  return uvec2 (sequence.start, sequence.size + op.margin) * op.rows_a_token * op.window_stride;
}

// For the tiled variants, whose input the norm shader has prepared. Zero past the depth.
vec4
load_input (RlxVkProduct product, uint row, uvec2 bounds, uint quad)
{
  uint column = op.shifted.offset == RLX_VK_NONE ? product.source_column : product.shifted_column;
  bool is_inside = quad < product.depth / 4;
  row = min (row, row_count - 1);
  quad = min (quad, product.depth / 4 - 1);
  if (WINDOW_CHANNELS != 0) {
    const uint QUADS_A_TAP = WINDOW_CHANNELS == 0 ? 1 : WINDOW_CHANNELS / 4;
    uint place = row * op.window_stride + quad / QUADS_A_TAP - op.window_padding - bounds.x;
    is_inside = is_inside && place < bounds.y;
    row = bounds.x + min (place, bounds.y - 1);
    quad %= QUADS_A_TAP;
  }
  vec4 x = source4[at4 (op.source, row, column / 4 + quad)];
  return is_inside ? x : vec4 (0);
}
