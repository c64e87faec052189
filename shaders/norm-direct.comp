// What norm.comp does, with no shared memory
//
// LANES threads own one row. They hold none of it, but read it again from the cache for each pass,
// TURNS quads at a time.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "lanes.glsl"
#include "linear.glsl"
#include "prepare.glsl"

layout (constant_id = RLX_VK_SPEC_ACROSS) const uint LANES = 16;
layout (constant_id = RLX_VK_SPEC_TURNS) const uint TURNS = 1;

#define lane (thread % LANES)
#define quads (op.width / 4)

uint row;
RlxVkSequence sequence;
// A row's mean and its scale: this one's, and that of the one above it.
vec2 own_moments, moments_above;

vec4
load_quad (uint from_row, uint quad)
{
  return source4[at4 (op.source, from_row, min (quad, quads - 1))];
}

// Sums are taken about a value near the mean, so that the variance does not cancel out.
vec2
measure (uint from_row)
{
  float centres = op.norm.is_rms != 0 ? 0 : 1, pivot = centres * sum4 (load_quad (from_row, 0)) / 4;
  vec2 sums = vec2 (0);
  [[dont_unroll]] for (uint first = lane; first < quads; first += TURNS * LANES) {
    [[unroll]] for (uint i = 0; i < TURNS; i++) {
      vec4 x = load_quad (from_row, first + i * LANES) - pivot;
      sums += first + i * LANES < quads ? vec2 (sum4 (x), dot (x, x)) : vec2 (0);
    }
  }
  sums = lanes_sum (sums, LANES) / op.width;
  float mean = centres * sums.x;
  return vec2 (pivot + mean, inversesqrt (max (sums.y - mean * mean, 0) + op.norm.epsilon));
}

vec4
normed_quad (uint from_row, vec2 moments, uint quad)
{
  vec4 x = load_quad (from_row, quad);
  quad = min (quad, quads - 1);
  return NORM ? (x - moments.x) * moments.y * norm_weight (quad) + norm_bias (quad) : x;
}

// Zero past the width.
vec4
prepared_quad (RlxVkProduct product, uint quad, vec4 y)
{
  uint inside = min (quad, quads - 1);
  if (SHIFT) {
    vec4 before = vec4 (0);
    if (row != sequence.start)
      before = normed_quad (row - 1, moments_above, inside);
    else if (!has_flag (sequence, RLX_VK_RESET))
      before = state4[shift_copy (sequence, has_flag (sequence, RLX_VK_ODD)) + inside];
    y += (before - y) * constant4 (product.mix, inside);
  }
  if (ROTATES) {
    y = rotate_quad (y);
    y = subgroupShuffleXor (y, 1) + ((lane & 1) == 0 ? y : -y);
    y = subgroupShuffleXor (y, 2) + ((lane & 2) == 0 ? y : -y);
  }
  return quad < quads ? y : vec4 (0);
}

float
find_top (RlxVkProduct product)
{
  vec4 tops = vec4 (0);
  [[dont_unroll]] for (uint first = lane; first < quads; first += TURNS * LANES) {
    [[unroll]] for (uint i = 0; i < TURNS; i++) {
      uint quad = first + i * LANES;
      tops = max (tops, abs (prepared_quad (product, quad, normed_quad (row, own_moments, quad))));
    }
  }
  return lanes_max (max (max (tops.x, tops.y), max (tops.z, tops.w)), LANES);
}

void
store_normed (uint quad, vec4 y)
{
  if (SHIFT && row == sequence.start + sequence.size - 1)
    state4[shift_copy (sequence, !has_flag (sequence, RLX_VK_ODD)) + quad] = y;
  if (op.normed.offset == RLX_VK_NONE)
    return;
  y = activate4 (ACTIVATION, y);
  if (RESIDUAL)
    y += source4[at4 (op.residual, row, quad)];
  target4[at4 (op.normed, row, quad)] = y;
}

void
main ()
{
  row = (gl_WorkGroupID.x + gl_WorkGroupID.z * RLX_VK_FOLDED_ROWS) * (THREADS / LANES) + thread / LANES;
  if (row >= row_count)
    return;
  RlxVkProduct product = shifted_product ();
  if (SHIFT) {
    sequence = tokens[row].sequence;
    moments_above = measure (max (row, 1) - 1);
  }
  if (NORM)
    own_moments = measure (row);

  float top = INPUT_BITS == 8 ? find_top (product) : 0;
  uint start = prepared_start (product, row), filled = prepares (product) ? prepared_quads () : 0;
  if (INPUT_BITS == 8 && lane == 0 && filled > 0)
    target[start + filled] = top / 127;
  [[dont_unroll]] for (uint first = lane; first < max (quads, filled); first += TURNS * LANES) {
    vec4 ys[TURNS];
    [[unroll]] for (uint i = 0; i < TURNS; i++)
      ys[i] = normed_quad (row, own_moments, first + i * LANES);
    [[unroll]] for (uint i = 0; i < TURNS; i++) {
      uint quad = first + i * LANES;
      if (quad < quads && gl_WorkGroupID.y == 0)
        store_normed (quad, ys[i]);
      vec4 x = prepared_quad (product, quad, ys[i]);
      if (quad < filled)
        store_prepared (start + quad, INPUT_BITS == 8 ? to_whole (x, top) : x);
    }
  }
}
