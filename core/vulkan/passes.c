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
                 && RLX_VK_SILU == RLX_ACTIVATION_SILU
                 && RLX_VK_HALF_SILU == RLX_ACTIVATION_HALF_SILU);
G_STATIC_ASSERT (RLX_VK_POOL_MEAN == RLX_POOL_MEAN && RLX_VK_POOL_LAST == RLX_POOL_LAST);
G_STATIC_ASSERT (sizeof ((RlxVkPass *) NULL)->push == RLX_VK_PUSH_BYTES);
/* A workgroup for each token must fit in one dimension. */
G_STATIC_ASSERT (RLX_MAX_STEP_TOKENS <= 65535);

/* A mean's rows are shared among threads. */
#define POOLED_QUADS 4
/* A value that is only read and written costs about as much as this many multiplications. */
#define LIGHT_WORK 16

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
  const RlxOp *pool = lowering->skipped_pool;
  if (pool && x.storage == pool->output.storage)
    x = rlx_tensor_columns (pool->input, x.column, x.width);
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
      .row_scales = piece->scales ? piece->scales - piece->first_row : RLX_VK_NONE,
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

static RlxVkPass *
add_ring_pass (RlxVkLowering *lowering, RlxShader shader, const RlxCache *ring)
{
  const RlxOp *op = lowering->op;
  RlxVkPass *pass = add_pass (lowering, shader);
  pass->groups[0] = lowering->size.rows[RLX_ROWS_TOKENS];
  pass->bank = ring->bank;
  pass->push.depthwise = (RlxVkDepthwisePush){
    .source = rlx_vk_view (lowering, op->input),
    .target = rlx_vk_view (lowering, op->output),
    .ring = { ring->offset, ring->positions },
    .width = op->input.width,
    .rows_a_token = rlx_plan_storage (lowering->plan, op->output)->rows_a_token,
  };
  return pass;
}

static void
lower_keep (RlxVkLowering *lowering)
{
  add_ring_pass (lowering, RLX_SHADER_KEEP, &lowering->op->ring);
}

static void
lower_depthwise (RlxVkLowering *lowering)
{
  const RlxDepthwise *depthwise = &lowering->op->depthwise;
  RlxVkPass *pass = add_ring_pass (lowering, RLX_SHADER_DEPTHWISE, &depthwise->past);
  RlxVkDepthwisePush *push = &pass->push.depthwise;
  pass->variant.constants[RLX_VK_SPEC_ACTIVATION] = depthwise->activation;
  pass->variant.constants[RLX_VK_SPEC_ROWS] = depthwise->taps;
  pass->variant.constants[RLX_VK_SPEC_COLUMNS] = depthwise->band_taps;
  pass->groups[1] = rlx_divide_up (push->rows_a_token * push->width / 4, RLX_VK_THREADS);
  push->weights = constant (lowering, depthwise->weights);
  push->bias = constant (lowering, depthwise->bias);
  push->bands = depthwise->bands;
  push->stride = depthwise->stride;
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

/* A lone token is its own pool, if no later op on tokens can overwrite it. */
static gboolean
can_skip_pool (const RlxVkLowering *lowering)
{
  const RlxPlan *plan = lowering->plan;
  const RlxOp *pool = lowering->op, *last = rlx_plan_op (plan, plan->ops->len - 1);
  for (const RlxOp *op = pool; op <= last; op++)
    if (rlx_plan_storage (plan, op->output)->rows != RLX_ROWS_SEQUENCES)
      return FALSE;
  return lowering->size.rows[RLX_ROWS_TOKENS] == 1 && !lowering->skipped_pool
         && !rlx_plan_storage (plan, pool->output)->is_result;
}

static void
lower_pool (RlxVkLowering *lowering)
{
  const RlxOp *op = lowering->op;
  if (can_skip_pool (lowering)) {
    lowering->skipped_pool = op;
    return;
  }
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
  return op->kind == RLX_OP_ATTENTION && rlx_vk_attention_reads_half (lowering, op);
}

static gboolean
can_write_half (const RlxVkLowering *lowering, const RlxOp *op)
{
  if (op->kind == RLX_OP_RWKV7)
    return !lowering->weights->context->kernels.is_direct;
  return op->kind == RLX_OP_LINEAR || op->kind == RLX_OP_ATTENTION || op->kind == RLX_OP_DEPTHWISE;
}

/* Some kernels round their operands to f16 anyway, so a tensor that only they read may as well be
 * stored so. */
static gboolean *
find_halves (const RlxVkLowering *lowering)
{
  const RlxPlan *plan = lowering->plan;
  g_autofree guint *half_uses = g_new0 (guint, plan->storages->len);
  gboolean *is_half = g_new0 (gboolean, plan->storages->len);
  for (guint i = plan->ops->len; i--;) {
    const RlxOp *op = rlx_plan_op (plan, i);
    const RlxStorage *output = rlx_plan_storage (plan, op->output);
    if (can_write_half (lowering, op))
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
    [RLX_OP_EMBED] = lower_embed,          [RLX_OP_NORM] = rlx_vk_lower_norm,
    [RLX_OP_LINEAR] = rlx_vk_lower_linear, [RLX_OP_ATTENTION] = rlx_vk_lower_attention,
    [RLX_OP_RWKV7] = rlx_vk_lower_rwkv7,   [RLX_OP_POOL] = lower_pool,
    [RLX_OP_FEATURES] = lower_features,    [RLX_OP_TIME_NORM] = rlx_vk_lower_time_norm,
    [RLX_OP_ROPE] = rlx_vk_lower_rope,     [RLX_OP_GLA] = rlx_vk_lower_gla,
    [RLX_OP_SAMPLE] = lower_sample,        [RLX_OP_DEPTHWISE] = lower_depthwise,
    [RLX_OP_SCORES] = rlx_vk_lower_scores, [RLX_OP_KEEP] = lower_keep,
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
