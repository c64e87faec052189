#include "models/family.h"

#include <math.h>

RlxFamilyFunc
rlx_find_family (RlxCheckpoint *checkpoint)
{
  static const struct {
    const char *type;
    RlxFamilyFunc build;
  } families[] = {
    { "bert", rlx_build_bert },
    { "rwkv7", rlx_build_rwkv7 },
    { "wav2vec2", rlx_build_wav2vec2 },
    { "whisper", rlx_build_whisper },
  };
  const char *type = rlx_json_string (rlx_checkpoint_config (checkpoint), "model_type", "");
  g_autoptr (GString) known = g_string_new ("");
  for (gsize i = 0; i < G_N_ELEMENTS (families); i++) {
    if (g_str_equal (type, families[i].type))
      return families[i].build;
    g_string_append_printf (known, "%s%s", i ? ", " : "", families[i].type);
  }
  rlx_checkpoint_refuse (
      checkpoint, "model_type \"%s\" is not supported; choose a model of one of these types: %s",
      type, known->str);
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
    { "sqrelu", RLX_ACTIVATION_RELU_SQUARED },
  };
  const char *name = rlx_json_string (rlx_checkpoint_config (checkpoint), key, fallback);
  for (gsize i = 0; i < G_N_ELEMENTS (known); i++)
    if (g_str_equal (name, known[i].name))
      return known[i].activation;
  rlx_checkpoint_refuse (checkpoint, "%s \"%s\" is not supported; choose a model with GELU or ReLU",
                         key, name);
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
  RlxAttention attention = { .heads = heads, .scale = sqrtf ((float) heads / (float) x.width) };
  return rlx_plan_attention (plan, rlx_plan_linear (plan, x, qkv), &attention);
}

RlxTensor
rlx_add_dense (RlxPlan *plan, RlxCheckpoint *checkpoint, const char *module, RlxTensor x,
               RlxTensor residual)
{
  RlxProduct product = rlx_read_biased_product (checkpoint, module, residual.width, x.width);
  return rlx_plan_linear (plan, x, &(RlxLinear){ .products = { product }, .residual = residual });
}
