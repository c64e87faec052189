// y = activation (x W' + bias) + residual, for small GPUs: no shared memory, and few registers
//
// x is [row][depth] and W is [column][depth]. A workgroup owns ROWS x COLUMNS outputs. LANES threads
// share a quad of columns in OWN_ROWS rows, and split the depth, so that together they read whole
// lines of the cache. Every load is one cell. HALF multiplies in f16, and PACKED_DOT in bytes.
//
// It only just fits the registers of Mali and VideoCore: run test_board_shaders.py after a change.
#version 450
#extension GL_GOOGLE_include_directive : require
#ifdef HALF
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#endif
#include "common.glsl"
#include "dot.glsl"
#include "lanes.glsl"
#include "linear.glsl"
#include "unroll.glsl"
#include "weights.glsl"

layout (constant_id = RLX_VK_SPEC_ROWS) const uint ROWS = 16;
layout (constant_id = RLX_VK_SPEC_COLUMNS) const uint COLUMNS = 32;
layout (constant_id = RLX_VK_SPEC_DEPTH) const uint LANES = 4;
// A branch around each number keeps a compiler from unpacking more of them than it has registers.
layout (constant_id = RLX_VK_SPEC_TURNS) const bool IN_ORDER = false;

layout (binding = RLX_VK_BIND_CONSTANTS) buffer LateProducts { RlxVkProduct late_products[]; };

const uint ACROSS = COLUMNS / 4, OWN_ROWS = ROWS / (THREADS / LANES / ACROSS);
// The cells of input that meet a cell of weights, where int4 counts as int8.
const uint PARTS = WEIGHTS_A_CELL / INPUTS_A_CELL;

#define EACH_ROW(statement) UNROLLED (r, OWN_ROWS, statement)
#define EACH_COLUMN(statement) UNROLLED (c, 4, statement)
#define EACH_WORD(statement) UNROLLED (i, 4, statement)

// Rows of cells, of which those past the edge repeat the last. Not every compiler moves such
// arithmetic out of a loop, and a register for each row would be too many.
struct Rows {
  uint first, stride, last;
};

Rows inputs, weights;
uint depth;
// For a convolution: each row's first tap within its sequence, and above that the end of them.
uint taps[4];
// A cell of each row and of each column.
uvec4 x[4], w[4];
// For int4: a byte for each column, with its group's step and zero point.
uint codes;
#ifdef PACKED_DOT
ivec4 sums[4];
#else
vec4 sums[4];
#endif

Rows
rows_from (uint start, uint stride, uint first, uint count)
{
  start += first * stride;
  return Rows (start, stride, start + (count - 1) * stride);
}

uint
row_start (Rows rows, uint row)
{
  return row == 0 ? rows.first : min (rows.first + row * rows.stride, rows.last);
}

uint
find_taps (uint row)
{
  uvec2 bounds = window_bounds (row);
  uvec2 range = clamp (ivec2 (0, bounds.y) - int (window_place (row, bounds, 0)), 0, 0xffff);
  return range.x | range.y << 16;
}

uvec4
load_part (uint r, uint cell)
{
  if (WINDOW_CHANNELS == 0 && PARTS == 1)
    return source_cells[row_start (inputs, r) + cell];
  bool is_inside = PARTS == 1 || cell * INPUTS_A_CELL < depth;
  uint start = row_start (inputs, r) + cell;
  if (WINDOW_CHANNELS > 0) {
    uint tap = cell / CELLS_A_TAP;
    is_inside = is_inside && tap >= (taps[r] & 0xffff) && tap < taps[r] >> 16;
    start = inputs.first + cell % CELLS_A_TAP
            + (r * WINDOW_STRIDE + tap - WINDOW_PADDING) * (op.source.stride / INPUTS_A_CELL);
  }
  return source_cells[is_inside ? start : 0] & (is_inside ? ~0U : 0U);
}

uvec4
load_row (uint r, uint cell)
{
  if (PARTS == 1)
    return load_part (r, cell);
  return to_octet (uintBitsToFloat (load_part (r, 2 * cell)),
                   uintBitsToFloat (load_part (r, 2 * cell + 1)));
}

// The byte with the step and the zero point of a group of int4.
uint
load_code (uint c, uint group)
{
  uvec4 cell = weight_cells[row_start (weights, c) + (depth + 31) / 32 + group / 16];
  uvec2 pair = (group & 8) == 0 ? cell.xy : cell.zw;
  return ((group & 4) == 0 ? pair.x : pair.y) >> group % 4 * 8 & 0xff;
}

// A group of int4 is loaded again for its second half, as there are no registers to keep that in.
uvec4
load_column (uint c, uint cell)
{
  if (WEIGHT_BITS != 4)
    return weight_cells[row_start (weights, c) + cell];
  uvec4 group = weight_cells[row_start (weights, c) + cell / 2];
  return cell % 2 == 0 ? group.xyxy : group.zwzw;
}

uint
weight_word (uint c, uint i)
{
  return WEIGHT_BITS == 4 ? unpack_weights (uvec4 (w[c].xy, codes, 8 * c))[i] : w[c][i];
}

#if defined(PACKED_DOT)

void
add_words (uint i)
{
  // Where only the dot product of signed with unsigned bytes is fast, each weight gets 128 added.
  const uint OFFSETS = MIXED_SIGNS ? 0x80808080U : 0;
  uvec4 words;
  EACH_COLUMN (words[c] = weight_word (c, i));
  EACH_COLUMN (EACH_ROW (sums[r][c] = add_dot (sums[r][c], x[r][i], words[c] ^ OFFSETS)));
  if (MIXED_SIGNS)
    EACH_ROW (sums[r] -= add_dot (0, x[r][i], OFFSETS));
}

