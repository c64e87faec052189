#include "plan/plan.h"

#include "base/common.h"

static RlxPlan *
new_plan (const RlxFormat *format)
{
  RlxPlan *plan = g_new0 (RlxPlan, 1);
  plan->format = format;
  plan->bank_count = 1;
  plan->ops = g_array_new (FALSE, TRUE, sizeof (RlxOp));
  plan->storages = g_array_new (FALSE, TRUE, sizeof (RlxStorage));
  g_array_append_vals (plan->storages, &(RlxStorage){ .rows_a_token = 1 },
                       1); /* what "none" refers to */
  return plan;
}

RlxPlan *
rlx_plan_new (const RlxFormat *format)
{
  RlxPlan *plan = new_plan (format);
  plan->whole = plan;
  plan->cache_format = format->unquantized;
  plan->bank_sizes = g_array_new (FALSE, TRUE, sizeof (guint));
  plan->parts = g_ptr_array_new ();
  g_ptr_array_add (plan->parts, plan);
  return plan;
}

RlxPlan *
rlx_plan_add_part (RlxPlan *whole, const RlxFormat *format)
{
  RlxPlan *part = new_plan (format);
  part->whole = whole;
  part->cache_format = whole->cache_format;
  g_ptr_array_add (whole->parts, part);
  return part;
}

void
rlx_plan_free (RlxPlan *plan)
{
  g_autoptr (GPtrArray) parts = plan->parts;
  g_array_unref (plan->bank_sizes);
  for (guint i = 0; i < parts->len; i++) {
    RlxPlan *part = parts->pdata[i];
    g_array_unref (part->ops);
    g_array_unref (part->storages);
    g_free (part);
  }
}

/* A tensor that the next op writes. */
static RlxTensor
new_tensor (RlxPlan *plan, RlxRows rows, guint rows_a_token, guint width)
{
  RlxStorage storage = { .rows = rows,
                         .rows_a_token = rows_a_token,
                         .stride = rlx_round_up (width, 4),
                         .first_op = plan->ops->len,
                         .last_op = plan->ops->len };
  g_array_append_val (plan->storages, storage);
  return (RlxTensor){ .storage = plan->storages->len - 1, .width = width };
}

/* Keeps a tensor alive for the next op. */
static void
use (RlxPlan *plan, RlxTensor x)
{
  rlx_plan_storage (plan, x)->last_op = plan->ops->len;
  rlx_plan_storage (plan, x)->uses++;
}

/* How many rows of an op's input make one of its output. */
static guint
stride_of (const RlxOp *op)
{
  if (op->kind == RLX_OP_DEPTHWISE)
    return op->depthwise.stride * op->depthwise.stride;
  return op->kind == RLX_OP_LINEAR ? MAX (op->linear.window.stride, 1) : 1;
}

static RlxTensor
append (RlxPlan *plan, RlxOp *op, guint width)
{
  const RlxStorage input = *rlx_plan_storage (plan, op->input);
  gboolean pools = op->kind == RLX_OP_POOL || op->kind == RLX_OP_SCORES;
  use (plan, op->input);
  op->output = new_tensor (plan, pools ? RLX_ROWS_SEQUENCES : input.rows,
                           input.rows_a_token / stride_of (op), width);
  g_array_append_vals (plan->ops, op, 1);
  return op->output;
}

/* A cache goes in the first bank that has room, where none grows past the largest cache so far. */
static RlxCache
reserve_cache (RlxPlan *plan, guint positions, guint floats)
{
  RlxPlan *whole = plan->whole;
  GArray *sizes = whole->bank_sizes;
  guint bank = 0;
  while (bank < sizes->len && g_array_index (sizes, guint, bank) + floats > whole->slot_size)
    bank++;
  g_array_set_size (sizes, MAX (sizes->len, bank + 1));
  RlxCache cache = { bank, g_array_index (sizes, guint, bank), positions };
  g_array_index (sizes, guint, bank) += floats;
  whole->slot_size = MAX (whole->slot_size, floats);
  whole->bank_count = sizes->len;
  plan->has_caches = TRUE;
  return cache;
}

static guint
reserve_state (RlxPlan *plan, guint floats)
{
  plan->slot_size += floats;
  return plan->slot_size - floats;
}

RlxTensor
rlx_plan_embed (RlxPlan *plan, const RlxEmbed *embed)
{
  RlxOp op = { .kind = RLX_OP_EMBED, .embed = *embed };
  op.embed.ids_per_token = embed->table.rows ? MAX (embed->ids_per_token, 1) : 0;
  if (!plan->ops->len) {
    plan->input_size = op.embed.ids_per_token;
    plan->most_tokens = embed->position_count ? embed->position_count : G_MAXUINT;
  }
  return append (plan, &op, embed->table.columns);
}

