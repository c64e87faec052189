/* BERT and its near relatives, in transformers' layouts, alone or inside a task's model. They
 * differ in their names, in where positions start, and in MPNet's bias by distance. */
#include <math.h>

#include "models/family.h"

#define MAX_TOKEN_TYPES 64
#define BIAS_BUCKETS 32
#define BIAS_REACH 128

typedef struct {
  const char *width, *inner_width, *heads, *layers, *activation; /* settings */
  const char *layer, *query, *key, *value, *out, *attention_norm, *up, *down, *mlp_norm;
} Names;

static const Names bert_names = { "hidden_size",
                                  "intermediate_size",
                                  "num_attention_heads",
                                  "num_hidden_layers",
                                  "hidden_act",
                                  "encoder.layer",
                                  "attention.self.query",
                                  "attention.self.key",
                                  "attention.self.value",
                                  "attention.output.dense",
                                  "attention.output.LayerNorm",
                                  "intermediate.dense",
                                  "output.dense",
                                  "output.LayerNorm" };
static const Names mpnet_names = {
  "hidden_size",      "intermediate_size", "num_attention_heads", "num_hidden_layers",
  "hidden_act",       "encoder.layer",     "attention.attn.q",    "attention.attn.k",
  "attention.attn.v", "attention.attn.o",  "attention.LayerNorm", "intermediate.dense",
  "output.dense",     "output.LayerNorm"
};
static const Names distilbert_names = { "dim",
                                        "hidden_dim",
                                        "n_heads",
                                        "n_layers",
                                        "activation",
                                        "transformer.layer",
                                        "attention.q_lin",
                                        "attention.k_lin",
                                        "attention.v_lin",
                                        "attention.out_lin",
                                        "sa_layer_norm",
                                        "ffn.lin1",
                                        "ffn.lin2",
                                        "output_layer_norm" };

typedef struct {
  const char *type;
  const char *root; /* inside a task's model */
  const Names *names;
  gboolean has_token_types, counts_from_padding, has_distance_bias;
} Variant;

static const Variant variants[] = {
  { "bert", "bert.", &bert_names, TRUE, FALSE, FALSE },
  { "distilbert", "distilbert.", &distilbert_names, FALSE, FALSE, FALSE },
  { "mpnet", "mpnet.", &mpnet_names, FALSE, TRUE, TRUE },
  { "roberta", "roberta.", &bert_names, TRUE, TRUE, FALSE },
  { "xlm-roberta", "roberta.", &bert_names, TRUE, TRUE, FALSE },
};

typedef struct {
  RlxCheckpoint *checkpoint;
  const Variant *variant;
  guint width;
  guint inner_width;
  RlxAttention attention;
  float epsilon;
  RlxActivation activation;
} Bert;

static Bert
read_config (RlxCheckpoint *checkpoint)
{
  const cJSON *config = rlx_checkpoint_config (checkpoint);
  Bert bert = { .checkpoint = checkpoint, .variant = variants };
  while (!g_str_equal (bert.variant->type, rlx_json_string (config, "model_type", "")))
    bert.variant++;
  const Names *names = bert.variant->names;
  bert.width = rlx_checkpoint_width (checkpoint, names->width);
  bert.inner_width = rlx_checkpoint_width (checkpoint, names->inner_width);
  guint heads = rlx_read_head_count (checkpoint, names->heads, bert.width);
  bert.attention = (RlxAttention){ .heads = { heads, heads, bert.width / heads },
                                   .scale = sqrtf ((float) heads / (float) bert.width) };
  bert.epsilon = rlx_checkpoint_number (checkpoint, "layer_norm_eps", 1e-12F);
  bert.activation = rlx_read_activation (checkpoint, names->activation, "gelu");

  if (!g_str_equal (rlx_json_string (config, "position_embedding_type", "absolute"), "absolute"))
    rlx_checkpoint_refuse (checkpoint, "position_embedding_type must be \"absolute\"");
  if (rlx_json_boolean (config, "is_decoder", FALSE))
    rlx_checkpoint_refuse (checkpoint, "is_decoder is set; choose an encoder");
  return bert;
}

