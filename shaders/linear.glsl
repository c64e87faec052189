// What every variant of linear shares. A dispatch holds one product at each z.
layout (push_constant) uniform Push { RlxVkLinearPush op; };
layout (binding = RLX_VK_BIND_CONSTANTS) readonly buffer Products { RlxVkProduct products[]; };

layout (constant_id = RLX_VK_SPEC_WINDOW_CHANNELS) const uint WINDOW_CHANNELS = 0;
layout (constant_id = RLX_VK_SPEC_WINDOW_STRIDE) const uint WINDOW_STRIDE = 1;
layout (constant_id = RLX_VK_SPEC_WINDOW_PADDING) const uint WINDOW_PADDING = 0;
layout (constant_id = RLX_VK_SPEC_ONE_PRODUCT) const bool ONE_PRODUCT = false;
layout (constant_id = RLX_VK_SPEC_FIXED_DEPTH) const uint FIXED_DEPTH = 0;
// Every row of the grid has room in the scratch memory, so nothing need wait for the count.
layout (constant_id = RLX_VK_SPEC_WHOLE_TILES) const bool WHOLE_TILES = false;
layout (constant_id = RLX_VK_SPEC_NORM) const bool NORM = false;
layout (constant_id = RLX_VK_SPEC_GATED) const bool GATED = false;
layout (constant_id = RLX_VK_SPEC_ACTIVATION) const uint ACTIVATION = 0;
layout (constant_id = RLX_VK_SPEC_RESIDUAL) const bool RESIDUAL = false;

#define row_count (header.row_counts[op.rows] * op.rows_a_token)
#define activation_of(product) (ACTIVATION == RLX_VK_NONE ? product.activation : ACTIVATION)

#include "activation.glsl"

// A load from the table delays every other, and a known depth spares the tests for its end.
RlxVkProduct
own_product ()
{
  RlxVkProduct product = op.product;
  if (!ONE_PRODUCT)
    product = products[op.first_product + gl_WorkGroupID.z];
  if (FIXED_DEPTH > 0)
    product.depth = FIXED_DEPTH;
  return product;
}

uint
readable_row (uint row)
{
  return WHOLE_TILES ? row : min (row, row_count - 1);
}

vec4
norm_weight (uint quad)
{
  return early_constant4 (op.norm.weight, quad) + op.norm.weight_offset;
}

// It loads something in any case, as a branch would keep other loads waiting.
vec4
norm_bias (uint quad)
{
  bool has_bias = op.norm.bias != RLX_VK_NONE;
  vec4 bias = early_constant4 (has_bias ? op.norm.bias : op.norm.weight, quad);
  return has_bias ? bias : vec4 (0);
}

uint
input_column (RlxVkProduct product)
{
  return product.block * op.block_width + product.source_column;
}

float
input_scale (RlxVkProduct product, uint row)
{
  return INPUT_BITS != 8 ? 1 : source[at (op.source, row, (product.block + 1) * op.block_width - 16) / 4];
}

// What turns a quad of sums into outputs. It is loaded early, as no sum is needed for it.
struct Epilogue {
  vec4 scale, bias, residual;
};

// Quads past the edge repeat the last ones, and are not stored.
Epilogue
load_epilogue (RlxVkProduct product, uint row, uint column, bool is_int8)
{
  uint quad = min (column, product.columns - 1) / 4;
  row = readable_row (row);
  Epilogue epilogue = Epilogue (vec4 (1), vec4 (0), vec4 (0));
  if (is_int8)
    epilogue.scale = early_constant4 (product.scales, quad) * input_scale (product, row);
  if (product.bias != RLX_VK_NONE)
    epilogue.bias = early_constant4 (product.bias, quad);
  if (RESIDUAL)
    epilogue.residual = scratch4[at4 (op.residual, row, product.target_column / 4 + quad)];
  return epilogue;
}

void
store_sums (RlxVkProduct product, uint row, uint column, vec4 sums, Epilogue epilogue)
{
  if ((!WHOLE_TILES && row >= row_count) || column >= product.columns)
    return;
  uint activation = activation_of (product);
  vec4 y = sums * epilogue.scale + epilogue.bias;
  if (!GATED) {
    store4 (op.target, row, (product.target_column + column) / 4,
            activate4 (activation, y) + epilogue.residual);
    return;
  }
  vec2 gated = vec2 (activate (activation, y.x), activate (activation, y.z)) * y.yw;
  uint place = at (op.target, row, product.target_column + column / 2);
  if (HALF_OUTPUT)
    target_words[place / 2] = packHalf2x16 (gated);
  else
    target_pairs[place / 2] = floatBitsToUint (gated);
}

// For a convolution: the first of the source's rows that a row may read, and their number.
uvec2
window_bounds (uint row)
{
  if (WINDOW_CHANNELS == 0)
    return uvec2 (0);
  RlxVkSequence sequence = tokens[min (row, row_count - 1) / op.rows_a_token].sequence;
  return uvec2 (sequence.start, sequence.size + op.margin) * op.rows_a_token * WINDOW_STRIDE;
}

const uint INPUTS_A_CELL = 128 / INPUT_BITS;
const uint CELLS_A_TAP = WINDOW_CHANNELS == 0 ? 1 : WINDOW_CHANNELS / INPUTS_A_CELL;

// How far into its bounds a convolution's cell lies.
uint
window_place (uint row, uvec2 bounds, uint cell)
{
  return min (row, row_count - 1) * WINDOW_STRIDE + cell / CELLS_A_TAP - WINDOW_PADDING
         - bounds.x;
}

// One cell of a row's input, or some other if that is outside.
uvec4
load_input (RlxVkProduct product, uint row, uvec2 bounds, uint cell)
{
  cell = min (cell, (product.depth - 1) / INPUTS_A_CELL);
  row = WINDOW_CHANNELS == 0 ? readable_row (row)
                             : bounds.x + min (window_place (row, bounds, cell), bounds.y - 1);
  return source_cells[at_cell (op.source, row, input_column (product))
                      + (WINDOW_CHANNELS == 0 ? cell : cell % CELLS_A_TAP)];
}

// Zeros for such another. Call it late, as it waits for the load.
uvec4
mask_input (RlxVkProduct product, uint row, uvec2 bounds, uint cell, uvec4 loaded)
{
  bool is_inside = cell * INPUTS_A_CELL < product.depth
                   && (WINDOW_CHANNELS == 0 || window_place (row, bounds, cell) < bounds.y);
  return loaded & (is_inside ? ~0U : 0U);
}