RlxTensor
rlx_plan_norm (RlxPlan *plan, RlxTensor x, const RlxNorm *norm)
{
  use (plan, norm->residual);
  return append (plan, &(RlxOp){ .kind = RLX_OP_NORM, .input = x, .norm = *norm }, x.width);
}

RlxTensor
rlx_plan_features (RlxPlan *plan, const RlxFeaturesInput *features)
{
  RlxOp op = { .kind = RLX_OP_FEATURES,
               .output =
                   new_tensor (plan, RLX_ROWS_TOKENS, features->rows_a_token, features->width) };
  plan->input_size = features->rows_a_token * features->width;
  plan->margin = features->margin;
  plan->most_tokens = features->most_tokens;
  g_array_append_val (plan->ops, op);
  return op.output;
}

RlxTensor
rlx_plan_time_norm (RlxPlan *plan, RlxTensor x, const RlxNorm *norm)
{
  use (plan, x);
  g_array_append_vals (
      plan->ops, &(RlxOp){ .kind = RLX_OP_TIME_NORM, .input = x, .output = x, .norm = *norm }, 1);
  return x;
}

static void
absorb_norm (RlxPlan *plan, RlxOp *op)
{
  const RlxOp *last = rlx_plan_op (plan, plan->ops->len - 1);
  /* One dispatch must not read as its residual the rows that it is still norming. */
  if (last->kind != RLX_OP_NORM || last->output.storage != op->input.storage
      || last->output.width != op->input.width || op->linear.residual.storage == op->input.storage
      || last->norm.activation || last->norm.residual.storage || op->linear.window.channels)
    return;
  op->input = last->input;
  op->linear.norm = last->norm;
  op->linear.normed = last->output;
  g_array_set_size (plan->ops, plan->ops->len - 1);
}

/* A quantised row has one scale, so every product must read all of it. */
static const RlxFormat *
choose_format (const RlxPlan *plan, const RlxOp *op)
{
  gboolean can_quantize = !op->linear.window.channels;
  for (guint i = 0; i < op->linear.product_count; i++)
    can_quantize &= op->linear.products[i].weights.columns == op->input.width;
  if (!can_quantize)
    return plan->format->unquantized;
  /* A row of one group is no smaller in int4, with its padding. */
  return plan->format == RLX_INT4 && op->input.width <= RLX_INT4_GROUP ? RLX_INT8 : plan->format;
}

/* Outliers gather in a few channels of the residual stream, which products read through a norm.
 * int4 is left out, as its weights would lose too much by being rounded twice. */
static gboolean
should_rotate (const RlxPlan *plan, const RlxOp *op)
{
  return plan->format == RLX_INT8 && op->linear.format == RLX_INT8 && op->linear.normed.storage
         && !rlx_linear_shifts (&op->linear) && op->input.width % RLX_ROTATION_BLOCK == 0;
}

static void
reserve_prepared (RlxPlan *plan, RlxOp *op)
{
  RlxLinear *linear = &op->linear;
  const RlxStorage input = *rlx_plan_storage (plan, op->input);
  guint width = rlx_prepared_width (op->input.width, linear->format->input);
  if (rlx_linear_shifts (linear))
    width = linear->product_count * MAX (width, op->input.width);
  gboolean narrows_normed = linear->normed.storage && linear->format->input != RLX_F32;
  if (rlx_linear_shifts (linear) || rlx_format_quantizes_input (linear->format) || narrows_normed)
    linear->prepared = new_tensor (plan, input.rows, input.rows_a_token, width);
}

RlxTensor
rlx_plan_linear (RlxPlan *plan, RlxTensor x, const RlxLinear *linear)
{
  RlxOp op = { .kind = RLX_OP_LINEAR, .input = x, .linear = *linear };
  guint width = 0, count = 0;
  while (count < RLX_MAX_PRODUCTS && linear->products[count].weights.rows)
    width += linear->products[count++].weights.rows;
  op.linear.product_count = count;

  absorb_norm (plan, &op);
  op.linear.format = choose_format (plan, &op);
  op.linear.rotates = should_rotate (plan, &op);
  reserve_prepared (plan, &op);
  if (rlx_linear_shifts (linear)) {
    g_assert (op.linear.normed.storage);
    op.linear.shift_state = reserve_state (plan, 2 * x.width);
  }
  use (plan, linear->residual);
  return append (plan, &op, width);
}

