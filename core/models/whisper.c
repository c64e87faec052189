/* Whisper's encoder, in transformers' layout. A window takes only its own positions, so a short one
 * needs no padding to 30 seconds. */
#include "models/family.h"

#define FRAMES_A_TOKEN 2
#define KERNEL 3
#define EPSILON 1e-5F

typedef struct {
  RlxCheckpoint *checkpoint;
  guint width, inner_width, heads;
  RlxActivation activation;
} Whisper;

static RlxTensor
norm (RlxPlan *plan, const Whisper *whisper, const char *module, RlxTensor x)
{
  RlxNorm weights = rlx_read_norm (whisper->checkpoint, module, x.width, EPSILON);
  return rlx_plan_norm (plan, x, &weights);
}

static RlxTensor
convolve (RlxPlan *plan, const Whisper *whisper, const char *module, guint stride, RlxTensor x,
          RlxTensor residual)
{
  RlxProduct product = rlx_read_convolution (whisper->checkpoint, module, ".weight", whisper->width,
                                             x.width, KERNEL);
  product.activation = RLX_ACTIVATION_GELU;
  return rlx_plan_linear (plan, x,
                          &(RlxLinear){ .products = { product },
                                        .residual = residual,
                                        .window = { x.width, stride, KERNEL / 2 } });
}

static RlxTensor
stem (RlxPlan *plan, const Whisper *whisper)
{
  RlxCheckpoint *checkpoint = whisper->checkpoint;
  guint positions = rlx_checkpoint_size (checkpoint, "max_source_positions", 1, RLX_MAX_POSITIONS);
  RlxTensor x = rlx_plan_features (
      plan, &(RlxFeaturesInput){ .width = rlx_checkpoint_width (checkpoint, "num_mel_bins"),
                                 .rows_a_token = FRAMES_A_TOKEN,
                                 .most_tokens = positions });
  RlxEmbed places = { .table.columns = whisper->width, .position_count = positions };
  places.positions =
      rlx_checkpoint_vector (checkpoint, "embed_positions", ".weight", positions * whisper->width);
  x = convolve (plan, whisper, "conv1", 1, x, (RlxTensor){ 0 });
  return convolve (plan, whisper, "conv2", FRAMES_A_TOKEN, x, rlx_plan_embed (plan, &places));
}

static RlxTensor
encoder_layer (RlxPlan *plan, const Whisper *whisper, RlxTensor x)
{
  RlxCheckpoint *checkpoint = whisper->checkpoint;
  RlxLinear qkv = { 0 };
  qkv.products[0] = rlx_read_biased_product (checkpoint, "self_attn.q_proj", x.width, x.width);
  qkv.products[1] = rlx_read_product (checkpoint, "self_attn.k_proj", x.width, x.width);
  qkv.products[2] = rlx_read_biased_product (checkpoint, "self_attn.v_proj", x.width, x.width);
  RlxTensor mixed = rlx_add_attention (plan, norm (plan, whisper, "self_attn_layer_norm", x), &qkv,
                                       whisper->heads);
  x = rlx_add_dense (plan, checkpoint, "self_attn.out_proj", mixed, x);

  RlxProduct up = rlx_read_biased_product (checkpoint, "fc1", whisper->inner_width, x.width);
  up.activation = whisper->activation;
  RlxTensor inner = rlx_plan_linear (plan, norm (plan, whisper, "final_layer_norm", x),
                                     &(RlxLinear){ .products = { up } });
  return rlx_add_dense (plan, checkpoint, "fc2", inner, x);
}

RlxTask
rlx_build_whisper (RlxPlan *plan, RlxCheckpoint *checkpoint, const RlxOptions *options)
{
  Whisper whisper = { .checkpoint = checkpoint };
  whisper.width = rlx_checkpoint_width (checkpoint, "d_model");
  whisper.inner_width = rlx_checkpoint_width (checkpoint, "encoder_ffn_dim");
  whisper.heads = rlx_read_head_count (checkpoint, "encoder_attention_heads", whisper.width);
  whisper.activation = rlx_read_activation (checkpoint, "activation_function", "gelu");
  guint layers = rlx_read_layer_count (checkpoint, "encoder_layers", options);
  const char *root = rlx_checkpoint_has (checkpoint, "model.encoder.conv1", ".weight")
                         ? "model.encoder."
                     : rlx_checkpoint_has (checkpoint, "conv1", ".weight") ? ""
                                                                           : "encoder.";

  rlx_checkpoint_enter (checkpoint, "%s", root);
  RlxTensor x = stem (plan, &whisper);
  for (guint layer = 0; layer < layers; layer++) {
    rlx_checkpoint_enter (checkpoint, "%slayers.%u.", root, layer);
    x = encoder_layer (plan, &whisper, x);
  }
  /* As in transformers' hidden states, only the last layer's are normed. */
  rlx_checkpoint_enter (checkpoint, "%s", root);
  if (layers == rlx_checkpoint_size (checkpoint, "encoder_layers", 1, RLX_MAX_LAYERS))
    norm (plan, &whisper, "layer_norm", x);
  return RLX_TASK_EMBED_AUDIO;
}
