// Norms and rotates each head of Q and K in place, and stores K and V in the cache; see RlxRope
//
// The target is [token][Q, K, V][head][DEPTH]. A workgroup owns as many heads of one token as it
// can, with LANES threads each. A thread has two quads, which hold four pairs if they rotate.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout (push_constant) uniform Push { RlxVkRopePush op; };
layout (constant_id = RLX_VK_SPEC_DEPTH) const uint DEPTH = 64;
layout (constant_id = RLX_VK_SPEC_NORM) const bool NORM = false;

#include "cache.glsl"

const uint LANES = DEPTH / 8, HEADS = THREADS / LANES;

shared float squares[THREADS];

void
main ()
{
  uint row = gl_WorkGroupID.x, lane = thread % LANES, rotary_lanes = op.rotary_dims / 8;
  if (row >= token_count)
    return;
  RlxVkSequence sequence = tokens[row].sequence;
  uint position = sequence.position + row - sequence.start;
  uint head = gl_WorkGroupID.y * HEADS + thread / LANES, first_value = op.query_heads + op.key_heads;
  bool has_head = thread / LANES < HEADS && head < first_value + (CACHE_BITS > 0 ? op.key_heads : 0);
  bool rotates = lane < rotary_lanes, by_halves = rotates && op.is_interleaved == 0;
  uvec2 quads = by_halves ? lane + uvec2 (0, rotary_lanes) : 2 * lane + uvec2 (0, 1);
  uint start = at4 (op.target, row, head * (DEPTH / 4));

  vec4 low = vec4 (0), high = vec4 (0);
  if (has_head) {
    low = target4[start + quads.x];
    high = target4[start + quads.y];
  }
  if (NORM) {
    squares[thread] = dot (low, low) + dot (high, high);
    barrier ();
  }
  if (!has_head)
    return;

  if (head < first_value) {
    if (NORM) {
      RlxVkNorm norm = op.key_norm;
      if (head < op.query_heads)
        norm = op.query_norm;
      float sum = 0;
      [[unroll]] for (uint i = 0; i < LANES; i++)
        sum += squares[thread - lane + i];
      float scale = inversesqrt (sum / DEPTH + norm.epsilon);
      low *= scale * (constant4 (norm.weight, quads.x) + norm.weight_offset);
      high *= scale * (constant4 (norm.weight, quads.y) + norm.weight_offset);
    }
    if (rotates) {
      vec4 cosines = constant4 (op.table, 2 * position * rotary_lanes + lane);
      vec4 sines = constant4 (op.table, (2 * position + 1) * rotary_lanes + lane);
      vec4 a = by_halves ? low : vec4 (low.xz, high.xz), b = by_halves ? high : vec4 (low.yw, high.yw);
      vec4 first = a * cosines - b * sines, second = b * cosines + a * sines;
      low = by_halves ? first : vec4 (first.x, second.x, first.y, second.y);
      high = by_halves ? second : vec4 (first.z, second.z, first.w, second.w);
    }
    target4[start + quads.x] = low;
    target4[start + quads.y] = high;
  }
  if (CACHE_BITS > 0 && head >= op.query_heads) {
    uint cached = cache_head (sequence, position, head - op.query_heads);
    store_cached (cached + quads.x, low);
    store_cached (cached + quads.y, high);
  }
}
