/* What the host and the shaders agree on, in the subset that C and GLSL share.
 * Offsets count floats. RLX_VK_NONE marks one that is absent. */
#ifndef RLX_SHADERS_INTERFACE_H
#define RLX_SHADERS_INTERFACE_H

#ifdef VULKAN
#define RLX_STRUCT(name) struct name
#define guint32 uint
#else
#include <glib.h>
#define RLX_STRUCT(name)                                                                           \
  typedef struct name name;                                                                        \
  struct name
#endif

#define RLX_VK_NONE 0xffffffffU
#define RLX_VK_FOLDED_ROWS 16384 /* more rows than this go on in a grid's third dimension */
#define RLX_VK_THREADS 128

#define RLX_VK_BIND_STEP 0
#define RLX_VK_BIND_TOKENS 1
#define RLX_VK_BIND_SCRATCH 2
#define RLX_VK_BIND_TARGET 3 /* the scratch memory again, or the step's result */
#define RLX_VK_BIND_WEIGHTS 4
#define RLX_VK_BIND_CONSTANTS 5
#define RLX_VK_BIND_STATE 6
#define RLX_VK_BIND_FEATURES 7 /* or each sequence's RlxVkSampling */
#define RLX_VK_BINDINGS 8

/* Specialisation constants. Each shader says which it uses. */
#define RLX_VK_SPEC_THREADS 0
#define RLX_VK_SPEC_WEIGHT_BITS 1
#define RLX_VK_SPEC_NORM 2
#define RLX_VK_SPEC_SHIFT 3
#define RLX_VK_SPEC_ROWS 4
#define RLX_VK_SPEC_COLUMNS 5
#define RLX_VK_SPEC_DEPTH 6
#define RLX_VK_SPEC_TURNS 7
#define RLX_VK_SPEC_MATRIX_M 8
#define RLX_VK_SPEC_MATRIX_N 9
#define RLX_VK_SPEC_MATRIX_K 10
#define RLX_VK_SPEC_LANES 11
#define RLX_VK_SPEC_WINDOW_CHANNELS 12
#define RLX_VK_SPEC_GATED 13
#define RLX_VK_SPEC_CACHE_BITS 14
#define RLX_VK_SPEC_BIASED 15
#define RLX_VK_SPEC_INPUT_BITS 16
#define RLX_VK_SPEC_HALF_OUTPUT 17
#define RLX_VK_SPEC_ACTIVATION 18 /* RLX_VK_NONE where the products differ */
#define RLX_VK_SPEC_RESIDUAL 19
#define RLX_VK_SPEC_HELD 20
#define RLX_VK_SPEC_MEMBERS 21
#define RLX_VK_SPEC_ACROSS 22
#define RLX_VK_SPEC_RECALLS 23
#define RLX_VK_SPEC_WINDOW_STRIDE 24
#define RLX_VK_SPEC_WINDOW_PADDING 25
#define RLX_VK_SPEC_ONE_PRODUCT 26
#define RLX_VK_SPEC_WHOLE_TILES 27
#define RLX_VK_SPEC_MIXED_SIGNS 28
#define RLX_VK_SPEC_FIXED_DEPTH 29
#define RLX_VK_SPEC_SPLITS 30
#define RLX_VK_SPEC_ROTATES 31
#define RLX_VK_SPEC_STORES 32
#define RLX_VK_SPEC_RANKS 33
#define RLX_VK_SPECS 34

/* These repeat the plan's enumerations; the host asserts that they agree. */
#define RLX_VK_RESET 1
#define RLX_VK_NO_COMMIT 2
#define RLX_VK_ODD 4
#define RLX_VK_GELU 1
#define RLX_VK_GELU_TANH 2
#define RLX_VK_RELU 3
#define RLX_VK_RELU_SQUARED 4
#define RLX_VK_TANH 5
#define RLX_VK_SIGMOID 6
#define RLX_VK_SILU 7
#define RLX_VK_HALF_SILU 8
#define RLX_VK_POOL_MEAN 0
#define RLX_VK_POOL_LAST 2

/* Each row of weights is padded with zeros to a multiple of this. */
#define RLX_VK_WEIGHT_ALIGNMENT 16
#define RLX_VK_ATTENTION_QUERIES 16
#define RLX_VK_GLA_KEYS_A_THREAD 32
#define RLX_VK_LOW_RANK_TURNS 2
#define RLX_VK_TIME_NORM_QUADS 2

