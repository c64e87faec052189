/* Parakeet's plan, in transformers' layout. */
#include "models/parakeet.h"

#include <math.h>

#include "models/model.h"

#define EPSILON 1e-5F
#define STEM_TAPS 3
#define MOST_TAPS 63
#define MOST_LSTM_LAYERS 8

typedef struct {
  RlxCheckpoint *checkpoint;
  guint width, inner_width, heads, taps, layers;
  gboolean has_biases, has_convolution_biases;
} Conformer;

static void
require_size (RlxCheckpoint *checkpoint, const char *key, guint size)
{
  if (rlx_checkpoint_optional_size (checkpoint, key, size, RLX_MAX_WIDTH) != size)
    rlx_checkpoint_refuse (checkpoint, "\"%s\" must be %u", key, size);
}

static void
require_activation (RlxCheckpoint *checkpoint, const char *key, const char *name)
{
  if (!g_str_equal (rlx_json_string (rlx_checkpoint_config (checkpoint), key, name), name))
    rlx_checkpoint_refuse (checkpoint, "\"%s\" must be \"%s\"", key, name);
}

static Conformer
read_config (RlxCheckpoint *checkpoint)
{
  const cJSON *config = rlx_checkpoint_config (checkpoint);
  Conformer model = { .checkpoint = checkpoint };
  model.width = rlx_checkpoint_width (checkpoint, "hidden_size");
  model.inner_width = rlx_checkpoint_width (checkpoint, "intermediate_size");
  model.heads = rlx_read_head_count (checkpoint, "num_attention_heads", model.width);
  model.taps = rlx_checkpoint_size (checkpoint, "conv_kernel_size", 3, MOST_TAPS);
  model.layers = rlx_checkpoint_size (checkpoint, "num_hidden_layers", 1, RLX_MAX_LAYERS);
  model.has_biases = rlx_json_boolean (config, "attention_bias", TRUE);
  model.has_convolution_biases = rlx_json_boolean (config, "convolution_bias", TRUE);
  if (model.heads > RLX_MAX_PRODUCTS || model.taps % 2 == 0)
    rlx_checkpoint_refuse (checkpoint,
                           "there may be at most %d heads, and conv_kernel_size must be odd",
                           RLX_MAX_PRODUCTS);
  model.heads = MIN (model.heads, RLX_MAX_PRODUCTS);
  require_size (checkpoint, "num_key_value_heads", model.heads);
  require_size (checkpoint, "subsampling_factor", RLX_PARAKEET_FRAMES_A_TOKEN);
  require_size (checkpoint, "subsampling_conv_kernel_size", STEM_TAPS);
  require_size (checkpoint, "subsampling_conv_stride", 2);
  require_activation (checkpoint, "hidden_act", "silu");
  require_activation (checkpoint, "subsampler_hidden_act", "relu");
  return model;
}

/* The checkpoint's vectors and kernels are copies, so constants may be folded into them. */
static void
scale (const void *values, gsize count, float factor)
{
  for (gsize i = 0; values && i < count; i++)
    ((float *) values)[i] *= factor;
}

/* [column][tap] -> [tap][column] */
static float *
read_taps (RlxCheckpoint *checkpoint, const char *module, guint width, guint taps)
{
  const float *stored = rlx_checkpoint_vector (checkpoint, module, ".weight", width * taps);
  float *weights = rlx_checkpoint_allocate (checkpoint, taps, width);
  for (gsize i = 0; weights && i < (gsize) width * taps; i++)
    weights[i % taps * width + i / taps] = stored[i];
  return weights;
}

static RlxTensor
halve_time_and_bands (RlxPlan *plan, RlxCheckpoint *checkpoint, const char *depthwise,
                      const char *pointwise, guint bands, RlxTensor x)
{
  RlxDepthwise each = { .bands = bands, .taps = STEM_TAPS, .band_taps = STEM_TAPS, .stride = 2 };
  each.weights = read_taps (checkpoint, depthwise, x.width, STEM_TAPS * STEM_TAPS);
  each.bias = rlx_checkpoint_vector (checkpoint, depthwise, ".bias", x.width);
  RlxProduct across = rlx_read_biased_product (checkpoint, pointwise, x.width, x.width);
  across.activation = RLX_ACTIVATION_RELU;
  return rlx_add_product (plan, rlx_plan_depthwise (plan, x, &each), across, RLX_NO_TENSOR);
}

