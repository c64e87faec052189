#include "check/cases.h"

#include <math.h>

#include "models/family.h"

#define TABLE_ROWS 300
#define POSITIONS 320
#define CROSS_KEYS 132

/* One row, a few, and many; and few of them a multiple of any tile. */
static const RlxCheckStep ragged[] = {
  { .lengths = { 1 } },
  { .lengths = { 2, 1 } },
  { .lengths = { 16 } },
  { .lengths = { 5, 1, 7 } },
  { .lengths = { 17, 30, 1, 9 } },
  { .lengths = { 131, 70 } },
  { .lengths = { 1, 1 } },
  { .lengths = { 0 } },
};

/* Enough tokens for attention on cooperative matrices, with three sequences in its first tile. */
static const RlxCheckStep crowded[] = { { .lengths = { 5, 6, 70, 50 } }, { .lengths = { 0 } } };

/* Enough for the largest tiles. */
static const RlxCheckStep many[] = { { .lengths = { 301, 200 } },
                                     { .lengths = { 300, 290, 310, 170 } },
                                     { .lengths = { 0 } } };

/* Enough for the kernels of large batches. Sequences start and end inside their tiles. */
static const RlxCheckStep batch[] = { { .lengths = { 150, 3, 200, 140 } }, { .lengths = { 0 } } };
/* The same, for a GPU with over a hundred units. */
static const RlxCheckStep large_batch[] = { { .lengths = { 700, 3, 820, 790 } },
                                            { .lengths = { 0 } } };

/* Streams join, so that the slots grow; they rest, start again, and try steps that do not count. */
static const RlxCheckStep carried[] = {
  { .lengths = { 1 } },
  { .lengths = { 1 } },
  { .lengths = { 3, 2 } },
  { .lengths = { 1, 1 }, .no_commit = 1 },
  { .lengths = { 6, 0, 5 } },
  { .lengths = { 37, 1, 20, 9 }, .no_commit = 4 },
  { .lengths = { 2, 4, 1, 3 }, .reset = 2 },
  { .lengths = { 0, 70, 0, 41 }, .reset = 8, .no_commit = 8 },
  { .lengths = { 1, 1, 1, 1 } },
  { .lengths = { 0 } },
};

/* Past one tile of a cache's keys, and then two. */
static const RlxCheckStep long_carried[] = {
  { .lengths = { 126, 1 } },
  { .lengths = { 1, 2 } },
  { .lengths = { 1, 15, 17 } },
  { .lengths = { 1, 1, 1 }, .no_commit = 2 },
  { .lengths = { 140, 3, 5 }, .reset = 4 },
  { .lengths = { 1, 1, 1, 1 } },
  { .lengths = { 0 } },
};

/* Each step fills a cache. */
static const RlxCheckStep refilled[] = {
  { .lengths = { CROSS_KEYS } },
  { .lengths = { CROSS_KEYS, 0, CROSS_KEYS }, .reset = 1 },
  { .lengths = { CROSS_KEYS, CROSS_KEYS, CROSS_KEYS }, .reset = 5 },
  { .lengths = { 0 } },
};

/* Later steps renew one key, and have so few queries that workgroups split the keys. */
static const RlxCheckStep renewed[] = {
  { .lengths = { CROSS_KEYS, CROSS_KEYS, CROSS_KEYS } },
  { .lengths = { 1 }, .reset = 1 },
  { .lengths = { 0, 1, 1 }, .reset = 6 },
  { .lengths = { 0 } },
};

/* What a case's size may say of qk-rope-store, beside a head's size. */
enum {
  HEAD_SIZE = 0xfff,
  NORMED = 1 << 12,
  ONE_PLUS_WEIGHT = 1 << 13,
  PARTIAL = 1 << 14,
  INTERLEAVED = 1 << 15,
  CACHED = 1 << 16,
  WINDOWED = 1 << 17,
  UNROTATED = 1 << 18,
};

