/* BERT, in the layout of transformers' BertModel, alone or inside a task's model. */

#include "models/family.h"

#define MAX_TOKEN_TYPES 64

typedef struct {
  RlxCheckpoint *checkpoint;
  guint width;
  guint inner_width;
  guint heads;
  float epsilon;
  RlxActivation activation;
} Bert;

static Bert
read_config (RlxCheckpoint *checkpoint)
{
  const cJSON *config = rlx_checkpoint_config (checkpoint);
  Bert bert = { .checkpoint = checkpoint };
  bert.width = rlx_checkpoint_width (checkpoint, "hidden_size");
  bert.inner_width = rlx_checkpoint_width (checkpoint, "intermediate_size");
  bert.heads = rlx_read_head_count (checkpoint, "num_attention_heads", bert.width);
  bert.epsilon = rlx_checkpoint_number (checkpoint, "layer_norm_eps", 1e-12F);
  bert.activation = rlx_read_activation (checkpoint, "hidden_act", "gelu");

  if (!g_str_equal (rlx_json_string (config, "position_embedding_type", "absolute"), "absolute"))
    rlx_checkpoint_refuse (checkpoint, "position_embedding_type must be \"absolute\"");
  if (rlx_json_boolean (config, "is_decoder", FALSE))
    rlx_checkpoint_refuse (checkpoint, "is_decoder is set; choose an encoder");
  return bert;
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
  guint types = rlx_checkpoint_size (checkpoint, "type_vocab_size", 1, MAX_TOKEN_TYPES);
  guint positions =
      rlx_checkpoint_size (checkpoint, "max_position_embeddings", 1, RLX_MAX_POSITIONS);

  RlxEmbed embed = { .position_count = positions };
  embed.table = rlx_checkpoint_matrix (checkpoint, "word_embeddings", words, bert->width);
  embed.positions =
      rlx_checkpoint_vector (checkpoint, "position_embeddings", ".weight", positions * bert->width);
  /* Every token is of the first type, so that row is a bias. */
  embed.bias =
      rlx_checkpoint_vector (checkpoint, "token_type_embeddings", ".weight", types * bert->width);
  return norm (plan, bert, "LayerNorm", rlx_plan_embed (plan, &embed));
}

static RlxTensor
encoder_layer (RlxPlan *plan, const Bert *bert, RlxTensor x)
{

  RlxLinear qkv = { 0 };
  qkv.products[0] = dense (bert, "attention.self.query", x.width, x);
  qkv.products[1] = dense (bert, "attention.self.key", x.width, x);
  qkv.products[2] = dense (bert, "attention.self.value", x.width, x);
  RlxTensor mixed = rlx_add_attention (plan, x, &qkv, bert->heads);
  x = rlx_add_dense (plan, bert->checkpoint, "attention.output.dense", mixed, x);
  x = norm (plan, bert, "attention.output.LayerNorm", x);

  RlxProduct up = dense (bert, "intermediate.dense", bert->inner_width, x);
  up.activation = bert->activation;
  RlxTensor inner = rlx_plan_linear (plan, x, &(RlxLinear){ .products = { up } });
  x = rlx_add_dense (plan, bert->checkpoint, "output.dense", inner, x);
  return norm (plan, bert, "output.LayerNorm", x);
}

RlxTask
rlx_build_bert (RlxPlan *plan, RlxCheckpoint *checkpoint, const RlxOptions *options)
{
  Bert bert = read_config (checkpoint);
  guint layers = rlx_read_layer_count (checkpoint, "num_hidden_layers", options);
  const char *root =
      rlx_checkpoint_has (checkpoint, "bert.embeddings.word_embeddings", ".weight") ? "bert." : "";

  rlx_checkpoint_enter (checkpoint, "%sembeddings.", root);
  RlxTensor x = embeddings (plan, &bert);
  for (guint layer = 0; layer < layers; layer++) {
    rlx_checkpoint_enter (checkpoint, "%sencoder.layer.%u.", root, layer);
    x = encoder_layer (plan, &bert, x);
  }
  return RLX_TASK_EMBED;
}
