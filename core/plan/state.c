/* A slot's contents in the order that a saved state has them, whatever the device. */
#include <string.h>

#include "plan/plan.h"

/* Where an op's state lies in a slot, and its size. A token shift has two copies. */
static gsize
find_state (const RlxOp *op, gboolean second_copy, gsize *offset)
{
  if (op->kind == RLX_OP_RWKV7) {
    *offset = op->rwkv7.state;
    return (gsize) op->output.width * op->rwkv7.head_size;
  }
  if (op->kind == RLX_OP_GLA) {
    *offset = op->gla.state;
    return (gsize) op->input.width / op->gla.heads * op->output.width;
  }
  gsize width = op->kind == RLX_OP_LINEAR && rlx_linear_shifts (&op->linear) ? op->input.width : 0;
  *offset = width ? op->linear.shift_state + (second_copy ? width : 0) : 0;
  return width;
}

gsize
rlx_plan_state_size (const RlxPlan *plan)
{
  gsize size = 0, offset = 0;
  for (guint i = 0; i < plan->ops->len; i++)
    size += find_state (rlx_plan_op (plan, i), FALSE, &offset);
  return size;
}

void
rlx_plan_pack_state (const RlxPlan *plan, const float *slot, gboolean second_copy, float *state)
{
  for (guint i = 0; i < plan->ops->len; i++) {
    gsize offset = 0, size = find_state (rlx_plan_op (plan, i), second_copy, &offset);
    memcpy (state, slot + offset, size * sizeof (float));
    state += size;
  }
}

void
rlx_plan_unpack_state (const RlxPlan *plan, const float *state, float *slot)
{
  for (guint i = 0; i < plan->ops->len; i++) {
    gsize offset = 0, size = find_state (rlx_plan_op (plan, i), FALSE, &offset);
    memcpy (slot + offset, state, size * sizeof (float));
    state += size;
  }
}