static void
stem (RlxPlan *plan, const Conformer *model)
{
  RlxCheckpoint *checkpoint = model->checkpoint;
  guint bins = rlx_checkpoint_size (checkpoint, "num_mel_bins", 8, 256);
  guint channels = rlx_checkpoint_width (checkpoint, "subsampling_conv_channels");
  if (bins % 8 || channels > 1024)
    rlx_checkpoint_refuse (checkpoint, "num_mel_bins must be a multiple of 8, and "
                                       "subsampling_conv_channels at most 1024");
  rlx_checkpoint_enter (checkpoint, "encoder.subsampling.");
  RlxTensor x = rlx_plan_features (
      plan, &(RlxFeaturesInput){ RLX_PARAKEET_PATCH, 2 * bins, 0, RLX_PARAKEET_MOST_TOKENS + 1 });
  RlxProduct first =
      rlx_read_convolution (checkpoint, "layers.0", ".weight", channels, 1, STEM_TAPS * STEM_TAPS);
  first.activation = RLX_ACTIVATION_RELU;
  x = rlx_add_product (plan, x, first, RLX_NO_TENSOR);
  x = halve_time_and_bands (plan, checkpoint, "layers.2", "layers.3", bins / 2, x);
  x = halve_time_and_bands (plan, checkpoint, "layers.5", "layers.6", bins / 4, x);

  RlxProduct join =
      rlx_read_convolution (checkpoint, "linear", ".weight", model->width, channels, bins / 8);
  if (rlx_json_boolean (rlx_checkpoint_config (checkpoint), "scale_input", TRUE)) {
    scale (join.weights.data, (gsize) join.weights.rows * join.weights.columns,
           sqrtf ((float) model->width));
    scale (join.bias, model->width, sqrtf ((float) model->width));
  }
  rlx_plan_linear (plan, x,
                   &(RlxLinear){ .products = { join }, .window = { channels, bins / 8, 0 } });
}

static RlxTensor
norm (RlxPlan *plan, const Conformer *model, const char *module, RlxTensor x)
{
  RlxNorm weights = rlx_read_norm (model->checkpoint, module, x.width, EPSILON);
  return rlx_plan_norm (plan, x, &weights);
}

/* x + half of the block's result */
static RlxTensor
feed_forward (RlxPlan *plan, const Conformer *model, const char *block, RlxTensor x)
{
  g_autofree char *norm_name = g_strconcat ("norm_", block, NULL);
  g_autofree char *up_name = g_strconcat (block, ".linear1", NULL);
  g_autofree char *down_name = g_strconcat (block, ".linear2", NULL);
  RlxProduct up =
      rlx_read_linear (model->checkpoint, up_name, model->inner_width, x.width, model->has_biases);
  RlxProduct down = rlx_read_linear (model->checkpoint, down_name, x.width, model->inner_width,
                                     model->has_biases);
  up.activation = RLX_ACTIVATION_HALF_SILU;
  scale (down.bias, x.width, 0.5F);
  RlxTensor inner = rlx_add_product (plan, norm (plan, model, norm_name, x), up, RLX_NO_TENSOR);
  return rlx_add_product (plan, inner, down, x);
}

/* Each head's queries times the keys of relative positions, which parakeet-positions.c fills in. */
static RlxTensor
position_biases (RlxPlan *plan, const Conformer *model, RlxTensor queries)
{
  guint size = model->width / model->heads, count = rlx_bias_width (RLX_PARAKEET_REACH);
  RlxLinear linear = { 0 };
  for (guint head = 0; head < model->heads; head++)
    linear.products[head] = (RlxProduct){
      .weights = { .rows = count, .columns = size },
      .bias = rlx_checkpoint_allocate (model->checkpoint, 1, count),
      .input_column = head * size,
    };
  return rlx_plan_linear (plan, queries, &linear);
}

static RlxTensor
attention (RlxPlan *plan, const Conformer *model, RlxTensor x)
{
  static const char *const names[] = { "self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj" };
  RlxCheckpoint *checkpoint = model->checkpoint;
  RlxLinear linear = { 0 };
  for (guint i = 0; i < 3; i++)
    linear.products[i] =
        rlx_read_linear (checkpoint, names[i], x.width, x.width, model->has_biases);
  float *bias = (float *) rlx_checkpoint_vector (checkpoint, "self_attn", ".bias_u", x.width);
  for (guint i = 0; bias && linear.products[0].bias && i < x.width; i++)
    bias[i] += linear.products[0].bias[i];
  linear.products[0].bias = bias;

  RlxTensor qkv = rlx_plan_linear (plan, norm (plan, model, "norm_self_att", x), &linear);
  RlxAttention heads = { .heads = { model->heads, model->heads, x.width / model->heads },
                         .scale = sqrtf ((float) model->heads / (float) x.width),
                         .bias_reach = RLX_PARAKEET_REACH,
                         .past = rlx_plan_ring (plan, RLX_PARAKEET_RING, 2 * x.width) };
  heads.biases = position_biases (plan, model, rlx_tensor_columns (qkv, 0, x.width));
  RlxTensor mixed = rlx_plan_attention (plan, qkv, &heads);
  rlx_plan_keep (plan, rlx_tensor_columns (qkv, x.width, 2 * x.width), heads.past);
  return rlx_add_product (
      plan, mixed,
      rlx_read_linear (checkpoint, "self_attn.o_proj", x.width, x.width, model->has_biases), x);
}

