// The buffers that every shader sees. Names that end in 4 read four floats at a time.
#extension GL_EXT_control_flow_attributes : require

#include "interface.h"

layout (local_size_x_id = RLX_VK_SPEC_THREADS) in;
const uint THREADS = gl_WorkGroupSize.x;
#define thread gl_LocalInvocationID.x

layout (binding = RLX_VK_BIND_STEP) readonly buffer Step {
  RlxVkStepHeader header;
  RlxVkSequence sequences[];
};
layout (binding = RLX_VK_BIND_TOKENS) readonly buffer Tokens { RlxVkToken tokens[]; };
layout (binding = RLX_VK_BIND_SCRATCH) readonly buffer Source { float source[]; };
layout (binding = RLX_VK_BIND_SCRATCH) readonly buffer Source4 { vec4 source4[]; };
layout (binding = RLX_VK_BIND_TARGET) writeonly buffer Target { float target[]; };
layout (binding = RLX_VK_BIND_TARGET) buffer Target4 { vec4 target4[]; };
layout (binding = RLX_VK_BIND_CONSTANTS) readonly buffer Constants { float constants[]; };
layout (binding = RLX_VK_BIND_CONSTANTS) readonly buffer Constants4 { vec4 constants4[]; };

#define token_count header.row_counts[0]
#define sequence_count header.row_counts[1]

uint
at (RlxVkView view, uint row, uint column)
{
  return view.offset + row * view.stride + column;
}

// A quad is four columns.
uint
at4 (RlxVkView view, uint row, uint quad)
{
  return (view.offset + row * view.stride) / 4 + quad;
}

vec4
constant4 (uint offset, uint quad)
{
  return constants4[offset / 4 + quad];
}

float
sum4 (vec4 x)
{
  return (x.x + x.y) + (x.z + x.w);
}

bool
has_flag (RlxVkSequence sequence, uint flag)
{
  return (sequence.flags & flag) != 0;
}

float
sigmoid (float x)
{
  return 1 / (1 + exp (min (-x, 80)));
}
