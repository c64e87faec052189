// y = activation (x W' + bias) + residual, for large products that tiles divide
//
// x is [row][depth] and W is [column][depth], both in f16. A workgroup owns ROWS x COLUMNS outputs,
// and takes CELLS of both through shared memory at a time. Its subgroups split the outputs, SPLIT of
// them across. With no edges to test, the sums stay in matrices from the bias to the activation.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "coopmat.glsl"
#include "linear.glsl"
#include "weights.glsl"

layout (constant_id = RLX_VK_SPEC_ROWS) const uint ROWS = 128;
layout (constant_id = RLX_VK_SPEC_COLUMNS) const uint COLUMNS = 192;
layout (constant_id = RLX_VK_SPEC_DEPTH) const uint CELLS = 8;
layout (constant_id = RLX_VK_SPEC_ACROSS) const uint SPLIT = 2;
// The multiplications that the next tile's loads are spread over.
layout (constant_id = RLX_VK_SPEC_TURNS) const uint TURNS = 2;

// A subgroup's matrices.
const uint DOWN = ROWS * SPLIT / SUBGROUPS / M, ACROSS = COLUMNS / SPLIT / N, STEPS = CELLS * 8 / K;
const uint LINES_A_LOAD = THREADS / CELLS, LOADS = (ROWS + COLUMNS) / LINES_A_LOAD;
// The spare cell keeps neighbouring lines in different banks.
const uint STRIDE = CELLS + 1, OPERANDS = (ROWS + COLUMNS) * STRIDE;
// A row of a subgroup's matrices is a strip, of which each lane stores SHARE cells.
const bool STAGES_HALVES = HALF_OUTPUT && !RESIDUAL;
const uint STRIP_CELLS = ACROSS * N / (STAGES_HALVES ? 8 : 4), SHARE = M * STRIP_CELLS / LANES;
const uint STRIP_STRIDE = STRIP_CELLS + (STAGES_HALVES ? 1 : 2), STRIP = M * STRIP_STRIDE;

// The lines of inputs, and then those of weights. At the end, a strip of outputs for each subgroup.
shared uvec4 tiles[OPERANDS > SUBGROUPS * STRIP ? OPERANDS : SUBGROUPS * STRIP];

uint next_input, next_weight;
uvec2 share;
uvec4 next[LOADS];
Sums sums[DOWN * ACROSS];

void
fetch (uint first, uint end)
{
  [[unroll]] for (uint i = first; i < end; i++) {
    uint line = i * LINES_A_LOAD;
    next[i] = line < ROWS ? source_cells[next_input + line * (op.source.stride / 8)]
                          : weight_cells[next_weight + (line - ROWS) * (FIXED_DEPTH / 8)];
  }
}

void
fill_tiles ()
{
  [[unroll]] for (uint i = 0; i < LOADS; i++)
    tiles[(thread / CELLS + i * LINES_A_LOAD) * STRIDE + thread % CELLS] = next[i];
}

// Loads from global and from shared memory wait in one queue. All at once, the first kind would
// starve the multiplications of the second.
void
multiply_tiles (bool has_next)
{
  [[unroll]] for (uint k = 0; k < STEPS; k++) {
    Left inputs[DOWN];
    Right weights[ACROSS];
    [[unroll]] for (uint r = 0; r < DOWN; r++)
      coopMatLoad (inputs[r], tiles, (share.y + r * M) * STRIDE + k * K / 8, STRIDE, BY_ROWS);
    [[unroll]] for (uint c = 0; c < ACROSS; c++)
      coopMatLoad (weights[c], tiles, (ROWS + share.x + c * N) * STRIDE + k * K / 8, STRIDE, BY_COLUMNS);
    [[dont_flatten]] if (k < TURNS && has_next)
      fetch (k * LOADS / TURNS, (k + 1) * LOADS / TURNS);
    if (k == STEPS - 1) {
      barrier ();
      if (has_next)
        fill_tiles ();
    }
    [[unroll]] for (uint i = 0; i < DOWN * ACROSS; i++)
      sums[i] = coopMatMulAdd (inputs[i / ACROSS], weights[i % ACROSS], sums[i]);
  }
}

void
start_sums (uint column)
{
  [[unroll]] for (uint c = 0; c < ACROSS; c++)
    sums[c] = Sums (0.0);
  if (op.product.bias != RLX_VK_NONE) {
    [[unroll]] for (uint c = 0; c < ACROSS; c++)
      coopMatLoad (sums[c], constants4, (op.product.bias + column + c * N) / 4, 0, BY_ROWS);
  }
  [[unroll]] for (uint i = ACROSS; i < DOWN * ACROSS; i++)
    sums[i] = sums[i % ACROSS];
}

// Where one of a lane's cells lies in a strip, in cells and rows.
uvec2
strip_place (uint index)
{
  index = index * LANES + gl_SubgroupInvocationID;
  return uvec2 (index % STRIP_CELLS, index / STRIP_CELLS);
}

// A matrix's rows are too short to be loaded or stored well, so they are gathered first.
void
store_strips (uvec2 origin)
{
  vec4 residuals[DOWN * SHARE];
  [[unroll]] for (uint i = 0; i < DOWN * SHARE; i++) {
    uvec2 place = strip_place (i % SHARE) + uvec2 (origin.x / 4, origin.y + i / SHARE * M);
    residuals[i] = RESIDUAL ? scratch4[at4 (op.residual, place.y, place.x)] : vec4 (0);
  }
  uint strip = gl_SubgroupID * STRIP;
  [[unroll]] for (uint r = 0; r < DOWN; r++) {
    [[unroll]] for (uint c = 0; c < ACROSS; c++) {
      Sums y = sums[r * ACROSS + c];
      [[unroll]] for (uint i = 0; ACTIVATION != 0 && i < y.length (); i++)
        y[i] = activate (ACTIVATION, y[i]);
      if (STAGES_HALVES)
        coopMatStore (Halves (y), tiles, strip + c * N / 8, STRIP_STRIDE, BY_ROWS);
      else
        coopMatStore (y, tiles, strip + c * N / 4, STRIP_STRIDE, BY_ROWS);
    }
    subgroupBarrier ();
    [[unroll]] for (uint i = 0; i < SHARE; i++) {
      uvec2 place = strip_place (i);
      uint row = origin.y + r * M + place.y;
      uvec4 cell = tiles[strip + place.y * STRIP_STRIDE + place.x];
      if (STAGES_HALVES)
        target_cells[at (op.target, row, origin.x) / 8 + place.x] = cell;
      else
        store4 (op.target, row, origin.x / 4 + place.x, uintBitsToFloat (cell) + residuals[r * SHARE + i]);
    }
    subgroupBarrier ();
  }
}

void
main ()
{
  uvec2 corner = gl_WorkGroupID.xy * uvec2 (COLUMNS, ROWS);
  if (!WHOLE_TILES && corner.y >= row_count)
    return;
  share = uvec2 (gl_SubgroupID % SPLIT * ACROSS * N, gl_SubgroupID / SPLIT * DOWN * M);
  next_input = at_cell (op.source, corner.y + thread / CELLS, op.product.source_column) + thread % CELLS;
  next_weight = (op.product.weights + (corner.x + thread / CELLS) * FIXED_DEPTH) / 8 + thread % CELLS;

  fetch (0, LOADS);
  start_sums (corner.x + share.x);
  fill_tiles ();
  [[dont_unroll]] for (uint left = FIXED_DEPTH / 8 / CELLS; left > 0; left--) {
    next_input += CELLS;
    next_weight += CELLS;
    barrier ();
    multiply_tiles (left > 1);
  }
  store_strips (corner + share);
}
