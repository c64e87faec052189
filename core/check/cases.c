#include "check/cases.h"

#include <math.h>

#include "models/family.h"

#define TABLE_ROWS 1000
#define POSITIONS 320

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

/* Enough for the largest tiles. */
static const RlxCheckStep many[] = { { .lengths = { 301, 200 } },
                                     { .lengths = { 300, 290, 310, 170 } },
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

static RlxTensor
random_rows (RlxPlan *plan, RlxCheckpoint *random, guint width)
{
  /* A bias gives the rows values of about 1, and means that are not 0. */
  RlxEmbed embed = { .table = { rlx_checkpoint_vector (random, "", "", TABLE_ROWS * width), NULL,
                                RLX_ELEMENT_F32, TABLE_ROWS, width } };
  embed.bias = rlx_checkpoint_vector (random, "", "", width);
  return rlx_plan_embed (plan, &embed);
}

static RlxTensor
normed (RlxPlan *plan, RlxCheckpoint *random, RlxTensor x)
{
  RlxNorm norm = rlx_read_norm (random, "", x.width, 1e-2F);
  return rlx_plan_norm (plan, x, &norm);
}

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
  for (guint i = 0; i <= RLX_ACTIVATION_SIGMOID; i++) {
    several.products[i] = (i % 2 ? rlx_read_product : rlx_read_biased_product) (
        random, "", check->size + 4 * i, x.width - 8 * i);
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
  RlxAttention attention = { check->width / check->size, 4 / sqrtf ((float) check->size) };
  rlx_plan_attention (plan, random_rows (plan, random, 3 * check->width), &attention);
}

static void
build_rwkv7 (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check)
{
  guint width = check->width;
  RlxTensor x = random_rows (plan, random, 5 * width);
  RlxProduct sigmoids = rlx_read_biased_product (random, "", 3 * width, 16);
  sigmoids.activation = RLX_ACTIVATION_SIGMOID;
  RlxTensor gates = rlx_plan_linear (plan, x, &(RlxLinear){ .products = { sigmoids } });

  RlxRwkv7 rwkv = {
    .key = rlx_tensor_columns (x, width, width),
    .value = rlx_tensor_columns (x, 2 * width, width),
    .gate = rlx_tensor_columns (x, 3 * width, width),
    .decay = rlx_tensor_columns (gates, 0, width),
    .rate = rlx_tensor_columns (gates, width, width),
    .erase_scale = rlx_checkpoint_vector (random, "", "", width),
    .rate_mix = rlx_checkpoint_vector (random, "", "", width),
    .bonus = rlx_checkpoint_vector (random, "", "", width),
    .norm = rlx_read_norm (random, "", width, 1),
    .head_size = check->size,
  };
  if (width > check->size) {
    rwkv.first_value = rlx_tensor_columns (x, 4 * width, width);
    rwkv.value_gate = rlx_tensor_columns (gates, 2 * width, width);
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
  x = rlx_plan_attention (plan, x, &(RlxAttention){ 1, 0.5F });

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

const RlxCheckCase rlx_check_cases[] = {
  { "embed, f32 table", build_embed, ragged, 644, 32 },
  { "embed, f16 table", build_embed, ragged, 36, 16 },
  { "embed, int8 table", build_embed, ragged, 300, 8 },
  { "norm of 12", build_norm, ragged, 12, 0 },
  { "norm of 1028", build_norm, ragged, 1028, 0 },
  { "linear 4 to 1", build_linear, ragged, 4, 1 },
  { "linear 256 to 49", build_linear, ragged, 256, 49 },
  { "linear 3076 to 67", build_linear, ragged, 3076, 67 },
  { "linear 44 to 1101, many rows", build_linear, many, 44, 1101 },
  { "linear with norm, activations and residual", build_fused, ragged, 140, 20 },
  { "linear with token shift", build_shifted, carried, 268, 276 },
  { "convolution with strides, norms and groups", build_strided, ragged, 20, 32 },
  { "convolution with padding", build_padded, ragged, 36, 44 },
  { "attention, heads of 20", build_attention, ragged, 60, 20 },
  { "attention, heads of 32", build_attention, many, 64, 32 },
  { "attention, heads of 64", build_attention, ragged, 128, 64 },
  { "attention, heads of 256", build_attention, ragged, 256, 256 },
  { "rwkv7, heads of 20", build_rwkv7, carried, 60, 20 },
  { "rwkv7, heads of 64", build_rwkv7, carried, 192, 64 },
  { "rwkv7, one head of 128", build_rwkv7, carried, 128, 128 },
  { "pool by mean", build_pool, ragged, 36, RLX_POOL_MEAN },
  { "pool by mean, wide", build_pool, ragged, 772, RLX_POOL_MEAN },
  { "pool the first", build_pool, ragged, 36, RLX_POOL_FIRST },
  { "pool the last, then a product", build_pool, ragged, 36, RLX_POOL_LAST },
  { 0 },
};
