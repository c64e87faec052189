/* RlxRope and RlxAttention. The attention op's state is its KV cache: each token's whole input. */
#include <math.h>
#include <string.h>

#include "check/reference/ops.h"

static void
rotate (const RlxRope *rope, gsize position, double *x)
{
  gsize pairs = rope->rotary_dims / 2;
  const float *cosines = rope->table + position * rope->rotary_dims, *sines = cosines + pairs;
  for (gsize pair = 0; pair < pairs; pair++) {
    gsize first = rope->is_interleaved ? 2 * pair : pair;
    gsize second = rope->is_interleaved ? first + 1 : first + pairs;
    double a = x[first], b = x[second];
    x[first] = a * cosines[pair] - b * sines[pair];
    x[second] = a * sines[pair] + b * cosines[pair];
  }
}

void
rlx_ref_rope (const RlxRefCall *call)
{
  const RlxRope *rope = &call->op->rope;
  for (gsize token = 0; token < call->length; token++)
    for (gsize head = 0; head < rope->heads.queries + rope->heads.keys; head++) {
      double *x = rlx_ref_row (call, call->op->input, token) + head * rope->heads.size;
      const RlxNorm *norm = head < rope->heads.queries ? &rope->query_norm : &rope->key_norm;
      if (norm->weight)
        rlx_ref_normalize (norm, 0, x, rope->heads.size);
      rotate (rope, call->position + token, x);
    }
}

/* The rows of Q, K and V that the queries may look at. */
typedef struct {
  const double *rows;
  gsize count;
  gsize first_new; /* the one that this step's first token has */
} Context;

static gboolean
is_visible (const RlxAttention *attention, gssize distance)
{
  if (distance < 0)
    return !attention->back || -distance < attention->back;
  return !attention->ahead || distance < attention->ahead;
}

static double
distance_bias (const RlxAttention *attention, gsize head, gssize distance)
{
  gssize reach = attention->bias_reach;
  if (!attention->bias)
    return 0;
  return attention->bias[head * (2 * reach + 1) + reach + CLAMP (distance, -reach, reach)];
}

/* In double precision, the cases' scores cannot overflow the exponential. */
static void
attend (const RlxRefCall *call, const Context *context, gsize row, gsize head)
{
  const RlxAttention *attention = &call->op->attention;
  RlxHeads heads = attention->heads;
  gsize size = heads.size, group = head * heads.keys / heads.queries;
  const double *query = rlx_ref_row (call, call->op->input, row) + head * size;
  double *y = rlx_ref_row (call, call->op->output, row) + head * size, total = 0;

  for (gsize token = 0; token < context->count; token++) {
    gssize distance = (gssize) token - (gssize) (context->first_new + row);
    if (!is_visible (attention, distance))
      continue;
    const double *key =
        context->rows + token * call->op->input.width + (heads.queries + group) * size;
    const double *value = key + heads.keys * size;
    double weight = exp (attention->scale * rlx_ref_dot (query, key, size)
                         + distance_bias (attention, head, distance));
    total += weight;
    for (gsize i = 0; i < size; i++)
      y[i] += weight * value[i];
  }
  for (gsize i = 0; i < size; i++)
    y[i] /= total;
}

void
rlx_ref_attention (const RlxRefCall *call)
{
  const RlxOp *op = call->op;
  gsize width = op->input.width, first_new = op->attention.is_cached ? call->position : 0;
  double *rows = rlx_ref_state (call, call->index, (first_new + call->length) * width);
  for (gsize token = 0; token < call->length; token++)
    memcpy (rows + (first_new + token) * width, rlx_ref_row (call, op->input, token),
            width * sizeof (double));

  Context context = { rows, first_new + call->length, first_new };
  for (gsize row = 0; row < rlx_ref_row_count (call, op->output); row++)
    for (gsize head = 0; head < op->attention.heads.queries; head++)
      attend (call, &context, row, head);
}
