// y = the step's input, which lies in memory that may be across a bus, so it is read only once
//
// Both are [token][width]. A workgroup owns one token.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout (push_constant) uniform Push { RlxVkEmbedPush op; };
layout (binding = RLX_VK_BIND_FEATURES) readonly buffer Features { vec4 features4[]; };

void
main ()
{
  uint first = gl_WorkGroupID.x * op.width / 4;
  for (uint quad = thread; gl_WorkGroupID.x < token_count && quad < op.width / 4; quad += THREADS)
    target4[op.target.offset / 4 + first + quad] = features4[first + quad];
}
