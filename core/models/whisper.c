/* Whisper's plan, in transformers' layout. To embed, a window takes only its own positions, so a
 * short one needs no padding to 30 seconds. */
#include <math.h>

#include "models/model.h"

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

static RlxLinear
read_qkv (RlxCheckpoint *checkpoint, guint width)
{
  RlxLinear qkv = { 0 };
  qkv.products[0] = rlx_read_biased_product (checkpoint, "self_attn.q_proj", width, width);
  qkv.products[1] = rlx_read_product (checkpoint, "self_attn.k_proj", width, width);
  qkv.products[2] = rlx_read_biased_product (checkpoint, "self_attn.v_proj", width, width);
  return qkv;
}

static RlxTensor
feed_forward (RlxPlan *plan, const Whisper *whisper, RlxTensor x)
{
  RlxProduct up =
      rlx_read_biased_product (whisper->checkpoint, "fc1", whisper->inner_width, x.width);
  up.activation = whisper->activation;
  RlxTensor inner =
      rlx_add_product (plan, norm (plan, whisper, "final_layer_norm", x), up, RLX_NO_TENSOR);
  return rlx_add_dense (plan, whisper->checkpoint, "fc2", inner, x);
}

static RlxTensor
encoder_layer (RlxPlan *plan, const Whisper *whisper, RlxTensor x)
{
  RlxLinear qkv = read_qkv (whisper->checkpoint, x.width);
  RlxTensor mixed = rlx_add_attention (plan, norm (plan, whisper, "self_attn_layer_norm", x), &qkv,
                                       whisper->heads);
  x = rlx_add_dense (plan, whisper->checkpoint, "self_attn.out_proj", mixed, x);
  return feed_forward (plan, whisper, x);
}

static RlxAttention
attention_of (const Whisper *whisper)
{
  return (
      RlxAttention){ .heads = { whisper->heads, whisper->heads, whisper->width / whisper->heads },
                     .scale = sqrtf ((float) whisper->heads / (float) whisper->width) };
}

/* In the encoder's plan: one decoder layer's keys and values of the sound. */
static RlxCache
store_sound (RlxPlan *plan, const Whisper *whisper, RlxTensor sound)
{
  RlxCheckpoint *checkpoint = whisper->checkpoint;
  RlxLinear kv = { 0 };
  kv.products[0] = rlx_read_product (checkpoint, "encoder_attn.k_proj", sound.width, sound.width);
  kv.products[1] =
      rlx_read_biased_product (checkpoint, "encoder_attn.v_proj", sound.width, sound.width);
  return rlx_plan_store (plan, rlx_plan_linear (plan, sound, &kv),
                         (RlxHeads){ 0, whisper->heads, sound.width / whisper->heads });
}

/* Adds the scores of the aligning heads to the results. */
static RlxTensor
decoder_layer (RlxPlan *plan, const Whisper *whisper, RlxCache sound, guint32 aligning, RlxTensor x,
               GArray *results)
{
  RlxCheckpoint *checkpoint = whisper->checkpoint;
  RlxAttention self = attention_of (whisper), cross = self;
  RlxLinear linear = read_qkv (checkpoint, x.width);
  RlxTensor qkv = rlx_plan_linear (plan, norm (plan, whisper, "self_attn_layer_norm", x), &linear);
  rlx_plan_store (plan, qkv, self.heads);
  self.ahead = 1;
  x = rlx_add_dense (plan, checkpoint, "self_attn.out_proj", rlx_plan_attention (plan, qkv, &self),
                     x);

  RlxProduct asking = rlx_read_biased_product (checkpoint, "encoder_attn.q_proj", x.width, x.width);
  RlxTensor query = rlx_add_product (plan, norm (plan, whisper, "encoder_attn_layer_norm", x),
                                     asking, RLX_NO_TENSOR);
  if (aligning) {
    RlxTensor scores =
        rlx_plan_scores (plan, query, &(RlxScores){ cross.heads, aligning, cross.scale, sound });
    g_array_append_val (results, scores);
  }
  cross.cache = sound;
  cross.is_cross = TRUE;
  x = rlx_add_dense (plan, checkpoint, "encoder_attn.out_proj",
                     rlx_plan_attention (plan, query, &cross), x);
  return feed_forward (plan, whisper, x);
}

