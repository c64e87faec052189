/* A model as a list of ops, built once. It opens with an embed or a features op, and its last op
 * gives the result. Every width but the result's is a multiple of 4.
 *
 * A model whose steps are of several kinds, such as an encoder's and a decoder's, has a plan for
 * each. These are its parts. The first is called the whole, and owns the others and their caches.
 */
#pragma once

#include "plan/ops.h"

typedef enum {
  RLX_ROWS_TOKENS,
  RLX_ROWS_SEQUENCES,
} RlxRows;

/* The scratch memory holds the storages of tokens and then those of sequences. With room for N of
 * them, a storage starts N * offset floats into its part. The result has a buffer of its own. */
typedef struct {
  RlxRows rows;
  guint rows_a_token; /* more than 1 before an audio model's strided convolutions */
  guint stride;
  gsize offset;
  gboolean is_result;
  guint first_op, last_op;
  guint uses; /* by the ops after its first */
} RlxStorage;

typedef struct RlxPlan RlxPlan;

struct RlxPlan {
  RlxPlan *whole;
  GPtrArray *parts; /* of the whole, which is the first; NULL in the others */

  const RlxFormat *format; /* of its weights, in each op that can take it */
  const RlxFormat *cache_format;
  GArray *ops;             /* RlxOp */
  GArray *storages;        /* RlxStorage */
  gsize scratch_widths[2]; /* floats of scratch memory a row, by RlxRows */
  guint slot_size;         /* floats of state a stream, in each bank */
  guint bank_count;        /* caches are spread over banks, so that none outgrows a binding */
  GArray *bank_sizes;      /* guint: how much of each the caches take */
  gboolean has_caches;
  gboolean has_rings; /* a step then moves a stream on by its extent; the rest only looks ahead */
  RlxTensor result;

  /* For a plan with KV caches, set this before adding any op. Such a plan has no other state. */
  guint context; /* positions in a KV cache */

  /* Of a sequence's input. */
  guint input_size; /* ids or floats a token */
  guint margin;
  guint most_tokens;
};

RlxPlan *rlx_plan_new (const RlxFormat *format);
void rlx_plan_free (RlxPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxPlan, rlx_plan_free)
RlxPlan *rlx_plan_add_part (RlxPlan *whole, const RlxFormat *format);

RlxTensor rlx_plan_embed (RlxPlan *plan, const RlxEmbed *embed);
RlxTensor rlx_plan_features (RlxPlan *plan, const RlxFeaturesInput *features);
RlxTensor rlx_plan_time_norm (RlxPlan *plan, RlxTensor x, const RlxNorm *norm);
RlxTensor rlx_plan_norm (RlxPlan *plan, RlxTensor x, const RlxNorm *norm);
/* Absorbs the op before it, if that is the norm that made x. */
RlxTensor rlx_plan_linear (RlxPlan *plan, RlxTensor x, const RlxLinear *linear);
RlxTensor rlx_plan_attention (RlxPlan *plan, RlxTensor qkv, const RlxAttention *attention);
RlxTensor rlx_plan_rope (RlxPlan *plan, RlxTensor qkv, const RlxRope *rope);
RlxTensor rlx_plan_gla (RlxPlan *plan, RlxTensor query, const RlxGla *gla);
RlxTensor rlx_plan_sample (RlxPlan *plan, RlxTensor logits);
RlxTensor rlx_plan_rwkv7 (RlxPlan *plan, RlxTensor receptance, const RlxRwkv7 *rwkv7);
RlxTensor rlx_plan_pool (RlxPlan *plan, RlxTensor x, RlxPooling pooling);
RlxTensor rlx_plan_depthwise (RlxPlan *plan, RlxTensor x, const RlxDepthwise *depthwise);
RlxTensor rlx_plan_scores (RlxPlan *plan, RlxTensor query, const RlxScores *scores);
/* Stores K and V in a new KV cache, as they are. There may be no query heads. */
RlxCache rlx_plan_store (RlxPlan *plan, RlxTensor qkv, RlxHeads heads);
/* A ring is made first, then read by the ops that look back, and then added to. */
RlxCache rlx_plan_ring (RlxPlan *plan, guint positions, guint width);
void rlx_plan_keep (RlxPlan *plan, RlxTensor x, RlxCache ring);
/* Makes the result of these tensors, side by side. No op may read them. */
void rlx_plan_join_results (RlxPlan *plan, const RlxTensor *tensors, guint count);

/* For the whole, in int4. Its tables of embeddings, and any head that is tied to one, get int8,
 * which a packed model then stores them in. */
void rlx_plan_round_tables (RlxPlan *plan);

/* For the whole. Places the storages, so that those that are never alive together share memory. */
void rlx_plan_finish (RlxPlan *plan);

/* Both count floats. */
static inline gsize
rlx_plan_scratch_size (const RlxPlan *plan, gsize tokens, gsize sequences)
{
  return plan->scratch_widths[RLX_ROWS_TOKENS] * tokens
         + plan->scratch_widths[RLX_ROWS_SEQUENCES] * sequences;
}

static inline gsize
rlx_plan_offset (const RlxPlan *plan, const RlxStorage *storage, gsize tokens, gsize sequences)
{
  return storage->rows == RLX_ROWS_TOKENS || storage->is_result
             ? storage->offset * tokens
             : rlx_plan_scratch_size (plan, tokens, 0) + storage->offset * sequences;
}

/* A stream's recurrent state as it is saved: each op's in turn, with only the current copy of a
 * token shift. Unpacking makes that the first. */
gsize rlx_plan_state_size (const RlxPlan *plan);
void rlx_plan_pack_state (const RlxPlan *plan, const float *slot, gboolean second_copy,
                          float *state);
void rlx_plan_unpack_state (const RlxPlan *plan, const float *state, float *slot);

static inline RlxTensor
rlx_tensor_columns (RlxTensor x, guint first, guint count)
{
  return (RlxTensor){ x.storage, x.column + first, count };
}

static inline const RlxOp *
rlx_plan_op (const RlxPlan *plan, guint index)
{
  return &g_array_index (plan->ops, RlxOp, index);
}

static inline RlxStorage *
rlx_plan_storage (const RlxPlan *plan, RlxTensor x)
{
  return &g_array_index (plan->storages, RlxStorage, x.storage);
}

static inline gboolean
rlx_plan_reads_ids (const RlxPlan *plan)
{
  return rlx_plan_op (plan, 0)->kind == RLX_OP_EMBED;
}

/* For a plan that reads ids. */
static inline const RlxEmbed *
rlx_plan_input (const RlxPlan *plan)
{
  return &rlx_plan_op (plan, 0)->embed;
}

static inline RlxTensor
rlx_plan_result (const RlxPlan *plan)
{
  return plan->result.storage ? plan->result : rlx_plan_op (plan, plan->ops->len - 1)->output;
}

static inline RlxPlan *
rlx_plan_part (const RlxPlan *whole, guint index)
{
  return whole->parts->pdata[index];
}

static inline gboolean
rlx_plan_samples (const RlxPlan *plan)
{
  return rlx_plan_op (plan, plan->ops->len - 1)->kind == RLX_OP_SAMPLE;
}

/* For a profile, such as "linear 384 to 1536". */
void rlx_op_describe (const RlxOp *op, char *name, gsize size);
