/* RlxRwkv7 and RlxGla. A head's state S is [value][key]. */
#include <math.h>

#include "check/reference/ops.h"

static void
advance_rwkv7 (const RlxRefCall *call, gsize token, gsize column, double *state)
{
  const RlxRwkv7 *rwkv = &call->op->rwkv7;
  gsize size = rwkv->head_size;
  const double *r = rlx_ref_row (call, call->op->input, token) + column;
  const double *key = rlx_ref_row (call, rwkv->key, token) + column;
  const double *value = rlx_ref_row (call, rwkv->value, token) + column;
  const double *decay = rlx_ref_row (call, rwkv->decay, token) + column;
  const double *rate = rlx_ref_row (call, rwkv->rate, token) + column;
  const double *gate = rlx_ref_row (call, rwkv->gate, token) + column;
  double *y = rlx_ref_row (call, call->op->output, token) + column;
  double v[RLX_MAX_RWKV7_HEAD], w[RLX_MAX_RWKV7_HEAD], e[RLX_MAX_RWKV7_HEAD], k[RLX_MAX_RWKV7_HEAD];
  double squares = 0, bonus = 0;

  for (gsize i = 0; i < size; i++) {
    v[i] = value[i];
    if (rwkv->first_value.storage)
      v[i] += (rlx_ref_row (call, rwkv->first_value, token)[column + i] - v[i])
              * rlx_ref_row (call, rwkv->value_gate, token)[column + i];
    w[i] = exp (-exp (-0.5) * decay[i]);
    e[i] = key[i] * rwkv->erase_scale[column + i];
    k[i] = key[i] * (1 + (rate[i] - 1) * rwkv->rate_mix[column + i]);
    squares += e[i] * e[i];
    bonus += r[i] * k[i] * rwkv->bonus[column + i];
  }
  for (gsize i = 0; i < size; i++)
    e[i] /= MAX (sqrt (squares), 1e-12);

  for (gsize i = 0; i < size; i++) {
    double *s = state + i * size, erased = rlx_ref_dot (s, e, size);
    for (gsize j = 0; j < size; j++)
      s[j] = s[j] * w[j] - erased * e[j] * rate[j] + v[i] * k[j];
    y[i] = rlx_ref_dot (s, r, size);
  }
  rlx_ref_normalize (&rwkv->norm, column, y, size);
  for (gsize i = 0; i < size; i++)
    y[i] = (y[i] + bonus * v[i]) * gate[i];
}

void
rlx_ref_rwkv7 (const RlxRefCall *call)
{
  gsize size = call->op->rwkv7.head_size, width = call->op->output.width;
  double *state = rlx_ref_state (call, call->index, width * size);
  for (gsize column = 0; column < width; column += size)
    for (gsize token = 0; token < call->length; token++)
      advance_rwkv7 (call, token, column, state + column * size);
}

static void
advance_gla (const RlxRefCall *call, gsize token, gsize head, double *state)
{
  const RlxOp *op = call->op;
  const RlxGla *gla = &op->gla;
  gsize keys = op->input.width / gla->heads, values = op->output.width / gla->heads;
  gsize group = head * (gla->key.width / keys) / gla->heads;
  const double *q = rlx_ref_row (call, op->input, token) + head * keys;
  const double *k = rlx_ref_row (call, gla->key, token) + group * keys;
  const double *v = rlx_ref_row (call, gla->value, token) + group * values;
  const double *decay = rlx_ref_row (call, gla->decay, token) + group * keys;
  const double *gate = rlx_ref_row (call, gla->gate, token) + head * values;
  double *y = rlx_ref_row (call, op->output, token) + head * values, g[RLX_MAX_GLA_KEYS];

  for (gsize j = 0; j < keys; j++) {
    double log_decay = log (rlx_ref_activate (RLX_ACTIVATION_SIGMOID, decay[j])) * gla->decay_scale;
    g[j] = exp (MAX (log_decay, gla->least_log_decay));
  }
  for (gsize i = 0; i < values; i++) {
    double *s = state + i * keys;
    for (gsize j = 0; j < keys; j++)
      s[j] = g[j] * s[j] + k[j] * v[i];
    y[i] = gla->scale * rlx_ref_dot (q, s, keys);
  }
  rlx_ref_normalize (&gla->norm, 0, y, values);
  for (gsize i = 0; i < values; i++)
    y[i] *= rlx_ref_activate (RLX_ACTIVATION_SILU, gate[i]);
}

void
rlx_ref_gla (const RlxRefCall *call)
{
  const RlxOp *op = call->op;
  gsize heads = op->gla.heads, size = op->input.width / heads * (op->output.width / heads);
  double *state = rlx_ref_state (call, call->index, heads * size);
  for (gsize head = 0; head < heads; head++)
    for (gsize token = 0; token < call->length; token++)
      advance_gla (call, token, head, state + head * size);
}
