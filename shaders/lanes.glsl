// Sums among neighbouring threads of a subgroup, with no shared memory and no barrier. The threads
// are a power of two in number, and no more than the device's smallest subgroup.
#extension GL_KHR_shader_subgroup_shuffle : require

#define ACROSS_LANES(Type, name, combined)                                                         \
  Type name (Type own, uint lanes)                                                                 \
  {                                                                                                \
    [[unroll]] for (uint apart = 1; apart < lanes; apart *= 2) {                                   \
      Type other = subgroupShuffleXor (own, apart);                                                \
      own = combined;                                                                              \
    }                                                                                              \
    return own;                                                                                    \
  }

ACROSS_LANES (float, lanes_sum, own + other)
ACROSS_LANES (vec2, lanes_sum, own + other)
ACROSS_LANES (vec4, lanes_sum, own + other)
ACROSS_LANES (float, lanes_max, max (own, other))
