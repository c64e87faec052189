// y = activation (x W' + bias) + residual, on cooperative matrices: f16 operands, f32 sums
//
// x is [row][depth] in f32 and W is [column][depth] in f16. A workgroup of 2 x 2 subgroups owns
// ROWS x COLUMNS outputs, and takes DEPTH of both through shared memory at a time, while the next
// DEPTH are on their way.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "coopmat.glsl"
#include "linear.glsl"
#include "weights.glsl"

layout (constant_id = RLX_VK_SPEC_ROWS) const uint ROWS = 64;
layout (constant_id = RLX_VK_SPEC_COLUMNS) const uint COLUMNS = 64;
layout (constant_id = RLX_VK_SPEC_DEPTH) const uint DEPTH = 32;

layout (binding = RLX_VK_BIND_WEIGHTS) readonly buffer WeightOctets { uvec4 weight_octets[]; };

const uint DOWN = ROWS / 2 / M, ACROSS = COLUMNS / 2 / N; // a subgroup's matrices
const uint OCTETS = DEPTH / 8, STRIDE = OCTETS + 1, LINES_A_LOAD = THREADS / OCTETS;
const uint INPUT_LOADS = ROWS / LINES_A_LOAD, WEIGHT_LOADS = COLUMNS / LINES_A_LOAD;

shared uvec4 input_tile[ROWS * STRIDE];
shared uvec4 weight_tile[COLUMNS * STRIDE];
shared float staged[4 * M * N];

vec4 next_inputs[2 * INPUT_LOADS];
uvec4 next_weights[WEIGHT_LOADS];
uvec2 bounds[INPUT_LOADS];

void
fetch (RlxVkProduct product, uvec2 corner, uint depth)
{
  uint line = thread / OCTETS, octet = depth / 8 + thread % OCTETS;
  [[unroll]] for (uint i = 0; i < 2 * INPUT_LOADS; i++)
    next_inputs[i] = load_input (product, corner.y + line + i / 2 * LINES_A_LOAD, bounds[i / 2],
                                 2 * octet + i % 2);
  [[unroll]] for (uint i = 0; i < WEIGHT_LOADS; i++) {
    uint column = min (corner.x + line + i * LINES_A_LOAD, product.columns - 1);
    next_weights[i] = weight_octets[weight_row (product.weights, product.depth, column) / 2
                                    + min (octet, (product.depth - 1) / 8)];
  }
}

void
fill_tiles ()
{
  uint first = thread / OCTETS * STRIDE + thread % OCTETS;
  [[unroll]] for (uint i = 0; i < INPUT_LOADS; i++)
    input_tile[first + i * LINES_A_LOAD * STRIDE] =
        to_octet (next_inputs[2 * i], next_inputs[2 * i + 1]);
  [[unroll]] for (uint i = 0; i < WEIGHT_LOADS; i++)
    weight_tile[first + i * LINES_A_LOAD * STRIDE] = next_weights[i];
}

// Which lane holds which sum is the driver's secret, so sums go out through shared memory.
void
store_matrix (RlxVkProduct product, uvec2 corner, Sums sums)
{
  const uint SHARE = M * N / LANES;
  uint first = gl_SubgroupID * M * N;
  vec2 addends[SHARE];
  [[unroll]] for (uint i = 0; i < SHARE; i++) {
    uint cell = gl_SubgroupInvocationID + i * LANES;
    addends[i] = load_addends (product, corner.y + cell / N, corner.x + cell % N);
  }
  coopMatStore (sums, staged, first, N, BY_ROWS);
  subgroupBarrier ();
  [[unroll]] for (uint i = 0; i < SHARE; i++) {
    uint cell = (gl_SubgroupInvocationID + i * LANES) * (GATED ? 2 : 1);
    uvec2 place = corner + uvec2 (cell % N, cell / N);
    if (!GATED)
      store_output (product, place.y, place.x, staged[first + cell], addends[i]);
    else if (cell < M * N)
      store_gated (product, place.y, place.x, staged[first + cell], staged[first + cell + 1]);
  }
  subgroupBarrier ();
}

void
main ()
{
  RlxVkProduct product = products[op.first_product + gl_WorkGroupID.z];
  uvec2 corner = gl_WorkGroupID.xy * uvec2 (COLUMNS, ROWS);
  if (corner.y >= row_count || corner.x >= product.columns)
    return;

  uvec2 quarter = uvec2 (gl_SubgroupID % 2 * (COLUMNS / 2), gl_SubgroupID / 2 * (ROWS / 2));
  Sums sums[DOWN * ACROSS];
  [[unroll]] for (uint i = 0; i < DOWN * ACROSS; i++)
    sums[i] = Sums (0.0);

  [[unroll]] for (uint i = 0; i < INPUT_LOADS; i++)
    bounds[i] = window_bounds (corner.y + thread / OCTETS + i * LINES_A_LOAD);
  fetch (product, corner, 0);
  for (uint depth = 0; depth < product.depth; depth += DEPTH) {
    fill_tiles ();
    barrier ();
    if (depth + DEPTH < product.depth)
      fetch (product, corner, depth + DEPTH);

    [[unroll]] for (uint k = 0; k < DEPTH; k += K) {
      Left inputs[DOWN];
      [[unroll]] for (uint r = 0; r < DOWN; r++)
        coopMatLoad (inputs[r], input_tile, (quarter.y + r * M) * STRIDE + k / 8, STRIDE, BY_ROWS);
      [[unroll]] for (uint c = 0; c < ACROSS; c++) {
        Right weights;
        coopMatLoad (weights, weight_tile, (quarter.x + c * N) * STRIDE + k / 8, STRIDE,
                     BY_COLUMNS);
        [[unroll]] for (uint r = 0; r < DOWN; r++)
          sums[r * ACROSS + c] = coopMatMulAdd (inputs[r], weights, sums[r * ACROSS + c]);
      }
    }
    barrier ();
  }

  [[unroll]] for (uint i = 0; i < DOWN * ACROSS; i++)
    store_matrix (product, corner + quarter + uvec2 (i % ACROSS * N, i / ACROSS * M), sums[i]);
}
