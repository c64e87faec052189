/* The ops that a plan is made of. Their weights are borrowed from a checkpoint. */
#pragma once

#include "files/matrix.h"
#include "files/sentence-config.h"

/* Some columns of an f32 matrix that lives for one step. All zero means "none". */
typedef struct {
  guint storage;
  guint column;
  guint width;
} RlxTensor;

/* y = the sum over a token's ids of table[id] * id_scales[place], + bias + positions[position].
 * Each part is optional; a table of no rows gives only the width. */
typedef struct {
  RlxMatrix table;
  guint ids_per_token;
  const float *id_scales;
  const float *bias;
  const float *positions;
  guint position_count;
} RlxEmbed;

#define RLX_MAX_IDS_PER_TOKEN 4

/* y = rows of floats that the step brings, in the place of ids. */
typedef struct {
  guint width;
  guint rows_a_token;
  guint margin; /* tokens after each sequence that only convolutions read */
  guint most_tokens;
} RlxFeaturesInput;

typedef enum {
  RLX_ACTIVATION_NONE,
  RLX_ACTIVATION_GELU,
  RLX_ACTIVATION_GELU_TANH,
  RLX_ACTIVATION_RELU,
  RLX_ACTIVATION_RELU_SQUARED,
  RLX_ACTIVATION_TANH,
  RLX_ACTIVATION_SIGMOID,
} RlxActivation;

/* y = activation ((x - mean) / sqrt (variance + epsilon) * weight + bias), over each row. A time
 * norm works in place, over each column of the rows within a sequence's extent. */
typedef struct {
  const float *weight;
  const float *bias;
  float epsilon;
  RlxActivation activation;
} RlxNorm;

/* y = activation (x weights' + bias), where x starts at input_column.
 * With a mix, x is first shifted towards the token before it: x + (previous - x) * mix. */
typedef struct {
  RlxMatrix weights;
  const float *bias;
  RlxActivation activation;
  guint input_column;
  const float *mix;
} RlxProduct;

#define RLX_MAX_PRODUCTS 16

/* Makes products convolutions. For row r, x is then some channels from each of the rows from
 * r * stride - padding on, end to end. Rows outside the sequence are zero; where there is no
 * padding, its margin is inside. */
typedef struct {
  guint channels; /* 0 for no convolution */
  guint stride;
  guint padding;
} RlxWindow;

/* Products of one input, side by side, plus a residual. If one has a mix then all do, and the
 * input comes straight from a norm. */
typedef struct {
  RlxProduct products[RLX_MAX_PRODUCTS];
  RlxTensor residual;
  RlxWindow window;

  /* The plan fills in the rest. */
  guint product_count;
  RlxNorm norm;      /* applied to the input first, if normed is a tensor */
  RlxTensor normed;  /* receives the norm's result, for later ops */
  RlxTensor shifted; /* room for each product's shifted input, side by side */
  guint shift_state; /* where in a slot two copies of the last token's normed row lie */
} RlxLinear;

/* y = softmax (scale q k') v for each head, within each sequence. The input is Q, K and V side by
 * side. */
typedef struct {
  guint heads;
  float scale;
} RlxAttention;

#define RLX_MAX_ATTENTION_HEAD 256

/* RWKV-7's time mix between its projections. The input is r. For each head:
 *
 *   v += (first_value - v) * value_gate        if there is a first_value
 *   w  = exp (-exp (-0.5) * decay)
 *   e  = normalize (k * erase_scale)
 *   k *= 1 + (rate - 1) * rate_mix
 *   S  = S diag (w) - (S e) (e * rate)' + v k'
 *   y  = (norm (S r) + sum (r * k * bonus) * v) * gate
 */
typedef struct {
  RlxTensor key, value, decay, rate, gate, first_value, value_gate;
  const float *erase_scale, *rate_mix, *bonus;
  RlxNorm norm;
  guint head_size;

  /* The plan fills this in: where in a slot S lies, as [head][key][value]. */
  guint state;
} RlxRwkv7;

#define RLX_MAX_RWKV7_HEAD 128

typedef enum {
  RLX_OP_EMBED,
  RLX_OP_FEATURES,
  RLX_OP_NORM,
  RLX_OP_TIME_NORM,
  RLX_OP_LINEAR,
  RLX_OP_ATTENTION,
  RLX_OP_RWKV7,
  RLX_OP_POOL,
} RlxOpKind;

typedef struct {
  RlxOpKind kind;
  RlxTensor input;
  RlxTensor output;
  union {
    RlxEmbed embed;
    RlxNorm norm;
    RlxLinear linear;
    RlxAttention attention;
    RlxRwkv7 rwkv7;
    RlxPooling pooling; /* gives one row for each sequence */
  };
} RlxOp;