/* The first half of the outputs times the sigmoid of the second. */
static RlxProduct
read_glu (const Conformer *model, const char *module)
{
  gsize width = model->width;
  RlxProduct both =
      rlx_read_linear (model->checkpoint, module, 2 * width, width, model->has_convolution_biases);
  float *bias = both.bias ? rlx_checkpoint_allocate (model->checkpoint, 2, width) : NULL;
  for (gsize i = 0; bias && i < width; i++) {
    bias[2 * i] = both.bias[width + i];
    bias[2 * i + 1] = both.bias[i];
  }
  return (RlxProduct){ .weights = rlx_matrix_rows (both.weights, width, width),
                       .factors = rlx_matrix_rows (both.weights, 0, width),
                       .bias = bias,
                       .activation = RLX_ACTIVATION_SIGMOID };
}

/* With the batch norm that follows folded in. */
static RlxDepthwise
read_depthwise (const Conformer *model)
{
  RlxCheckpoint *checkpoint = model->checkpoint;
  gsize width = model->width;
  RlxNorm batch = rlx_read_norm (checkpoint, "conv.norm", width, EPSILON);
  const float *means = rlx_checkpoint_vector (checkpoint, "conv.norm", ".running_mean", width);
  const float *variances = rlx_checkpoint_vector (checkpoint, "conv.norm", ".running_var", width);
  const float *stored =
      model->has_convolution_biases
          ? rlx_checkpoint_vector (checkpoint, "conv.depthwise_conv", ".bias", width)
          : NULL;
  float *weights = read_taps (checkpoint, "conv.depthwise_conv", width, model->taps);
  float *bias = rlx_checkpoint_allocate (checkpoint, 1, width);
  for (gsize i = 0; bias && i < width; i++) {
    /* Random weights have negative variances. */
    float factor = batch.weight[i] / sqrtf (fabsf (variances[i]) + EPSILON);
    bias[i] = ((stored ? stored[i] : 0) - means[i]) * factor + batch.bias[i];
    for (gsize tap = 0; tap < model->taps; tap++)
      weights[tap * width + i] *= factor;
  }
  return (RlxDepthwise){
    weights, bias, RLX_ACTIVATION_SILU, .bands = 1, .taps = model->taps, .band_taps = 1, .stride = 1
  };
}

static RlxTensor
convolution (RlxPlan *plan, const Conformer *model, RlxTensor x)
{
  RlxProduct glu = read_glu (model, "conv.pointwise_conv1");
  RlxTensor gated = rlx_add_product (plan, norm (plan, model, "norm_conv", x), glu, RLX_NO_TENSOR);
  RlxDepthwise depthwise = read_depthwise (model);
  depthwise.past = rlx_plan_ring (plan, model->taps / 2, x.width);
  RlxTensor mixed = rlx_plan_depthwise (plan, gated, &depthwise);
  rlx_plan_keep (plan, gated, depthwise.past);
  return rlx_add_product (plan, mixed,
                          rlx_read_linear (model->checkpoint, "conv.pointwise_conv2", x.width,
                                           x.width, model->has_convolution_biases),
                          x);
}

static RlxTensor
encoder (RlxPlan *plan, RlxCheckpoint *checkpoint)
{
  rlx_checkpoint_enter_section (checkpoint, "encoder_config");
  Conformer model = read_config (checkpoint);
  stem (rlx_plan_add_part (plan, plan->format->unquantized), &model);
  RlxTensor x =
      rlx_plan_features (plan, &(RlxFeaturesInput){ model.width, 1, 0, RLX_PARAKEET_MOST_TOKENS });
  for (guint layer = 0; layer < model.layers; layer++) {
    rlx_checkpoint_enter (checkpoint, "encoder.layers.%u.", layer);
    x = feed_forward (plan, &model, "feed_forward1", x);
    x = attention (plan, &model, x);
    x = convolution (plan, &model, x);
    x = feed_forward (plan, &model, "feed_forward2", x);
    x = norm (plan, &model, "norm_out", x);
  }
  rlx_checkpoint_enter_section (checkpoint, NULL);
  rlx_checkpoint_enter (checkpoint, "%s", "");
  return x;
}