/* Rewrites a random table in place, as a file of that many bits would hold it. */
static void
narrow_table (RlxMatrix *table, RlxCheckpoint *random, guint bits)
{
  const float *values = table->data;
  guint8 *bytes = (guint8 *) table->data;
  for (gsize i = 0; i < (gsize) table->rows * table->columns; i++) {
    guint narrow = bits == 8 ? (guint) lrintf (127 * values[i]) : rlx_float_to_half (values[i]);
    for (guint byte = 0; byte < bits / 8; byte++)
      bytes[i * bits / 8 + byte] = narrow >> 8 * byte;
  }
  table->type = bits == 8 ? RLX_ELEMENT_I8 : RLX_ELEMENT_F16;
  table->scales = bits == 8 ? rlx_checkpoint_matrix (random, "", 1, table->rows).data : NULL;
}

static RlxTensor
random_rows (RlxPlan *plan, RlxCheckpoint *random, guint width)
{
  /* A bias gives the rows values of about 1, and means that are not 0. */
  RlxEmbed embed = { .table = { .data = rlx_checkpoint_vector (random, "", "", TABLE_ROWS * width),
                                .rows = TABLE_ROWS,
                                .columns = width } };
  embed.bias = rlx_checkpoint_vector (random, "", "", width);
  /* So that every precision starts from the same rows. */
  narrow_table (&embed.table, random, 16);
  return rlx_plan_embed (plan, &embed);
}

static RlxTensor
normed (RlxPlan *plan, RlxCheckpoint *random, RlxTensor x)
{
  RlxNorm norm = rlx_read_norm (random, "", x.width, 1e-2F);
  return rlx_plan_norm (plan, x, &norm);
}

static void
build_embed (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  RlxEmbed embed = { .table = rlx_checkpoint_matrix (random, "", TABLE_ROWS, check->width),
                     .ids_per_token = 3,
                     .position_count = POSITIONS };
  if (check->size < 32)
    narrow_table (&embed.table, random, check->size);
  embed.id_scales = rlx_checkpoint_vector (random, "", "", 3 * check->width);
  embed.bias = rlx_checkpoint_matrix (random, "", 1, check->width).data;
  embed.positions = rlx_checkpoint_matrix (random, "", POSITIONS, check->width).data;
  rlx_plan_embed (plan, &embed);
}

static void
build_norm (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  normed (plan, random, random_rows (plan, random, check->width));
}

static void
build_linear (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  RlxTensor x = random_rows (plan, random, check->width);
  rlx_plan_linear (
      plan, x,
      &(RlxLinear){ .products = { rlx_read_biased_product (random, "", check->size, x.width) } });
}

/* A product for each activation, each on columns of its own; then one that adds the normed input.
 */
static void
build_fused (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  RlxTensor x = normed (plan, random, random_rows (plan, random, check->width));
  RlxLinear several = { 0 };
  for (guint i = 0; i <= RLX_ACTIVATION_HALF_SILU; i++) {
    several.products[i] =
        rlx_read_linear (random, "", check->size + 4 * i, x.width - 8 * i, i % 2 == 0);
    several.products[i].activation = i;
    several.products[i].input_column = 4 * i;
  }
  RlxTensor inner = rlx_plan_linear (plan, x, &several);
  rlx_plan_linear (
      plan, inner,
      &(RlxLinear){ .products = { rlx_read_product (random, "", x.width, inner.width) },
                    .residual = x });
}

static void
build_shifted (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  RlxTensor x = normed (plan, random, random_rows (plan, random, check->width));
  RlxLinear shifted = { 0 };
  for (guint i = 0; i < 3; i++) {
    shifted.products[i] = rlx_read_product (random, "", check->size >> i & ~3U, x.width);
    shifted.products[i].mix = rlx_checkpoint_vector (random, "", "", x.width);
  }
  rlx_plan_linear (plan, x, &shifted);
}

static void
build_attention (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  /* A large scale makes the softmax sharp. */
  RlxAttention attention = { .heads = { check->width / check->size, check->width / check->size,
                                        check->size },
                             .scale = 4 / sqrtf ((float) check->size) };
  rlx_plan_attention (plan, random_rows (plan, random, 3 * check->width), &attention);
}

/* Six query heads in two groups. The size is the window's reach each way. */
static void
build_window (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  RlxAttention attention = {
    { 6, 2, check->width }, 0.5F, .back = check->size, .ahead = check->size
  };
  rlx_plan_attention (plan, random_rows (plan, random, 10 * check->width), &attention);
}

