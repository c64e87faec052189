// The buffers that every shader sees. Names that end in 4 read four floats at a time. A cell is
// 16 bytes of any type.
#extension GL_EXT_control_flow_attributes : require

#include "interface.h"

layout (local_size_x_id = RLX_VK_SPEC_THREADS) in;
const uint THREADS = gl_WorkGroupSize.x;
layout (constant_id = RLX_VK_SPEC_INPUT_BITS) const uint INPUT_BITS = 32;
layout (constant_id = RLX_VK_SPEC_HALF_OUTPUT) const bool HALF_OUTPUT = false;
#define thread gl_LocalInvocationID.x

layout (binding = RLX_VK_BIND_STEP) readonly buffer Step {
  RlxVkStepHeader header;
  RlxVkSequence sequences[];
};
layout (binding = RLX_VK_BIND_TOKENS) readonly buffer Tokens { RlxVkToken tokens[]; };
layout (binding = RLX_VK_BIND_SCRATCH) readonly buffer Source { float source[]; };
layout (binding = RLX_VK_BIND_SCRATCH) readonly buffer Source4 { vec4 source4[]; };
layout (binding = RLX_VK_BIND_SCRATCH) readonly buffer SourceWords { int source_words[]; };
layout (binding = RLX_VK_BIND_SCRATCH) readonly buffer SourceCells { uvec4 source_cells[]; };
layout (binding = RLX_VK_BIND_SCRATCH) buffer Scratch4 { vec4 scratch4[]; };
layout (binding = RLX_VK_BIND_TARGET) writeonly buffer TargetWords { uint target_words[]; };
layout (binding = RLX_VK_BIND_TARGET) writeonly buffer TargetPairs { uvec2 target_pairs[]; };
layout (binding = RLX_VK_BIND_TARGET) writeonly buffer TargetCells { uvec4 target_cells[]; };
layout (binding = RLX_VK_BIND_TARGET) writeonly buffer Target { float target[]; };
layout (binding = RLX_VK_BIND_TARGET) buffer Target4 { vec4 target4[]; };
layout (binding = RLX_VK_BIND_CONSTANTS) readonly buffer Constants { float constants[]; };
layout (binding = RLX_VK_BIND_CONSTANTS) readonly buffer Constants4 { vec4 constants4[]; };
layout (binding = RLX_VK_BIND_CONSTANTS) buffer EarlyConstants4 { vec4 early_constants4[]; };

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

uint
at_cell (RlxVkView view, uint row, uint column)
{
  return at (view, row, column) / (128 / INPUT_BITS);
}

uvec2
to_halves (vec4 x)
{
  return uvec2 (packHalf2x16 (x.xy), packHalf2x16 (x.zw));
}

// An octet is a cell of eight halves.
uvec4
to_octet (vec4 low, vec4 high)
{
  return uvec4 (to_halves (low), to_halves (high));
}

vec4
from_halves (uvec2 x)
{
  return vec4 (unpackHalf2x16 (x.x), unpackHalf2x16 (x.y));
}

ivec4
from_bytes (int x)
{
  return ivec4 (x) << ivec4 (24, 16, 8, 0) >> 24;
}

void
store4 (RlxVkView view, uint row, uint quad, vec4 x)
{
  if (HALF_OUTPUT)
    target_pairs[at4 (view, row, quad)] = to_halves (x);
  else
    target4[at4 (view, row, quad)] = x;
}

vec4
constant4 (uint offset, uint quad)
{
  return constants4[offset / 4 + quad];
}

// Compilers move a read-only load down to its first use, past any barrier. This one stays.
vec4
early_constant4 (uint offset, uint quad)
{
  return early_constants4[offset / 4 + quad];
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
