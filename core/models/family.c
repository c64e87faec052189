#include "models/family.h"

#include <math.h>

#include "files/state.h"

static gboolean
always (G_GNUC_UNUSED const cJSON *config)
{
  return TRUE;
}

static const RlxFamily families[] = {
  { "bert", rlx_build_bert, NULL },
  { "distilbert", rlx_build_bert, NULL },
  { "gemma3_text", rlx_build_llama, rlx_llama_is_causal },
  { "gla", rlx_build_gla, always },
  { "llama", rlx_build_llama, rlx_llama_is_causal },
  { "modernbert", rlx_build_modernbert, NULL },
  { "mpnet", rlx_build_bert, NULL },
  { "parakeet_ctc", rlx_build_parakeet_ctc, NULL },
  { "parakeet_tdt", rlx_build_parakeet_tdt, NULL },
  { "qwen3", rlx_build_llama, rlx_llama_is_causal },
  { "roberta", rlx_build_bert, NULL },
  { "rwkv7", rlx_build_rwkv7, rlx_rwkv7_generates },
  { "wav2vec2", rlx_build_wav2vec2, NULL },
  { "whisper", rlx_build_whisper, NULL },
  { "xlm-roberta", rlx_build_bert, NULL },
};

const RlxFamily *
rlx_family_of (const cJSON *config)
{
  const char *type = rlx_json_string (config, "model_type", "");
  for (gsize i = 0; i < G_N_ELEMENTS (families); i++)
    if (g_str_equal (type, families[i].type))
      return &families[i];
  return NULL;
}

const RlxFamily *
rlx_find_family (RlxCheckpoint *checkpoint)
{
  const cJSON *config = rlx_checkpoint_config (checkpoint);
  const RlxFamily *family = rlx_family_of (config);
  if (family)
    return family;

  g_autoptr (GString) known = g_string_new ("");
  for (gsize i = 0; i < G_N_ELEMENTS (families); i++)
    g_string_append_printf (known, "%s%s", i ? ", " : "", families[i].type);
  rlx_checkpoint_refuse (
      checkpoint, "model_type \"%s\" is not supported; choose a model of one of these types: %s",
      rlx_json_string (config, "model_type", ""), known->str);
  return NULL;
}

RlxNorm
rlx_read_norm (RlxCheckpoint *checkpoint, const char *module, guint width, float epsilon)
{
  /* Checkpoints that came from TensorFlow keep its names. */
  gboolean greek = rlx_checkpoint_has (checkpoint, module, ".gamma");
  RlxNorm norm = { .epsilon = epsilon };
  norm.weight = rlx_checkpoint_vector (checkpoint, module, greek ? ".gamma" : ".weight", width);
  norm.bias = rlx_checkpoint_vector (checkpoint, module, greek ? ".beta" : ".bias", width);
  return norm;
}

RlxNorm
rlx_read_unbiased_norm (RlxCheckpoint *checkpoint, const char *module, guint width, float epsilon)
{
  return (RlxNorm){ .weight = rlx_checkpoint_vector (checkpoint, module, ".weight", width),
                    .epsilon = epsilon };
}

RlxNorm
rlx_read_rms_norm (RlxCheckpoint *checkpoint, const char *module, guint width, float epsilon)
{
  RlxNorm norm = rlx_read_unbiased_norm (checkpoint, module, width, epsilon);
  norm.is_rms = TRUE;
  return norm;
}

RlxProduct
rlx_read_merged_gate (RlxCheckpoint *checkpoint, const char *module, guint outputs, guint inputs)
{
  RlxMatrix both = rlx_checkpoint_matrix (checkpoint, module, 2 * outputs, inputs);
  return (RlxProduct){ .weights = rlx_matrix_rows (both, 0, outputs),
                       .factors = rlx_matrix_rows (both, outputs, outputs) };
}