void
add_cells ()
{
  EACH_WORD (add_words (i));
}

#elif defined(HALF)

// Only four terms are added in f16, so its error stays near that of rounding them.
float
add_halves (float sum, uvec4 a, uvec4 b)
{
  f16vec2 terms = unpackFloat2x16 (a[0]) * unpackFloat2x16 (b[0]);
  UNROLLED (i, 3, terms = fma (unpackFloat2x16 (a[i + 1]), unpackFloat2x16 (b[i + 1]), terms));
  return sum + float (terms.x) + float (terms.y);
}

void
add_cells ()
{
  EACH_COLUMN (EACH_ROW (sums[r][c] = add_halves (sums[r][c], x[r], w[c])));
}

#else

const uint PLACES = WEIGHTS_A_CELL / 4;

// Bytes too are multiplied as floats, which takes fewer instructions than as integers.
float
number (uint word, uint place)
{
  return IS_INT8             ? float (bitfieldExtract (int (word), 8 * int (place), 8))
         : WEIGHT_BITS == 16 ? unpackHalf2x16 (word)[place]
                             : uintBitsToFloat (word);
}

void
add_numbers (uvec4 words, uint i, uint place)
{
  if (IN_ORDER && PLACES * i + place >= depth)
    return;
  vec4 columns;
  EACH_COLUMN (columns[c] = number (words[c], place));
  EACH_ROW (sums[r] = fma (vec4 (number (x[r][i], place)), columns, sums[r]));
}

// Going through the cells side by side leaves few numbers unpacked at a time. Mali's compiler gathers
// the low halves of two words in one more register, so the high half goes first.
void
add_words (uint i)
{
  // With this branch, int4's steps are unpacked for each word, and hold no registers in between.
  // With few rows, the branch around each number is so short that the Pi's compiler removes it.
  if ((WEIGHT_BITS == 4 || (IN_ORDER && IS_INT8 && OWN_ROWS < 3)) && PLACES * i >= depth)
    return;
  uvec4 words;
  EACH_COLUMN (words[c] = weight_word (c, i));
  UNROLLED (place, PLACES, add_numbers (words, i, PLACES - 1 - place));
}

void
add_cells ()
{
  EACH_WORD (add_words (i));
}

#endif

void
multiply (uint cell)
{
  EACH_COLUMN (w[c] = load_column (c, cell));
  EACH_ROW (x[r] = load_row (r, cell));
  add_cells ();
}

void
multiply_group (uint group)
{
  codes = 0;
  EACH_COLUMN (codes |= load_code (c, group) << 8 * c);
  [[dont_unroll]] for (uint cell = 2 * group; cell / 2 == group && 16 * cell < depth; cell++)
    multiply (cell);
}

// Of two rows, keeps this lane's, and adds to it what the lane so far apart has of it.
vec4
exchange (vec4 lower, vec4 upper, uint lane, uint apart)
{
  bool is_upper = (lane & apart) != 0;
  return (is_upper ? upper : lower) + subgroupShuffleXor (is_upper ? lower : upper, apart);
}

// Each exchange halves the rows that a thread keeps, so the first lanes end with one row each.
vec4
join_lanes (uint lane)
{
  vec4 kept[4];
  kept[3] = vec4 (0);
  EACH_ROW (kept[r] = vec4 (sums[r]));
  if (OWN_ROWS > 2)
    UNROLLED (r, 2, kept[r] = exchange (kept[r], kept[r + 2], lane, 2));
  if (OWN_ROWS > 1)
    kept[0] = exchange (kept[0], kept[1], lane, 1);
  [[unroll]] for (uint apart = OWN_ROWS > 2 ? 4 : OWN_ROWS; apart < LANES; apart *= 2)
    kept[0] += subgroupShuffleXor (kept[0], apart);
  return kept[0];
}

void
main ()
{
  RlxVkProduct product = own_product ();
  // Teams side by side have the same rows, so that those past the last end as whole subgroups.
  uint team = thread / LANES;
  uvec2 corner = gl_WorkGroupID.xy * uvec2 (COLUMNS, ROWS)
                 + uvec2 (team % ACROSS * 4, team / ACROSS * OWN_ROWS);
  ivec2 left = ivec2 (product.columns, row_count) - ivec2 (corner);
  if (min (left.x, left.y) <= 0)
    return;

  depth = product.depth;
  uint groups = (depth + 31) / 32;
  inputs = rows_from (at_cell (op.source, 0, input_column (product)),
                      op.source.stride / INPUTS_A_CELL * (WINDOW_CHANNELS > 0 ? WINDOW_STRIDE : 1),
                      corner.y, left.y);
  weights = rows_from (product.weights / (128 / WEIGHT_BITS),
                       WEIGHT_BITS == 4 ? groups + (groups + 15) / 16
                                        : weight_row (0, depth, 1) / (WEIGHTS_A_CELL / 4),
                       corner.x, left.x);
  EACH_ROW (taps[r] = r < left.y ? find_taps (corner.y + r) : 0);
  EACH_ROW (sums[r] = ivec4 (0));
  uint cell = thread % LANES;
  [[dont_unroll]] for (; cell * (128 / WEIGHT_BITS) < depth; cell += LANES) {
    if (WEIGHT_BITS == 4)
      multiply_group (cell);
    else
      multiply (cell);
  }

  // These are found again, or they would hold registers all through the loop.
  uint lane = cell % LANES;
  if (!ONE_PRODUCT)
    product = late_products[op.first_product + gl_WorkGroupID.z];
  vec4 joined = join_lanes (lane);
  if (lane < OWN_ROWS)
    store_sums (product, corner.y + lane, corner.x, joined,
                load_epilogue (product, corner.y + lane, corner.x, IS_INT8));
}