RlxTensor
rlx_plan_attention (RlxPlan *plan, RlxTensor qkv, const RlxAttention *attention)
{
  RlxOp op = { .kind = RLX_OP_ATTENTION, .input = qkv, .attention = *attention };
  const RlxOp *last = rlx_plan_op (plan, plan->ops->len - 1);
  if (last->kind == RLX_OP_ROPE && last->output.storage == qkv.storage)
    op.attention.cache = last->rope.cache;
  plan->has_caches |= attention->is_cross;
  use (plan, attention->biases);
  return append (plan, &op, attention->heads.queries * attention->heads.size);
}

RlxTensor
rlx_plan_rope (RlxPlan *plan, RlxTensor qkv, const RlxRope *rope)
{
  RlxOp op = { .kind = RLX_OP_ROPE, .input = qkv, .output = qkv, .rope = *rope };
  if (plan->context) {
    gsize values = 2 * rlx_round_up (plan->context, RLX_CACHE_BLOCK) * rope->heads.keys
                   * rlx_round_up (rope->heads.size, RLX_CACHE_BLOCK);
    op.rope.cache = reserve_cache (plan, plan->context,
                                   rlx_format_bytes (plan->cache_format, values) / sizeof (float));
  }
  use (plan, qkv);
  g_array_append_val (plan->ops, op);
  return qkv;
}

RlxCache
rlx_plan_store (RlxPlan *plan, RlxTensor qkv, RlxHeads heads)
{
  rlx_plan_rope (plan, qkv, &(RlxRope){ .heads = heads });
  return rlx_plan_op (plan, plan->ops->len - 1)->rope.cache;
}

RlxTensor
rlx_plan_scores (RlxPlan *plan, RlxTensor query, const RlxScores *scores)
{
  return append (plan, &(RlxOp){ .kind = RLX_OP_SCORES, .input = query, .scores = *scores },
                 __builtin_popcount (scores->chosen) * scores->cache.positions);
}

RlxTensor
rlx_plan_depthwise (RlxPlan *plan, RlxTensor x, const RlxDepthwise *depthwise)
{
  return append (plan, &(RlxOp){ .kind = RLX_OP_DEPTHWISE, .input = x, .depthwise = *depthwise },
                 x.width);
}

RlxCache
rlx_plan_ring (RlxPlan *plan, guint positions, guint width)
{
  plan->has_rings = TRUE;
  return reserve_cache (plan, positions, positions * width);
}

void
rlx_plan_keep (RlxPlan *plan, RlxTensor x, RlxCache ring)
{
  use (plan, x);
  g_array_append_vals (plan->ops,
                       &(RlxOp){ .kind = RLX_OP_KEEP, .input = x, .output = x, .ring = ring }, 1);
}

RlxTensor
rlx_plan_gla (RlxPlan *plan, RlxTensor query, const RlxGla *gla)
{
  RlxOp op = { .kind = RLX_OP_GLA, .input = query, .gla = *gla };
  const RlxTensor inputs[] = { gla->key, gla->value, gla->decay, gla->gate };
  for (gsize i = 0; i < G_N_ELEMENTS (inputs); i++)
    use (plan, inputs[i]);
  op.gla.state = reserve_state (plan, query.width / gla->heads * gla->gate.width);
  return append (plan, &op, gla->gate.width);
}

RlxTensor
rlx_plan_sample (RlxPlan *plan, RlxTensor logits)
{
  return append (plan, &(RlxOp){ .kind = RLX_OP_SAMPLE, .input = logits }, 1);
}

RlxTensor
rlx_plan_rwkv7 (RlxPlan *plan, RlxTensor receptance, const RlxRwkv7 *rwkv7)
{
  RlxOp op = { .kind = RLX_OP_RWKV7, .input = receptance, .rwkv7 = *rwkv7 };
  const RlxTensor inputs[] = { rwkv7->key,  rwkv7->value,       rwkv7->decay,     rwkv7->rate,
                               rwkv7->gate, rwkv7->first_value, rwkv7->value_gate };
  for (gsize i = 0; i < G_N_ELEMENTS (inputs); i++)
    use (plan, inputs[i]);
  op.rwkv7.state = reserve_state (plan, receptance.width * rwkv7->head_size);
  return append (plan, &op, receptance.width);
}

RlxTensor
rlx_plan_pool (RlxPlan *plan, RlxTensor x, RlxPooling pooling)
{
  return append (plan, &(RlxOp){ .kind = RLX_OP_POOL, .input = x, .pooling = pooling }, x.width);
}

void
rlx_plan_join_results (RlxPlan *plan, const RlxTensor *tensors, guint count)
{
  guint width = 0;
  for (guint i = 0; i < count; i++)
    width += tensors[i].width;
  plan->result = new_tensor (plan, rlx_plan_storage (plan, tensors[0])->rows, 1, width);
  for (guint i = 0, column = 0; i < count; column += tensors[i++].width) {
    RlxStorage *own = rlx_plan_storage (plan, tensors[i]);
    own->stride = 0;
    g_array_index (plan->ops, RlxOp, own->first_op).output =
        rlx_tensor_columns (plan->result, column, tensors[i].width);
  }
}

