/* Runs the ops in turn. No two tensors share memory, and each op keeps its own state. */
#include "check/reference/ops.h"

struct RlxReference {
  const RlxPlan *plan;
  GPtrArray *states;
  gsize position;
};

static void (*const op_functions[]) (const RlxRefCall *call) = {
  [RLX_OP_EMBED] = rlx_ref_embed,   [RLX_OP_FEATURES] = rlx_ref_features,
  [RLX_OP_NORM] = rlx_ref_norm,     [RLX_OP_TIME_NORM] = rlx_ref_time_norm,
  [RLX_OP_LINEAR] = rlx_ref_linear, [RLX_OP_ATTENTION] = rlx_ref_attention,
  [RLX_OP_ROPE] = rlx_ref_rope,     [RLX_OP_RWKV7] = rlx_ref_rwkv7,
  [RLX_OP_GLA] = rlx_ref_gla,       [RLX_OP_POOL] = rlx_ref_pool,
  [RLX_OP_SAMPLE] = rlx_ref_sample, [RLX_OP_DEPTHWISE] = rlx_ref_depthwise,
  [RLX_OP_SCORES] = rlx_ref_scores, [RLX_OP_KEEP] = rlx_ref_keep,
};

gsize
rlx_ref_row_count (const RlxRefCall *call, RlxTensor x)
{
  const RlxStorage *storage = rlx_plan_storage (call->plan, x);
  if (storage->rows == RLX_ROWS_SEQUENCES)
    return 1;
  return (call->length + call->plan->margin) * storage->rows_a_token;
}

double *
rlx_ref_row (const RlxRefCall *call, RlxTensor x, gsize row)
{
  gsize stride = rlx_plan_storage (call->plan, x)->stride;
  if (!call->tensors[x.storage])
    call->tensors[x.storage] = g_malloc0_n (rlx_ref_row_count (call, x) * stride, sizeof (double));
  return call->tensors[x.storage] + row * stride + x.column;
}

double *
rlx_ref_state (const RlxRefCall *call, guint op, gsize size)
{
  GArray *state = call->states->pdata[op];
  g_array_set_size (state, MAX (state->len, size));
  return &g_array_index (state, double, 0);
}

static const RlxCache *
cache_written_by (const RlxOp *op)
{
  if (op->kind == RLX_OP_KEEP)
    return &op->ring;
  return op->kind == RLX_OP_ROPE ? &op->rope.cache : NULL;
}

double *
rlx_ref_cached_row (const RlxRefCall *call, const RlxCache *cache, gsize position)
{
  for (guint i = 0;; i++) {
    const RlxOp *op = rlx_plan_op (call->plan, i);
    const RlxCache *written = cache_written_by (op);
    if (written && written->bank == cache->bank && written->offset == cache->offset)
      return rlx_ref_state (call, i, (position + 1) * op->input.width) + position * op->input.width;
  }
}

void
rlx_ref_store (const RlxRefCall *call, const RlxCache *cache, gsize count)
{
  for (gsize token = 0; token < count; token++) {
    double *row = rlx_ref_cached_row (call, cache, call->position + token);
    for (gsize i = 0; i < call->op->input.width; i++)
      row[i] = rlx_ref_row (call, call->op->input, token)[i];
  }
}

RlxReference *
rlx_reference_new (const RlxPlan *plan)
{
  RlxReference *reference = g_new0 (RlxReference, 1);
  reference->plan = plan;
  reference->states = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  for (guint i = 0; i < plan->ops->len; i++)
    g_ptr_array_add (reference->states, g_array_new (FALSE, TRUE, sizeof (double)));
  return reference;
}

void
rlx_reference_free (RlxReference *reference)
{
  g_ptr_array_unref (reference->states);
  g_free (reference);
}

void
rlx_reference_reset (RlxReference *reference)
{
  /* A KV cache keeps its rows until they are overwritten. */
  for (guint i = 0; i < reference->plan->ops->len; i++)
    if (rlx_plan_op (reference->plan, i)->kind != RLX_OP_ROPE)
      g_array_set_size (reference->states->pdata[i], 0);
  reference->position = 0;
}

static gpointer
copy_state (gconstpointer state, G_GNUC_UNUSED gpointer data)
{
  return g_array_copy ((GArray *) state);
}

static void
write_result (const RlxRefCall *call)
{
  RlxTensor result = rlx_plan_result (call->plan);
  gsize rows = rlx_plan_storage (call->plan, result)->rows == RLX_ROWS_TOKENS ? call->length : 1;
  for (gsize row = 0; row < rows; row++) {
    const double *values = rlx_ref_row (call, result, row);
    for (gsize i = 0; i < result.width; i++)
      call->work->result[row * result.width + i] = (float) values[i];
  }
}

void
rlx_reference_run (RlxReference *reference, const RlxWork *work)
{
  const RlxPlan *plan = reference->plan;
  g_autofree double **tensors = g_new0 (double *, plan->storages->len);
  g_autoptr (GPtrArray) states = work->no_commit
                                     ? g_ptr_array_copy (reference->states, copy_state, NULL)
                                     : g_ptr_array_ref (reference->states);
  RlxRefCall call = { .plan = plan,
                      .work = work,
                      .length = work->lengths[0],
                      .position = reference->position,
                      .tensors = tensors,
                      .states = states };

  for (; call.index < plan->ops->len; call.index++) {
    call.op = rlx_plan_op (plan, call.index);
    op_functions[call.op->kind](&call);
  }
  write_result (&call);

  if (plan->slot_size && !work->no_commit)
    reference->position += plan->has_rings ? work->extents[0] : call.length;
  for (guint i = 0; i < plan->storages->len; i++)
    g_free (tensors[i]);
}
