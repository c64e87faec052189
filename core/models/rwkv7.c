/* RWKV-7 in the hub's layout (flash-linear-attention's), as a language model or as a tagger. */
#include <string.h>

#include "base/common.h"
#include "models/family.h"

#define MAX_LOOKAHEAD 64
#define MAX_WIDTH 16384

/* The time mix's four low-rank branches, in the order of their products. */
enum {
  DECAY,
  RATE,
  GATE,
  VALUE_GATE,
  BRANCHES
};

static const struct {
  const char *rank_key, *mix, *down, *up;
  RlxActivation inner, outer;
  gboolean has_bias;
} branches[BRANCHES] = {
  [DECAY] = { "decay_low_rank_dim", "attn.x_w", "attn.w_lora.lora.0", "attn.w_lora.lora.2",
              RLX_ACTIVATION_TANH, RLX_ACTIVATION_SIGMOID, TRUE },
  [RATE] = { "a_low_rank_dim", "attn.x_a", "attn.a_lora.lora.0", "attn.a_lora.lora.2",
             RLX_ACTIVATION_NONE, RLX_ACTIVATION_SIGMOID, TRUE },
  [GATE] = { "gate_low_rank_dim", "attn.x_g", "attn.g_lora.lora.0", "attn.g_lora.lora.2",
             RLX_ACTIVATION_SIGMOID, RLX_ACTIVATION_NONE, FALSE },
  [VALUE_GATE] = { "v_low_rank_dim", "attn.x_v", "attn.v_lora.lora.0", "attn.v_lora.lora.2",
                   RLX_ACTIVATION_NONE, RLX_ACTIVATION_SIGMOID, TRUE },
};

typedef struct {
  RlxCheckpoint *checkpoint;
  guint width;
  guint inner_width;
  guint head_size;
  guint ranks[BRANCHES]; /* no VALUE_GATE means no value residual */
  float epsilon;
  RlxActivation activation;
  RlxTensor first_value;
} Rwkv7;

static Rwkv7
read_config (RlxCheckpoint *checkpoint)
{
  const cJSON *config = rlx_checkpoint_config (checkpoint);
  Rwkv7 rwkv = { .checkpoint = checkpoint };
  rwkv.width = rlx_checkpoint_width (checkpoint, "hidden_size");
  double usual_inner_width =
      (double) rwkv.width * rlx_checkpoint_number (checkpoint, "hidden_ratio", 4);
  rwkv.inner_width = rlx_json_get (config, "intermediate_size")
                         ? rlx_checkpoint_width (checkpoint, "intermediate_size")
                         : rlx_round_up ((gsize) CLAMP (usual_inner_width, 1, RLX_MAX_WIDTH), 32);
  rwkv.head_size = rlx_checkpoint_width (checkpoint, "head_dim");
  rwkv.epsilon = rlx_checkpoint_number (checkpoint, "norm_eps", 1e-5F);
  rwkv.activation = rlx_read_activation (checkpoint, "hidden_act", "sqrelu");
  for (guint i = 0; i < BRANCHES; i++)
    if (i != VALUE_GATE || rlx_checkpoint_size (checkpoint, branches[i].rank_key, 0, RLX_MAX_WIDTH))
      rwkv.ranks[i] = rlx_checkpoint_width (checkpoint, branches[i].rank_key);

  if (rwkv.width % rwkv.head_size || rwkv.head_size > RLX_MAX_RWKV7_HEAD || rwkv.width > MAX_WIDTH)
    rlx_checkpoint_refuse (checkpoint, "head_dim (at most %d) must divide hidden_size (at most %d)",
                           RLX_MAX_RWKV7_HEAD, MAX_WIDTH);
  if (rlx_json_get (config, "attn") || !rlx_json_boolean (config, "norm_first", TRUE))
    rlx_checkpoint_refuse (
        checkpoint,
        "attention layers and norm_first = false are not supported; choose a plain RWKV-7");
  return rwkv;
}

