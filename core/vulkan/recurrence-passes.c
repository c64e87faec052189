/* The passes of the ops that keep a recurrent state. */
#include "vulkan/lowering.h"
#include "vulkan/tuning.h"

/* A cell of a state costs about as much as this many multiplications, for each token. */
#define CELL_WORK 8

void
rlx_vk_lower_gla (RlxVkLowering *lowering)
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

  RlxVkPass *pass = rlx_vk_add_pass (lowering, rlx_vk_variant (RLX_SHADER_GLA), op->output);
  pass->work += (guint64) CELL_WORK * pass->groups[0] * op->output.width * keys;
  pass->variant.constants[RLX_VK_SPEC_DEPTH] = keys;
  pass->variant.constants[RLX_VK_SPEC_COLUMNS] = columns;
  pass->groups[0] = lowering->size.rows[RLX_ROWS_SEQUENCES];
  pass->groups[1] = gla->heads;
  pass->groups[2] = rlx_divide_up (push.values, columns);
  pass->push.gla = push;

  pass = rlx_vk_add_pass (lowering, rlx_vk_variant (RLX_SHADER_GLA_GATE), op->output);
  pass->variant.constants[RLX_VK_SPEC_THREADS] = push.values / 4;
  pass->groups[1] = gla->heads;
  pass->push.gla = push;
}

static void
add_gate_pass (RlxVkLowering *lowering, RlxVkPass *pass)
{
  const RlxOp *op = lowering->op;
  RlxVkPass first = *pass;
  guint teams = RLX_VK_THREADS / first.variant.constants[RLX_VK_SPEC_ACROSS];
  pass->groups[2] = rlx_divide_up (op->rwkv7.head_size / 4, teams);
  first.variant.shader = RLX_SHADER_RWKV7_GATE;
  pass = rlx_vk_add_pass (lowering, first.variant, op->output);
  pass->groups[0] = rlx_divide_up (pass->groups[0], teams);
  pass->groups[1] = first.groups[1];
  pass->push = first.push;
}

/* Whether the op before makes RWKV-7's gates and nothing else, in the way that rwkv7.comp can. */
static gboolean
makes_gates (const RlxVkLowering *lowering, const RlxVkPass *before)
{
  const RlxRwkv7 *rwkv = &lowering->op->rwkv7;
  const RlxTensor gates[] = { rwkv->decay, rwkv->rate, rwkv->gate, rwkv->value_gate };
  const RlxLinear *linear = &before->op->linear;
  guint count = rwkv->value_gate.storage ? 4 : 3;
  if (before->op->kind != RLX_OP_LINEAR || linear->format != RLX_F16 || linear->normed.storage
      || linear->residual.storage || linear->product_count != count || before->groups[2] != count
      || before->op->input.storage != lowering->op->input.storage || !linear->products[0].bias
      || rlx_plan_storage (lowering->plan, before->op->output)->uses != count)
    return FALSE;
  for (guint i = 0; i < count; i++) {
    const RlxProduct *product = &linear->products[i];
    if (gates[i].storage != before->op->output.storage || gates[i].column != i * gates[i].width
        || product->weights.rows != gates[i].width
        || product->activation != (i == 2 ? RLX_ACTIVATION_NONE : RLX_ACTIVATION_SIGMOID))
      return FALSE;
  }
  return TRUE;
}

/* Packs the ranks, or returns 0 if the products do not lie end to end. */
static guint32
pack_ranks (const RlxVkPiece *pieces, guint count, guint width)
{
  RlxVkProduct next = pieces[0].product;
  guint32 ranks = 0;
  for (guint i = 0; i < count; i++) {
    const RlxVkProduct *product = &pieces[i].product;
    if (product->columns != width || product->weights != next.weights
        || product->source_column != next.source_column || product->depth % RLX_VK_WEIGHT_ALIGNMENT
        || product->depth / 8 > G_MAXUINT8 || pieces[i].arena != pieces[0].arena)
      return 0;
    ranks |= product->depth / 8 << 8 * i;
    next.weights += width * product->depth;
    next.source_column += product->depth;
  }
  return ranks;
}

/* Lets the recurrence run the products of the pass before it, and drops that pass. */
static void
absorb_low_rank (RlxVkLowering *lowering, RlxVkPass *pass)
{
  const RlxVkPass *before = pass - 1;
  if (!makes_gates (lowering, before))
    return;
  RlxVkRwkv7Push *push = &pass->push.rwkv7;
  guint *constants = pass->variant.constants, count = before->groups[2], turns = 0;
  guint parts = constants[RLX_VK_SPEC_THREADS] / constants[RLX_VK_SPEC_DEPTH];
  const RlxVkPiece *pieces = rlx_vk_piece (lowering->weights, before->push.linear.first_product);
  for (guint i = 0; i < count; i++)
    turns = MAX (turns, rlx_divide_up (pieces[i].product.depth / 8, parts));
  guint32 ranks = pack_ranks (pieces, count, push->target.stride);
  if (!ranks || 8 * turns * parts > constants[RLX_VK_SPEC_THREADS] || turns > RLX_VK_LOW_RANK_TURNS)
    return;

  constants[RLX_VK_SPEC_RANKS] = ranks;
  pass->arena = before->arena;
  pass->work += before->work;
  push->narrow = before->push.linear.source.offset + pieces[0].product.source_column;
  push->weights = pieces[0].product.weights;
  push->biases = pieces[0].product.bias;
  g_array_remove_index (lowering->passes, lowering->passes->len - 2);
}

void
rlx_vk_lower_rwkv7 (RlxVkLowering *lowering)
{
  const RlxOp *op = lowering->op;
  const RlxRwkv7 *rwkv = &op->rwkv7;
  guint heads = op->output.width / rwkv->head_size * lowering->size.rows[RLX_ROWS_SEQUENCES];
  gboolean is_long = lowering->size.rows[RLX_ROWS_TOKENS] > lowering->size.rows[RLX_ROWS_SEQUENCES];
  RlxVkPass *pass = rlx_vk_add_pass (
      lowering, rlx_vk_choose_rwkv7 (lowering->weights->context, rwkv->head_size, heads, is_long),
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
    .erase_scale = rlx_vk_weights_offset (lowering->weights, rwkv->erase_scale),
    .rate_mix = rlx_vk_weights_offset (lowering->weights, rwkv->rate_mix),
    .bonus = rlx_vk_weights_offset (lowering->weights, rwkv->bonus),
    .state = rwkv->state,
  };
  if (pass->variant.shader == RLX_SHADER_RWKV7_DIRECT)
    add_gate_pass (lowering, pass);
  else if (lowering->size.rows[RLX_ROWS_TOKENS] == 1)
    absorb_low_rank (lowering, pass);
}
