// y = the sum over a token's ids of table[id] * id_scales[place], + bias + positions[position]
//
// A workgroup owns one token. A table that spans arenas takes a dispatch for each, and the later
// ones add to y.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "unroll.glsl"
#include "weights.glsl"

layout (push_constant) uniform Push { RlxVkEmbedPush op; };

vec4
add_entry (vec4 y, uint id, uint place, uint quad)
{
  if (place >= op.ids_per_token || id - op.first_id >= op.id_count)
    return y;
  vec4 entry = weight4 (weight_row (op.table, op.width, id - op.first_id) + quad);
  if (WEIGHT_BITS == 8)
    entry *= constants[op.row_scales + id];
  if (op.id_scales != RLX_VK_NONE)
    entry *= constant4 (op.id_scales, place * op.width / 4 + quad);
  return y + entry;
}

void
main ()
{
  uint row = gl_WorkGroupID.x, quads = op.width / 4;
  if (row >= token_count)
    return;
  RlxVkToken token = tokens[row];
  uint position = token.sequence.position + row - token.sequence.start;

  for (uint quad = thread; quad < quads; quad += THREADS) {
    vec4 y = op.first_id == 0 ? vec4 (0) : target4[at4 (op.target, row, quad)];
    UNROLLED (place, 4, y = add_entry (y, token.ids[place], place, quad));
    if (op.first_id == 0 && op.bias != RLX_VK_NONE)
      y += constant4 (op.bias, quad);
    if (op.first_id == 0 && op.positions != RLX_VK_NONE)
      y += constant4 (op.positions, position * quads + quad);
    target4[at4 (op.target, row, quad)] = y;
  }
}