static RlxParakeet
read_head (RlxCheckpoint *checkpoint, gboolean is_transducer)
{
  RlxParakeet head = { .vocabulary =
                           rlx_checkpoint_size (checkpoint, "vocab_size", 2, RLX_MAX_WIDTH) };
  head.blank = rlx_checkpoint_size (checkpoint, is_transducer ? "blank_token_id" : "pad_token_id",
                                    0, head.vocabulary - 1);
  if (!is_transducer)
    return head;

  head.lstm_layers = rlx_checkpoint_size (checkpoint, "num_decoder_layers", 1, MOST_LSTM_LAYERS);
  head.most_symbols = rlx_checkpoint_optional_size (checkpoint, "max_symbols_per_step", 10, 100);
  const cJSON *list = rlx_json_get (rlx_checkpoint_config (checkpoint), "durations");
  const cJSON *item = cJSON_IsArray (list) ? list->child : NULL;
  for (guint64 frames = 0; item && head.duration_count < RLX_MAX_DURATIONS
                           && rlx_json_to_size (item, RLX_PARAKEET_REACH, &frames);
       item = item->next)
    head.durations[head.duration_count++] = frames;
  if (item || !head.duration_count)
    rlx_checkpoint_refuse (checkpoint, "\"durations\" must list 1 to %d numbers of frames",
                           RLX_MAX_DURATIONS);
  return head;
}

RlxParakeet
rlx_parakeet_read_head (RlxModel *model)
{
  return read_head (model->checkpoint, model->plan->parts->len > RLX_PARAKEET_JOINT);
}

RlxTask
rlx_build_parakeet_ctc (RlxPlan *plan, RlxCheckpoint *checkpoint,
                        G_GNUC_UNUSED const RlxOptions *options)
{
  RlxTensor x = encoder (plan, checkpoint);
  guint vocabulary = read_head (checkpoint, FALSE).vocabulary;
  rlx_add_product (plan, x, rlx_read_biased_product (checkpoint, "ctc_head", vocabulary, x.width),
                   RLX_NO_TENSOR);
  return RLX_TASK_TRANSCRIBE_PARAKEET;
}

/* The side is "ih" for the layer's input, or "hh" for its own last output. */
static RlxProduct
read_gates (RlxCheckpoint *checkpoint, const char *side, guint layer, guint width)
{
  g_autofree char *weight = g_strdup_printf (".weight_%s_l%u", side, layer);
  g_autofree char *bias = g_strdup_printf (".bias_%s_l%u", side, layer);
  RlxProduct gates = { .weights = rlx_checkpoint_named_matrix (checkpoint, "decoder.lstm", weight,
                                                               4 * width, width) };
  gates.bias = rlx_checkpoint_vector (checkpoint, "decoder.lstm", bias, 4 * width);
  return gates;
}

/* The transducer is a small share of the weights, and decides each token, so it keeps 8 bits. */
static void
add_one_row_part (RlxPlan *whole, guint width, const RlxLinear *linear)
{
  RlxPlan *part = rlx_plan_add_part (whole, whole->format == RLX_INT4 ? RLX_INT8 : whole->format);
  rlx_plan_linear (part, rlx_plan_features (part, &(RlxFeaturesInput){ width, 1, 0, 1 }), linear);
}

RlxTask
rlx_build_parakeet_tdt (RlxPlan *plan, RlxCheckpoint *checkpoint,
                        G_GNUC_UNUSED const RlxOptions *options)
{
  RlxTensor x = encoder (plan, checkpoint);
  RlxParakeet head = read_head (checkpoint, TRUE);
  guint width = rlx_checkpoint_width (checkpoint, "decoder_hidden_size");
  require_activation (checkpoint, "hidden_act", "relu");
  rlx_add_product (plan, x,
                   rlx_read_biased_product (checkpoint, "encoder_projector", width, x.width),
                   RLX_NO_TENSOR);
  add_one_row_part (plan, width,
                    &(RlxLinear){ .products = { rlx_read_biased_product (
                                      checkpoint, "joint.head",
                                      head.vocabulary + head.duration_count, width) } });

  RlxPlan *embedding = rlx_plan_add_part (plan, rlx_plan_part (plan, RLX_PARAKEET_JOINT)->format);
  RlxEmbed tokens = { .table = rlx_checkpoint_matrix (checkpoint, "decoder.embedding",
                                                      head.vocabulary, width) };
  rlx_add_product (embedding, rlx_plan_embed (embedding, &tokens),
                   read_gates (checkpoint, "ih", 0, width), RLX_NO_TENSOR);
  for (guint layer = 0; layer < head.lstm_layers; layer++) {
    RlxLinear linear = { .products = { read_gates (checkpoint, "hh", layer, width) } };
    linear.products[1] =
        layer + 1 < head.lstm_layers
            ? read_gates (checkpoint, "ih", layer + 1, width)
            : rlx_read_biased_product (checkpoint, "decoder.decoder_projector", width, width);
    add_one_row_part (plan, width, &linear);
  }
  return RLX_TASK_TRANSCRIBE_PARAKEET;
}
