#include "vulkan/passes.h"

#include "plan/backend.h"
#include "vulkan/lowering.h"
#include "vulkan/tuning.h"

G_STATIC_ASSERT (RLX_VK_RESET == RLX_SEQUENCE_RESET && RLX_VK_NO_COMMIT == RLX_SEQUENCE_NO_COMMIT
                 && RLX_VK_ODD == RLX_SEQUENCE_ODD);
G_STATIC_ASSERT (RLX_VK_GELU == RLX_ACTIVATION_GELU && RLX_VK_GELU_TANH == RLX_ACTIVATION_GELU_TANH
                 && RLX_VK_RELU == RLX_ACTIVATION_RELU
                 && RLX_VK_RELU_SQUARED == RLX_ACTIVATION_RELU_SQUARED
                 && RLX_VK_TANH == RLX_ACTIVATION_TANH && RLX_VK_SIGMOID == RLX_ACTIVATION_SIGMOID
                 && RLX_VK_SILU == RLX_ACTIVATION_SILU);
G_STATIC_ASSERT (RLX_VK_POOL_MEAN == RLX_POOL_MEAN && RLX_VK_POOL_LAST == RLX_POOL_LAST);
G_STATIC_ASSERT (sizeof ((RlxVkPass *) NULL)->push == RLX_VK_PUSH_BYTES);
/* A workgroup for each token must fit in one dimension. */
G_STATIC_ASSERT (RLX_MAX_STEP_TOKENS <= 65535);

/* A mean's rows are shared among threads. */
#define POOLED_QUADS 4
/* A value that is only read and written costs about as much as this many multiplications. */
#define LIGHT_WORK 16
/* And a cell of a recurrent state, for each token. */
#define CELL_WORK 8

RlxVkView
rlx_vk_view_as (const RlxVkLowering *lowering, RlxTensor x, const RlxFormat *format, guint stride)
{
  gsize offset = rlx_plan_offset (lowering->plan, rlx_plan_storage (lowering->plan, x),
                                  lowering->size.rows[RLX_ROWS_TOKENS],
                                  lowering->size.rows[RLX_ROWS_SEQUENCES]);
  return (RlxVkView){ x.storage ? offset * (32 / rlx_format_bits (format)) + x.column : RLX_VK_NONE,
                      stride };
}

RlxVkView
rlx_vk_view (const RlxVkLowering *lowering, RlxTensor x)
{
  return rlx_vk_view_as (lowering, x, lowering->is_half[x.storage] ? RLX_F16 : RLX_F32,
                         rlx_plan_storage (lowering->plan, x)->stride);
}

static guint32
constant (const RlxVkLowering *lowering, const float *vector)
{
  return rlx_vk_weights_offset (lowering->weights, vector);
}

RlxVkNorm
rlx_vk_norm_constants (const RlxVkLowering *lowering, const RlxNorm *norm)
{
  return (RlxVkNorm){ constant (lowering, norm->weight), constant (lowering, norm->bias),
                      norm->epsilon, norm->weight_offset, norm->is_rms };
}

guint
rlx_vk_row_count (const RlxVkLowering *lowering, const RlxOp *op)
{
  const RlxStorage *output = rlx_plan_storage (lowering->plan, op->output);
  return lowering->size.rows[output->rows] * output->rows_a_token;
}

RlxVkPass *
rlx_vk_add_pass (RlxVkLowering *lowering, RlxVkVariant variant, RlxTensor target)
{
  RlxVkPass pass = {
    .op = lowering->op,
    .variant = variant,
    .groups = { rlx_vk_row_count (lowering, lowering->op), 1, 1 },
    .work = (guint64) LIGHT_WORK * rlx_vk_row_count (lowering, lowering->op) * target.width,
    .writes_result = rlx_plan_storage (lowering->plan, target)->is_result,
  };
  pass.variant.constants[RLX_VK_SPEC_HALF_OUTPUT] = lowering->is_half[target.storage];
  if (!variant.constants[RLX_VK_SPEC_INPUT_BITS])
    pass.variant.constants[RLX_VK_SPEC_INPUT_BITS] = 32;
  g_array_append_val (lowering->passes, pass);
  return &g_array_index (lowering->passes, RlxVkPass, lowering->passes->len - 1);
}

