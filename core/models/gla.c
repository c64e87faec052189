/* Gated linear attention as a language model, in flash-linear-attention's layout. */
#include <math.h>

#include "base/common.h"
#include "models/family.h"

#define DECAY_RANK 16
#define DECAY_SCALE (1.0F / 16)
#define MAX_HEADS 128

typedef struct {
  RlxCheckpoint *checkpoint;
  guint width, inner_width;
  guint heads, groups, keys, values; /* the last two count one head's */
  float epsilon, least_log_decay;
} Gla;

static guint
head_size (const Gla *gla, const char *key, float usual, guint most)
{
  float size =
      (float) gla->width * rlx_checkpoint_number (gla->checkpoint, key, usual) / (float) gla->heads;
  if (size >= 4 && size <= (float) most && fmodf (size, 4) == 0)
    return (guint) size;
  rlx_checkpoint_refuse (
      gla->checkpoint, "\"%s\" must give heads whose size is a multiple of 4, up to %u", key, most);
  return 4;
}

static Gla
read_config (RlxCheckpoint *checkpoint)
{
  const cJSON *config = rlx_checkpoint_config (checkpoint),
              *clamp = rlx_json_get (config, "clamp_min");
  Gla gla = { .checkpoint = checkpoint };
  gla.width = rlx_checkpoint_width (checkpoint, "hidden_size");
  double usual_inner_width =
      (double) gla.width * rlx_checkpoint_number (checkpoint, "hidden_ratio", 4) * 2 / 3;
  gla.inner_width = rlx_json_get (config, "intermediate_size")
                        ? rlx_checkpoint_width (checkpoint, "intermediate_size")
                        : rlx_round_up ((gsize) CLAMP (usual_inner_width, 1, RLX_MAX_WIDTH), 256);
  gla.heads = rlx_checkpoint_optional_size (checkpoint, "num_heads", 4, MAX_HEADS);
  gla.groups = rlx_checkpoint_optional_size (checkpoint, "num_kv_heads", gla.heads, gla.heads);
  gla.keys = head_size (&gla, "expand_k", 0.5F, RLX_MAX_GLA_KEYS);
  gla.values = head_size (&gla, "expand_v", 1, RLX_MAX_GLA_VALUES);
  gla.epsilon = rlx_checkpoint_number (checkpoint, "norm_eps", 1e-6F);
  gla.least_log_decay = cJSON_IsNumber (clamp)
                            ? (float) CLAMP (clamp->valuedouble, -G_MAXFLOAT, G_MAXFLOAT)
                            : -G_MAXFLOAT;

  rlx_refuse_settings (checkpoint, (const char *[]){ "attn", "attnres_block_size", "feature_map",
                                                     "use_short_conv", NULL });
  if (gla.heads % gla.groups)
    rlx_checkpoint_refuse (checkpoint, "num_kv_heads must divide num_heads");
  if (rlx_read_activation (checkpoint, "hidden_act", "swish") != RLX_ACTIVATION_SILU
      || !rlx_json_boolean (config, "use_output_gate", TRUE))
    rlx_checkpoint_refuse (checkpoint, "hidden_act must be \"swish\", and use_output_gate true");
  return gla;
}

static RlxTensor
norm (RlxPlan *plan, const Gla *gla, const char *module, RlxTensor x)
{
  RlxNorm weights = rlx_read_rms_norm (gla->checkpoint, module, x.width, gla->epsilon);
  return rlx_plan_norm (plan, x, &weights);
}

