#include "vulkan/passes.h"

#include "plan/backend.h"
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

typedef struct {
  const RlxPlan *plan;
  const RlxVkWeights *weights;
  RlxVkSizeClass size;
  GArray *passes;

  /* The op in hand. */
  const RlxOp *op;
  RlxRows rows;
  guint first_piece, end_piece;
} Lowering;

static RlxVkView
view (const Lowering *lowering, RlxTensor x)
{
  const RlxStorage *storage = rlx_plan_storage (lowering->plan, x);
  guint32 offset = rlx_plan_offset (lowering->plan, storage, lowering->size.rows[RLX_ROWS_TOKENS],
                                    lowering->size.rows[RLX_ROWS_SEQUENCES])
                   + x.column;
  return (RlxVkView){ x.storage ? offset : RLX_VK_NONE, storage->stride };
}

static guint32
constant (const Lowering *lowering, const float *vector)
{
  return rlx_vk_weights_offset (lowering->weights, vector);
}

static RlxVkNorm
norm_constants (const Lowering *lowering, const RlxNorm *norm)
{
  return (RlxVkNorm){ constant (lowering, norm->weight), constant (lowering, norm->bias),
                      norm->epsilon, norm->weight_offset, norm->is_rms };
}

static guint
rows_a_token (const Lowering *lowering)
{
  return rlx_plan_storage (lowering->plan, lowering->op->output)->rows_a_token;
}

static guint
row_count (const Lowering *lowering)
{
  return lowering->size.rows[lowering->rows] * rows_a_token (lowering);
}

/* Adds a pass with a workgroup for each of the op's rows. The pointer lasts until the next. */
static RlxVkPass *
add_pass (Lowering *lowering, RlxShader shader, RlxTensor target)
{
  RlxVkPass pass = {
    .variant = { shader, { [RLX_VK_SPEC_THREADS] = RLX_VK_THREADS } },
    .groups = { row_count (lowering), 1, 1 },
    .writes_result = rlx_plan_storage (lowering->plan, target)->is_result,
  };
  g_array_append_val (lowering->passes, pass);
  return &g_array_index (lowering->passes, RlxVkPass, lowering->passes->len - 1);
}

