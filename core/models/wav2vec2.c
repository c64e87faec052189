/* wav2vec2 in transformers' layout, as an encoder or with its CTC head. The base models norm after
 * each block, and their first convolution over time; the large ones norm before, and every row. */
#include <math.h>

#include "models/family.h"
#include "models/front-end.h"

#define CONVOLUTIONS 7
#define MOST_POSITION_TAPS 1024
#define CONVOLUTION_EPSILON 1e-5F
/* 15 seconds, whose first convolution's rows still fit one dispatch. */
#define MOST_TOKENS 750

static const guint kernels[CONVOLUTIONS] = { RLX_WAVE_KERNEL, 3, 3, 3, 3, 2, 2 };
static const guint strides[CONVOLUTIONS] = { RLX_WAVE_STRIDE, 2, 2, 2, 2, 2, 2 };

typedef struct {
  RlxCheckpoint *checkpoint;
  const char *root;
  guint width, inner_width, heads;
  guint channels[CONVOLUTIONS];
  float epsilon;
  gboolean norms_first, norms_over_time;
  RlxActivation activation, front_activation;
} Wav2Vec2;

static double
item (const cJSON *config, const char *key, int index)
{
  return cJSON_GetNumberValue (cJSON_GetArrayItem (rlx_json_get (config, key), index));
}

static Wav2Vec2
read_config (RlxCheckpoint *checkpoint)
{
  const cJSON *config = rlx_checkpoint_config (checkpoint);
  Wav2Vec2 model = { .checkpoint = checkpoint };
  model.root =
      rlx_checkpoint_has (checkpoint, "wav2vec2.encoder.layer_norm", ".weight") ? "wav2vec2." : "";
  model.width = rlx_checkpoint_width (checkpoint, "hidden_size");
  model.inner_width = rlx_checkpoint_width (checkpoint, "intermediate_size");
  model.heads = rlx_read_head_count (checkpoint, "num_attention_heads", model.width);
  model.epsilon = rlx_checkpoint_number (checkpoint, "layer_norm_eps", 1e-5F);
  model.norms_first = rlx_json_boolean (config, "do_stable_layer_norm", FALSE);
  model.norms_over_time =
      g_str_equal (rlx_json_string (config, "feat_extract_norm", "group"), "group");
  model.activation = rlx_read_activation (checkpoint, "hidden_act", "gelu");
  model.front_activation = rlx_read_activation (checkpoint, "feat_extract_activation", "gelu");

  gboolean is_usual = isnan (item (config, "conv_dim", CONVOLUTIONS));
  for (int i = 0; i < CONVOLUTIONS; i++) {
    double channels = item (config, "conv_dim", i);
    is_usual &= item (config, "conv_kernel", i) == kernels[i]
                && item (config, "conv_stride", i) == strides[i] && channels >= 4
                && channels <= 4096 && fmod (channels, 4) == 0;
    model.channels[i] = is_usual ? (guint) channels : 4;
  }
  if (!is_usual)
    rlx_checkpoint_refuse (
        checkpoint,
        "conv_kernel and conv_stride must be wav2vec2's usual seven, and conv_dim multiples of 4");
  if (rlx_json_boolean (config, "add_adapter", FALSE) || rlx_json_get (config, "adapter_attn_dim"))
    rlx_checkpoint_refuse (checkpoint, "adapters are not supported; choose a plain wav2vec2");
  return model;
}

static RlxTensor
norm (RlxPlan *plan, const Wav2Vec2 *model, const char *module, RlxTensor x)
{
  RlxNorm weights = rlx_read_norm (model->checkpoint, module, x.width, model->epsilon);
  return rlx_plan_norm (plan, x, &weights);
}

/* The front end has already put each of the first convolution's windows in a row. */
static RlxTensor
feature_layer (RlxPlan *plan, const Wav2Vec2 *model, guint index, RlxTensor x)
{
  gboolean has_norm = index == 0 || !model->norms_over_time;
  rlx_checkpoint_enter (model->checkpoint, "%sfeature_extractor.conv_layers.%u.", model->root,
                        index);
  RlxLinear linear = { .products = { rlx_read_convolution (model->checkpoint, "conv", ".weight",
                                                           model->channels[index],
                                                           index ? x.width : 1, kernels[index]) } };
  linear.products[0].activation = has_norm ? RLX_ACTIVATION_NONE : model->front_activation;
  if (index)
    linear.window = (RlxWindow){ x.width, strides[index], 0 };
  x = rlx_plan_linear (plan, x, &linear);
  if (!has_norm)
    return x;

  RlxNorm weights = rlx_read_norm (model->checkpoint, "layer_norm", x.width, CONVOLUTION_EPSILON);
  weights.activation = model->front_activation;
  if (model->norms_over_time)
    return rlx_plan_time_norm (plan, x, &weights);
  return rlx_plan_norm (plan, x, &weights);
}

/* Weight norm: each tap's weights are a direction, whose length is stored apart. */
static void
apply_lengths (const RlxMatrix *directions, guint taps, const float *lengths)
{
  float *values = (float *) directions->data;
  gsize channels = directions->columns / taps;
  for (gsize tap = 0; values && lengths && tap < taps; tap++) {
    double squares = 0;
    for (gsize row = 0; row < directions->rows; row++)
      for (gsize i = (row * taps + tap) * channels, end = i + channels; i < end; i++)
        squares += (double) values[i] * values[i];
    for (gsize row = 0; row < directions->rows; row++)
      for (gsize i = (row * taps + tap) * channels, end = i + channels; i < end; i++)
        values[i] *= (float) (lengths[tap] / sqrt (squares));
  }
}