static void
round_table (RlxPlan *plan, RlxMatrix *table)
{
  table->rounds_to_int8 = !table->scales;
  for (guint i = 0; i < plan->ops->len; i++) {
    RlxOp *op = &g_array_index (plan->ops, RlxOp, i);
    if (op->kind == RLX_OP_LINEAR && op->linear.products[0].weights.data == table->data)
      op->linear.format = RLX_INT8;
  }
}

void
rlx_plan_round_tables (RlxPlan *plan)
{
  for (guint i = 0; i < plan->parts->len; i++) {
    RlxPlan *part = rlx_plan_part (plan, i);
    RlxOp *first = &g_array_index (part->ops, RlxOp, 0);
    if (rlx_plan_reads_ids (part))
      round_table (part, &first->embed.table);
  }
}

static gsize
end_of (const RlxStorage *storage)
{
  return storage->offset + (gsize) storage->rows_a_token * storage->stride;
}

/* Finds a storage that overlaps this one while both are in use. They are in the order of the ops
 * that first write them, so only earlier ones need a look. */
static const RlxStorage *
find_clash (const RlxStorage *first, const RlxStorage *storage)
{
  for (const RlxStorage *other = first; other < storage; other++)
    if (other->rows == storage->rows && other->last_op >= storage->first_op
        && other->offset < end_of (storage) && storage->offset < end_of (other))
      return other;
  return NULL;
}

/* If no later op reads the normed rows, the f16 input of the products can take their place. */
static void
merge_prepared (RlxPlan *plan, RlxLinear *linear)
{
  RlxStorage *normed = rlx_plan_storage (plan, linear->normed),
             *prepared = rlx_plan_storage (plan, linear->prepared);
  if (!linear->normed.storage || !linear->prepared.storage || normed->uses
      || rlx_linear_shifts (linear) || rlx_format_quantizes_input (linear->format))
    return;
  prepared->stride = 0;
  linear->prepared = linear->normed;
}

static void
finish_part (RlxPlan *plan)
{
  if (plan->has_caches) {
    plan->slot_size = plan->whole->slot_size;
    plan->bank_count = plan->whole->bank_count;
  }
  for (guint i = 0; i < plan->ops->len; i++)
    if (rlx_plan_op (plan, i)->kind == RLX_OP_LINEAR)
      merge_prepared (plan, &g_array_index (plan->ops, RlxOp, i).linear);

  RlxStorage *first = &g_array_index (plan->storages, RlxStorage, 1);
  RlxStorage *result = rlx_plan_storage (plan, rlx_plan_result (plan));
  result->is_result = TRUE;
  for (RlxStorage *storage = first; storage < result; storage++) {
    for (const RlxStorage *clash = NULL; (clash = find_clash (first, storage));)
      storage->offset = end_of (clash);
    plan->scratch_widths[storage->rows] =
        MAX (plan->scratch_widths[storage->rows], end_of (storage));
  }
}

void
rlx_plan_finish (RlxPlan *plan)
{
  for (guint i = 0; i < plan->parts->len; i++)
    finish_part (rlx_plan_part (plan, i));
}

void
rlx_op_describe (const RlxOp *op, char *name, gsize size)
{
  static const char *const kinds[] = {
    [RLX_OP_EMBED] = "embed",
    [RLX_OP_FEATURES] = "features",
    [RLX_OP_NORM] = "norm",
    [RLX_OP_TIME_NORM] = "time norm",
    [RLX_OP_LINEAR] = "linear",
    [RLX_OP_ATTENTION] = "attention",
    [RLX_OP_ROPE] = "qk-rope-store",
    [RLX_OP_RWKV7] = "rwkv7",
    [RLX_OP_GLA] = "gla",
    [RLX_OP_POOL] = "pool",
    [RLX_OP_DEPTHWISE] = "depthwise",
    [RLX_OP_SCORES] = "scores",
    [RLX_OP_KEEP] = "keep",
    [RLX_OP_SAMPLE] = "sample",
  };
  if (op->kind == RLX_OP_LINEAR)
    g_snprintf (name, size, "linear %u to %u", op->linear.products[0].weights.columns,
                op->output.width);
  else if (op->kind == RLX_OP_ATTENTION && op->attention.back)
    g_snprintf (name, size, "attention %u back", op->attention.back);
  else if (op->kind == RLX_OP_ATTENTION && op->attention.is_cross)
    g_strlcpy (name, "cross attention", size);
  else
    g_strlcpy (name, kinds[op->kind], size);
}