static RlxVkPass *
add_pass (RlxVkLowering *lowering, RlxShader shader)
{
  return rlx_vk_add_pass (lowering, rlx_vk_variant (shader), lowering->op->output);
}

static void
lower_embed (RlxVkLowering *lowering)
{
  const RlxOp *op = lowering->op;
  static const RlxVkPiece no_table = { .format = RLX_F32 };
  for (guint i = lowering->first_piece; i < MAX (lowering->end_piece, lowering->first_piece + 1);
       i++) {
    const RlxVkPiece *piece =
        op->embed.table.rows ? rlx_vk_piece (lowering->weights, i) : &no_table;
    RlxVkPass *pass = add_pass (lowering, RLX_SHADER_EMBED);
    pass->variant.constants[RLX_VK_SPEC_WEIGHT_BITS] = rlx_format_bits (piece->format);
    pass->arena = piece->arena;
    pass->push.embed = (RlxVkEmbedPush){
      .target = rlx_vk_view (lowering, op->output),
      .width = op->output.width,
      .ids_per_token = op->embed.ids_per_token,
      .table = piece->offset,
      .first_id = piece->first_row,
      .id_count = piece->rows,
      .row_scales = constant (lowering, op->embed.table.scales),
      .id_scales = constant (lowering, op->embed.id_scales),
      .bias = constant (lowering, op->embed.bias),
      .positions = constant (lowering, op->embed.positions),
    };
  }
}

static void
lower_features (RlxVkLowering *lowering)
{
  RlxVkPass *pass = add_pass (lowering, RLX_SHADER_FEATURES);
  pass->groups[0] = lowering->size.rows[RLX_ROWS_TOKENS];
  pass->push.embed = (RlxVkEmbedPush){ .target = rlx_vk_view (lowering, lowering->op->output),
                                       .width = lowering->plan->input_size };
}

static RlxVkVariant
choose_attention (const RlxVkLowering *lowering, const RlxOp *op)
{
  if (!op->attention.is_cached)
    return rlx_vk_choose_attention (lowering->weights->context, rlx_vk_row_count (lowering, op),
                                    op->attention.heads.size, lowering->plan->format);
  RlxVkVariant variant = rlx_vk_variant (RLX_SHADER_ATTENTION_CACHED);
  variant.constants[RLX_VK_SPEC_ROWS] = 1;
  variant.constants[RLX_VK_SPEC_DEPTH] = op->attention.heads.size;
  variant.constants[RLX_VK_SPEC_CACHE_BITS] = rlx_format_bits (lowering->plan->cache_format);
  return variant;
}

/* The most that a query may see. */
static guint
count_keys (const RlxVkLowering *lowering, const RlxAttention *attention)
{
  guint keys = attention->is_cached
                   ? lowering->plan->context
                   : MIN (lowering->size.rows[RLX_ROWS_TOKENS], lowering->plan->most_tokens);
  return attention->back && attention->ahead ? MIN (keys, attention->back + attention->ahead)
                                             : keys;
}

static void
lower_attention (RlxVkLowering *lowering)
{
  const RlxOp *op = lowering->op;
  const RlxAttention *attention = &op->attention;
  RlxVkPass *pass = rlx_vk_add_pass (lowering, choose_attention (lowering, op), op->output);
  pass->variant.constants[RLX_VK_SPEC_INPUT_BITS] = lowering->is_half[op->input.storage] ? 16 : 32;
  pass->variant.constants[RLX_VK_SPEC_BIASED] = attention->bias != NULL;
  pass->bank = attention->bank;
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
    .bias = constant (lowering, attention->bias),
    .bias_reach = attention->bias_reach,
  };
}

static void
lower_rope (RlxVkLowering *lowering)
{
  const RlxRope *rope = &lowering->op->rope;
  guint cache_bits = lowering->plan->context ? rlx_format_bits (lowering->plan->cache_format) : 0;
  RlxVkPass *pass = add_pass (lowering, RLX_SHADER_ROPE);
  pass->variant.constants[RLX_VK_SPEC_DEPTH] = rope->heads.size;
  pass->variant.constants[RLX_VK_SPEC_NORM] = rope->query_norm.weight != NULL;
  pass->variant.constants[RLX_VK_SPEC_CACHE_BITS] = cache_bits;
  pass->groups[1] = rlx_divide_up (rope->heads.queries + rope->heads.keys * (cache_bits ? 2 : 1),
                                   RLX_VK_THREADS / (rope->heads.size / 8));
  pass->bank = rope->bank;
  pass->push.rope = (RlxVkRopePush){
    .target = rlx_vk_view (lowering, lowering->op->output),
    .query_norm = rlx_vk_norm_constants (lowering, &rope->query_norm),
    .key_norm = rlx_vk_norm_constants (lowering, &rope->key_norm),
    .query_heads = rope->heads.queries,
    .key_heads = rope->heads.keys,
    .rotary_dims = rope->rotary_dims,
    .is_interleaved = rope->is_interleaved,
    .table = constant (lowering, rope->table),
  };
}

