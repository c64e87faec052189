// y = activation (norm (x) W' + bias) + residual, on cooperative matrices
//
// x is [row][depth] and W is [column][depth]. A workgroup owns ROWS x COLUMNS outputs, and takes
// CELLS of both through shared memory at a time, while the next TURNS such are on their way. Its
// subgroups form teams, which split the outputs, SPLIT of them across. The MEMBERS of a team split
// the depth. With NORM, the turns cover the whole depth, so that the rows are normed in registers.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "coopmat.glsl"
#include "lanes.glsl"
#include "linear.glsl"
#include "weights.glsl"

layout (constant_id = RLX_VK_SPEC_ROWS) const uint ROWS = 64;
layout (constant_id = RLX_VK_SPEC_COLUMNS) const uint COLUMNS = 64;
layout (constant_id = RLX_VK_SPEC_DEPTH) const uint CELLS = 4;
layout (constant_id = RLX_VK_SPEC_ACROSS) const uint SPLIT = 2;
layout (constant_id = RLX_VK_SPEC_MEMBERS) const uint MEMBERS = 1;
layout (constant_id = RLX_VK_SPEC_TURNS) const uint TURNS = 1;

// A subgroup's matrices.
const uint DOWN = ROWS * SPLIT * MEMBERS / SUBGROUPS / M, ACROSS = COLUMNS / SPLIT / N;
const uint LINES_A_LOAD = THREADS / CELLS, PARTS = INPUT_BITS == 32 ? 2 : 1;
const uint INPUT_LOADS = ROWS / LINES_A_LOAD, WEIGHT_LOADS = COLUMNS / LINES_A_LOAD;
const bool ONE_ROUND = FIXED_DEPTH - 1 < TURNS * CELLS * WEIGHTS_A_CELL; // and that depth is not 0
// The spare cell keeps neighbouring lines in different banks.
const uint STRIDE = CELLS + 1, OPERANDS = (ROWS + COLUMNS) * STRIDE;
// Sums go out in strips of matrices.
const uint STRIP = ACROSS * N < 32 ? ACROSS : ACROSS * N % 32 == 0 ? 32 / N : 1, STRIP_QUADS = STRIP * N / 4;
const uint STRIP_STRIDE = STRIP_QUADS + 2, STRIPS = SUBGROUPS * M * STRIP_STRIDE;
const uint TILE_CELLS = OPERANDS > STRIPS ? OPERANDS : STRIPS;

// A matrix starts at a whole element, and a row of an int8 one may be half a cell.
#ifdef INT8
const uint SPAN = 2;
shared uvec2 tiles[2 * TILE_CELLS];
#define put_cell(cell, x) tiles[2 * (cell)] = (x).xy, tiles[2 * (cell) + 1] = (x).zw
#define Quad ivec4
#define get_sums(cell) ivec4 (tiles[2 * (cell)], tiles[2 * (cell) + 1])
#else
const uint SPAN = 1;
shared uvec4 tiles[TILE_CELLS];
#define put_cell(cell, x) tiles[cell] = (x)
#define Quad vec4
#define get_sums(cell) uintBitsToFloat (tiles[cell])
#endif

// A lane's quads of a strip.
const uint TEAM_LANES = MEMBERS * LANES, SHARE = (M * STRIP_QUADS + TEAM_LANES - 1) / TEAM_LANES;
const uint IN_FLIGHT = SHARE < 4 ? SHARE : 4;
// If there is one strip and they are few, their biases and residuals are loaded at the start.
const bool LOADS_EARLY = SHARE <= (DOWN * ACROSS == STRIP ? 2 : 0);

#define member (gl_SubgroupID % MEMBERS)
#define team (gl_SubgroupID / MEMBERS)
#define loaded_line(i) (thread / CELLS + (i) * LINES_A_LOAD)

RlxVkProduct product;
uvec2 corner, share, bounds[INPUT_LOADS];
uvec4 next_inputs[TURNS][PARTS * INPUT_LOADS], next_weights[TURNS][WEIGHT_LOADS];
Sums sums[DOWN * ACROSS];
Epilogue epilogues[IN_FLIGHT];

// A cell of f16 is made of two of f32. To be normed, a line is read in order, for fewer loads.
uint
input_cell (uint first_cell, uint part)
{
  return PARTS * first_cell + (NORM ? part * CELLS + thread % CELLS : thread % CELLS * PARTS + part);
}

