// y = activation (x W' + bias) + residual, for small GPUs: no shared memory, and few registers
//
// x is [row][depth] and W is [column][depth]. A workgroup owns ROWS x COLUMNS outputs. LANES threads
// share a quad of columns in OWN_ROWS rows, and split the depth, so that together they read whole
// lines of the cache. Every load is one cell. HALF multiplies in f16, and PACKED_DOT in bytes.
#version 450
#extension GL_GOOGLE_include_directive : require
#ifdef HALF
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#endif
#include "common.glsl"
#include "dot.glsl"
#include "lanes.glsl"
#include "linear.glsl"
#include "weights.glsl"

layout (constant_id = RLX_VK_SPEC_ROWS) const uint ROWS = 16;
layout (constant_id = RLX_VK_SPEC_COLUMNS) const uint COLUMNS = 32;
layout (constant_id = RLX_VK_SPEC_DEPTH) const uint LANES = 4;

const uint DOWN = THREADS / LANES / (COLUMNS / 4), OWN_ROWS = ROWS / DOWN;
// The depth in a cell of weights, and the cells of input that it meets.
const uint SPAN = 128 / WEIGHT_BITS, PARTS = SPAN / INPUTS_A_CELL;

RlxVkProduct product;
uvec2 corner, bounds[OWN_ROWS];
// With whole numbers, these are the bits of integers until the end.
uvec4 sums[OWN_ROWS];

uvec4
load_part (uint r, uint cell)
{
  // Padding, or the scale that follows a row of int8, only meets weights of 0.
  if (WINDOW_CHANNELS == 0 && (IS_INT8 || PARTS == 1))
    return source_cells[at_cell (op.source, min (corner.y + r, row_count - 1), input_column (product)) + cell];
  return mask_input (product, corner.y + r, bounds[r], cell,
                     load_input (product, corner.y + r, bounds[r], cell));
}

// The products of two cells of halves.
float
add_halves (float sum, uvec4 x, uvec4 w)
{
#ifdef HALF
  // Only four terms are added in f16, so its error stays near that of rounding them.
  f16vec2 terms = unpackFloat2x16 (x[0]) * unpackFloat2x16 (w[0]);
  [[unroll]] for (uint i = 1; i < 4; i++)
    terms = fma (unpackFloat2x16 (x[i]), unpackFloat2x16 (w[i]), terms);
  return sum + float (terms.x) + float (terms.y);
#else
  [[unroll]] for (uint i = 0; i < 4; i++) {
    vec2 a = unpackHalf2x16 (x[i]), b = unpackHalf2x16 (w[i]);
    sum = fma (a.y, b.y, fma (a.x, b.x, sum));
  }
  return sum;
#endif
}

void
add_floats (uint cell)
{
  uvec4 x[OWN_ROWS];
  [[unroll]] for (uint r = 0; r < OWN_ROWS; r++) {
    x[r] = load_part (r, PARTS * cell);
    if (PARTS == 2)
      x[r] = to_octet (uintBitsToFloat (x[r]), uintBitsToFloat (load_part (r, 2 * cell + 1)));
  }
  [[unroll]] for (uint c = 0; c < 4; c++) {
    uvec4 w = weight_cells[weight_cell_row (product, corner.x + c) + cell];
    [[unroll]] for (uint r = 0; r < OWN_ROWS; r++) {
      float sum = uintBitsToFloat (sums[r][c]);
      sum = WEIGHT_BITS == 16 ? add_halves (sum, x[r], w)
                              : sum + dot (uintBitsToFloat (x[r]), uintBitsToFloat (w));
      sums[r][c] = floatBitsToUint (sum);
    }
  }
}