static const float *
vector (const Rwkv7 *rwkv, const char *name)
{
  /* Older checkpoints have the time mix's six in one tensor. */
  static const char order[] = "rwkvag";
  if (g_str_has_prefix (name, "attn.x_") && rlx_checkpoint_has (rwkv->checkpoint, "attn.x_x", "")) {
    const float *all = rlx_checkpoint_vector (rwkv->checkpoint, "attn.x_x", "", 6 * rwkv->width);
    return all ? all + (strchr (order, name[strlen (name) - 1]) - order) * rwkv->width : NULL;
  }
  return rlx_checkpoint_vector (rwkv->checkpoint, name, "", rwkv->width);
}

static RlxNorm
read_norm (const Rwkv7 *rwkv, const char *module)
{
  if (rlx_json_boolean (rlx_checkpoint_config (rwkv->checkpoint), "norm_bias", TRUE))
    return rlx_read_norm (rwkv->checkpoint, module, rwkv->width, rwkv->epsilon);
  return rlx_read_unbiased_norm (rwkv->checkpoint, module, rwkv->width, rwkv->epsilon);
}

static RlxTensor
norm (RlxPlan *plan, const Rwkv7 *rwkv, const char *module, RlxTensor x)
{
  RlxNorm weights = read_norm (rwkv, module);
  return rlx_plan_norm (plan, x, &weights);
}

static RlxProduct
shifted_product (const Rwkv7 *rwkv, const char *module, const char *mix, guint outputs,
                 RlxActivation activation)
{
  RlxProduct product = rlx_read_product (rwkv->checkpoint, module, outputs, rwkv->width);
  product.mix = vector (rwkv, mix);
  product.activation = activation;
  return product;
}

static RlxTensor
add_product (RlxPlan *plan, const Rwkv7 *rwkv, const char *module, RlxTensor input, RlxTensor x)
{
  return rlx_add_product (plan, input,
                          rlx_read_product (rwkv->checkpoint, module, x.width, input.width), x);
}

static RlxTensor
time_mix (RlxPlan *plan, Rwkv7 *rwkv, RlxTensor x)
{
  RlxCheckpoint *checkpoint = rwkv->checkpoint;
  guint width = x.width, branch_count = rwkv->first_value.storage ? BRANCHES : VALUE_GATE;
  RlxTensor normed = norm (plan, rwkv, "attn_norm", x);

  RlxLinear down = { 0 }, up = { 0 };
  down.products[0] = shifted_product (rwkv, "attn.r_proj", "attn.x_r", width, RLX_ACTIVATION_NONE);
  down.products[1] = shifted_product (rwkv, "attn.k_proj", "attn.x_k", width, RLX_ACTIVATION_NONE);
  down.products[2] = shifted_product (rwkv, "attn.v_proj", "attn.x_v", width, RLX_ACTIVATION_NONE);
  for (guint i = 0, column = 3 * width; i < branch_count; column += rwkv->ranks[i++]) {
    down.products[3 + i] = shifted_product (rwkv, branches[i].down, branches[i].mix, rwkv->ranks[i],
                                            branches[i].inner);
    up.products[i] =
        rlx_read_linear (checkpoint, branches[i].up, width, rwkv->ranks[i], branches[i].has_bias);
    up.products[i].input_column = column;
    up.products[i].activation = branches[i].outer;
  }
  RlxTensor projected = rlx_plan_linear (plan, normed, &down);
  RlxTensor gates = rlx_plan_linear (plan, projected, &up);

  RlxRwkv7 recurrence = {
    .key = rlx_tensor_columns (projected, width, width),
    .value = rlx_tensor_columns (projected, 2 * width, width),
    .decay = rlx_tensor_columns (gates, DECAY * width, width),
    .rate = rlx_tensor_columns (gates, RATE * width, width),
    .gate = rlx_tensor_columns (gates, GATE * width, width),
    .first_value = rwkv->first_value,
    .erase_scale = vector (rwkv, "attn.k_k"),
    .rate_mix = vector (rwkv, "attn.k_a"),
    .bonus = vector (rwkv, "attn.r_k"),
    .norm =
        rlx_read_norm (checkpoint, "attn.g_norm", width, (float) rwkv->head_size * rwkv->epsilon),
    .head_size = rwkv->head_size,
  };
  if (rwkv->first_value.storage)
    recurrence.value_gate = rlx_tensor_columns (gates, VALUE_GATE * width, width);
  else if (rwkv->ranks[VALUE_GATE])
    rwkv->first_value = recurrence.value;

  RlxTensor mixed = rlx_plan_rwkv7 (plan, rlx_tensor_columns (projected, 0, width), &recurrence);
  return add_product (plan, rwkv, "attn.o_proj", mixed, x);
}

