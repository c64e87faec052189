#include "models/tasks.h"

static gboolean
add_dense_module (RlxModel *model, const char *folder, GError **error)
{
  RlxCheckpoint *dense = rlx_checkpoint_new (folder, error);
  if (!dense)
    return FALSE;
  g_ptr_array_add (model->dense_modules, dense);
  if (!rlx_checkpoint_open_weights (dense, error))
    return FALSE;
  rlx_build_dense_module (model->plan, dense);
  return rlx_checkpoint_verify (dense, error);
}

static gboolean
add_pooling (RlxModel *model, const RlxOptions *options, GError **error)
{
  static const RlxPooling poolings[] = { [RLX_POOLING_MEAN] = RLX_POOL_MEAN,
                                         [RLX_POOLING_CLS] = RLX_POOL_FIRST,
                                         [RLX_POOLING_LAST] = RLX_POOL_LAST };
  if (options->pooling >= RLX_POOLING_NONE)
    return TRUE;
  rlx_plan_pool (model->plan, rlx_plan_result (model->plan),
                 options->pooling ? poolings[options->pooling] : model->sentences.pooling);

  const GPtrArray *folders = model->sentences.dense_folders;
  model->dense_modules = g_ptr_array_new_with_free_func ((GDestroyNotify) rlx_checkpoint_free);
  for (guint i = 0; folders && i < folders->len; i++)
    if (!add_dense_module (model, folders->pdata[i], error))
      return FALSE;
  return TRUE;
}

static gboolean
add_sentence_modules (RlxModel *model, const RlxOptions *options, GError **error)
{
  if (options->random_weights)
    return add_pooling (model, options, error);
  if (!rlx_sentence_config_read (&model->sentences, model->folder,
                                 rlx_usual_pooling (model->checkpoint), error))
    return FALSE;
  return add_pooling (model, options, error);
}

static gboolean
add_sampling (RlxModel *model, const RlxOptions *options, G_GNUC_UNUSED GError **error)
{
  if (options->pooling != RLX_POOLING_NONE)
    rlx_plan_sample (model->plan, rlx_plan_result (model->plan));
  return TRUE;
}

static gboolean
read_tokenizer (RlxModel *model, const RlxOptions *options, GError **error)
{
  if (options->random_weights)
    return TRUE;
  model->tokenizer =
      rlx_tokenizer_load (model->folder, rlx_plan_input (model->plan)->table.rows, error);
  return model->tokenizer != NULL;
}

static gboolean
read_tokenizer_and_words (RlxModel *model, const RlxOptions *options, GError **error)
{
  if (!read_tokenizer (model, options, error))
    return FALSE;
  if (!options->random_weights && rlx_file_exists (model->folder, "frequencies.tsv")) {
    g_autofree char *frequencies = g_build_filename (model->folder, "frequencies.tsv", NULL);
    model->lexicon = rlx_lexicon_read (frequencies, error);
    if (!model->lexicon)
      return FALSE;
  }
  if (options->random_weights || !rlx_file_exists (model->folder, "spellings.txt"))
    return TRUE;
  g_autofree char *path = g_build_filename (model->folder, "spellings.txt", NULL);
  model->spellings = rlx_spellings_read (path, error);
  return model->spellings != NULL;
}

static void
add_end_token (RlxModel *model, const cJSON *id)
{
  guint64 value = 0;
  if (rlx_json_to_size (id, rlx_plan_input (model->plan)->table.rows - 1, &value))
    g_array_append_vals (model->end_tokens, &(guint32){ value }, 1);
}

/* The setting is one id, or a list of them. */
static void
add_end_tokens (RlxModel *model, const cJSON *config)
{
  const cJSON *ids = rlx_json_get (config, "eos_token_id");
  add_end_token (model, ids);
  for (const cJSON *id = cJSON_IsArray (ids) ? ids->child : NULL; id; id = id->next)
    add_end_token (model, id);
}