static void
lower_embed (Lowering *lowering)
{
  const RlxOp *op = lowering->op;
  static const RlxVkPiece no_table = { .bits = 32 };
  for (guint i = lowering->first_piece; i < MAX (lowering->end_piece, lowering->first_piece + 1);
       i++) {
    const RlxVkPiece *piece =
        op->embed.table.rows ? rlx_vk_piece (lowering->weights, i) : &no_table;
    RlxVkPass *pass = add_pass (lowering, RLX_SHADER_EMBED, op->output);
    pass->variant.constants[RLX_VK_SPEC_WEIGHT_BITS] = piece->bits;
    pass->arena = piece->arena;
    pass->push.embed = (RlxVkEmbedPush){
      .target = view (lowering, op->output),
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

static RlxVkLinearPush
linear_push (const Lowering *lowering, const RlxLinear *linear)
{
  const RlxOp *op = lowering->op;
  return (RlxVkLinearPush){
    .source = view (lowering, op->input),
    .target = view (lowering, op->output),
    .residual = view (lowering, linear->residual),
    .normed = view (lowering, linear->normed),
    .shifted = view (lowering, linear->shifted),
    .norm = norm_constants (lowering, &linear->norm),
    .rows = lowering->rows,
    .width = op->input.width,
    .shift_state = linear->shift_state,
    .first_product = lowering->first_piece,
    .product_count = lowering->end_piece - lowering->first_piece,
    .rows_a_token = rows_a_token (lowering),
    .window_stride = linear->window.stride,
    .window_padding = linear->window.padding,
    .margin = linear->window.padding ? 0 : lowering->plan->margin,
    .activation = linear->norm.activation,
  };
}

/* What a linear op does before its products, as a pass of its own. */
static void
add_norm_pass (Lowering *lowering, const RlxLinear *linear)
{
  RlxVkPass *pass = add_pass (lowering, RLX_SHADER_NORM, linear->normed);
  pass->variant.constants[RLX_VK_SPEC_ROWS] = 1;
  pass->variant.constants[RLX_VK_SPEC_SHIFT] = linear->shifted.storage != 0;
  pass->push.linear = linear_push (lowering, linear);
  pass->push.linear.residual = view (lowering, linear->norm.residual);
}

static void
lower_norm (Lowering *lowering)
{
  add_norm_pass (lowering,
                 &(RlxLinear){ .norm = lowering->op->norm, .normed = lowering->op->output });
}

static void
lower_time_norm (Lowering *lowering)
{
  RlxVkPass *pass = add_pass (lowering, RLX_SHADER_TIME_NORM, lowering->op->output);
  pass->groups[0] = lowering->size.rows[RLX_ROWS_SEQUENCES];
  pass->groups[1] = rlx_divide_up (lowering->op->output.width / 4, RLX_VK_TIME_NORM_QUADS);
  pass->push.linear = linear_push (lowering, &(RlxLinear){ .norm = lowering->op->norm });
}

static void
lower_features (Lowering *lowering)
{
  RlxVkPass *pass = add_pass (lowering, RLX_SHADER_FEATURES, lowering->op->output);
  pass->groups[0] = lowering->size.rows[RLX_ROWS_TOKENS];
  pass->push.embed = (RlxVkEmbedPush){ .target = view (lowering, lowering->op->output),
                                       .width = lowering->plan->input_size };
}

static RlxVkVariant
choose_linear (const Lowering *lowering)
{
  const RlxLinear *linear = &lowering->op->linear;
  RlxVkProductShape shape = { .rows = row_count (lowering),
                              .is_convolution = linear->window.channels != 0,
                              .columns = lowering->op->output.width
                                         * rlx_product_rows_an_output (linear->products),
                              .weight_bits = lowering->weights->bits };
  for (guint i = 0; i < linear->product_count; i++)
    shape.depth = MAX (shape.depth, linear->products[i].weights.columns);
  return rlx_vk_choose_linear (lowering->weights->context, &shape);
}

static void
lower_linear (Lowering *lowering)
{
  const RlxLinear *linear = &lowering->op->linear;
  RlxVkVariant variant = choose_linear (lowering);
  RlxVkLinearPush push = linear_push (lowering, linear);
  gboolean fuses_norm = linear->normed.storage && variant.shader == RLX_SHADER_LINEAR_ROWS;

  variant.constants[RLX_VK_SPEC_WINDOW_CHANNELS] = linear->window.channels;
  variant.constants[RLX_VK_SPEC_GATED] = linear->products[0].factors.rows > 0;
  if (fuses_norm) {
    variant.constants[RLX_VK_SPEC_NORM] = TRUE;
    variant.constants[RLX_VK_SPEC_SHIFT] = linear->shifted.storage != 0;
  } else if (linear->normed.storage) {
    /* Every tile of a row would repeat the norm, which costs more than a dispatch. */
    add_norm_pass (lowering, linear);
    push.source = linear->shifted.storage ? push.shifted : push.normed;
  }

  RlxVkPass *pass = NULL;
  for (guint i = lowering->first_piece; i < lowering->end_piece; i++) {
    const RlxVkPiece *piece = rlx_vk_piece (lowering->weights, i);
    if (!pass || pass->arena != piece->arena) {
      pass = add_pass (lowering, variant.shader, lowering->op->output);
      pass->variant = variant;
      pass->arena = piece->arena;
      pass->groups[1] = rlx_divide_up (pass->groups[0], variant.constants[RLX_VK_SPEC_ROWS]);
      pass->groups[0] = pass->groups[2] = 0;
      pass->push.linear = push;
      pass->push.linear.first_product = i;
    }
    guint across = rlx_divide_up (piece->rows, variant.constants[RLX_VK_SPEC_COLUMNS]) + fuses_norm;
    pass->groups[0] = MAX (pass->groups[0], across);
    pass->groups[2]++;
  }
}

static void
lower_attention (Lowering *lowering)
{
  const RlxOp *op = lowering->op;
  const RlxAttention *attention = &op->attention;
  RlxVkPass *pass = add_pass (lowering, RLX_SHADER_ATTENTION_CACHED, op->output);
  if (attention->is_cached) {
    pass->variant.constants[RLX_VK_SPEC_DEPTH] = attention->heads.size;
    pass->variant.constants[RLX_VK_SPEC_CACHE_BITS] = lowering->plan->cache_bits;
    pass->bank = attention->bank;
  } else {
    pass->variant = rlx_vk_choose_attention (lowering->weights->context, pass->groups[0],
                                             attention->heads.size, lowering->weights->bits);
    pass->variant.constants[RLX_VK_SPEC_BIASED] = attention->bias != NULL;
    pass->groups[0] = rlx_divide_up (pass->groups[0], pass->variant.constants[RLX_VK_SPEC_ROWS]);
  }
  pass->groups[1] = attention->heads.queries;
  pass->push.attention = (RlxVkAttentionPush){
    .source = view (lowering, op->input),
    .target = view (lowering, op->output),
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
lower_rope (Lowering *lowering)
{
  const RlxRope *rope = &lowering->op->rope;
  guint cache_bits = lowering->plan->context ? lowering->plan->cache_bits : 0;
  RlxVkPass *pass = add_pass (lowering, RLX_SHADER_ROPE, lowering->op->output);
  pass->variant.constants[RLX_VK_SPEC_DEPTH] = rope->heads.size;
  pass->variant.constants[RLX_VK_SPEC_NORM] = rope->query_norm.weight != NULL;
  pass->variant.constants[RLX_VK_SPEC_CACHE_BITS] = cache_bits;
  pass->groups[1] = rlx_divide_up (rope->heads.queries + rope->heads.keys * (cache_bits ? 2 : 1),
                                   RLX_VK_THREADS / (rope->heads.size / 8));
  pass->bank = rope->bank;
  pass->push.rope = (RlxVkRopePush){
    .target = view (lowering, lowering->op->output),
    .query_norm = norm_constants (lowering, &rope->query_norm),
    .key_norm = norm_constants (lowering, &rope->key_norm),
    .query_heads = rope->heads.queries,
    .key_heads = rope->heads.keys,
    .turned = rope->turned,
    .is_interleaved = rope->is_interleaved,
    .table = constant (lowering, rope->table),
  };
}

static void
lower_gla (Lowering *lowering)
{
  const RlxOp *op = lowering->op;
  const RlxGla *gla = &op->gla;
  guint keys = op->input.width / gla->heads, columns = RLX_VK_THREADS;
  while (RLX_VK_THREADS / columns * RLX_VK_GLA_KEYS_A_THREAD < keys)
    columns /= 2;
  RlxVkGlaPush push = {
    .query = view (lowering, op->input),
    .key = view (lowering, gla->key),
    .value = view (lowering, gla->value),
    .decay = view (lowering, gla->decay),
    .gate = view (lowering, gla->gate),
    .target = view (lowering, op->output),
    .norm = norm_constants (lowering, &gla->norm),
    .values = op->output.width / gla->heads,
    .heads_a_group = op->input.width / gla->key.width,
    .scale = gla->scale,
    .decay_scale = gla->decay_scale,
    .least_log_decay = gla->least_log_decay,
    .state = gla->state,
  };

  RlxVkPass *pass = add_pass (lowering, RLX_SHADER_GLA, op->output);
  pass->variant.constants[RLX_VK_SPEC_DEPTH] = keys;
  pass->variant.constants[RLX_VK_SPEC_COLUMNS] = columns;
  pass->groups[0] = lowering->size.rows[RLX_ROWS_SEQUENCES];
  pass->groups[1] = gla->heads;
  pass->groups[2] = rlx_divide_up (push.values, columns);
  pass->push.gla = push;

  pass = add_pass (lowering, RLX_SHADER_GLA_GATE, op->output);
  pass->variant.constants[RLX_VK_SPEC_THREADS] = push.values / 4;
  pass->groups[1] = gla->heads;
  pass->push.gla = push;
}

static void
lower_pick (Lowering *lowering)
{
  const RlxOp *op = lowering->op;
  add_pass (lowering, RLX_SHADER_PICK, op->output)->push.pool =
      (RlxVkPoolPush){ view (lowering, op->input), view (lowering, op->output), op->input.width,
                       0 };
}

static void
lower_rwkv7 (Lowering *lowering)
{
  const RlxOp *op = lowering->op;
  const RlxRwkv7 *rwkv = &op->rwkv7;
  RlxVkPass *pass = add_pass (lowering, RLX_SHADER_RWKV7, op->output);
  pass->variant.constants[RLX_VK_SPEC_THREADS] = rwkv->head_size;
  pass->groups[0] = lowering->size.rows[RLX_ROWS_SEQUENCES];
  pass->groups[1] = op->output.width / rwkv->head_size;
  pass->push.rwkv7 = (RlxVkRwkv7Push){
    .receptance = view (lowering, op->input),
    .key = view (lowering, rwkv->key),
    .value = view (lowering, rwkv->value),
    .decay = view (lowering, rwkv->decay),
    .rate = view (lowering, rwkv->rate),
    .gate = view (lowering, rwkv->gate),
    .first_value = view (lowering, rwkv->first_value),
    .value_gate = view (lowering, rwkv->value_gate),
    .target = view (lowering, op->output),
    .norm = norm_constants (lowering, &rwkv->norm),
    .erase_scale = constant (lowering, rwkv->erase_scale),
    .rate_mix = constant (lowering, rwkv->rate_mix),
    .bonus = constant (lowering, rwkv->bonus),
    .state = rwkv->state,
  };
}

static void
lower_pool (Lowering *lowering)
{
  const RlxOp *op = lowering->op;
  RlxVkPass *pass = add_pass (lowering, RLX_SHADER_POOL, op->output);
  pass->groups[1] = rlx_divide_up (op->output.width / 4, RLX_VK_THREADS);
  pass->push.pool = (RlxVkPoolPush){ view (lowering, op->input), view (lowering, op->output),
                                     op->output.width, op->pooling };
}

GArray *
rlx_vk_passes_new (const RlxPlan *plan, const RlxVkWeights *weights, RlxVkSizeClass size)
{
  static void (*const lower[]) (Lowering * lowering) = {
    [RLX_OP_EMBED] = lower_embed,       [RLX_OP_NORM] = lower_norm,
    [RLX_OP_LINEAR] = lower_linear,     [RLX_OP_ATTENTION] = lower_attention,
    [RLX_OP_RWKV7] = lower_rwkv7,       [RLX_OP_POOL] = lower_pool,
    [RLX_OP_FEATURES] = lower_features, [RLX_OP_TIME_NORM] = lower_time_norm,
    [RLX_OP_ROPE] = lower_rope,         [RLX_OP_GLA] = lower_gla,
    [RLX_OP_PICK] = lower_pick,
  };
  Lowering lowering = { .plan = plan,
                        .weights = weights,
                        .size = size,
                        .passes = g_array_new (FALSE, TRUE, sizeof (RlxVkPass)) };
  for (guint i = 0; i < plan->ops->len; i++) {
    lowering.op = rlx_plan_op (plan, i);
    lowering.rows = rlx_plan_storage (plan, lowering.op->output)->rows;
    rlx_vk_weights_find (weights, i, &lowering.first_piece, &lowering.end_piece);
    lower[lowering.op->kind](&lowering);
  }
  return lowering.passes;
}
