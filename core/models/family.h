/* A family turns a checkpoint into a plan. Faults are left in the checkpoint. */
#pragma once

#include "files/checkpoint.h"
#include "plan/plan.h"

typedef enum {
  RLX_TASK_EMBED,       /* the plan ends with a row for each token, for the caller to pool */
  RLX_TASK_PUNCTUATE,   /* with the logits that RLX_TAGGING_* describe */
  RLX_TASK_GENERATE,    /* with the logits of each sequence's next token */
  RLX_TASK_EMBED_AUDIO, /* as RLX_TASK_EMBED */
  RLX_TASK_TRANSCRIBE,  /* with each frame's CTC logits, of letters */
  RLX_TASK_TRANSCRIBE_PARAKEET, /* as parakeet.h describes */
  RLX_TASK_TRANSCRIBE_WHISPER,  /* as whisper.h describes */
} RlxTask;

#define RLX_MAX_POSITIONS 8192

/* A tagger takes a word a step. It labels that word and each of the lookahead words before it,
 * nearest first, with the logits of four marks and then three cases. */
#define RLX_TAGGING_FORMAT 1
#define RLX_TAGGING_MARKS 4
#define RLX_TAGGING_CASES 3
#define RLX_TAGGING_LOGITS (RLX_TAGGING_MARKS + RLX_TAGGING_CASES)

/* How many of the layers that a setting counts should be built. */
guint rlx_read_layer_count (RlxCheckpoint *checkpoint, const char *key, const RlxOptions *options);

typedef RlxTask (*RlxFamilyFunc) (RlxPlan *plan, RlxCheckpoint *checkpoint,
                                  const RlxOptions *options);

typedef struct {
  const char *type; /* config.json's model_type */
  RlxFamilyFunc build;
  /* Optional: whether build gives RLX_TASK_GENERATE when the options ask for it. */
  gboolean (*generates) (const cJSON *config);
} RlxFamily;

gboolean rlx_llama_is_causal (const cJSON *config);
gboolean rlx_rwkv7_generates (const cJSON *config);

/* Whoever asks for both kinds of head takes any model as it comes, and gets Whisper's encoder. */
static inline gboolean
rlx_whisper_decodes (const RlxOptions *options)
{
  return options->transcribe && !options->generate;
}

RlxTask rlx_build_bert (RlxPlan *plan, RlxCheckpoint *checkpoint, const RlxOptions *options);
RlxTask rlx_build_gla (RlxPlan *plan, RlxCheckpoint *checkpoint, const RlxOptions *options);
RlxTask rlx_build_llama (RlxPlan *plan, RlxCheckpoint *checkpoint, const RlxOptions *options);
RlxTask rlx_build_modernbert (RlxPlan *plan, RlxCheckpoint *checkpoint, const RlxOptions *options);
RlxTask rlx_build_parakeet_ctc (RlxPlan *plan, RlxCheckpoint *checkpoint,
                                const RlxOptions *options);
RlxTask rlx_build_parakeet_tdt (RlxPlan *plan, RlxCheckpoint *checkpoint,
                                const RlxOptions *options);
RlxTask rlx_build_rwkv7 (RlxPlan *plan, RlxCheckpoint *checkpoint, const RlxOptions *options);
RlxTask rlx_build_wav2vec2 (RlxPlan *plan, RlxCheckpoint *checkpoint, const RlxOptions *options);
RlxTask rlx_build_whisper (RlxPlan *plan, RlxCheckpoint *checkpoint, const RlxOptions *options);

/* Adds one of sentence-transformers' Dense modules to the plan's end. */
void rlx_build_dense_module (RlxPlan *plan, RlxCheckpoint *checkpoint);
/* What sentence-transformers pools by, where a folder does not say. */
RlxPooling rlx_usual_pooling (RlxCheckpoint *checkpoint);

/* Whether models of its kind were measured to keep their answers in int8. */
gboolean rlx_suits_int8 (RlxCheckpoint *checkpoint, const RlxOptions *options);

/* The family that config.json names, or NULL. */
const RlxFamily *rlx_family_of (const cJSON *config);
/* The same, but an unknown one is a fault that lists those that are known. */
const RlxFamily *rlx_find_family (RlxCheckpoint *checkpoint);

/* Readers of the modules that families share, as PyTorch names their tensors. */
RlxNorm rlx_read_norm (RlxCheckpoint *checkpoint, const char *module, guint width, float epsilon);
RlxNorm rlx_read_rms_norm (RlxCheckpoint *checkpoint, const char *module, guint width,
                           float epsilon);
RlxNorm rlx_read_unbiased_norm (RlxCheckpoint *checkpoint, const char *module, guint width,
                                float epsilon);
/* One matrix that has the gate's rows and then the factors'. */
RlxProduct rlx_read_merged_gate (RlxCheckpoint *checkpoint, const char *module, guint outputs,
                                 guint inputs);
/* mlp.gate_proj and mlp.up_proj */
RlxProduct rlx_read_gate (RlxCheckpoint *checkpoint, guint outputs, guint inputs);
RlxProduct rlx_read_product (RlxCheckpoint *checkpoint, const char *module, guint outputs,
                             guint inputs);
RlxProduct rlx_read_biased_product (RlxCheckpoint *checkpoint, const char *module, guint outputs,
                                    guint inputs);
/* For a module whose bias depends on a setting. */
RlxProduct rlx_read_linear (RlxCheckpoint *checkpoint, const char *module, guint outputs,
                            guint inputs, gboolean has_bias);
RlxActivation rlx_read_activation (RlxCheckpoint *checkpoint, const char *key,
                                   const char *fallback);
/* With its bias, if it has one. */
RlxProduct rlx_read_convolution (RlxCheckpoint *checkpoint, const char *module, const char *suffix,
                                 guint outputs, guint channels, guint taps);
guint rlx_read_head_count (RlxCheckpoint *checkpoint, const char *key, guint width);

/* Refuses a model whose streams would each have too much recurrent state. */
void rlx_limit_recurrent_state (RlxCheckpoint *checkpoint, guint layers, guint64 floats_a_layer);

/* Refuses each of these settings that is there and not false. The list ends in NULL. */
void rlx_refuse_settings (RlxCheckpoint *checkpoint, const char *const *keys);

/* The products give Q, K and V. */
RlxTensor rlx_add_attention (RlxPlan *plan, RlxTensor x, const RlxLinear *qkv, guint heads);
/* residual + the module's product of x, with its bias */
RlxTensor rlx_add_dense (RlxPlan *plan, RlxCheckpoint *checkpoint, const char *module, RlxTensor x,
                         RlxTensor residual);
/* x times one product's weights, plus a residual if there is one */
RlxTensor rlx_add_product (RlxPlan *plan, RlxTensor x, RlxProduct product, RlxTensor residual);
/* Ends a language model: the last token's row, normed, times lm_head or the embeddings. */
void rlx_add_language_head (RlxPlan *plan, RlxCheckpoint *checkpoint, RlxTensor x,
                            const RlxNorm *norm, gboolean usually_tied);