static void
lower_gla (RlxVkLowering *lowering)
{
  const RlxOp *op = lowering->op;
  const RlxGla *gla = &op->gla;
  guint keys = op->input.width / gla->heads, columns = RLX_VK_THREADS;
  while (RLX_VK_THREADS / columns * RLX_VK_GLA_KEYS_A_THREAD < keys)
    columns /= 2;
  RlxVkGlaPush push = {
    .query = rlx_vk_view (lowering, op->input),
    .key = rlx_vk_view (lowering, gla->key),
    .value = rlx_vk_view (lowering, gla->value),
    .decay = rlx_vk_view (lowering, gla->decay),
    .gate = rlx_vk_view (lowering, gla->gate),
    .target = rlx_vk_view (lowering, op->output),
    .norm = rlx_vk_norm_constants (lowering, &gla->norm),
    .values = op->output.width / gla->heads,
    .heads_a_group = op->input.width / gla->key.width,
    .scale = gla->scale,
    .decay_scale = gla->decay_scale,
    .least_log_decay = gla->least_log_decay,
    .state = gla->state,
  };

  RlxVkPass *pass = add_pass (lowering, RLX_SHADER_GLA);
  pass->work += (guint64) CELL_WORK * pass->groups[0] * op->output.width * keys;
  pass->variant.constants[RLX_VK_SPEC_DEPTH] = keys;
  pass->variant.constants[RLX_VK_SPEC_COLUMNS] = columns;
  pass->groups[0] = lowering->size.rows[RLX_ROWS_SEQUENCES];
  pass->groups[1] = gla->heads;
  pass->groups[2] = rlx_divide_up (push.values, columns);
  pass->push.gla = push;

  pass = add_pass (lowering, RLX_SHADER_GLA_GATE);
  pass->variant.constants[RLX_VK_SPEC_THREADS] = push.values / 4;
  pass->groups[1] = gla->heads;
  pass->push.gla = push;
}

static void
lower_sample (RlxVkLowering *lowering)
{
  const RlxOp *op = lowering->op;
  RlxVkPass *pass = add_pass (lowering, RLX_SHADER_SAMPLE);
  pass->variant.constants[RLX_VK_SPEC_THREADS] =
      1U << (g_bit_storage (MIN (lowering->weights->context->threads, 1024)) - 1);
  pass->push.pool = (RlxVkPoolPush){ rlx_vk_view (lowering, op->input),
                                     rlx_vk_view (lowering, op->output), op->input.width, 0 };
}

static void
lower_rwkv7 (RlxVkLowering *lowering)
{
  const RlxOp *op = lowering->op;
  const RlxRwkv7 *rwkv = &op->rwkv7;
  RlxVkPass *pass = rlx_vk_add_pass (
      lowering,
      rlx_vk_choose_rwkv7 (
          lowering->weights->context, rwkv->head_size,
          op->output.width / rwkv->head_size * lowering->size.rows[RLX_ROWS_SEQUENCES],
          lowering->size.rows[RLX_ROWS_TOKENS] > lowering->size.rows[RLX_ROWS_SEQUENCES]),
      op->output);
  pass->work += (guint64) CELL_WORK * pass->groups[0] * op->output.width * rwkv->head_size;
  pass->variant.constants[RLX_VK_SPEC_RESIDUAL] = rwkv->first_value.storage != 0;
  pass->groups[0] = lowering->size.rows[RLX_ROWS_SEQUENCES];
  pass->groups[1] = op->output.width / rwkv->head_size;
  pass->push.rwkv7 = (RlxVkRwkv7Push){
    .receptance = rlx_vk_view (lowering, op->input),
    .key = rlx_vk_view (lowering, rwkv->key),
    .value = rlx_vk_view (lowering, rwkv->value),
    .decay = rlx_vk_view (lowering, rwkv->decay),
    .rate = rlx_vk_view (lowering, rwkv->rate),
    .gate = rlx_vk_view (lowering, rwkv->gate),
    .first_value = rlx_vk_view (lowering, rwkv->first_value),
    .value_gate = rlx_vk_view (lowering, rwkv->value_gate),
    .target = rlx_vk_view (lowering, op->output),
    .norm = rlx_vk_norm_constants (lowering, &rwkv->norm),
    .erase_scale = constant (lowering, rwkv->erase_scale),
    .rate_mix = constant (lowering, rwkv->rate_mix),
    .bonus = constant (lowering, rwkv->bonus),
    .state = rwkv->state,
  };
}