void
add_bytes (uint cell)
{
  // Where only the dot product of signed with unsigned bytes is fast, each weight gets 128 added.
  const uint OFFSETS = MIXED_SIGNS ? 0x80808080U : 0;
  uvec4 x[OWN_ROWS];
  [[unroll]] for (uint r = 0; r < OWN_ROWS; r++) {
    x[r] = load_part (r, cell);
    if (MIXED_SIGNS)
      sums[r] -= add_dot (0, x[r], uvec4 (OFFSETS));
  }
  [[unroll]] for (uint c = 0; c < 4; c++) {
    uvec4 w = weight_cells[weight_cell_row (product, corner.x + c) + cell] ^ OFFSETS;
    [[unroll]] for (uint r = 0; r < OWN_ROWS; r++)
      sums[r][c] = add_dot (int (sums[r][c]), x[r], w);
  }
}

// A cell is one group. Its nibbles are the same with a sign or without, so its step and its zero
// point are applied to their sum.
void
add_nibbles (uint group)
{
  uvec4 x[2 * OWN_ROWS];
  int input_sums[OWN_ROWS];
  [[unroll]] for (uint i = 0; i < 2 * OWN_ROWS; i++) {
    x[i] = load_part (i / 2, 2 * group + i % 2);
    input_sums[i / 2] = add_dot (i % 2 == 0 ? 0 : input_sums[i / 2], x[i], uvec4 (0x01010101U));
  }
  [[unroll]] for (uint c = 0; c < 4; c++) {
    uint start = nibble_cell_row (product, corner.x + c);
    uvec4 w = weight_cells[start + group], low = w & 0x0f0f0f0fU, high = w >> 4 & 0x0f0f0f0fU;
    uvec4 codes = weight_cells[start + (product.depth + 31) / 32 + group / 16];
    uvec2 pair = (group & 8) == 0 ? codes.xy : codes.zw;
    int code = int (((group & 4) == 0 ? pair.x : pair.y) >> group % 4 * 8);
    [[unroll]] for (uint r = 0; r < OWN_ROWS; r++) {
      int sum = add_dot (-(code >> 4 & 15) * input_sums[r], x[2 * r], uvec4 (low.xy, high.xy));
      sums[r][c] += ((code & 15) + 1) * add_dot (sum, x[2 * r + 1], uvec4 (low.zw, high.zw));
    }
  }
}

// Each exchange halves the rows that a thread keeps, so the first lanes end with one row each.
void
join_lanes_and_store (uint lane)
{
  vec4 kept[OWN_ROWS];
  [[unroll]] for (uint r = 0; r < OWN_ROWS; r++)
    kept[r] = IS_INT8 ? vec4 (ivec4 (sums[r])) : uintBitsToFloat (sums[r]);
  [[unroll]] for (uint apart = OWN_ROWS / 2; apart > 0; apart /= 2) {
    bool is_upper = (lane & apart) != 0;
    [[unroll]] for (uint r = 0; r < apart; r++)
      kept[r] = (is_upper ? kept[r + apart] : kept[r])
                + subgroupShuffleXor (is_upper ? kept[r] : kept[r + apart], apart);
  }
  [[unroll]] for (uint apart = OWN_ROWS; apart < LANES; apart *= 2)
    kept[0] += subgroupShuffleXor (kept[0], apart);
  if (lane < OWN_ROWS)
    store_sums (product, corner.y + lane, corner.x, kept[0],
                load_epilogue (product, corner.y + lane, corner.x, IS_INT8));
}

void
main ()
{
  product = own_product ();
  uint lane = thread % LANES, team = thread / LANES;
  corner = gl_WorkGroupID.xy * uvec2 (COLUMNS, ROWS) + uvec2 (team / DOWN * 4, team % DOWN * OWN_ROWS);
  if (corner.y >= row_count || corner.x >= product.columns)
    return;

  [[unroll]] for (uint r = 0; r < OWN_ROWS; r++) {
    sums[r] = uvec4 (0);
    bounds[r] = window_bounds (corner.y + r);
  }
  [[dont_unroll]] for (uint cell = lane; cell * SPAN < product.depth; cell += LANES) {
    if (WEIGHT_BITS == 4)
      add_nibbles (cell);
    else if (WEIGHT_BITS == 8)
      add_bytes (cell);
    else
      add_floats (cell);
  }
  join_lanes_and_store (lane);
}