static RlxTensor
attention_block (RlxPlan *plan, const Gla *gla, RlxTensor x)
{
  enum {
    QUERY,
    KEY,
    VALUE,
    GATE,
    DECAY,
    PARTS
  };
  static const char *const modules[PARTS] = { "attn.q_proj", "attn.k_proj", "attn.v_proj",
                                              "attn.g_proj", "attn.gk_proj.0" };
  const guint widths[PARTS] = { gla->heads * gla->keys, gla->groups * gla->keys,
                                gla->groups * gla->values, gla->heads * gla->values, DECAY_RANK };
  RlxCheckpoint *checkpoint = gla->checkpoint;
  RlxLinear projections = { 0 };
  for (guint i = 0; i < PARTS; i++)
    projections.products[i] = rlx_read_product (checkpoint, modules[i], widths[i], x.width);
  RlxTensor projected = rlx_plan_linear (plan, norm (plan, gla, "attn_norm", x), &projections),
            parts[PARTS];
  for (guint i = 0, column = 0; i < PARTS; column += widths[i++])
    parts[i] = rlx_tensor_columns (projected, column, widths[i]);

  const char *head_norm = rlx_checkpoint_has (checkpoint, "attn.g_norm", ".weight")
                              ? "attn.g_norm"
                              : "attn.g_norm_swish_gate";
  RlxProduct decay =
      rlx_read_biased_product (checkpoint, "attn.gk_proj.1", widths[KEY], DECAY_RANK);
  RlxGla recurrence = {
    .key = parts[KEY],
    .value = parts[VALUE],
    .gate = parts[GATE],
    .decay = rlx_add_product (plan, parts[DECAY], decay, RLX_NO_TENSOR),
    .heads = gla->heads,
    .scale = 1 / sqrtf ((float) gla->keys),
    .decay_scale = DECAY_SCALE,
    .least_log_decay = gla->least_log_decay,
    .norm = rlx_read_rms_norm (checkpoint, head_norm, gla->values, gla->epsilon),
  };
  RlxTensor mixed = rlx_plan_gla (plan, parts[QUERY], &recurrence);
  return rlx_add_product (plan, mixed,
                          rlx_read_product (checkpoint, "attn.o_proj", x.width, mixed.width), x);
}

static RlxTensor
mlp_block (RlxPlan *plan, const Gla *gla, RlxTensor x)
{
  RlxCheckpoint *checkpoint = gla->checkpoint;
  /* Older checkpoints have one matrix for both. */
  RlxProduct gate =
      rlx_checkpoint_has (checkpoint, "mlp.up_proj", ".weight")
          ? rlx_read_gate (checkpoint, gla->inner_width, x.width)
          : rlx_read_merged_gate (checkpoint, "mlp.gate_proj", gla->inner_width, x.width);
  gate.activation = RLX_ACTIVATION_SILU;
  RlxTensor inner = rlx_add_product (plan, norm (plan, gla, "mlp_norm", x), gate, RLX_NO_TENSOR);
  return rlx_add_product (plan, inner,
                          rlx_read_product (checkpoint, "mlp.down_proj", x.width, inner.width), x);
}

RlxTask
rlx_build_gla (RlxPlan *plan, RlxCheckpoint *checkpoint, G_GNUC_UNUSED const RlxOptions *options)
{
  Gla gla = read_config (checkpoint);
  guint layers = rlx_checkpoint_size (checkpoint, "num_hidden_layers", 1, RLX_MAX_LAYERS);
  rlx_limit_recurrent_state (checkpoint, layers, (guint64) gla.heads * gla.keys * gla.values);
  guint words = rlx_checkpoint_size (checkpoint, "vocab_size", 1, RLX_MAX_TABLE_ROWS);
  RlxNorm last_norm = rlx_read_rms_norm (checkpoint, "model.norm", gla.width, gla.epsilon);

  RlxTensor x =
      rlx_plan_embed (plan, &(RlxEmbed){ .table = rlx_checkpoint_matrix (
                                             checkpoint, "model.embeddings", words, gla.width) });
  for (guint layer = 0; layer < layers; layer++) {
    rlx_checkpoint_enter (checkpoint, "model.layers.%u.", layer);
    x = mlp_block (plan, &gla, attention_block (plan, &gla, x));
  }
  rlx_add_language_head (plan, checkpoint, x, &last_norm, FALSE);
  return RLX_TASK_GENERATE;
}
