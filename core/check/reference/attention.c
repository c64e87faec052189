/* RlxRope, RlxAttention and RlxScores. */
#include <math.h>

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
      if (rope->rotary_dims)
        rotate (rope, call->position + token, x);
    }
  if (rope->cache.positions)
    rlx_ref_store (call, &rope->cache, call->length);
}

/* The K and V of a position. */
static const double *
find_keys (const RlxRefCall *call, gsize position)
{
  const RlxAttention *attention = &call->op->attention;
  gsize queries = (gsize) attention->heads.queries * attention->heads.size;
  if (attention->cache.positions)
    return rlx_ref_cached_row (call, &attention->cache, position)
           + (attention->is_cross ? 0 : queries);
  if (position < call->position)
    return rlx_ref_cached_row (call, &attention->past, position);
  return rlx_ref_row (call, call->op->input, position - call->position) + queries;
}

static gboolean
is_visible (const RlxAttention *attention, gssize distance)
{
  if (distance < 0)
    return !attention->back || -distance < attention->back;
  return !attention->ahead || distance < attention->ahead;
}

static double
distance_bias (const RlxRefCall *call, gsize row, gsize head, gssize distance)
{
  const RlxAttention *attention = &call->op->attention;
  gssize reach = attention->bias_reach, place = reach + CLAMP (distance, -reach, reach);
  if (attention->biases.storage)
    return rlx_ref_row (call, attention->biases, row)[head * rlx_bias_width (reach) + place];
  return attention->bias ? attention->bias[head * (2 * reach + 1) + place] : 0;
}

/* In double precision, the cases' scores cannot overflow the exponential. */
static void
attend (const RlxRefCall *call, gsize row, gsize head)
{
  const RlxAttention *attention = &call->op->attention;
  RlxHeads heads = attention->heads;
  gsize size = heads.size, group = head * heads.keys / heads.queries;
  gsize first = attention->cache.positions
                    ? 0
                    : call->position - MIN (call->position, attention->past.positions);
  gsize end = attention->is_cross ? attention->cache.positions : call->position + call->length;
  const double *query = rlx_ref_row (call, call->op->input, row) + head * size;
  double *y = rlx_ref_row (call, call->op->output, row) + head * size, total = 0;

  for (gsize position = first; position < end; position++) {
    gssize distance = (gssize) position - (gssize) (call->position + row);
    if (!is_visible (attention, distance))
      continue;
    const double *key = find_keys (call, position) + group * size;
    const double *value = key + heads.keys * size;
    double weight = exp (attention->scale * rlx_ref_dot (query, key, size)
                         + distance_bias (call, row, head, distance));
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
  for (gsize row = 0; row < rlx_ref_row_count (call, call->op->output); row++)
    for (gsize head = 0; head < call->op->attention.heads.queries; head++)
      attend (call, row, head);
}

void
rlx_ref_scores (const RlxRefCall *call)
{
  const RlxScores *scores = &call->op->scores;
  gsize size = scores->heads.size;
  const double *queries = rlx_ref_row (call, call->op->input, call->length - 1);
  double *y = rlx_ref_row (call, call->op->output, 0);
  for (gsize head = 0; head < scores->heads.queries; head++)
    for (gsize key = 0; (scores->chosen >> head & 1) && key < scores->cache.positions; key++)
      *y++ = scores->scale
             * rlx_ref_dot (queries + head * size,
                            rlx_ref_cached_row (call, &scores->cache, key) + head * size, size);
}