static RlxTensor
channel_mix (RlxPlan *plan, const Rwkv7 *rwkv, RlxTensor x)
{
  RlxTensor normed = norm (plan, rwkv, "ffn_norm", x);
  RlxProduct key =
      shifted_product (rwkv, "ffn.key", "ffn.x_k", rwkv->inner_width, rwkv->activation);
  RlxTensor inner = rlx_plan_linear (plan, normed, &(RlxLinear){ .products = { key } });
  return add_product (plan, rwkv, "ffn.value", inner, x);
}

static RlxProduct
read_classifier (RlxCheckpoint *checkpoint, guint width)
{
  guint lookahead = rlx_checkpoint_size (checkpoint, "punctuation_lookahead", 0, MAX_LOOKAHEAD);
  return rlx_read_biased_product (checkpoint, "classifier", (lookahead + 1) * RLX_TAGGING_LOGITS,
                                  width);
}

gboolean
rlx_rwkv7_generates (const cJSON *config)
{
  return rlx_json_get (config, "punctuation_format") == NULL;
}

RlxTask
rlx_build_rwkv7 (RlxPlan *plan, RlxCheckpoint *checkpoint, G_GNUC_UNUSED const RlxOptions *options)
{
  const cJSON *format = rlx_json_get (rlx_checkpoint_config (checkpoint), "punctuation_format");
  gboolean is_tagger = format != NULL;
  if (is_tagger && cJSON_GetNumberValue (format) != RLX_TAGGING_FORMAT)
    rlx_checkpoint_refuse (checkpoint, "punctuation_format is not %d; a newer rlx may read it",
                           RLX_TAGGING_FORMAT);
  Rwkv7 rwkv = read_config (checkpoint);
  guint layers = rlx_checkpoint_size (checkpoint, "num_hidden_layers", 1, RLX_MAX_LAYERS);
  rlx_limit_recurrent_state (checkpoint, layers, (guint64) rwkv.width * (rwkv.head_size + 2));
  guint words = rlx_checkpoint_size (checkpoint, "vocab_size", 1, RLX_MAX_TABLE_ROWS);

  RlxEmbed embed = { .table = rlx_checkpoint_matrix (checkpoint, "model.embeddings", words,
                                                     rwkv.width) };
  if (is_tagger) {
    embed.ids_per_token =
        rlx_checkpoint_size (checkpoint, "punctuation_pieces", 1, RLX_MAX_IDS_PER_TOKEN);
    embed.id_scales = rlx_checkpoint_vector (checkpoint, "model.piece_scales", "",
                                             embed.ids_per_token * rwkv.width);
  }
  RlxTensor x = norm (plan, &rwkv, "model.layers.0.pre_norm", rlx_plan_embed (plan, &embed));
  for (guint layer = 0; layer < layers; layer++) {
    rlx_checkpoint_enter (checkpoint, "model.layers.%u.", layer);
    x = channel_mix (plan, &rwkv, time_mix (plan, &rwkv, x));
  }

  rlx_checkpoint_enter (checkpoint, "%s", "");
  RlxNorm last_norm = read_norm (&rwkv, "model.norm");
  if (is_tagger)
    rlx_add_product (plan, rlx_plan_norm (plan, x, &last_norm),
                     read_classifier (checkpoint, x.width), RLX_NO_TENSOR);
  else
    rlx_add_language_head (plan, checkpoint, x, &last_norm, FALSE);
  return is_tagger ? RLX_TASK_PUNCTUATE : RLX_TASK_GENERATE;
}
