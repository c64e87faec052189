// y = activation (x W' + bias) + residual, on cooperative matrices
//
// x is [row][depth] and W is [column][depth]. A workgroup owns ROWS x COLUMNS outputs, and takes
// CELLS of both through shared memory at a time, while the next are on their way. Its
// subgroups form teams, which split the outputs, SPLIT of them across. The MEMBERS of a team split
// the depth.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "coopmat.glsl"
#include "linear.glsl"
#include "weights.glsl"

layout (constant_id = RLX_VK_SPEC_ROWS) const uint ROWS = 64;
layout (constant_id = RLX_VK_SPEC_COLUMNS) const uint COLUMNS = 64;
layout (constant_id = RLX_VK_SPEC_DEPTH) const uint CELLS = 4;
layout (constant_id = RLX_VK_SPEC_ACROSS) const uint SPLIT = 2;
layout (constant_id = RLX_VK_SPEC_MEMBERS) const uint MEMBERS = 1;

// A subgroup's matrices.
const uint DOWN = ROWS * SPLIT * MEMBERS / SUBGROUPS / M, ACROSS = COLUMNS / SPLIT / N;
const uint LINES_A_LOAD = THREADS / CELLS, PARTS = INPUT_BITS == 32 ? 2 : 1;
const uint INPUT_LOADS = ROWS / LINES_A_LOAD, WEIGHT_LOADS = COLUMNS / LINES_A_LOAD;
// The spare cell keeps neighbouring lines in different banks.
const uint STRIDE = CELLS + 1, OPERANDS = (ROWS + COLUMNS) * STRIDE;
// Sums go out in strips of matrices.
const uint STRIP = ACROSS * N < 32 ? ACROSS : 32 / N, STRIP_QUADS = STRIP * N / 4;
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

#define member (gl_SubgroupID % MEMBERS)
#define team (gl_SubgroupID / MEMBERS)
#define loaded_line(i) (thread / CELLS + (i) * LINES_A_LOAD)

RlxVkProduct product;
uvec2 corner, share, bounds[INPUT_LOADS];
uvec4 next_inputs[PARTS * INPUT_LOADS], next_weights[WEIGHT_LOADS];
Sums sums[DOWN * ACROSS];

void
fetch (uint first_cell)
{
  uint cell = first_cell + thread % CELLS;
  [[unroll]] for (uint i = 0; i < WEIGHT_LOADS; i++)
    next_weights[i] = load_weights (product, corner.x + loaded_line (i), cell);
  [[unroll]] for (uint i = 0; i < PARTS * INPUT_LOADS; i++)
    next_inputs[i] = load_input (product, corner.y + loaded_line (i / PARTS),
                                       bounds[i / PARTS], PARTS * cell + i % PARTS);
}

void
fill_tiles (uint first_cell)
{
  uint cell = thread % CELLS;
  [[unroll]] for (uint i = 0; i < WEIGHT_LOADS; i++) {
    uvec4 weights = unpack_weights (next_weights[i]);
    put_cell ((ROWS + loaded_line (i)) * STRIDE + cell, weights);
  }
  [[unroll]] for (uint i = 0; i < INPUT_LOADS; i++) {
    uvec4 x[PARTS];
    [[unroll]] for (uint j = 0; j < PARTS; j++)
      x[j] = mask_input (product, corner.y + loaded_line (i), bounds[i],
                         PARTS * (first_cell + cell) + j, next_inputs[PARTS * i + j]);
    if (PARTS == 2)
      x[0] = to_octet (uintBitsToFloat (x[0]), uintBitsToFloat (x[PARTS - 1]));
    put_cell (loaded_line (i) * STRIDE + cell, x[0]);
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

void
store_strip (uint first)
{
  uvec2 origin = corner + share + uvec2 (first % ACROSS * N, first / ACROSS * M);
  team_barrier ();
  for (uint done = 0; done < SHARE; done += IN_FLIGHT) {
    Epilogue epilogues[IN_FLIGHT];
    uvec2 places[IN_FLIGHT];
    [[unroll]] for (uint i = 0; i < IN_FLIGHT; i++) {
      uint index = member * LANES + gl_SubgroupInvocationID + (done + i) * TEAM_LANES;
      places[i] = uvec2 (index % STRIP_QUADS, index / STRIP_QUADS);
      epilogues[i] =
          load_epilogue (product, origin.y + places[i].y, origin.x + 4 * places[i].x, SPAN == 2);
    }
    [[unroll]] for (uint i = 0; i < IN_FLIGHT; i++) {
      if (M * STRIP_QUADS < TEAM_LANES && places[i].y >= M)
        continue;
      Quad total = Quad (0);
      [[unroll]] for (uint part = 0; part < MEMBERS; part++)
        total += get_sums (((team * MEMBERS + part) * M + places[i].y) * STRIP_STRIDE + places[i].x);
      store_sums (product, origin.y + places[i].y, origin.x + 4 * places[i].x, vec4 (total),
                  epilogues[i]);
    }
  }
  team_barrier ();
}

void
main ()
{
  product = products[op.first_product + gl_WorkGroupID.z];
  corner = gl_WorkGroupID.xy * uvec2 (COLUMNS, ROWS);
  if (corner.y >= row_count || corner.x >= product.columns)
    return;

  share = uvec2 (team % SPLIT * ACROSS * N, team / SPLIT * DOWN * M);
  [[unroll]] for (uint i = 0; i < DOWN * ACROSS; i++)
    sums[i] = Sums (0);
  [[unroll]] for (uint i = 0; i < INPUT_LOADS; i++)
    bounds[i] = window_bounds (corner.y + loaded_line (i));
  fetch (0);
  [[dont_unroll]] for (uint first = 0; first * WEIGHTS_A_CELL < product.depth; first += CELLS) {
    fill_tiles (first);
    barrier ();
    if ((first + CELLS) * WEIGHTS_A_CELL < product.depth)
      fetch (first + CELLS);
    multiply_tiles ();
    barrier ();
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