RlxProduct
rlx_read_gate (RlxCheckpoint *checkpoint, guint outputs, guint inputs)
{
  RlxProduct gate = rlx_read_product (checkpoint, "mlp.gate_proj", outputs, inputs);
  gate.factors = rlx_checkpoint_matrix (checkpoint, "mlp.up_proj", outputs, inputs);
  return gate;
}

RlxProduct
rlx_read_product (RlxCheckpoint *checkpoint, const char *module, guint outputs, guint inputs)
{
  return (RlxProduct){ .weights = rlx_checkpoint_matrix (checkpoint, module, outputs, inputs) };
}

RlxProduct
rlx_read_biased_product (RlxCheckpoint *checkpoint, const char *module, guint outputs, guint inputs)
{
  RlxProduct product = rlx_read_product (checkpoint, module, outputs, inputs);
  product.bias = rlx_checkpoint_vector (checkpoint, module, ".bias", outputs);
  return product;
}

RlxProduct
rlx_read_linear (RlxCheckpoint *checkpoint, const char *module, guint outputs, guint inputs,
                 gboolean has_bias)
{
  if (has_bias)
    return rlx_read_biased_product (checkpoint, module, outputs, inputs);
  return rlx_read_product (checkpoint, module, outputs, inputs);
}

RlxActivation
rlx_read_activation (RlxCheckpoint *checkpoint, const char *key, const char *fallback)
{
  static const struct {
    const char *name;
    RlxActivation activation;
  } known[] = {
    { "gelu", RLX_ACTIVATION_GELU },
    { "gelu_new", RLX_ACTIVATION_GELU_TANH },
    { "gelu_pytorch_tanh", RLX_ACTIVATION_GELU_TANH },
    { "relu", RLX_ACTIVATION_RELU },
    { "silu", RLX_ACTIVATION_SILU },
    { "swish", RLX_ACTIVATION_SILU },
    { "sqrelu", RLX_ACTIVATION_RELU_SQUARED },
  };
  const char *name = rlx_json_string (rlx_checkpoint_config (checkpoint), key, fallback);
  for (gsize i = 0; i < G_N_ELEMENTS (known); i++)
    if (g_str_equal (name, known[i].name))
      return known[i].activation;
  rlx_checkpoint_refuse (
      checkpoint, "%s \"%s\" is not supported; choose a model with GELU, SiLU or ReLU", key, name);
  return RLX_ACTIVATION_NONE;
}

guint
rlx_read_layer_count (RlxCheckpoint *checkpoint, const char *key, const RlxOptions *options)
{
  guint layers = rlx_checkpoint_size (checkpoint, key, 1, RLX_MAX_LAYERS);
  if (options->layer > layers)
    rlx_checkpoint_refuse (checkpoint, "there are %u layers, so none is layer %u", layers,
                           options->layer);
  return options->layer ? MIN (options->layer, layers) : layers;
}

RlxProduct
rlx_read_convolution (RlxCheckpoint *checkpoint, const char *module, const char *suffix,
                      guint outputs, guint channels, guint taps)
{
  RlxProduct product = { .weights = rlx_checkpoint_kernel (checkpoint, module, suffix, outputs,
                                                           channels, taps) };
  if (rlx_checkpoint_has (checkpoint, module, ".bias"))
    product.bias = rlx_checkpoint_vector (checkpoint, module, ".bias", outputs);
  return product;
}

guint
rlx_read_head_count (RlxCheckpoint *checkpoint, const char *key, guint width)
{
  guint heads = rlx_checkpoint_size (checkpoint, key, 1, width / 4);
  if (width % (4 * heads) || width / heads > RLX_MAX_ATTENTION_HEAD)
    rlx_checkpoint_refuse (checkpoint, "a head's size must be a multiple of 4, up to %d",
                           RLX_MAX_ATTENTION_HEAD);
  return heads;
}

RlxTensor
rlx_add_attention (RlxPlan *plan, RlxTensor x, const RlxLinear *qkv, guint heads)
{
  RlxAttention attention = { .heads = { heads, heads, x.width / heads },
                             .scale = sqrtf ((float) heads / (float) x.width) };
  return rlx_plan_attention (plan, rlx_plan_linear (plan, x, qkv), &attention);
}