static void
lower_pool (RlxVkLowering *lowering)
{
  const RlxOp *op = lowering->op;
  RlxVkPass *pass = add_pass (lowering, RLX_SHADER_POOL);
  guint quads = op->pooling == RLX_POOL_MEAN ? POOLED_QUADS : RLX_VK_THREADS;
  pass->variant.constants[RLX_VK_SPEC_COLUMNS] = quads;
  pass->groups[1] = rlx_divide_up (op->output.width / 4, quads);
  pass->push.pool =
      (RlxVkPoolPush){ rlx_vk_view (lowering, op->input), rlx_vk_view (lowering, op->output),
                       op->output.width, op->pooling };
}

static gboolean
can_read_half (const RlxVkLowering *lowering, const RlxOp *op)
{
  if (op->kind == RLX_OP_LINEAR)
    return rlx_vk_linear_reads_half (lowering, op);
  return op->kind == RLX_OP_ATTENTION
         && choose_attention (lowering, op).shader == RLX_SHADER_ATTENTION_COOPMAT;
}

/* Cooperative matrices round their operands to f16 anyway, so a tensor that only they read may as
 * well be stored so. */
static gboolean *
find_halves (const RlxVkLowering *lowering)
{
  const RlxPlan *plan = lowering->plan;
  g_autofree guint *half_uses = g_new0 (guint, plan->storages->len);
  gboolean *is_half = g_new0 (gboolean, plan->storages->len);
  for (guint i = plan->ops->len; i--;) {
    const RlxOp *op = rlx_plan_op (plan, i);
    const RlxStorage *output = rlx_plan_storage (plan, op->output);
    if (op->kind == RLX_OP_LINEAR || op->kind == RLX_OP_ATTENTION || op->kind == RLX_OP_RWKV7)
      is_half[op->output.storage] =
          output->uses && output->uses == half_uses[op->output.storage] && output->stride % 8 == 0;
    if (can_read_half (lowering, op))
      half_uses[op->input.storage] += op->input.column % 8 == 0;
  }
  return is_half;
}

GArray *
rlx_vk_passes_new (const RlxPlan *plan, const RlxVkWeights *weights, RlxVkSizeClass size)
{
  static void (*const lower[]) (RlxVkLowering * lowering) = {
    [RLX_OP_EMBED] = lower_embed,
    [RLX_OP_NORM] = rlx_vk_lower_norm,
    [RLX_OP_LINEAR] = rlx_vk_lower_linear,
    [RLX_OP_ATTENTION] = lower_attention,
    [RLX_OP_RWKV7] = lower_rwkv7,
    [RLX_OP_POOL] = lower_pool,
    [RLX_OP_FEATURES] = lower_features,
    [RLX_OP_TIME_NORM] = rlx_vk_lower_time_norm,
    [RLX_OP_ROPE] = lower_rope,
    [RLX_OP_GLA] = lower_gla,
    [RLX_OP_SAMPLE] = lower_sample,
  };
  RlxVkLowering lowering = { .plan = plan,
                             .weights = weights,
                             .size = size,
                             .passes = g_array_new (FALSE, TRUE, sizeof (RlxVkPass)) };
  g_autofree gboolean *is_half = find_halves (&lowering);
  lowering.is_half = is_half;
  for (guint i = 0; i < plan->ops->len; i++) {
    lowering.op = rlx_plan_op (plan, i);
    rlx_vk_weights_find (weights, i, &lowering.first_piece, &lowering.end_piece);
    lower[lowering.op->kind](&lowering);
  }
  return lowering.passes;
}
