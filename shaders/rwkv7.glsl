// What rwkv7-direct and rwkv7-gate share. A workgroup's y is its head, whose quads LANES threads
// split. A thread that owns too few repeats the last.
layout (push_constant) uniform Push { RlxVkRwkv7Push op; };
layout (constant_id = RLX_VK_SPEC_DEPTH) const uint SIZE = 64;
layout (constant_id = RLX_VK_SPEC_ACROSS) const uint LANES = 16;
layout (constant_id = RLX_VK_SPEC_RESIDUAL) const bool HAS_FIRST_VALUE = false;

const uint QUADS = SIZE / 4, OWNED = (QUADS + LANES - 1) / LANES;

#define lane (thread % LANES)
#define owns(i) (QUADS % LANES == 0 || lane + (i) * LANES < QUADS)
#define own_quad(i) (gl_WorkGroupID.y * QUADS + min (lane + (i) * LANES, QUADS - 1))
#define load(view, row, quad) source4[at4 (view, row, quad)]

vec4
load_key (uint row, uint quad)
{
  return load (op.key, row, quad) * (1 + (load (op.rate, row, quad) - 1) * constant4 (op.rate_mix, quad));
}

vec4
load_value (uint row, uint quad)
{
  vec4 value = load (op.value, row, quad);
  if (HAS_FIRST_VALUE)
    value += (load (op.first_value, row, quad) - value) * load (op.value_gate, row, quad);
  return value;
}
