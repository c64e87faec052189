// y = scale q k', of a sequence's last token with the keys in its cache; see RlxScores
//
// A workgroup owns THREADS keys of one chosen head of one sequence.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "attention.glsl"
#include "cache.glsl"

void
main ()
{
  uint key = gl_WorkGroupID.z * THREADS + thread, remaining = op.chosen;
  if (gl_WorkGroupID.x >= sequence_count || key >= op.cache.positions)
    return;
  for (uint i = 0; i < gl_WorkGroupID.y; i++)
    remaining &= remaining - 1;
  RlxVkSequence sequence = sequences[gl_WorkGroupID.x];
  uint head = findLSB (remaining), cached = cache_head (sequence, key, head);
  uint query = at4 (op.source, sequence.start + sequence.size - 1, head * QUADS);

  vec4 products = vec4 (0);
  [[unroll]] for (uint quad = 0; quad < QUADS; quad++)
    products += source4[query + quad] * load_cached (cached + quad);
  target[at (op.target, gl_WorkGroupID.x, gl_WorkGroupID.y * op.cache.positions + key)] =
      sum4 (products) * op.scale;
}