static void
build_causal (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  RlxAttention attention = { { 2, 1, check->width }, 0.5F, .back = check->size, .ahead = 1 };
  rlx_plan_attention (plan, random_rows (plan, random, 4 * check->width), &attention);
}

static void
build_biased (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  RlxAttention attention = { { 3, 3, check->width },
                             0.2F,
                             .bias_reach = check->size,
                             .bias = rlx_checkpoint_vector (random, "", "",
                                                            3 * (2 * check->size + 1)) };
  rlx_plan_attention (plan, random_rows (plan, random, 9 * check->width), &attention);
}

static RlxNorm
random_rms_norm (RlxCheckpoint *random, guint width, float weight_offset)
{
  return (RlxNorm){ .weight = rlx_checkpoint_vector (random, "", "", width),
                    .epsilon = 1e-2F,
                    .is_rms = TRUE,
                    .weight_offset = weight_offset };
}

/* Two layers, so that there are two caches. The width counts query heads, of which two share K and
 * V. */
static void
build_rope (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  RlxHeads heads = { check->width, check->width / 2, check->size & HEAD_SIZE };
  RlxTensor qkv = random_rows (plan, random, 2 * check->width * heads.size), y = { 0 };
  plan->most_tokens = POSITIONS;
  plan->context = check->size & CACHED ? POSITIONS - 3 : 0;
  for (guint layer = 0; layer < 2; layer++) {
    RlxRope rope = { heads, .rotary_dims = check->size & PARTIAL ? 16 : heads.size,
                     .is_interleaved = (check->size & INTERLEAVED) != 0 };
    rope.table = rlx_checkpoint_vector (random, "", "", POSITIONS * rope.rotary_dims);
    if (check->size & UNROTATED)
      rope = (RlxRope){ .heads = heads };
    if (check->size & NORMED) {
      rope.query_norm = random_rms_norm (random, heads.size, check->size & ONE_PLUS_WEIGHT ? 1 : 0);
      rope.key_norm = random_rms_norm (random, heads.size, rope.query_norm.weight_offset);
    }
    RlxAttention attention = { heads, 1 / sqrtf ((float) heads.size),
                               .back = check->size & WINDOWED ? 37 : 0, .ahead = 1 };
    RlxNorm sum = random_rms_norm (random, heads.queries * heads.size, 0);
    sum.residual = y;
    y = rlx_plan_norm (
        plan, rlx_plan_attention (plan, rlx_plan_rope (plan, qkv, &rope), &attention), &sum);
  }
}

/* Its tensors can pass between kernels as f16. */
static void
build_layer (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  guint width = check->width, heads = width / check->size;
  RlxTensor x = normed (plan, random, random_rows (plan, random, width));
  RlxTensor qkv =
      rlx_add_product (plan, x, rlx_read_product (random, "", 3 * width, width), RLX_NO_TENSOR);
  RlxTensor mixed = rlx_plan_attention (
      plan, qkv, &(RlxAttention){ .heads = { heads, heads, check->size }, .scale = 0.3F });
  x = rlx_add_dense (plan, random, "", mixed, x);
  RlxProduct gate = rlx_read_gate (random, 8 * width, width);
  gate.activation = RLX_ACTIVATION_GELU;
  rlx_add_dense (plan, random, "",
                 rlx_add_product (plan, normed (plan, random, x), gate, RLX_NO_TENSOR), x);
}

/* The same with no gate, and with Q, K and V as products of their own, of which two have biases. */
static void
build_batch (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  guint width = check->width, heads = width / check->size;
  RlxTensor x = normed (plan, random, random_rows (plan, random, width));
  RlxLinear qkv = { 0 };
  for (guint i = 0; i < 3; i++)
    qkv.products[i] = rlx_read_linear (random, "", width, width, i != 1);
  RlxTensor mixed =
      rlx_plan_attention (plan, rlx_plan_linear (plan, x, &qkv),
                          &(RlxAttention){ .heads = { heads, heads, check->size }, .scale = 0.3F });
  x = normed (plan, random, rlx_add_dense (plan, random, "", mixed, x));
  RlxProduct up = rlx_read_biased_product (random, "", 2 * width, width);
  up.activation = RLX_ACTIVATION_GELU;
  rlx_add_dense (plan, random, "", rlx_add_product (plan, x, up, RLX_NO_TENSOR), x);
}

