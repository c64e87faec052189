// y = the index of a logit, as RlxSampling says; NaN if any logit is not finite
//
// The source is [sequence][width], and a workgroup owns one row. It draws by the Gumbel-max trick:
// the greatest of logit / temperature + noise is a true sample. It finds the nucleus by halving a
// range of logits, with a pass over them each time.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "noise.h"

layout (push_constant) uniform Push { RlxVkPoolPush op; };
layout (binding = RLX_VK_BIND_FEATURES) readonly buffer Samplings { RlxVkSampling samplings[]; };

const uint IN_FLIGHT = 8, HALVINGS = 24;
const float LOWEST = -3e38, NOT_FINITE = 3e38;

shared vec2 exchange[THREADS];

RlxVkSampling sampling;

vec4
load_logits (uint quad)
{
  vec4 x = source4[at4 (op.source, gl_WorkGroupID.x, min (quad, (op.width - 1) / 4))];
  x = mix (x, vec4 (NOT_FINITE), equal (floatBitsToUint (x) >> 23 & 255, uvec4 (255)));
  return mix (vec4 (LOWEST), x, lessThan (4 * quad + uvec4 (0, 1, 2, 3), uvec4 (op.width)));
}

// Of two scores with their indices.
vec2
better (vec2 a, vec2 b)
{
  return b.x > a.x || (b.x == a.x && b.y < a.y) ? b : a;
}

vec2
combine (vec2 own, bool sums)
{
  barrier ();
  exchange[thread] = own;
  [[unroll]] for (uint left = THREADS; left > 1; left = (left + 7) / 8) {
    uint apart = (left + 7) / 8;
    barrier ();
    if (thread < apart) {
      [[unroll]] for (uint other = apart; other < left; other += apart)
        own = sums ? own + exchange[thread + other] : better (own, exchange[thread + other]);
      exchange[thread] = own;
    }
  }
  barrier ();
  return exchange[0];
}

// The built-in log is coarse near 1, just where the noise is greatest.
float
gumbel (uint index)
{
  float even = rlx_noise (sampling.seed, index), rest = 1 - even;
  return -log (rest < 0.03 ? rest * (1 + rest * (0.5 + rest * (1.0 / 3 + rest / 4))) : -log (even));
}

// Each thread finds its best quad first, which takes few instructions for each logit.
vec2
find_top ()
{
  uint last = (op.width - 1) / 4, best_quad = 0, largest = 0;
  float top = LOWEST;
  for (uint first = thread; first < last; first += IN_FLIGHT * THREADS) {
    [[unroll]] for (uint i = 0; i < IN_FLIGHT; i++) {
      uint quad = min (first + i * THREADS, last - 1);
      vec4 x = source4[at4 (op.source, gl_WorkGroupID.x, quad)];
      uvec4 sizes = floatBitsToUint (x) << 1;
      largest = max (largest, max (max (sizes.x, sizes.y), max (sizes.z, sizes.w)));
      float greatest = max (max (x.x, x.y), max (x.z, x.w));
      best_quad = greatest > top ? quad : best_quad;
      top = max (top, greatest);
    }
  }
  vec2 best = vec2 (largest >> 24 == 255 ? NOT_FINITE : LOWEST, 0);
  vec4 own = load_logits (best_quad), rest = load_logits (last);
  [[unroll]] for (uint j = 0; j < 4; j++)
    best = better (better (best, vec2 (own[j], 4 * best_quad + j)), vec2 (rest[j], 4 * last + j));
  return combine (best, false);
}

vec2
draw (float top, float least)
{
  vec2 best = vec2 (LOWEST, 0);
  for (uint first = thread; 4 * first < op.width; first += IN_FLIGHT * THREADS) {
    [[unroll]] for (uint i = 0; i < IN_FLIGHT; i++) {
      uint quad = first + i * THREADS;
      vec4 x = load_logits (quad);
      [[unroll]] for (uint j = 0; j < 4; j++) {
        float score = (x[j] - top) / sampling.temperature + gumbel (4 * quad + j);
        if (x[j] >= least && score > best.x)
          best = vec2 (score, 4 * quad + j);
      }
    }
  }
  return combine (best, false);
}

// The chances of the logits from the least up, where the top one's is 1.
float
chances_from (float top, float least)
{
  vec4 sums = vec4 (0);
  for (uint first = thread; 4 * first < op.width; first += IN_FLIGHT * THREADS) {
    [[unroll]] for (uint i = 0; i < IN_FLIGHT; i++) {
      vec4 x = load_logits (first + i * THREADS);
      sums += mix (vec4 (0), exp ((x - top) / sampling.temperature),
                   greaterThanEqual (x, vec4 (least)));
    }
  }
  return combine (vec2 (sum4 (sums), 0), true).x;
}

void
main ()
{
  if (gl_WorkGroupID.x >= sequence_count)
    return;
  sampling = samplings[gl_WorkGroupID.x];
  vec2 best = find_top ();
  float top = best.x, least = top - 32 * sampling.temperature;
  if (sampling.temperature > 0 && top < NOT_FINITE) {
    if (sampling.top_p < 1) {
      float wanted = sampling.top_p * chances_from (top, least), most = top;
      for (uint i = 0; i < HALVINGS; i++) {
        float middle = (least + most) / 2;
        if (chances_from (top, middle) >= wanted)
          least = middle;
        else
          most = middle;
      }
    }
    best = draw (top, least);
  }
  if (thread == 0)
    target[at (op.target, gl_WorkGroupID.x, 0)] =
        uintBitsToFloat (top < NOT_FINITE ? floatBitsToUint (best.y) : 0x7fc00000);
}
