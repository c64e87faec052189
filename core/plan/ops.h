/* The ops that a plan is made of. Their weights are borrowed from a checkpoint. */
#pragma once

#include "base/common.h"
#include "base/format.h"
#include "base/pooling.h"
#include "base/rotation.h"

/* Some columns of an f32 matrix that lives for one step. All zero means "none". */
typedef struct {
  guint storage;
  guint column;
  guint width;
} RlxTensor;

#define RLX_NO_TENSOR ((RlxTensor){ 0 })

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
  RLX_ACTIVATION_SILU,
  RLX_ACTIVATION_HALF_SILU, /* for a conformer's feed-forward blocks, which add half their result */
} RlxActivation;

/* y = activation ((x - mean) / sqrt (variance + epsilon) * weight + bias) + residual, over each
 * row. A time norm works in place, over each column of the rows within a sequence's extent. */
typedef struct {
  const float *weight;
  const float *bias; /* optional */
  float epsilon;
  RlxActivation activation;
  gboolean is_rms;     /* the mean is taken to be 0 */
  float weight_offset; /* added to each weight */
  RlxTensor residual;
} RlxNorm;

/* y = activation (x weights' + bias), where x starts at input_column.
 * With a mix, x is first shifted towards the token before it: x + (previous - x) * mix.
 * With factors, y is then multiplied by x factors'. Such a gated product stands alone, with no
 * residual. Its bias has two values for each output, of which the second is the factor's. */
typedef struct {
  RlxMatrix weights;
  const float *bias;
  RlxActivation activation;
  guint input_column;
  const float *mix;
  RlxMatrix factors;
} RlxProduct;

/* Back ends lay a gated product out as one matrix, whose rows come from the two in turn. */
static inline guint
rlx_product_rows_an_output (const RlxProduct *product)
{
  return product->factors.rows ? 2 : 1;
}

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
  const RlxFormat *format; /* of its weights */
  RlxNorm norm;            /* applied to the input first, if normed is a tensor */
  RlxTensor normed;        /* receives the norm's result, for later ops */
  /* Room for the input in the format's input type. With a mix, each product has its own. */
  RlxTensor prepared;
  guint shift_state; /* where in a slot two copies of the last token's normed row lie */
  gboolean rotates;  /* the input and the weights, as rotation.h says; "normed" is not rotated */
} RlxLinear;

/* As rlx_format_read_row (), for one of the op's matrices. Weights are rotated after they are
 * rounded, so that a file in int8 gives the same as the file that it was packed from. */
static inline float
rlx_linear_read_row (const RlxLinear *linear, const RlxMatrix *matrix, guint row, float *room,
                     void *bytes)
{
  float scale = rlx_format_read_row (linear->format, matrix, row, room, bytes);
  return linear->rotates ? scale * rlx_int8_rotate (bytes, matrix->columns, room) : scale;
}

static inline gboolean
rlx_linear_shifts (const RlxLinear *linear)
{
  return linear->products[0].mix != NULL;
}

/* The floats of "prepared" that one product's input takes in a format. A quantised input is
 * followed by one more block, which opens with its scale. */
static inline guint
rlx_prepared_width (guint width, const RlxFormat *input)
{
  gsize blocks = rlx_divide_up (width, input->block_size) + (input->scales == RLX_SCALES_ROW);
  return blocks * input->block_bytes / sizeof (float);
}

/* Where a stream keeps a row for each of some positions. With no positions, there is no cache. */
typedef struct {
  guint bank;
  guint offset; /* floats into the stream's slot */
  guint positions;
} RlxCache;

/* How Q, K and V lie side by side. Neighbouring query heads share a head of K and V. */
typedef struct {
  guint queries, keys, size;
} RlxHeads;