static void
build_gated (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  RlxNorm norm = random_rms_norm (random, check->width, 1);
  RlxTensor x = rlx_plan_norm (plan, random_rows (plan, random, check->width), &norm);
  RlxProduct gated = rlx_read_product (random, "", check->size, x.width);
  gated.factors = rlx_checkpoint_matrix (random, "", check->size, x.width);
  gated.activation = RLX_ACTIVATION_SILU;
  if (check->steps == ragged)
    gated.bias = rlx_checkpoint_vector (random, "", "", 2 * check->size);
  rlx_plan_linear (plan, x, &(RlxLinear){ .products = { gated } });
}

/* Four heads in two groups. The width is a head's keys, and the size its values. */
static void
build_gla (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  guint keys = check->width, values = check->size;
  RlxTensor x = random_rows (plan, random, 8 * keys + 6 * values);
  RlxGla gla = {
    .key = rlx_tensor_columns (x, 4 * keys, 2 * keys),
    .decay = rlx_tensor_columns (x, 6 * keys, 2 * keys),
    .value = rlx_tensor_columns (x, 8 * keys, 2 * values),
    .gate = rlx_tensor_columns (x, 8 * keys + 2 * values, 4 * values),
    .heads = 4,
    .scale = 1 / sqrtf ((float) keys),
    .decay_scale = 0.25F,
    .least_log_decay = -0.3F,
    .norm = random_rms_norm (random, values, 0),
  };
  rlx_plan_gla (plan, rlx_tensor_columns (x, 0, 4 * keys), &gla);
}

/* No weight comes before it, so every precision has the same logits, and must choose the same. */
static void
build_sample (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  RlxEmbed embed = { .table = { rlx_checkpoint_vector (random, "", "", 16 * check->width), NULL,
                                RLX_ELEMENT_F32, 16, check->width, NULL, FALSE } };
  narrow_table (&embed.table, random, 16);
  RlxTensor logits = rlx_plan_pool (plan, rlx_plan_embed (plan, &embed), RLX_POOL_LAST);
  rlx_plan_sample (plan, rlx_tensor_columns (logits, 0, check->size));
}

/* A head that shares the table's weights. */
static void
build_tied (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  RlxTensor x = rlx_plan_pool (plan, random_rows (plan, random, check->width), RLX_POOL_LAST);
  rlx_plan_linear (plan, x,
                   &(RlxLinear){ .products = { { .weights = rlx_plan_input (plan)->table } } });
}

static void
build_rwkv7 (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  guint width = check->width;
  const guint ranks[] = { 32, 16, check->size / 12 * 16, 16 };
  RlxTensor x = random_rows (plan, random, 4 * width);
  RlxLinear up = { 0 };
  for (guint i = 0, column = 4; i < (width > check->size ? 4 : 3); column += ranks[i++]) {
    up.products[i] = rlx_read_linear (random, "", width, ranks[i], i != 2);
    up.products[i].input_column = column;
    up.products[i].activation = i == 2 ? RLX_ACTIVATION_NONE : RLX_ACTIVATION_SIGMOID;
  }
  RlxTensor gates = rlx_plan_linear (plan, x, &up);

  RlxRwkv7 rwkv = {
    .key = rlx_tensor_columns (x, width, width),
    .value = rlx_tensor_columns (x, 2 * width, width),
    .gate = rlx_tensor_columns (gates, 2 * width, width),
    .decay = rlx_tensor_columns (gates, 0, width),
    .rate = rlx_tensor_columns (gates, width, width),
    .erase_scale = rlx_checkpoint_vector (random, "", "", width),
    .rate_mix = rlx_checkpoint_vector (random, "", "", width),
    .bonus = rlx_checkpoint_vector (random, "", "", width),
    .norm = rlx_read_norm (random, "", width, 1),
    .head_size = check->size,
  };
  if (width > check->size) {
    rwkv.first_value = rlx_tensor_columns (x, 3 * width, width);
    rwkv.value_gate = rlx_tensor_columns (gates, 3 * width, width);
  }
  rlx_plan_rwkv7 (plan, rlx_tensor_columns (x, 0, width), &rwkv);
}

