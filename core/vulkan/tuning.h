/* Which variant of a shader suits a shape on a device. */
#pragma once

#include "vulkan/pipelines.h"

typedef struct {
  guint rows;
  guint columns; /* of all products together */
  guint depth;   /* of the deepest */
  guint weight_bits;
  gboolean is_convolution;
} RlxVkProductShape;

/* Sets the shader and its tile. Only RLX_SHADER_LINEAR_ROWS can norm and shift its input. */
RlxVkVariant rlx_vk_choose_linear (const RlxVkContext *context, const RlxVkProductShape *shape);

/* RLX_VK_SPEC_ROWS is a workgroup's queries. */
RlxVkVariant rlx_vk_choose_attention (const RlxVkContext *context, guint tokens, guint head_size,
                                      guint bits);
