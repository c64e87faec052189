/* Which variant of a shader suits a shape on a device. */
#pragma once

#include "vulkan/pipelines.h"

typedef struct {
  guint rows;
  guint columns; /* of all products together */
  guint depth;   /* of the deepest */
  gboolean has_one_depth;
  const RlxFormat *weights;
  const RlxFormat *input; /* as it lies in the scratch memory */
  gboolean is_convolution;
  gboolean is_gated;
  /* Its input is normed and no more, and each product reads all of it. */
  gboolean only_norms;
  /* It runs as one product, with no gate, no window, and not both an activation and a residual.
   * All of its tensors' rows start at multiples of 8. */
  gboolean is_plain;
} RlxVkProductShape;

/* These two do not read the shape's input. The second says whether the product's own dispatch
 * can norm, shift and quantise an input of this width. */
gboolean rlx_vk_multiplies_halves (const RlxVkContext *context, const RlxVkProductShape *shape);
gboolean rlx_vk_prepares_itself (const RlxVkContext *context, const RlxVkProductShape *shape,
                                 guint width);

/* Sets the shader and its tile. */
RlxVkVariant rlx_vk_choose_linear (const RlxVkContext *context, const RlxVkProductShape *shape);

/* RLX_VK_SPEC_ROWS is a workgroup's rows. */
RlxVkVariant rlx_vk_choose_norm (const RlxVkContext *context, guint rows, guint width);

/* The heads are those of all sequences together. */
RlxVkVariant rlx_vk_choose_rwkv7 (const RlxVkContext *context, guint head_size, guint heads,
                                  gboolean has_long_sequences);

typedef struct {
  guint tokens, sequences;
  guint heads, head_size;
  guint keys;             /* the most that a query sees */
  gboolean has_kept_keys; /* in a KV cache or a ring */
  gboolean sees_all_kept; /* so the keys are known to be that many */
  gboolean may_round;     /* its operands, to f16 */
  gboolean has_half_source;
  gboolean is_plain; /* each query sees its whole sequence, with no bias */
} RlxVkAttentionShape;

/* RLX_VK_SPEC_ROWS is a workgroup's queries. */
RlxVkVariant rlx_vk_choose_attention (const RlxVkContext *context,
                                      const RlxVkAttentionShape *shape);

RlxVkVariant rlx_vk_with_matrices (RlxVkVariant variant, const RlxVkMatrixShape *matrix,
                                   guint subgroups);

/* Software has no latency to hide, and takes seconds to compile a variant. It gets few, short ones.
 */
static inline gboolean
rlx_vk_specializes (const RlxVkContext *context)
{
  return context->gpu->properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU;
}