static void
build_pool (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  RlxTensor x = rlx_plan_pool (plan, random_rows (plan, random, check->width), check->size);
  if (check->size == RLX_POOL_LAST)
    rlx_plan_linear (plan, normed (plan, random, x),
                     &(RlxLinear){ .products = { rlx_read_product (random, "", 50, x.width) } });
}

static RlxProduct
random_kernel (RlxCheckpoint *random, guint outputs, guint channels, guint taps)
{
  return rlx_read_convolution (random, "", "", outputs, channels, taps);
}

/* As in wav2vec2: strides without padding, both kinds of norm, attention past margins, and groups.
 */
static void
build_strided (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  RlxTensor x = rlx_plan_features (plan, &(RlxFeaturesInput){ check->width, 4, 2, POSITIONS });
  RlxNorm norm = rlx_read_norm (random, "", x.width, 1e-2F);
  norm.activation = RLX_ACTIVATION_GELU;
  x = rlx_plan_time_norm (plan, x, &norm);
  x = rlx_plan_linear (plan, x,
                       &(RlxLinear){ .products = { random_kernel (random, x.width, x.width, 3) },
                                     .window = { x.width, 2, 0 } });
  x = rlx_plan_norm (plan, x, &norm);
  x = rlx_plan_linear (
      plan, x,
      &(RlxLinear){ .products = { random_kernel (random, 3 * check->size, x.width, 2) },
                    .window = { x.width, 2, 0 } });
  x = rlx_plan_attention (plan, x,
                          &(RlxAttention){ .heads = { 1, 1, check->size }, .scale = 0.5F });

  RlxLinear groups = { .residual = x, .window = { 8, 1, 5 } };
  for (guint i = 0; i < x.width / 8; i++) {
    groups.products[i] = random_kernel (random, 8, 8, 10);
    groups.products[i].input_column = 8 * i;
  }
  rlx_plan_linear (plan, x, &groups);
}

/* As in Whisper: a stride with padding, plus positions. */
static void
build_padded (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  RlxTensor x = rlx_plan_features (plan, &(RlxFeaturesInput){ check->width, 2, 0, POSITIONS });
  RlxEmbed places = { .table.columns = check->size,
                      .position_count = POSITIONS,
                      .positions =
                          rlx_checkpoint_vector (random, "", "", POSITIONS * check->size) };
  rlx_plan_linear (plan, x,
                   &(RlxLinear){ .products = { random_kernel (random, check->size, x.width, 3) },
                                 .residual = rlx_plan_embed (plan, &places),
                                 .window = { x.width, 2, 1 } });
}

static RlxDepthwise
random_depthwise (RlxCheckpoint *random, guint width, guint taps, guint band_taps)
{
  return (RlxDepthwise){ .weights =
                             rlx_checkpoint_vector (random, "", "", taps * band_taps * width),
                         .bias = rlx_checkpoint_vector (random, "", "", width),
                         .activation = RLX_ACTIVATION_SILU,
                         .bands = 1,
                         .taps = taps,
                         .band_taps = band_taps,
                         .stride = 1 };
}

/* As in Parakeet's stem. The size is the bands. */
static void
build_subsampling (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  RlxTensor x =
      rlx_plan_features (plan, &(RlxFeaturesInput){ check->width, 4 * check->size, 0, POSITIONS });
  for (guint bands = check->size; bands > check->size / 4; bands /= 2) {
    RlxDepthwise depthwise = random_depthwise (random, x.width, 3, 3);
    depthwise.bands = bands;
    depthwise.stride = 2;
    x = rlx_plan_depthwise (plan, x, &depthwise);
  }
  rlx_plan_linear (
      plan, x,
      &(RlxLinear){ .products = { random_kernel (random, 24, x.width, check->size / 4) },
                    .window = { x.width, check->size / 4, 0 } });
}

/* As in Parakeet's layers. The width is a head's size, and the size the positions of K and V kept.
 */