void
fetch (uint turn, uint first_cell)
{
  uint cell = first_cell + thread % CELLS;
  [[unroll]] for (uint i = 0; i < WEIGHT_LOADS; i++)
    next_weights[turn][i] = load_weights (product, corner.x + loaded_line (i), cell);
  [[unroll]] for (uint i = 0; i < PARTS * INPUT_LOADS; i++)
    next_inputs[turn][i] = load_input (product, corner.y + loaded_line (i / PARTS),
                                       bounds[i / PARTS], input_cell (first_cell, i % PARTS));
}

#define held(line, i) next_inputs[(i) / PARTS][PARTS * (line) + (i) % PARTS]
#define held_quad(i) input_cell ((i) / PARTS * CELLS, (i) % PARTS)
#define holds(i) (held_quad (i) < product.depth / 4)

// Every workgroup of a row repeats this, which costs less than a dispatch while rows are few.
void
norm_lines ()
{
  vec4 weights[TURNS * PARTS], biases[TURNS * PARTS];
  [[unroll]] for (uint i = 0; i < TURNS * PARTS; i++) {
    weights[i] = norm_weight (min (held_quad (i), product.depth / 4 - 1));
    biases[i] = norm_bias (min (held_quad (i), product.depth / 4 - 1));
  }
  float fraction = 1.0 / product.depth;
  [[unroll]] for (uint line = 0; line < INPUT_LOADS; line++) {
    vec4 x[TURNS * PARTS], terms = vec4 (0);
    [[unroll]] for (uint i = 0; i < TURNS * PARTS; i++) {
      x[i] = uintBitsToFloat (held (line, i));
      terms += holds (i) ? x[i] : vec4 (0);
    }
    float mean = op.norm.is_rms != 0 ? 0 : lanes_sum (sum4 (terms), CELLS) * fraction;
    terms = vec4 (0);
    [[unroll]] for (uint i = 0; i < TURNS * PARTS; i++) {
      x[i] -= mean;
      terms += holds (i) ? x[i] * x[i] : vec4 (0);
    }
    float scale = inversesqrt (lanes_sum (sum4 (terms), CELLS) * fraction + op.norm.epsilon);

    // The workgroups of a row take turns to keep the result for later ops.
    bool keeps = op.normed.offset != RLX_VK_NONE && gl_WorkGroupID.z == 0
                 && gl_WorkGroupID.x == min (loaded_line (line), (product.columns - 1) / COLUMNS);
    [[unroll]] for (uint i = 0; i < TURNS * PARTS; i++) {
      x[i] = x[i] * scale * weights[i] + biases[i];
      held (line, i) = floatBitsToUint (x[i]);
      if (keeps && holds (i))
        scratch4[at4 (op.normed, corner.y + loaded_line (line), held_quad (i))] = x[i];
    }
  }
}

void
fill_tiles (uint turn, uint first_cell)
{
  uint cell = thread % CELLS;
  [[unroll]] for (uint i = 0; i < WEIGHT_LOADS; i++) {
    uvec4 weights = unpack_weights (next_weights[turn][i]);
    put_cell ((ROWS + loaded_line (i)) * STRIDE + cell, weights);
  }
  [[unroll]] for (uint i = 0; i < INPUT_LOADS; i++) {
    uvec4 x[PARTS];
    [[unroll]] for (uint j = 0; j < PARTS; j++)
      x[j] = mask_input (product, corner.y + loaded_line (i), bounds[i],
                         input_cell (first_cell, j), next_inputs[turn][PARTS * i + j]);
    if (PARTS == 2)
      x[0] = to_octet (uintBitsToFloat (x[0]), uintBitsToFloat (x[PARTS - 1]));
    // Neighbours then hold the halves of two cells, and swap one.
    bool is_odd = cell % 2 == 1;
    if (NORM) {
      uvec2 other = subgroupShuffleXor (is_odd ? x[0].xy : x[0].zw, 1);
      x[0] = is_odd ? uvec4 (other, x[0].zw) : uvec4 (x[0].xy, other);
    }
    put_cell (loaded_line (i) * STRIDE + (NORM ? cell / 2 + cell % 2 * (CELLS / 2) : cell), x[0]);
  }
}

