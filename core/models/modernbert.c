/* ModernBERT, in the layout of transformers' ModernBertModel, alone or inside a task's model. */
#include <math.h>

#include "models/rotary.h"

typedef struct {
  RlxCheckpoint *checkpoint;
  guint width, inner_width;
  RlxHeads heads;
  float epsilon;
  gboolean has_norm_bias;
  RlxActivation activation;
  guint window, full_layer_period;
  const float *tables[2]; /* of full layers, and of sliding ones */
} ModernBert;

static ModernBert
read_config (RlxCheckpoint *checkpoint, guint positions)
{
  static const RlxRotaryKeys rotary_keys[] = { { "global_rope_theta", 160000, TRUE },
                                               { "local_rope_theta", 10000, TRUE } };
  ModernBert bert = { .checkpoint = checkpoint };
  bert.width = rlx_checkpoint_width (checkpoint, "hidden_size");
  bert.inner_width = rlx_checkpoint_width (checkpoint, "intermediate_size");
  guint heads = rlx_read_head_count (checkpoint, "num_attention_heads", bert.width);
  bert.heads = (RlxHeads){ heads, heads, bert.width / heads };
  bert.epsilon = rlx_checkpoint_number (checkpoint, "norm_eps", 1e-5F);
  bert.has_norm_bias = rlx_json_boolean (rlx_checkpoint_config (checkpoint), "norm_bias", FALSE);
  bert.activation = rlx_read_activation (checkpoint, "hidden_activation", "gelu");
  bert.window =
      rlx_checkpoint_optional_size (checkpoint, "local_attention", 128, RLX_MAX_TABLE_ROWS);
  bert.full_layer_period =
      rlx_checkpoint_optional_size (checkpoint, "global_attn_every_n_layers", 3, G_MAXUINT);
  for (int is_sliding = FALSE; is_sliding <= TRUE; is_sliding++)
    bert.tables[is_sliding] = rlx_read_rotary_table (
        checkpoint, is_sliding, &rotary_keys[is_sliding], bert.heads.size, positions);
  rlx_refuse_settings (checkpoint, (const char *[]){ "attention_bias", "mlp_bias", NULL });
  return bert;
}

static RlxTensor
norm (RlxPlan *plan, const ModernBert *bert, const char *module, RlxTensor x)
{
  RlxNorm weights =
      bert->has_norm_bias
          ? rlx_read_norm (bert->checkpoint, module, bert->width, bert->epsilon)
          : rlx_read_unbiased_norm (bert->checkpoint, module, bert->width, bert->epsilon);
  return rlx_plan_norm (plan, x, &weights);
}

static RlxTensor
encoder_layer (RlxPlan *plan, const ModernBert *bert, guint layer, RlxTensor x)
{
  RlxCheckpoint *checkpoint = bert->checkpoint;
  gboolean is_sliding =
      rlx_read_is_sliding (checkpoint, layer, layer % bert->full_layer_period != 0);
  guint reach = is_sliding ? bert->window / 2 + 1 : 0;

  RlxTensor normed = layer ? norm (plan, bert, "attn_norm", x) : x;
  RlxTensor qkv = rlx_add_product (plan, normed,
                                   rlx_read_product (checkpoint, "attn.Wqkv", 3 * x.width, x.width),
                                   RLX_NO_TENSOR);
  qkv = rlx_plan_rope (plan, qkv,
                       &(RlxRope){ bert->heads, .rotary_dims = bert->heads.size,
                                   .table = bert->tables[is_sliding] });
  RlxTensor mixed =
      rlx_plan_attention (plan, qkv,
                          &(RlxAttention){ bert->heads, 1 / sqrtf ((float) bert->heads.size),
                                           .back = reach, .ahead = reach });
  x = rlx_add_product (plan, mixed, rlx_read_product (checkpoint, "attn.Wo", x.width, x.width), x);

  RlxProduct gate = rlx_read_merged_gate (checkpoint, "mlp.Wi", bert->inner_width, x.width);
  gate.activation = bert->activation;
  RlxTensor inner = rlx_add_product (plan, norm (plan, bert, "mlp_norm", x), gate, RLX_NO_TENSOR);
  return rlx_add_product (plan, inner,
                          rlx_read_product (checkpoint, "mlp.Wo", x.width, inner.width), x);
}

RlxTask
rlx_build_modernbert (RlxPlan *plan, RlxCheckpoint *checkpoint, const RlxOptions *options)
{
  guint positions = rlx_checkpoint_size (checkpoint, "max_position_embeddings", 1, G_MAXUINT);
  positions = MIN (positions, RLX_MAX_POSITIONS);
  ModernBert bert = read_config (checkpoint, positions);
  guint layers = rlx_read_layer_count (checkpoint, "num_hidden_layers", options);
  guint words = rlx_checkpoint_size (checkpoint, "vocab_size", 1, RLX_MAX_TABLE_ROWS);
  const char *root = rlx_checkpoint_has (checkpoint, "model.final_norm", ".weight") ? "model." : "";

  rlx_checkpoint_enter (checkpoint, "%sembeddings.", root);
  RlxEmbed embed = { .table =
                         rlx_checkpoint_matrix (checkpoint, "tok_embeddings", words, bert.width),
                     .position_count = positions };
  RlxTensor x = norm (plan, &bert, "norm", rlx_plan_embed (plan, &embed));
  for (guint layer = 0; layer < layers; layer++) {
    rlx_checkpoint_enter (checkpoint, "%slayers.%u.", root, layer);
    x = encoder_layer (plan, &bert, layer, x);
  }
  rlx_checkpoint_enter (checkpoint, "%s", root);
  norm (plan, &bert, "final_norm", x);
  return RLX_TASK_EMBED;
}
