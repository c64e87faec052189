// A stream's KV cache in the bound bank: [position][K, V][head][DEPTH], in f16 or f32.
layout (constant_id = RLX_VK_SPEC_CACHE_BITS) const uint CACHE_BITS = 0;

layout (binding = RLX_VK_BIND_STATE) buffer Cache32 { vec4 cache32[]; };
layout (binding = RLX_VK_BIND_STATE) buffer Cache16 { uvec2 cache16[]; };

// V's heads are counted on from K's.
uint
cache_head (RlxVkSequence sequence, uint position, uint head)
{
  return (sequence.slot_offset + op.cache.offset) / (CACHE_BITS == 16 ? 2 : 4)
         + (2 * position * op.key_heads + head) * (DEPTH / 4);
}

vec4
load_cached (uint quad)
{
  return CACHE_BITS == 32 ? cache32[quad] : from_halves (cache16[quad]);
}

void
store_cached (uint quad, vec4 x)
{
  if (CACHE_BITS == 32)
    cache32[quad] = x;
  else
    cache16[quad] = to_halves (x);
}