/* y = softmax (scale q k' + bias) v for each head, within each sequence. */
typedef struct {
  RlxHeads heads;
  float scale;
  guint back, ahead; /* keys that a query sees each way, its own included; 0 for all */
  const float *bias; /* optional: [head][key - query, held within the reach either way] */
  guint bias_reach;
  /* Optional, in the place of the bias: one for each query, as rlx_bias_width () lays it out. */
  RlxTensor biases;

  /* Optional, and for one that sees all keys: a ring that has the K and V of earlier steps. */
  RlxCache past;
  /* The KV cache that has all of K and V. The plan fills it in if the op before stored them. */
  RlxCache cache;
  /* The input is only Q, which sees all of a cache that was filled before. */
  gboolean is_cross;
} RlxAttention;

/* The columns that one head has in a tensor of biases. */
static inline guint
rlx_bias_width (guint reach)
{
  return rlx_round_up (2 * reach + 1, 4);
}

/* y = scale q k', of a sequence's last token with all keys of a cache, as [chosen head][position].
 * The input is Q, and the positions are a multiple of 4. */
typedef struct {
  RlxHeads heads;
  guint32 chosen; /* a bit for each head */
  float scale;
  RlxCache cache;
} RlxScores;

/* y = activation (bias + a convolution of each column on its own). The rows are [time][band].
 * Kernels are centred, and find zeros outside the sequence and the bands. */
typedef struct {
  const float *weights; /* [tap][band tap][column] */
  const float *bias;
  RlxActivation activation;
  guint bands, taps, band_taps;
  guint stride;  /* in time and in bands */
  RlxCache past; /* optional, with one row a token: a ring that has the rows of earlier steps */
} RlxDepthwise;

/* In place on Q, K and V: norms each head of Q and K, and rotates pairs of its first columns by the
 * angles of the token's position. If the plan has a context, it then stores K and V in a cache. */
typedef struct {
  RlxHeads heads;               /* of a size that is a multiple of 8 */
  RlxNorm query_norm, key_norm; /* RMS, or with no weight none */
  guint rotary_dims;            /* the columns that rotate; a multiple of 8 */
  gboolean is_interleaved;      /* a pair is two neighbours, not one from each half */
  const float *table; /* [position][cosine, sine][pair], for all of the plan's positions */

  /* The plan fills this in. */
  RlxCache cache;
} RlxRope;

/* A KV cache's positions and columns are rounded up to this. Each back end has its own layout. */
#define RLX_CACHE_BLOCK 16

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

/* Gated linear attention. The input is q. For each head, with the k, v and decay of its group:
 *
 *   g = exp (max (log (sigmoid (decay)) * decay_scale, least_log_decay))
 *   S = diag (g) S + k v'
 *   y = norm (scale q' S) * silu (gate)
 */
typedef struct {
  RlxTensor key, value, decay, gate;
  guint heads;
  float scale, decay_scale, least_log_decay;
  RlxNorm norm; /* RMS, of one head's width */

  /* The plan fills this in: where in a slot S lies, as [head][key][value]. */
  guint state;
} RlxGla;

#define RLX_MAX_GLA_KEYS 256
#define RLX_MAX_GLA_VALUES 512

typedef enum {
  RLX_OP_EMBED,
  RLX_OP_FEATURES,
  RLX_OP_NORM,
  RLX_OP_TIME_NORM,
  RLX_OP_LINEAR,
  RLX_OP_ATTENTION,
  RLX_OP_ROPE,
  RLX_OP_RWKV7,
  RLX_OP_GLA,
  RLX_OP_POOL,
  RLX_OP_DEPTHWISE,
  RLX_OP_SCORES,
  RLX_OP_KEEP,   /* copies the rows within a sequence's extent to a ring, as f32 */
  RLX_OP_SAMPLE, /* the index of one of each row's logits, as RlxSampling says; NaN if any is */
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
    RlxRope rope;
    RlxRwkv7 rwkv7;
    RlxGla gla;
    RlxDepthwise depthwise;
    RlxScores scores;
    RlxCache ring;      /* position p is row p modulo its positions */
    RlxPooling pooling; /* gives one row for each sequence */
  };
} RlxOp;
