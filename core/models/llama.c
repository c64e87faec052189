/* Llama in transformers' layout, as a language model or an embedder. Qwen3 adds norms of Q and K.
 * Gemma 3 adds those, norms after each block, and scaled embeddings. */
#include <math.h>

#include "models/rotary.h"

/* Keeps the count of a KV cache's values within 32 bits, at the longest context. */
#define MOST_KEY_COLUMNS 32768

typedef struct {
  RlxCheckpoint *checkpoint;
  gboolean is_gemma, norms_heads, has_bias, is_causal;
  guint width, inner_width, positions;
  RlxHeads heads;
  float epsilon, scale;
  RlxActivation activation;
  guint window;           /* 0 for none */
  const float *tables[2]; /* of full layers, and of sliding ones; made on first use */
} Llama;

static RlxHeads
read_heads (RlxCheckpoint *checkpoint, guint width)
{
  RlxHeads heads = { .queries = rlx_checkpoint_size (checkpoint, "num_attention_heads", 1,
                                                     RLX_MAX_WIDTH / RLX_MAX_ATTENTION_HEAD) };
  heads.keys = rlx_checkpoint_optional_size (checkpoint, "num_key_value_heads", heads.queries,
                                             heads.queries);
  heads.size = rlx_checkpoint_optional_size (checkpoint, "head_dim", MAX (width / heads.queries, 1),
                                             RLX_MAX_WIDTH);
  if (heads.queries % heads.keys || heads.size > RLX_MAX_ATTENTION_HEAD)
    rlx_checkpoint_refuse (
        checkpoint,
        "num_key_value_heads must divide num_attention_heads, and a head's size be at most %d",
        RLX_MAX_ATTENTION_HEAD);
  if (heads.keys * heads.size > MOST_KEY_COLUMNS)
    rlx_checkpoint_refuse (checkpoint,
                           "num_key_value_heads times head_dim is more than the limit of %d",
                           MOST_KEY_COLUMNS);
  return heads;
}

static gboolean
is_gemma (const cJSON *config)
{
  return g_str_equal (rlx_json_string (config, "model_type", ""), "gemma3_text");
}

gboolean
rlx_llama_is_causal (const cJSON *config)
{
  if (is_gemma (config) && rlx_json_boolean (config, "use_bidirectional_attention", FALSE))
    return FALSE;
  return rlx_json_boolean (config, "is_causal", TRUE);
}

static Llama
read_config (RlxCheckpoint *checkpoint)
{
  const cJSON *config = rlx_checkpoint_config (checkpoint);
  const char *type = rlx_json_string (config, "model_type", "");
  Llama llama = { checkpoint, .is_gemma = is_gemma (config),
                  .norms_heads = !g_str_equal (type, "llama") };
  llama.has_bias = rlx_json_boolean (config, "attention_bias", FALSE);
  llama.is_causal = rlx_llama_is_causal (config);
  llama.width = rlx_checkpoint_width (checkpoint, "hidden_size");
  llama.inner_width = rlx_checkpoint_width (checkpoint, "intermediate_size");
  llama.positions = rlx_checkpoint_size (checkpoint, "max_position_embeddings", 1, G_MAXUINT);
  llama.heads = read_heads (checkpoint, llama.width);
  llama.epsilon = rlx_checkpoint_number (checkpoint, "rms_norm_eps", 1e-6F);
  llama.scale =
      1
      / sqrtf (llama.is_gemma ? rlx_checkpoint_number (checkpoint, "query_pre_attn_scalar", 256)
                              : (float) llama.heads.size);
  llama.activation =
      llama.is_gemma ? rlx_read_activation (checkpoint, "hidden_activation", "gelu_pytorch_tanh")
                     : rlx_read_activation (checkpoint, "hidden_act", "silu");
  if (llama.is_gemma
      || (llama.norms_heads && rlx_json_boolean (config, "use_sliding_window", FALSE)))
    llama.window =
        rlx_checkpoint_optional_size (checkpoint, "sliding_window", 4096, RLX_MAX_TABLE_ROWS);
  if (llama.window && !llama.is_causal)
    llama.window =
        (rlx_json_boolean (config, "use_bidirectional_attention", FALSE) ? llama.window / 2
                                                                         : llama.window)
        + 1;
  rlx_refuse_settings (checkpoint,
                       (const char *[]){ "mlp_bias", "attn_logit_softcapping",
                                         "final_logit_softcapping", "quantization_config", NULL });
  return llama;
}

static gboolean
is_sliding (const Llama *llama, guint layer)
{
  RlxCheckpoint *checkpoint = llama->checkpoint;
  if (!llama->window)
    return FALSE;
  guint64 full_layers = 28;
  rlx_json_to_size (rlx_json_get (rlx_checkpoint_config (checkpoint), "max_window_layers"),
                    G_MAXUINT, &full_layers);
  guint period = rlx_checkpoint_optional_size (checkpoint, "sliding_window_pattern", 6, G_MAXUINT);
  return rlx_read_is_sliding (checkpoint, layer,
                              llama->is_gemma ? (layer + 1) % period != 0 : layer >= full_layers);
}

static const float *
rotary_table (Llama *llama, gboolean slides)
{
  gboolean is_local = slides && llama->is_gemma;
  RlxRotaryKeys keys = { is_local ? "rope_local_base_freq" : "rope_theta",
                         llama->is_gemma && !slides ? 1e6F : 1e4F, !is_local };
  if (!llama->tables[slides])
    llama->tables[slides] = rlx_read_rotary_table (llama->checkpoint, slides, &keys,
                                                   llama->heads.size, llama->positions);
  return llama->tables[slides];
}

