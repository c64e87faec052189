/* Which variant of a shader suits a shape on a device. */
#pragma once

#include "vulkan/pipelines.h"

typedef struct {
  guint rows;
  guint columns; /* of all products together */
  guint depth;   /* of the deepest */
  const RlxFormat *weights;
  const RlxFormat *input; /* as it lies in the scratch memory */
  gboolean is_convolution;
} RlxVkProductShape;

const char *rlx_vk_kernels_name (const RlxVkContext *context, const RlxFormat *format);

/* These two do not read the shape's input. The second says whether the product's own dispatch
 * can norm, shift and quantise an input of this width. */
gboolean rlx_vk_uses_matrices (const RlxVkContext *context, const RlxVkProductShape *shape);
gboolean rlx_vk_prepares_itself (const RlxVkContext *context, const RlxVkProductShape *shape,
                                 guint width);

/* Sets the shader and its tile. */
RlxVkVariant rlx_vk_choose_linear (const RlxVkContext *context, const RlxVkProductShape *shape);

/* The heads are those of all sequences together. */
RlxVkVariant rlx_vk_choose_rwkv7 (const RlxVkContext *context, guint head_size, guint heads,
                                  gboolean has_long_sequences);

/* RLX_VK_SPEC_ROWS is a workgroup's queries. */
RlxVkVariant rlx_vk_choose_attention (const RlxVkContext *context, guint tokens, guint head_size,
                                      const RlxFormat *format);