static void
build_conformer (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  const guint heads = 2, reach = 50, width = heads * check->width;
  RlxTensor x = rlx_plan_features (
      plan, &(RlxFeaturesInput){ 3 * width + heads * rlx_bias_width (reach), 1, 0, POSITIONS });
  RlxAttention attention = { .heads = { heads, heads, check->width },
                             .scale = 1 / sqrtf ((float) check->width),
                             .bias_reach = reach,
                             .biases = rlx_tensor_columns (x, 3 * width, x.width - 3 * width),
                             .past = rlx_plan_ring (plan, check->size, 2 * width) };
  RlxTensor mixed = rlx_plan_attention (plan, rlx_tensor_columns (x, 0, 3 * width), &attention);
  rlx_plan_keep (plan, rlx_tensor_columns (x, width, 2 * width), attention.past);

  /* Their rings share a bank. */
  for (guint taps = 9; taps >= 7; taps -= 2) {
    RlxDepthwise depthwise = random_depthwise (random, width, taps, 1);
    depthwise.past = rlx_plan_ring (plan, taps / 2, width);
    RlxTensor convolved = rlx_plan_depthwise (plan, mixed, &depthwise);
    rlx_plan_keep (plan, mixed, depthwise.past);
    mixed = convolved;
  }
  normed (plan, random, mixed);
}

/* As in Whisper's decoder. The width counts heads. */
static void
build_cross (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  guint width = check->width * check->size;
  RlxTensor x = random_rows (plan, random, 3 * width), query = rlx_tensor_columns (x, 0, width);
  plan->context = CROSS_KEYS;
  RlxAttention attention = { .heads = { check->width, check->width, check->size },
                             .scale = 0.3F,
                             .is_cross = TRUE };
  attention.cache = rlx_plan_store (plan, rlx_tensor_columns (x, width, 2 * width),
                                    (RlxHeads){ 0, check->width, check->size });
  RlxTensor results[2];
  results[0] =
      rlx_plan_scores (plan, query, &(RlxScores){ attention.heads, 6, 0.05F, attention.cache });
  results[1] = rlx_plan_pool (plan, rlx_plan_attention (plan, query, &attention), RLX_POOL_MEAN);
  rlx_plan_join_results (plan, results, G_N_ELEMENTS (results));
}

