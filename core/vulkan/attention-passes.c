/* The passes of attention, and of the other ops that use KV caches. */
#include "vulkan/lowering.h"
#include "vulkan/tuning.h"

/* The most that a query may see. */
static guint
count_keys (const RlxVkLowering *lowering, const RlxAttention *attention)
{
  guint keys = attention->cache.positions
                   ? attention->cache.positions
                   : attention->past.positions
                         + MIN (lowering->size.rows[RLX_ROWS_TOKENS], lowering->plan->most_tokens);
  return attention->back && attention->ahead ? MIN (keys, attention->back + attention->ahead)
                                             : keys;
}

static gboolean
recalls (const RlxVkLowering *lowering, const RlxAttention *attention)
{
  return attention->past.positions && lowering->size.recalls;
}

static RlxVkVariant
choose_attention (const RlxVkLowering *lowering, const RlxOp *op, gboolean has_half_source)
{
  const RlxAttention *attention = &op->attention;
  gboolean is_biased = attention->bias || attention->biases.storage;
  RlxVkAttentionShape shape = {
    .tokens = rlx_vk_row_count (lowering, op),
    .sequences = lowering->size.rows[RLX_ROWS_SEQUENCES],
    .heads = attention->heads.queries,
    .head_size = attention->heads.size,
    .keys = count_keys (lowering, attention),
    .has_kept_keys = attention->cache.positions || recalls (lowering, attention),
    .sees_all_kept = attention->is_cross,
    .may_round = lowering->plan->format->unquantized == RLX_F16,
    .has_half_source = has_half_source,
    .is_plain = !is_biased && !attention->back && !attention->ahead && attention->scale > 0,
  };
  RlxVkVariant variant = rlx_vk_choose_attention (lowering->weights->context, &shape);
  variant.constants[RLX_VK_SPEC_INPUT_BITS] = has_half_source ? 16 : 32;
  variant.constants[RLX_VK_SPEC_BIASED] = is_biased;
  variant.constants[RLX_VK_SPEC_RECALLS] = recalls (lowering, attention);
  if (shape.has_kept_keys)
    variant.constants[RLX_VK_SPEC_CACHE_BITS] =
        attention->cache.positions ? rlx_format_bits (lowering->plan->cache_format) : 32;
  return variant;
}

gboolean
rlx_vk_attention_reads_half (const RlxVkLowering *lowering, const RlxOp *op)
{
  RlxVkVariant variant = choose_attention (lowering, op, FALSE);
  if (variant.shader == RLX_SHADER_ATTENTION_DIRECT)
    return !variant.constants[RLX_VK_SPEC_CACHE_BITS] && op->attention.heads.size % 8 == 0
           && lowering->plan->format->unquantized == RLX_F16;
  return variant.shader == RLX_SHADER_ATTENTION_COOPMAT;
}

/* Whether a pass only stores the key and value of one token, for the attention after it. */
static gboolean
only_stores_for (const RlxVkLowering *lowering, const RlxVkPass *pass, const RlxVkPass *attention)
{
  const RlxRope *rope = &pass->op->rope;
  const RlxOp *op = attention->op;
  return pass->op->kind == RLX_OP_ROPE && !rope->rotary_dims && !rope->query_norm.weight
         && lowering->size.rows[RLX_ROWS_TOKENS] == 1
         && attention->variant.shader == RLX_SHADER_ATTENTION_DIRECT
         && op->attention.cache.positions && !op->attention.is_cross
         && pass->op->output.storage == op->input.storage
         && pass->op->output.column == op->input.column;
}

