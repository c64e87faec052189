/* What the files that turn ops into passes share. */
#pragma once

#include "vulkan/passes.h"

typedef struct {
  const RlxPlan *plan;
  const RlxVkWeights *weights;
  RlxVkSizeClass size;
  GArray *passes;
  gboolean *is_half;         /* for each storage: whether it passes between its ops as f16 */
  const RlxOp *skipped_pool; /* later ops read its input in place of its output */

  /* The op in hand. */
  const RlxOp *op;
  guint first_piece, end_piece;
} RlxVkLowering;

/* As elements of a format, in rows that many elements apart. */
RlxVkView rlx_vk_view_as (const RlxVkLowering *lowering, RlxTensor x, const RlxFormat *format,
                          guint stride);
RlxVkView rlx_vk_view (const RlxVkLowering *lowering, RlxTensor x);
RlxVkNorm rlx_vk_norm_constants (const RlxVkLowering *lowering, const RlxNorm *norm);
/* Of an op's output. */
guint rlx_vk_row_count (const RlxVkLowering *lowering, const RlxOp *op);

/* Adds a pass with a workgroup for each of the op's rows. The pointer lasts until the next. */
RlxVkPass *rlx_vk_add_pass (RlxVkLowering *lowering, RlxVkVariant variant, RlxTensor target);

gboolean rlx_vk_linear_reads_half (const RlxVkLowering *lowering, const RlxOp *op);
void rlx_vk_lower_linear (RlxVkLowering *lowering);
void rlx_vk_lower_norm (RlxVkLowering *lowering);
void rlx_vk_lower_time_norm (RlxVkLowering *lowering);

gboolean rlx_vk_attention_reads_half (const RlxVkLowering *lowering, const RlxOp *op);
void rlx_vk_lower_attention (RlxVkLowering *lowering);
void rlx_vk_lower_scores (RlxVkLowering *lowering);
void rlx_vk_lower_rope (RlxVkLowering *lowering);

void rlx_vk_lower_gla (RlxVkLowering *lowering);
void rlx_vk_lower_rwkv7 (RlxVkLowering *lowering);

static inline RlxVkVariant
rlx_vk_variant (RlxShader shader)
{
  return (RlxVkVariant){ shader, { [RLX_VK_SPEC_THREADS] = RLX_VK_THREADS } };
}