const RlxCheckCase rlx_check_cases[] = {
  { "embed, f32 table", build_embed, ragged, 644, 32, 0 },
  { "embed, f16 table", build_embed, ragged, 36, 16, 0 },
  { "embed, int8 table", build_embed, ragged, 300, 8, 0 },
  { "norm of 12", build_norm, ragged, 12, 0, RLX_CHECK_POISON },
  { "norm of 1028", build_norm, ragged, 1028, 0, 0 },
  { "linear 4 to 1", build_linear, ragged, 4, 1, RLX_CHECK_QUANTIZED },
  { "linear 256 to 49", build_linear, ragged, 256, 49, RLX_CHECK_QUANTIZED | RLX_CHECK_POISON },
  { "linear 3076 to 67", build_linear, ragged, 3076, 67, RLX_CHECK_QUANTIZED },
  { "linear 44 to 1101, many rows", build_linear, many, 44, 1101, RLX_CHECK_QUANTIZED },
  { "linear with norm, activations and residual", build_fused, ragged, 140, 20, 0 },
  { "linear with RMS norm and gate", build_gated, ragged, 140, 300,
    RLX_CHECK_QUANTIZED | RLX_CHECK_POISON },
  { "linear with a gate, many rows", build_gated, many, 44, 1100, RLX_CHECK_QUANTIZED },
  { "linear with a rotated input", build_gated, ragged, 528, 44,
    RLX_CHECK_QUANTIZED | RLX_CHECK_POISON },
  { "linear with the table's weights", build_tied, ragged, 60, 0, 0 },
  { "linear with token shift, whole tiles", build_shifted, carried, 256, 128,
    RLX_CHECK_QUANTIZED | RLX_CHECK_POISON },
  { "an encoder's layer", build_layer, ragged, 64, 32, RLX_CHECK_POISON },
  { "an encoder's layer, many rows", build_layer, many, 32, 16, 0 },
  { "an encoder's layer, a batch", build_batch, batch, 192, 32,
    RLX_CHECK_POISON | RLX_CHECK_GPU_ONLY },
  { "an encoder's layer, a large batch", build_batch, large_batch, 384, 64, RLX_CHECK_LARGE },
  { "linear with token shift", build_shifted, carried, 268, 276, RLX_CHECK_QUANTIZED },
  { "convolution with strides, norms and groups", build_strided, ragged, 20, 32, RLX_CHECK_POISON },
  { "convolution with padding", build_padded, ragged, 36, 44, RLX_CHECK_POISON },
  { "depthwise convolution in time and bands", build_subsampling, ragged, 20, 12,
    RLX_CHECK_POISON },
  { "conformer with short rings", build_conformer, carried, 20, 7, RLX_CHECK_POISON },
  { "conformer with long rings", build_conformer, long_carried, 128, 130, 0 },
  { "cross attention and its scores", build_cross, refilled, 3, 24, RLX_CHECK_POISON },
  { "cross attention, few queries", build_cross, renewed, 3, 24, RLX_CHECK_GPU_ONLY },
  { "attention, heads of 20", build_attention, ragged, 60, 20, RLX_CHECK_POISON },
  { "attention, heads of 32", build_attention, many, 64, 32, 0 },
  { "attention, heads of 64", build_attention, ragged, 128, 64, 0 },
  { "attention, sequences that share tiles", build_attention, crowded, 64, 64, RLX_CHECK_POISON },
  { "attention, heads of 256", build_attention, ragged, 256, 256, 0 },
  { "attention, grouped, window within a tile", build_window, ragged, 32, 4, RLX_CHECK_POISON },
  { "attention, grouped, window past a tile", build_window, many, 16, 71, 0 },
  { "attention, causal", build_causal, ragged, 64, 0, 0 },
  { "attention, causal with a window", build_causal, ragged, 48, 19, 0 },
  { "attention with a bias by distance", build_biased, ragged, 32, 21, RLX_CHECK_POISON },
  { "qk-rope by halves", build_rope, ragged, 6, 24, RLX_CHECK_POISON },
  { "qk-rope with w, partial, interleaved", build_rope, ragged, 2,
    40 | NORMED | PARTIAL | INTERLEAVED, 0 },
  { "qk-rope-store by halves", build_rope, long_carried, 10, 64 | CACHED, 0 },
  { "a store alone, then attention", build_rope, carried, 4, 24 | CACHED | UNROTATED, 0 },
  { "qk-rope-store with w, interleaved", build_rope, carried, 4, 24 | CACHED | NORMED | INTERLEAVED,
    RLX_CHECK_POISON },
  { "qk-rope-store with 1 + w, partial, window", build_rope, long_carried, 2,
    256 | CACHED | NORMED | ONE_PLUS_WEIGHT | PARTIAL | WINDOWED, 0 },
  { "gla, 12 keys and 20 values", build_gla, carried, 12, 20, RLX_CHECK_POISON },
  { "gla, 100 keys and 136 values", build_gla, carried, 100, 136, 0 },
  { "gla, 256 keys and 512 values", build_gla, carried, 256, 512, 0 },
  { "rwkv7, heads of 20", build_rwkv7, carried, 60, 20, RLX_CHECK_POISON },
  { "rwkv7, heads of 64", build_rwkv7, carried, 192, 64, 0 },
  { "rwkv7, one head of 128", build_rwkv7, carried, 128, 128, 0 },
  { "pool by mean", build_pool, ragged, 36, RLX_POOL_MEAN, RLX_CHECK_POISON },
  { "pool by mean, wide", build_pool, ragged, 772, RLX_POOL_MEAN, 0 },
  { "pool the first", build_pool, ragged, 36, RLX_POOL_FIRST, 0 },
  { "pool the last, then a product", build_pool, ragged, 36, RLX_POOL_LAST, RLX_CHECK_POISON },
  { "sample from 7", build_sample, ragged, 8, 7, RLX_CHECK_POISON },
  { "sample from 5003", build_sample, ragged, 5004, 5003, 0 },
  { 0 },
};
