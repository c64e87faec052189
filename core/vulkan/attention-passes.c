/* The passes of attention, and of the other ops that use KV caches. */
#include "vulkan/lowering.h"
#include "vulkan/tuning.h"

static RlxVkVariant
cache_variant (RlxShader shader, guint head_size, const RlxFormat *format)
{
  RlxVkVariant variant = rlx_vk_variant (shader);
  variant.constants[RLX_VK_SPEC_ROWS] = 1;
  variant.constants[RLX_VK_SPEC_DEPTH] = head_size;
  variant.constants[RLX_VK_SPEC_CACHE_BITS] = rlx_format_bits (format);
  return variant;
}

static RlxVkVariant
choose_attention (const RlxVkLowering *lowering, const RlxOp *op)
{
  const RlxAttention *attention = &op->attention;
  if (attention->cache.positions)
    return cache_variant (RLX_SHADER_ATTENTION_CACHED, attention->heads.size,
                          lowering->plan->cache_format);
  if (!attention->past.positions || !lowering->size.recalls)
    return rlx_vk_choose_attention (lowering->weights->context, rlx_vk_row_count (lowering, op),
                                    attention->heads.size, lowering->plan->format);
  RlxVkVariant variant =
      cache_variant (RLX_SHADER_ATTENTION_CACHED, attention->heads.size, RLX_F32);
  variant.constants[RLX_VK_SPEC_RECALLS] = TRUE;
  return variant;
}

gboolean
rlx_vk_attention_reads_half (const RlxVkLowering *lowering, const RlxOp *op)
{
  return choose_attention (lowering, op).shader == RLX_SHADER_ATTENTION_COOPMAT;
}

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

void
rlx_vk_lower_attention (RlxVkLowering *lowering)
{
  const RlxOp *op = lowering->op;
  const RlxAttention *attention = &op->attention;
  const RlxCache *cache = attention->past.positions ? &attention->past : &attention->cache;
  RlxVkPass *pass = rlx_vk_add_pass (lowering, choose_attention (lowering, op), op->output);
  pass->variant.constants[RLX_VK_SPEC_INPUT_BITS] = lowering->is_half[op->input.storage] ? 16 : 32;
  pass->variant.constants[RLX_VK_SPEC_BIASED] = attention->bias || attention->biases.storage;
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
  };
}

void
rlx_vk_lower_scores (RlxVkLowering *lowering)
{
  const RlxOp *op = lowering->op;
  const RlxScores *scores = &op->scores;
  RlxVkPass *pass = rlx_vk_add_pass (
      lowering, cache_variant (RLX_SHADER_SCORES, scores->heads.size, lowering->plan->cache_format),
      op->output);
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