/* One product a group of channels. */
static RlxTensor
add_positions (RlxPlan *plan, const Wav2Vec2 *model, RlxTensor x)
{
  RlxCheckpoint *checkpoint = model->checkpoint;
  const char *module = "pos_conv_embed.conv";
  guint taps = rlx_checkpoint_size (checkpoint, "num_conv_pos_embeddings", 2, MOST_POSITION_TAPS);
  guint groups =
            rlx_checkpoint_size (checkpoint, "num_conv_pos_embedding_groups", 1, RLX_MAX_PRODUCTS),
        channels = x.width / groups;
  if (x.width % (4 * groups)) {
    rlx_checkpoint_refuse (checkpoint, "each position group's channels must be a multiple of 4");
    return x;
  }

  gboolean is_old = rlx_checkpoint_has (checkpoint, module, ".weight_v");
  RlxProduct all = rlx_read_convolution (
      checkpoint, module, is_old ? ".weight_v" : ".parametrizations.weight.original1", x.width,
      channels, taps);
  apply_lengths (&all.weights, taps,
                 rlx_checkpoint_vector (checkpoint, module,
                                        is_old ? ".weight_g" : ".parametrizations.weight.original0",
                                        taps));
  RlxLinear linear = { .residual = x, .window = { channels, 1, taps / 2 } };
  for (gsize group = 0; group < groups; group++) {
    RlxProduct *product = &linear.products[group];
    *product =
        (RlxProduct){ all.weights, all.bias ? all.bias + group * channels : NULL,
                      .activation = model->front_activation, .input_column = group * channels };
    product->weights.rows = channels;
    if (all.weights.data)
      product->weights.data =
          (const float *) all.weights.data + group * channels * all.weights.columns;
  }
  return rlx_plan_linear (plan, x, &linear);
}

static RlxTensor
encoder_layer (RlxPlan *plan, const Wav2Vec2 *model, RlxTensor x)
{
  RlxCheckpoint *checkpoint = model->checkpoint;
  RlxLinear qkv = { 0 };
  qkv.products[0] = rlx_read_biased_product (checkpoint, "attention.q_proj", x.width, x.width);
  qkv.products[1] = rlx_read_biased_product (checkpoint, "attention.k_proj", x.width, x.width);
  qkv.products[2] = rlx_read_biased_product (checkpoint, "attention.v_proj", x.width, x.width);
  RlxTensor mixed = rlx_add_attention (
      plan, model->norms_first ? norm (plan, model, "layer_norm", x) : x, &qkv, model->heads);
  x = rlx_add_dense (plan, checkpoint, "attention.out_proj", mixed, x);

  RlxTensor normed = norm (plan, model, model->norms_first ? "final_layer_norm" : "layer_norm", x);
  RlxProduct up = rlx_read_biased_product (checkpoint, "feed_forward.intermediate_dense",
                                           model->inner_width, x.width);
  up.activation = model->activation;
  RlxTensor inner = rlx_plan_linear (plan, normed, &(RlxLinear){ .products = { up } });
  x = rlx_add_dense (plan, checkpoint, "feed_forward.output_dense", inner,
                     model->norms_first ? x : normed);
  return model->norms_first ? x : norm (plan, model, "final_layer_norm", x);
}

RlxTask
rlx_build_wav2vec2 (RlxPlan *plan, RlxCheckpoint *checkpoint, const RlxOptions *options)
{
  Wav2Vec2 model = read_config (checkpoint);
  guint layers = rlx_read_layer_count (checkpoint, "num_hidden_layers", options);
  RlxTensor x = rlx_plan_features (plan, &(RlxFeaturesInput){ RLX_WAVE_WIDTH, RLX_WAVE_ROWS_A_TOKEN,
                                                              RLX_WAVE_MARGIN, MOST_TOKENS });
  for (guint i = 0; i < CONVOLUTIONS; i++)
    x = feature_layer (plan, &model, i, x);

  rlx_checkpoint_enter (checkpoint, "%sfeature_projection.", model.root);
  RlxProduct projection = rlx_read_biased_product (checkpoint, "projection", model.width, x.width);
  x = rlx_plan_linear (plan, norm (plan, &model, "layer_norm", x),
                       &(RlxLinear){ .products = { projection } });
  rlx_checkpoint_enter (checkpoint, "%sencoder.", model.root);
  x = add_positions (plan, &model, x);
  if (!model.norms_first)
    x = norm (plan, &model, "layer_norm", x);
  for (guint layer = 0; layer < layers; layer++) {
    rlx_checkpoint_enter (checkpoint, "%sencoder.layers.%u.", model.root, layer);
    x = encoder_layer (plan, &model, x);
  }
  rlx_checkpoint_enter (checkpoint, "%sencoder.", model.root);
  if (model.norms_first
      && layers == rlx_checkpoint_size (checkpoint, "num_hidden_layers", 1, RLX_MAX_LAYERS))
    x = norm (plan, &model, "layer_norm", x);
  if (!options->transcribe)
    return RLX_TASK_EMBED_AUDIO;

  rlx_checkpoint_enter (checkpoint, "%s", "");
  if (!options->random_weights && !rlx_checkpoint_has (checkpoint, "lm_head", ".weight"))
    return RLX_TASK_EMBED_AUDIO;
  RlxProduct head = rlx_read_biased_product (
      checkpoint, "lm_head", rlx_checkpoint_size (checkpoint, "vocab_size", 2, RLX_MAX_WIDTH),
      x.width);
  rlx_plan_linear (plan, x, &(RlxLinear){ .products = { head } });
  return RLX_TASK_TRANSCRIBE;
}