void
multiply_tiles ()
{
  const uint OWN = CELLS * SPAN / MEMBERS;
  uint first = member * OWN;
  [[unroll]] for (uint k = 0; k < OWN; k += K / 8) {
    Left inputs[DOWN];
    [[unroll]] for (uint r = 0; r < DOWN; r++)
      coopMatLoad (inputs[r], tiles, first + (share.y + r * M) * STRIDE * SPAN + k, STRIDE * SPAN,
                   BY_ROWS);
    [[unroll]] for (uint c = 0; c < ACROSS; c++) {
      Right weights;
      coopMatLoad (weights, tiles, first + (ROWS + share.x + c * N) * STRIDE * SPAN + k,
                   STRIDE * SPAN, BY_COLUMNS);
      [[unroll]] for (uint r = 0; r < DOWN; r++)
        sums[r * ACROSS + c] = coopMatMulAdd (inputs[r], weights, sums[r * ACROSS + c]);
    }
  }
}

void
team_barrier ()
{
  if (MEMBERS > 1)
    barrier ();
  else
    subgroupBarrier ();
}

// Which lane holds which sum is the driver's secret, so sums go out through shared memory.
void
stage_strip (uint first)
{
  [[unroll]] for (uint i = 0; i < STRIP; i++)
    coopMatStore (sums[first + i], tiles, (gl_SubgroupID * M * STRIP_STRIDE + i * N / 4) * SPAN,
                  STRIP_STRIDE * SPAN, BY_ROWS);
}

// Where one of a lane's quads lies in a strip, in quads and rows.
uvec2
strip_place (uint index)
{
  index = member * LANES + gl_SubgroupInvocationID + index * TEAM_LANES;
  return uvec2 (index % STRIP_QUADS, index / STRIP_QUADS);
}

void
load_epilogues (uvec2 origin, uint first)
{
  [[unroll]] for (uint i = 0; i < IN_FLIGHT; i++) {
    uvec2 place = strip_place (first + i);
    epilogues[i] = load_epilogue (product, origin.y + place.y % M, origin.x + 4 * place.x, SPAN == 2);
  }
}

void
store_strip (uint first)
{
  uvec2 origin = corner + share + uvec2 (first % ACROSS * N, first / ACROSS * M);
  team_barrier ();
  for (uint done = 0; done < SHARE; done += IN_FLIGHT) {
    if (!LOADS_EARLY)
      load_epilogues (origin, done);
    [[unroll]] for (uint i = 0; i < IN_FLIGHT; i++) {
      uvec2 place = strip_place (done + i);
      if (M * STRIP_QUADS < TEAM_LANES && place.y >= M)
        continue;
      Quad total = Quad (0);
      [[unroll]] for (uint part = 0; part < MEMBERS; part++)
        total += get_sums (((team * MEMBERS + part) * M + place.y) * STRIP_STRIDE + place.x);
      store_sums (product, origin.y + place.y, origin.x + 4 * place.x, vec4 (total), epilogues[i]);
    }
  }
  team_barrier ();
}

void
main ()
{
  product = own_product ();
  corner = gl_WorkGroupID.xy * uvec2 (COLUMNS, ROWS);
  if ((!WHOLE_TILES && corner.y >= row_count) || corner.x >= product.columns)
    return;

  share = uvec2 (team % SPLIT * ACROSS * N, team / SPLIT * DOWN * M);
  [[unroll]] for (uint i = 0; i < DOWN * ACROSS; i++)
    sums[i] = Sums (0);
  [[unroll]] for (uint i = 0; i < INPUT_LOADS; i++)
    bounds[i] = window_bounds (corner.y + loaded_line (i));
  [[unroll]] for (uint turn = 0; turn < TURNS; turn++)
    fetch (turn, turn * CELLS);
  if (LOADS_EARLY)
    load_epilogues (corner + share, 0);
  if (NORM)
    norm_lines ();

  // Past the depth, a turn adds zeros.
  [[dont_unroll]] for (uint done = 0; done * WEIGHTS_A_CELL < product.depth; done += TURNS * CELLS) {
    [[unroll]] for (uint turn = 0; turn < TURNS; turn++) {
      fill_tiles (turn, done + turn * CELLS);
      barrier ();
      if (!ONE_ROUND && (done + TURNS * CELLS) * WEIGHTS_A_CELL < product.depth)
        fetch (turn, done + (TURNS + turn) * CELLS);
      multiply_tiles ();
      barrier ();
    }
    if (ONE_ROUND)
      break;
  }

  // Only the choice of registers is unrolled, which keeps the code small.
  [[dont_unroll]] for (uint done = 0; done < DOWN * ACROSS; done += STRIP) {
    [[unroll]] for (uint first = 0; first < DOWN * ACROSS; first += STRIP) {
      if (first == done)
        stage_strip (first);
    }
    store_strip (done);
  }
}