gboolean
rlx_whisper_add_decoder (RlxModel *model, GError **error)
{
  RlxCheckpoint *checkpoint = model->checkpoint;
  RlxPlan *encoder = model->plan, *plan = rlx_plan_add_part (encoder, encoder->format);
  RlxTensor sound = rlx_plan_result (encoder);
  Whisper whisper = { .checkpoint = checkpoint, .width = sound.width };
  whisper.inner_width = rlx_checkpoint_width (checkpoint, "decoder_ffn_dim");
  whisper.heads = rlx_read_head_count (checkpoint, "decoder_attention_heads", whisper.width);
  whisper.activation = rlx_read_activation (checkpoint, "activation_function", "gelu");
  guint layers = rlx_checkpoint_size (checkpoint, "decoder_layers", 1, RLX_MAX_LAYERS);
  guint vocabulary = rlx_checkpoint_size (checkpoint, "vocab_size", 4, RLX_MAX_TABLE_ROWS);
  encoder->context =
      rlx_checkpoint_size (checkpoint, "max_source_positions", 100, RLX_MAX_POSITIONS);
  plan->context = rlx_checkpoint_size (checkpoint, "max_target_positions", 32, RLX_MAX_POSITIONS);
  if (whisper.width / whisper.heads % 8 || encoder->context % 4)
    rlx_checkpoint_refuse (checkpoint, "a decoder head's size must be a multiple of 8, and "
                                       "max_source_positions one of 4");

  const char *root = "model.decoder.";
  rlx_checkpoint_enter (checkpoint, "%s", root);
  RlxEmbed tokens = { .table = rlx_checkpoint_matrix (checkpoint, "embed_tokens", vocabulary,
                                                      sound.width),
                      .position_count = plan->context };
  tokens.positions =
      rlx_checkpoint_vector (checkpoint, "embed_positions", ".weight", plan->context * sound.width);
  RlxTensor x = rlx_plan_embed (plan, &tokens);
  g_autoptr (GArray) results = g_array_new (FALSE, FALSE, sizeof (RlxTensor));
  for (guint layer = 0; layer < layers; layer++) {
    rlx_checkpoint_enter (checkpoint, "%slayers.%u.", root, layer);
    x = decoder_layer (plan, &whisper, store_sound (encoder, &whisper, sound),
                       model->whisper.aligning[layer], x, results);
  }
  /* The encoder's work is in the caches, so as little as can be comes back from it. */
  rlx_plan_pool (encoder, sound, RLX_POOL_FIRST);

  rlx_checkpoint_enter (checkpoint, "%s", root);
  x = norm (plan, &whisper, "layer_norm", rlx_plan_pool (plan, x, RLX_POOL_LAST));
  rlx_checkpoint_enter (checkpoint, "%s", "");
  RlxProduct head = { .weights = tokens.table };
  if (!rlx_json_boolean (rlx_checkpoint_config (checkpoint), "tie_word_embeddings", TRUE))
    head = rlx_read_product (checkpoint, "proj_out", vocabulary, x.width);
  RlxTensor logits = rlx_add_product (plan, x, head, RLX_NO_TENSOR);
  g_array_append_val (results, logits);
  rlx_plan_join_results (plan, &g_array_index (results, RlxTensor, 0), results->len);
  return rlx_checkpoint_verify (checkpoint, error);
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

  rlx_checkpoint_enter (checkpoint, "%s", "");
  gboolean has_decoder =
      options->random_weights
      || rlx_checkpoint_has (checkpoint, "model.decoder.embed_tokens", ".weight");
  return rlx_whisper_decodes (options) && has_decoder ? RLX_TASK_TRANSCRIBE_WHISPER
                                                      : RLX_TASK_EMBED_AUDIO;
}
