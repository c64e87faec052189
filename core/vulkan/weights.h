/* A plan's weights on the device. Matrices lie in arenas that each fit one binding; vectors and the
 * table of products lie in one buffer of constants. Read-only once loaded. */
#pragma once

#include "plan/plan.h"
#include "shaders/interface.h"
#include "vulkan/memory.h"

/* Those rows of a matrix that lie in one arena. */
typedef struct {
  guint op;
  const RlxMatrix *matrix;
  const RlxMatrix *odd_rows; /* of a gated product; rows then count those of both */
  gboolean is_shared;        /* an earlier piece has the same weights, in the same place */
  const RlxLinear *linear;   /* NULL for a table */
  guint first_row;
  guint rows;
  const RlxFormat *format;
  guint arena;
  guint offset;         /* counts weights */
  guint scales;         /* where in the constants those of its rows lie, or 0 */
  RlxVkProduct product; /* of a linear op */
} RlxVkPiece;

typedef struct {
  const RlxVkContext *context;
  GArray *pieces; /* RlxVkPiece, in the plan's order; the table of products has the same indices */
  GArray *arenas; /* RlxVkBuffer */
  RlxVkBuffer constants;
  GHashTable *offsets; /* a vector's address on the host -> its offset in the constants */
} RlxVkWeights;

/* Clear them even if this fails. */
gboolean rlx_vk_weights_load (RlxVkWeights *weights, const RlxVkContext *context,
                              const RlxPlan *plan, const RlxLoading *loading, GError **error);
void rlx_vk_weights_clear (RlxVkWeights *weights);
gsize rlx_vk_weights_size (const RlxVkWeights *weights);

/* Where one of the plan's vectors lies; RLX_VK_NONE for NULL. */
guint32 rlx_vk_weights_offset (const RlxVkWeights *weights, const float *vector);

/* An op's pieces are those from first up to end. */
void rlx_vk_weights_find (const RlxVkWeights *weights, guint op, guint *first, guint *end);
/* Whether those pieces of a linear op can run as one product, as Q, K and V mostly can. */
gboolean rlx_vk_weights_join (const RlxVkWeights *weights, guint first, guint end,
                              RlxVkProduct *joined);

static inline const RlxVkPiece *
rlx_vk_piece (const RlxVkWeights *weights, guint index)
{
  return &g_array_index (weights->pieces, RlxVkPiece, index);
}