/* Distances below 8 have a bucket each. Past that there are two an octave, up to the reach. */
static void
read_distance_bias (Bert *bert)
{
  gsize heads = bert->attention.heads.queries, span = 2 * BIAS_REACH + 1;
  const float *buckets = rlx_checkpoint_vector (bert->checkpoint, "encoder.relative_attention_bias",
                                                ".weight", BIAS_BUCKETS * heads);
  float *bias = rlx_checkpoint_allocate (bert->checkpoint, heads, span);
  for (int distance = -BIAS_REACH; bias && distance <= BIAS_REACH; distance++) {
    guint size = ABS (distance),
          bucket = size < 8 ? size : g_bit_storage ((gulong) size * size) + 1;
    bucket = MIN (bucket, BIAS_BUCKETS / 2 - 1) + (distance > 0 ? BIAS_BUCKETS / 2 : 0);
    for (gsize head = 0; head < heads; head++)
      bias[head * span + BIAS_REACH + distance] = buckets[bucket * heads + head];
  }
  bert->attention.bias = bias;
  bert->attention.bias_reach = BIAS_REACH;
}

static RlxTensor
norm (RlxPlan *plan, const Bert *bert, const char *module, RlxTensor x)
{
  RlxNorm weights = rlx_read_norm (bert->checkpoint, module, bert->width, bert->epsilon);
  return rlx_plan_norm (plan, x, &weights);
}

static RlxProduct
dense (const Bert *bert, const char *module, guint outputs, RlxTensor x)
{
  return rlx_read_biased_product (bert->checkpoint, module, outputs, x.width);
}

static RlxTensor
embeddings (RlxPlan *plan, const Bert *bert)
{
  RlxCheckpoint *checkpoint = bert->checkpoint;
  guint words = rlx_checkpoint_size (checkpoint, "vocab_size", 1, RLX_MAX_TABLE_ROWS);
  guint first = bert->variant->counts_from_padding
                    ? rlx_checkpoint_size (checkpoint, "pad_token_id", 0, RLX_MAX_POSITIONS) + 1
                    : 0;
  guint positions = rlx_checkpoint_size (checkpoint, "max_position_embeddings", first + 1,
                                         first + RLX_MAX_POSITIONS);

  RlxEmbed embed = { .position_count = positions - first };
  embed.table = rlx_checkpoint_matrix (checkpoint, "word_embeddings", words, bert->width);
  const float *table =
      rlx_checkpoint_vector (checkpoint, "position_embeddings", ".weight", positions * bert->width);
  embed.positions = table ? table + (gsize) first * bert->width : NULL;
  /* Every token is of the first type, so that row is a bias. */
  if (bert->variant->has_token_types)
    embed.bias = rlx_checkpoint_vector (
        checkpoint, "token_type_embeddings", ".weight",
        rlx_checkpoint_size (checkpoint, "type_vocab_size", 1, MAX_TOKEN_TYPES) * bert->width);
  return norm (plan, bert, "LayerNorm", rlx_plan_embed (plan, &embed));
}

static RlxTensor
encoder_layer (RlxPlan *plan, const Bert *bert, RlxTensor x)
{
  const Names *names = bert->variant->names;
  RlxLinear qkv = { 0 };
  qkv.products[0] = dense (bert, names->query, x.width, x);
  qkv.products[1] = dense (bert, names->key, x.width, x);
  qkv.products[2] = dense (bert, names->value, x.width, x);
  RlxTensor mixed = rlx_plan_attention (plan, rlx_plan_linear (plan, x, &qkv), &bert->attention);
  x = rlx_add_dense (plan, bert->checkpoint, names->out, mixed, x);
  x = norm (plan, bert, names->attention_norm, x);

  RlxProduct up = dense (bert, names->up, bert->inner_width, x);
  up.activation = bert->activation;
  RlxTensor inner = rlx_add_product (plan, x, up, RLX_NO_TENSOR);
  x = rlx_add_dense (plan, bert->checkpoint, names->down, inner, x);
  return norm (plan, bert, names->mlp_norm, x);
}

RlxTask
rlx_build_bert (RlxPlan *plan, RlxCheckpoint *checkpoint, const RlxOptions *options)
{
  Bert bert = read_config (checkpoint);
  const Variant *variant = bert.variant;
  guint layers = rlx_read_layer_count (checkpoint, variant->names->layers, options);
  const char *root =
      rlx_checkpoint_has (checkpoint, variant->root, "embeddings.word_embeddings.weight")
          ? variant->root
          : "";

  rlx_checkpoint_enter (checkpoint, "%s", root);
  if (variant->has_distance_bias)
    read_distance_bias (&bert);
  rlx_checkpoint_enter (checkpoint, "%sembeddings.", root);
  RlxTensor x = embeddings (plan, &bert);
  for (guint layer = 0; layer < layers; layer++) {
    rlx_checkpoint_enter (checkpoint, "%s%s.%u.", root, variant->names->layer, layer);
    x = encoder_layer (plan, &bert, x);
  }
  return RLX_TASK_EMBED;
}