RLX_STRUCT (RlxVkSequence)
{
  guint32 start;
  guint32 size;
  guint32 slot_offset;
  guint32 position;
  guint32 flags;
  guint32 extent;
};

/* A token carries a copy of its sequence, which saves each reader a dependent load. */
RLX_STRUCT (RlxVkToken)
{
  RlxVkSequence sequence;
  guint32 ids[4];
};

RLX_STRUCT (RlxVkSampling)
{
  float temperature;
  float top_p;
  guint32 seed;
};

/* The sequences follow it. */
RLX_STRUCT (RlxVkStepHeader)
{
  guint32 row_counts[2]; /* tokens, sequences */
};

/* Both count elements, which may be f32, f16 or int8. */
RLX_STRUCT (RlxVkView)
{
  guint32 offset;
  guint32 stride;
};

RLX_STRUCT (RlxVkNorm)
{
  guint32 weight;
  guint32 bias;
  float epsilon;
  float weight_offset;
  guint32 is_rms;
};

/* In the bound bank. */
RLX_STRUCT (RlxVkCache)
{
  guint32 offset;
  guint32 positions;
};

/* One product of a linear op, or those of its outputs whose weights lie in one arena. */
RLX_STRUCT (RlxVkProduct)
{
  guint32 weights; /* counts weights, not floats */
  guint32 depth;
  guint32 columns; /* two for each output, if it is gated */
  guint32 source_column;
  guint32 block; /* which of the prepared inputs is its own */
  guint32 target_column;
  guint32 bias;
  guint32 scales; /* of int8 and int4 weights */
  guint32 mix;
  guint32 activation;
};

/* The norm shaders take these too. */
RLX_STRUCT (RlxVkLinearPush)
{
  RlxVkView source, target, residual, normed, prepared;
  RlxVkNorm norm;
  guint32 rows; /* an index into row_counts */
  guint32 width;
  guint32 block_width; /* of a prepared input */
  guint32 shift_state;
  guint32 first_product;
  guint32 rows_a_token; /* of the target */
  guint32 margin;       /* tokens after a sequence that count as its own */
  RlxVkProduct product; /* if there is only one */
};

RLX_STRUCT (RlxVkEmbedPush)
{
  RlxVkView target;
  guint32 width;
  guint32 ids_per_token;
  guint32 table; /* holds the rows first_id to first_id + id_count */
  guint32 first_id;
  guint32 id_count;
  guint32 row_scales;
  guint32 id_scales;
  guint32 bias;
  guint32 positions;
};

/* The scores shader takes these too. */
RLX_STRUCT (RlxVkAttentionPush)
{
  RlxVkView source, target;
  guint32 query_heads, key_heads;
  float scale;
  guint32 back, ahead; /* as in RlxAttention, but never 0 */
  guint32 bias, bias_reach;
  RlxVkView biases;
  RlxVkCache cache; /* or the ring */
  guint32 is_cross;
  guint32 chosen;
  guint32 most_rows; /* that the step's buffers have room for */
  guint32 splits;
  guint32 margin;
};

/* The keep shader takes these too. */
RLX_STRUCT (RlxVkDepthwisePush)
{
  RlxVkView source, target;
  RlxVkCache ring;
  guint32 width;
  guint32 rows_a_token; /* of the target */
  guint32 weights, bias;
  guint32 bands, stride;
};

RLX_STRUCT (RlxVkRopePush)
{
  RlxVkView target;
  RlxVkNorm query_norm, key_norm;
  guint32 query_heads, key_heads;
  guint32 rotary_dims, is_interleaved, table;
  RlxVkCache cache;
};

RLX_STRUCT (RlxVkGlaPush)
{
  RlxVkView query, key, value, decay, gate, target;
  RlxVkNorm norm;
  guint32 values, heads_a_group;
  float scale, decay_scale, least_log_decay;
  guint32 state;
};

RLX_STRUCT (RlxVkRwkv7Push)
{
  RlxVkView receptance, key, value, decay, rate, gate, first_value, value_gate, target;
  RlxVkNorm norm;
  guint32 erase_scale, rate_mix, bonus;
  guint32 state;
  /* If it also runs the products that make the gates. Their inputs lie end to end, as do their
   * weights and their biases. */
  guint32 narrow, weights, biases;
};

/* The sample shader takes these too. */
RLX_STRUCT (RlxVkPoolPush)
{
  RlxVkView source, target;
  guint32 width;
  guint32 pooling;
};

#endif