RlxTensor
rlx_add_dense (RlxPlan *plan, RlxCheckpoint *checkpoint, const char *module, RlxTensor x,
               RlxTensor residual)
{
  return rlx_add_product (
      plan, x, rlx_read_biased_product (checkpoint, module, residual.width, x.width), residual);
}

RlxTensor
rlx_add_product (RlxPlan *plan, RlxTensor x, RlxProduct product, RlxTensor residual)
{
  return rlx_plan_linear (plan, x, &(RlxLinear){ .products = { product }, .residual = residual });
}

void
rlx_add_language_head (RlxPlan *plan, RlxCheckpoint *checkpoint, RlxTensor x, const RlxNorm *norm,
                       gboolean usually_tied)
{
  RlxProduct head = { .weights = rlx_plan_input (plan)->table };
  rlx_checkpoint_enter (checkpoint, "%s", "");
  if (!rlx_json_boolean (rlx_checkpoint_config (checkpoint), "tie_word_embeddings", usually_tied))
    head = rlx_read_product (checkpoint, "lm_head", head.weights.rows, x.width);
  x = rlx_plan_norm (plan, rlx_plan_pool (plan, x, RLX_POOL_LAST), norm);
  rlx_add_product (plan, x, head, RLX_NO_TENSOR);
}

void
rlx_limit_recurrent_state (RlxCheckpoint *checkpoint, guint layers, guint64 floats_a_layer)
{
  if (layers * floats_a_layer > RLX_MAX_RECURRENT_BYTES / sizeof (float))
    rlx_checkpoint_refuse (checkpoint,
                           "a stream's recurrent state would be larger than the limit of %d MiB; "
                           "choose a smaller model",
                           RLX_MAX_RECURRENT_BYTES >> 20);
}

void
rlx_refuse_settings (RlxCheckpoint *checkpoint, const char *const *keys)
{
  for (; *keys; keys++) {
    const cJSON *value = rlx_json_get (rlx_checkpoint_config (checkpoint), *keys);
    if (value && !cJSON_IsFalse (value))
      rlx_checkpoint_refuse (checkpoint, "\"%s\" is not supported; choose a model without it",
                             *keys);
  }
}

RlxPooling
rlx_usual_pooling (RlxCheckpoint *checkpoint)
{
  const cJSON *config = rlx_checkpoint_config (checkpoint);
  const char *architecture =
      cJSON_GetStringValue (cJSON_GetArrayItem (rlx_json_get (config, "architectures"), 0));
  return architecture && g_str_has_suffix (architecture, "ForCausalLM")
                 && rlx_json_boolean (config, "is_causal", TRUE)
             ? RLX_POOL_LAST
             : RLX_POOL_MEAN;
}

/* Outlier activations can ruin a model in int8. A fine-tuned model inherits them from its base
 * model, which the family and width identify well enough. */
gboolean
rlx_suits_int8 (RlxCheckpoint *checkpoint, const RlxOptions *options)
{
  static const struct {
    const char *type;
    int width;
  } embedders[] = { { "bert", 384 }, { "modernbert", 384 }, { "mpnet", 768 } };
  const cJSON *config = rlx_checkpoint_config (checkpoint);
  const char *type = cJSON_GetStringValue (rlx_json_get (config, "model_type"));
  double width = cJSON_GetNumberValue (rlx_json_get (config, "hidden_size"));
  for (gsize i = 0; i < G_N_ELEMENTS (embedders); i++)
    if (!g_strcmp0 (type, embedders[i].type) && width == embedders[i].width)
      return options->pooling != RLX_POOLING_NONE;
  if (rlx_whisper_decodes (options) && !g_strcmp0 (type, "whisper"))
    return TRUE;
  return rlx_json_get (config, "punctuation_format")
         || (type && g_str_has_prefix (type, "parakeet_"))
         || (options->transcribe && !g_strcmp0 (type, "wav2vec2") && width == 768);
}