void
rlx_vk_lower_attention (RlxVkLowering *lowering)
{
  const RlxOp *op = lowering->op;
  const RlxAttention *attention = &op->attention;
  const RlxCache *cache = attention->past.positions ? &attention->past : &attention->cache;
  RlxVkPass *pass = rlx_vk_add_pass (
      lowering, choose_attention (lowering, op, lowering->is_half[op->input.storage]), op->output);
  pass->bank = cache->bank;
  pass->work += (guint64) 2 * pass->groups[0] * op->output.width * count_keys (lowering, attention);
  pass->groups[0] = rlx_divide_up (pass->groups[0], pass->variant.constants[RLX_VK_SPEC_ROWS]);
  pass->groups[1] = attention->heads.queries;
  pass->push.attention = (RlxVkAttentionPush){
    .source = rlx_vk_view (lowering, op->input),
    .target = rlx_vk_view (lowering, op->output),
    .query_heads = attention->heads.queries,
    .key_heads = attention->heads.keys,
    .scale = attention->scale,
    .back = attention->back ? attention->back : G_MAXINT32,
    .ahead = attention->ahead ? attention->ahead : G_MAXINT32,
    .bias = rlx_vk_weights_offset (lowering->weights, attention->bias),
    .bias_reach = attention->bias_reach,
    .biases = rlx_vk_view (lowering, attention->biases),
    .cache = { cache->offset, cache->positions },
    .is_cross = attention->is_cross,
    .most_rows = rlx_vk_row_count (lowering, op),
    .splits = rlx_plan_scratch_size (lowering->plan, lowering->size.rows[RLX_ROWS_TOKENS],
                                     lowering->size.rows[RLX_ROWS_SEQUENCES]),
    .margin = lowering->plan->margin,
  };
  /* A small GPU has no registers to spare for that. */
  if (!lowering->weights->context->kernels.is_direct
      && only_stores_for (lowering, pass - 1, pass)) {
    pass->variant.constants[RLX_VK_SPEC_STORES] = TRUE;
    g_array_remove_index (lowering->passes, lowering->passes->len - 2);
    return;
  }
  if (pass->variant.constants[RLX_VK_SPEC_SPLITS] <= 1)
    return;

  RlxVkPass first = *pass;
  pass->groups[2] = first.variant.constants[RLX_VK_SPEC_SPLITS];
  first.variant.shader = RLX_SHADER_ATTENTION_JOIN;
  first.variant.constants[RLX_VK_SPEC_THREADS] = attention->heads.size / 4;
  pass = rlx_vk_add_pass (lowering, first.variant, op->output);
  pass->groups[1] = first.groups[1];
  pass->push = first.push;
}

void
rlx_vk_lower_scores (RlxVkLowering *lowering)
{
  const RlxOp *op = lowering->op;
  const RlxScores *scores = &op->scores;
  RlxVkPass *pass = rlx_vk_add_pass (lowering, rlx_vk_variant (RLX_SHADER_SCORES), op->output);
  pass->variant.constants[RLX_VK_SPEC_DEPTH] = scores->heads.size;
  pass->variant.constants[RLX_VK_SPEC_CACHE_BITS] = rlx_format_bits (lowering->plan->cache_format);
  pass->bank = scores->cache.bank;
  pass->groups[1] = op->output.width / scores->cache.positions;
  pass->groups[2] = rlx_divide_up (scores->cache.positions, RLX_VK_THREADS);
  pass->push.attention = (RlxVkAttentionPush){
    .source = rlx_vk_view (lowering, op->input),
    .target = rlx_vk_view (lowering, op->output),
    .key_heads = scores->heads.keys,
    .scale = scores->scale,
    .cache = { scores->cache.offset, scores->cache.positions },
    .chosen = scores->chosen,
  };
}

void
rlx_vk_lower_rope (RlxVkLowering *lowering)
{
  const RlxRope *rope = &lowering->op->rope;
  guint cache_bits = rope->cache.positions ? rlx_format_bits (lowering->plan->cache_format) : 0;
  RlxVkPass *pass =
      rlx_vk_add_pass (lowering, rlx_vk_variant (RLX_SHADER_ROPE), lowering->op->output);
  pass->variant.constants[RLX_VK_SPEC_DEPTH] = rope->heads.size;
  pass->variant.constants[RLX_VK_SPEC_NORM] = rope->query_norm.weight != NULL;
  pass->variant.constants[RLX_VK_SPEC_CACHE_BITS] = cache_bits;
  pass->groups[1] = rlx_divide_up (rope->heads.queries + rope->heads.keys * (cache_bits ? 2 : 1),
                                   RLX_VK_THREADS / (rope->heads.size / 8));
  pass->bank = rope->cache.bank;
  pass->push.rope = (RlxVkRopePush){
    .target = rlx_vk_view (lowering, lowering->op->output),
    .query_norm = rlx_vk_norm_constants (lowering, &rope->query_norm),
    .key_norm = rlx_vk_norm_constants (lowering, &rope->key_norm),
    .query_heads = rope->heads.queries,
    .key_heads = rope->heads.keys,
    .rotary_dims = rope->rotary_dims,
    .is_interleaved = rope->is_interleaved,
    .table = rlx_vk_weights_offset (lowering->weights, rope->table),
    .cache = { rope->cache.offset, rope->cache.positions },
  };
}
