// A stream's ring in the bound bank: [position modulo its positions][width], in f32.
layout (push_constant) uniform Push { RlxVkDepthwisePush op; };
layout (binding = RLX_VK_BIND_STATE) buffer Ring { vec4 ring4[]; };

uint
ring_row (RlxVkSequence sequence, uint position)
{
  return (sequence.slot_offset + op.ring.offset + position % op.ring.positions * op.width) / 4;
}