static RlxNorm
read_norm (const Llama *llama, const char *module, guint width)
{
  RlxNorm norm = rlx_read_rms_norm (llama->checkpoint, module, width, llama->epsilon);
  norm.weight_offset = llama->is_gemma ? 1 : 0;
  return norm;
}

static RlxTensor
norm (RlxPlan *plan, const Llama *llama, const char *module, RlxTensor x, RlxTensor residual)
{
  RlxNorm weights = read_norm (llama, module, x.width);
  weights.residual = residual;
  return rlx_plan_norm (plan, x, &weights);
}

static RlxProduct
projection (const Llama *llama, const char *module, guint outputs, guint inputs)
{
  return rlx_read_linear (llama->checkpoint, module, outputs, inputs, llama->has_bias);
}

/* x + a block's last product, which Gemma norms first */
static RlxTensor
end_block (RlxPlan *plan, const Llama *llama, RlxTensor inner, RlxProduct product,
           const char *gemma_norm, RlxTensor x)
{
  return llama->is_gemma ? norm (plan, llama, gemma_norm,
                                 rlx_add_product (plan, inner, product, RLX_NO_TENSOR), x)
                         : rlx_add_product (plan, inner, product, x);
}

static RlxTensor
attention_block (RlxPlan *plan, Llama *llama, gboolean slides, RlxTensor x)
{
  RlxHeads heads = llama->heads;
  RlxLinear qkv = { 0 };
  qkv.products[0] = projection (llama, "self_attn.q_proj", heads.queries * heads.size, x.width);
  qkv.products[1] = projection (llama, "self_attn.k_proj", heads.keys * heads.size, x.width);
  qkv.products[2] = projection (llama, "self_attn.v_proj", heads.keys * heads.size, x.width);
  RlxRope rope = { heads, .rotary_dims = heads.size, .table = rotary_table (llama, slides) };
  if (llama->norms_heads) {
    rope.query_norm = read_norm (llama, "self_attn.q_norm", heads.size);
    rope.key_norm = read_norm (llama, "self_attn.k_norm", heads.size);
  }
  RlxAttention attention = { heads, llama->scale, .back = slides ? llama->window : 0 };
  attention.ahead = llama->is_causal ? 1 : attention.back;

  RlxTensor projected =
      rlx_plan_linear (plan, norm (plan, llama, "input_layernorm", x, RLX_NO_TENSOR), &qkv);
  RlxTensor mixed = rlx_plan_attention (plan, rlx_plan_rope (plan, projected, &rope), &attention);
  return end_block (plan, llama, mixed,
                    projection (llama, "self_attn.o_proj", x.width, mixed.width),
                    "post_attention_layernorm", x);
}

static RlxTensor
mlp_block (RlxPlan *plan, const Llama *llama, RlxTensor x)
{
  RlxProduct gate = rlx_read_gate (llama->checkpoint, llama->inner_width, x.width);
  gate.activation = llama->activation;
  RlxTensor normed =
      norm (plan, llama, llama->is_gemma ? "pre_feedforward_layernorm" : "post_attention_layernorm",
            x, RLX_NO_TENSOR);
  RlxTensor inner = rlx_add_product (plan, normed, gate, RLX_NO_TENSOR);
  return end_block (plan, llama, inner,
                    rlx_read_product (llama->checkpoint, "mlp.down_proj", x.width, inner.width),
                    "post_feedforward_layernorm", x);
}

static RlxTensor
embeddings (RlxPlan *plan, const Llama *llama)
{
  guint words = rlx_checkpoint_size (llama->checkpoint, "vocab_size", 1, RLX_MAX_TABLE_ROWS);
  float *scales =
      llama->is_gemma ? rlx_checkpoint_allocate (llama->checkpoint, 1, llama->width) : NULL;
  for (guint i = 0; scales && i < llama->width; i++)
    scales[i] = sqrtf ((float) llama->width);
  return rlx_plan_embed (
      plan, &(RlxEmbed){ .table = rlx_checkpoint_matrix (llama->checkpoint, "embed_tokens", words,
                                                         llama->width),
                         .id_scales = scales,
                         .position_count = llama->positions });
}

RlxTask
rlx_build_llama (RlxPlan *plan, RlxCheckpoint *checkpoint, const RlxOptions *options)
{
  Llama llama = read_config (checkpoint);
  guint layers = rlx_read_layer_count (checkpoint, "num_hidden_layers", options);
  const char *root = rlx_checkpoint_has (checkpoint, "model.norm", ".weight") ? "model." : "";
  gboolean generates = options->generate && llama.is_causal;
  guint context = options->context ? MIN (options->context, RLX_MAX_CONTEXT) : RLX_DEFAULT_CONTEXT;
  llama.positions = MIN (llama.positions, generates ? context : RLX_MAX_POSITIONS);
  plan->context = generates ? llama.positions : 0;

  rlx_checkpoint_enter (checkpoint, "%s", root);
  RlxTensor x = embeddings (plan, &llama);
  RlxNorm last_norm = read_norm (&llama, "norm", x.width);
  for (guint layer = 0; layer < layers; layer++) {
    rlx_checkpoint_enter (checkpoint, "%slayers.%u.", root, layer);
    x = mlp_block (plan, &llama, attention_block (plan, &llama, is_sliding (&llama, layer), x));
  }
  if (generates)
    rlx_add_language_head (plan, checkpoint, x, &last_norm, llama.is_gemma);
  else
    rlx_plan_norm (plan, x, &last_norm);
  return generates ? RLX_TASK_GENERATE : RLX_TASK_EMBED;
}