static gboolean
read_tokenizer_and_end_tokens (RlxModel *model, const RlxOptions *options, GError **error)
{
  if (options->random_weights || !rlx_plan_samples (model->plan))
    return TRUE;
  if (!read_tokenizer (model, options, error))
    return FALSE;
  g_autoptr (cJSON) generation =
      rlx_json_read_optional (model->folder, "generation_config.json", error);
  if (!generation)
    return FALSE;
  model->end_tokens = g_array_new (FALSE, FALSE, sizeof (guint32));
  add_end_tokens (model, generation);
  if (!model->end_tokens->len)
    add_end_tokens (model, rlx_checkpoint_config (model->checkpoint));
  return TRUE;
}

static gboolean
read_front_end (RlxModel *model, const RlxOptions *options, GError **error)
{
  /* Only a model that reads the waveform itself has a margin. */
  guint mel_bins = model->plan->margin ? 0 : rlx_plan_op (model->plan, 0)->output.width;
  return rlx_front_end_init (&model->front_end, options->random_weights ? NULL : model->folder,
                             RLX_MEL_WHISPER, mel_bins, error);
}

static gboolean
read_front_end_and_ctc (RlxModel *model, const RlxOptions *options, GError **error)
{
  if (!read_front_end (model, options, error))
    return FALSE;
  if (options->random_weights)
    return TRUE;
  model->ctc = rlx_ctc_load (model->folder, rlx_plan_result (model->plan).width, error);
  return model->ctc != NULL;
}

static gboolean
read_parakeet (RlxModel *model, const RlxOptions *options, GError **error)
{
  const RlxPlan *stem = rlx_plan_part (model->plan, RLX_PARAKEET_STEM);
  model->parakeet = rlx_parakeet_read_head (model);
  if (!rlx_front_end_init (&model->front_end, options->random_weights ? NULL : model->folder,
                           RLX_MEL_PARAKEET, stem->input_size / RLX_PARAKEET_PATCH / 2, error))
    return FALSE;
  if (!options->random_weights) {
    model->tokenizer = rlx_tokenizer_load (model->folder, model->parakeet.vocabulary, error);
    if (!model->tokenizer)
      return FALSE;
  }
  model->computed_weights = rlx_parakeet_fill_positions (model, error);
  return model->computed_weights != NULL;
}

static gboolean
add_whisper_decoder (RlxModel *model, G_GNUC_UNUSED const RlxOptions *options, GError **error)
{
  if (!rlx_whisper_read_tokens (model, error))
    return FALSE;
  return rlx_whisper_add_decoder (model, error);
}

static gboolean
read_whisper (RlxModel *model, const RlxOptions *options, GError **error)
{
  const RlxPlan *decoder = rlx_plan_part (model->plan, RLX_WHISPER_DECODER);
  if (!read_front_end (model, options, error))
    return FALSE;
  if (options->random_weights)
    return TRUE;
  model->tokenizer =
      rlx_tokenizer_load (model->folder, rlx_plan_input (decoder)->table.rows, error);
  return model->tokenizer != NULL;
}

const RlxTaskInfo *
rlx_task_info (RlxTask task)
{
  static const RlxTaskInfo tasks[] = {
    [RLX_TASK_EMBED] = { "embeds text", RLX_DEFAULT_TEXT_EMBEDDING_MODEL, add_sentence_modules,
                         read_tokenizer },
    [RLX_TASK_PUNCTUATE] = { "punctuates text", RLX_DEFAULT_PUNCTUATION_MODEL, NULL,
                             read_tokenizer_and_words },
    [RLX_TASK_GENERATE] = { "generates text", "HuggingFaceTB/SmolLM2-135M-Instruct", add_sampling,
                            read_tokenizer_and_end_tokens },
    [RLX_TASK_EMBED_AUDIO] = { "embeds sound", RLX_DEFAULT_AUDIO_EMBEDDING_MODEL, add_pooling,
                               read_front_end },
    [RLX_TASK_TRANSCRIBE] = { "transcribes speech", RLX_DEFAULT_TRANSCRIPTION_MODEL, NULL,
                              read_front_end_and_ctc },
    [RLX_TASK_TRANSCRIBE_PARAKEET] = { "transcribes speech", "nvidia/parakeet-ctc-0.6b", NULL,
                                       read_parakeet },
    [RLX_TASK_TRANSCRIBE_WHISPER] = { "transcribes speech", "openai/whisper-base",
                                      add_whisper_decoder, read_whisper },
  };
  return &tasks[task];
}
