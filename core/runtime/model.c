#include "runtime/model.h"

#include <glib/gstdio.h>
#include <stdint.h>

#include "base/common.h"
#include "files/locate.h"
#include "rlx.h"
#include "runtime/runners.h"

static GMutex open_lock;
static GSList *open_models;

static void
free_model (RlxModel *model)
{
  g_clear_pointer (&model->lane, rlx_lane_free);
  rlx_runners_release (model->runner);
  g_clear_pointer (&model->plan, rlx_plan_free);
  g_clear_pointer (&model->tokenizer, rlx_tokenizer_free);
  g_clear_pointer (&model->checkpoint, rlx_checkpoint_free);
  g_clear_pointer (&model->spellings, rlx_spellings_free);
  g_clear_pointer (&model->ctc, rlx_ctc_free);
  rlx_front_end_clear (&model->front_end);
  rlx_sentence_config_clear (&model->sentences);
  g_clear_pointer (&model->dense_modules, g_ptr_array_unref);
  g_clear_pointer (&model->end_tokens, g_array_unref);
  g_free (model->key);
  g_free (model->folder);
  g_free (model->name);
  g_free (model);
}

static guint
bits_of (const RlxModel *model, const RlxOptions *options)
{
  return rlx_runner_bits (model->runner, options->precision,
                          rlx_suits_int8 (model->checkpoint, options));
}

static gboolean
add_pooling (RlxModel *model, RlxPoolingMode mode, GError **error)
{
  static const RlxPooling poolings[] = { [RLX_POOLING_MEAN] = RLX_POOL_MEAN,
                                         [RLX_POOLING_CLS] = RLX_POOL_FIRST,
                                         [RLX_POOLING_LAST] = RLX_POOL_LAST };
  const GPtrArray *folders = model->sentences.dense_folders;
  rlx_plan_pool (model->plan, rlx_plan_result (model->plan),
                 mode ? poolings[mode] : model->sentences.pooling);
  model->dense_modules = g_ptr_array_new_with_free_func ((GDestroyNotify) rlx_checkpoint_free);
  for (guint i = 0; folders && i < folders->len; i++) {
    RlxCheckpoint *dense = rlx_checkpoint_new (folders->pdata[i], error);
    if (!dense)
      return FALSE;
    g_ptr_array_add (model->dense_modules, dense);
    if (!rlx_checkpoint_open_weights (dense, error))
      return FALSE;
    rlx_build_dense_module (model->plan, dense);
    if (!rlx_checkpoint_verify (dense, error))
      return FALSE;
  }
  return TRUE;
}

static void
add_end_tokens (RlxModel *model, const cJSON *config)
{
  const cJSON *ids = rlx_json_get (config, "eos_token_id");
  for (const cJSON *id = cJSON_IsArray (ids) ? ids->child : ids; id;
       id = id == ids ? NULL : id->next) {
    guint64 value = 0;
    if (rlx_json_to_size (id, rlx_plan_input (model->plan)->table.rows - 1, &value))
      g_array_append_vals (model->end_tokens, &(guint32){ value }, 1);
  }
}

static gboolean
read_end_tokens (RlxModel *model, GError **error)
{
  g_autoptr (cJSON) generation =
      rlx_json_read_optional (model->folder, "generation_config.json", error);
  model->end_tokens = g_array_new (FALSE, FALSE, sizeof (guint32));
  add_end_tokens (model, generation);
  if (!model->end_tokens->len)
    add_end_tokens (model, rlx_checkpoint_config (model->checkpoint));
  return generation != NULL;
}

static gboolean
build_plan (RlxModel *model, const RlxOptions *options, GError **error)
{
  gboolean random_weights = options->random_weights;
  RlxCheckpoint *checkpoint = model->checkpoint;
  RlxFamilyFunc build = rlx_find_family (checkpoint);
  if (!rlx_checkpoint_verify (checkpoint, error)
      || (!random_weights && !rlx_checkpoint_open_weights (checkpoint, error)))
    return FALSE;
  model->plan = rlx_plan_new (bits_of (model, options));
  model->task = build (model->plan, checkpoint, options);
  if (!rlx_checkpoint_verify (checkpoint, error))
    return FALSE;

  if (model->task == RLX_TASK_EMBED && !random_weights
      && !rlx_sentence_config_read (&model->sentences, model->folder,
                                    rlx_usual_pooling (checkpoint), error))
    return FALSE;
  if ((model->task == RLX_TASK_EMBED || model->task == RLX_TASK_EMBED_AUDIO)
      && options->pooling < RLX_POOLING_NONE && !add_pooling (model, options->pooling, error))
    return FALSE;
  if (model->task == RLX_TASK_GENERATE && options->pooling != RLX_POOLING_NONE)
    rlx_plan_pick (model->plan, rlx_plan_result (model->plan));
  rlx_plan_finish (model->plan);
  return TRUE;
}

static gboolean
load (RlxModel *model, const RlxOptions *options, GError **error)
{
  if (!build_plan (model, options, error))
    return FALSE;
  model->has_random_weights = options->random_weights;
  if (rlx_model_reads_audio (model)) {
    guint mel_bins = model->plan->margin ? 0 : rlx_plan_op (model->plan, 0)->output.width;
    if (!rlx_front_end_init (&model->front_end, options->random_weights ? NULL : model->folder,
                             mel_bins, error))
      return FALSE;
    if (model->task == RLX_TASK_TRANSCRIBE && !options->random_weights
        && !(model->ctc = rlx_ctc_load (model->folder, rlx_plan_result (model->plan).width, error)))
      return FALSE;
  } else if (!options->random_weights
             && (model->task != RLX_TASK_GENERATE || rlx_plan_picks (model->plan))) {
    model->tokenizer =
        rlx_tokenizer_load (model->folder, rlx_plan_input (model->plan)->table.rows, error);
    if (!model->tokenizer || (model->task == RLX_TASK_GENERATE && !read_end_tokens (model, error)))
      return FALSE;
  }
  if (model->task == RLX_TASK_PUNCTUATE && model->tokenizer
      && rlx_file_exists (model->folder, "spellings.txt")) {
    g_autofree char *path = g_build_filename (model->folder, "spellings.txt", NULL);
    if (!(model->spellings = rlx_spellings_read (path, error)))
      return FALSE;
  }
  model->lane = rlx_lane_new (model->runner, model->plan, error);
  return model->lane != NULL;
}

/* Equal for models that can share their weights, by whatever path their folder was named. */
static char *
sharing_key (const RlxModel *model, const RlxOptions *options)
{
  GStatBuf folder = { 0 };
  g_stat (model->folder, &folder);
  return g_strdup_printf (
      "%ju %ju %p %u %d %d %u %d %d %u", (uintmax_t) folder.st_dev, (uintmax_t) folder.st_ino,
      (void *) model->runner, bits_of (model, options), !!options->random_weights, options->pooling,
      options->layer, !!options->transcribe, !!options->generate, options->context);
}

static RlxModel *
open_on_device (const char *name, const RlxOptions *options, GError **error)
{
  g_autofree char *folder = rlx_model_locate (name, error);
  RlxRunner *runner = folder ? rlx_runners_acquire (options, error) : NULL;
  if (!runner)
    return NULL;

  RlxModel *model = g_new (RlxModel, 1);
  *model = (RlxModel){
    .name = g_strdup (name), .folder = g_steal_pointer (&folder), .runner = runner, .users = 1
  };
  if (!(model->checkpoint = rlx_checkpoint_new (model->folder, error))) {
    rlx_explain_model_error (name, error);
    free_model (model);
    return NULL;
  }
  model->key = sharing_key (model, options);

  RLX_LOCK (&open_lock);
  for (GSList *link = open_models; link; link = link->next) {
    RlxModel *same = link->data;
    if (g_str_equal (same->key, model->key)) {
      free_model (model);
      same->users++;
      return same;
    }
  }
  if (!load (model, options, error)) {
    rlx_explain_model_error (name, error);
    free_model (model);
    return NULL;
  }
  open_models = g_slist_prepend (open_models, model);
  return model;
}

RlxModel *
rlx_model_open (const char *name, const RlxOptions *options, GError **error)
{
  RlxOptions chosen = options ? *options : (RlxOptions){ 0 };
  g_autoptr (GError) cause = NULL;
  RlxModel *model = open_on_device (name, &chosen, &cause);
  if (model)
    return model;
  if (!g_error_matches (cause, RLX_ERROR, RLX_ERROR_DEVICE)
      || (chosen.device && !g_str_equal (chosen.device, "auto"))) {
    g_propagate_error (error, g_steal_pointer (&cause));
    return NULL;
  }

  chosen.device = "cpu";
  chosen.notice = NULL;
  model = open_on_device (name, &chosen, error);
  if (model && options && options->notice) {
    g_autofree char *message = g_strdup_printf ("%s; using the CPU", cause->message);
    options->notice (TRUE, message, options->notice_data);
  }
  return model;
}

RlxModel *
rlx_model_ref (RlxModel *model)
{
  RLX_LOCK (&open_lock);
  model->users++;
  return model;
}

void
rlx_model_unref (RlxModel *model)
{
  RLX_LOCK (&open_lock);
  if (--model->users)
    return;
  open_models = g_slist_remove (open_models, model);
  free_model (model);
}

gboolean
rlx_model_reads_audio (const RlxModel *model)
{
  return !rlx_plan_reads_ids (model->plan);
}

gboolean
rlx_model_generates (const RlxModel *model)
{
  return model->task == RLX_TASK_GENERATE;
}

gboolean
rlx_model_require (const RlxModel *model, RlxTask task, GError **error)
{
  static const struct {
    const char *work, *example;
  } tasks[] = {
    [RLX_TASK_EMBED] = { "embeds text", RLX_DEFAULT_TEXT_EMBEDDING_MODEL },
    [RLX_TASK_PUNCTUATE] = { "punctuates text", RLX_DEFAULT_PUNCTUATION_MODEL },
    [RLX_TASK_GENERATE] = { "generates text", "HuggingFaceTB/SmolLM2-135M-Instruct" },
    [RLX_TASK_EMBED_AUDIO] = { "embeds sound", RLX_DEFAULT_AUDIO_EMBEDDING_MODEL },
    [RLX_TASK_TRANSCRIBE] = { "transcribes speech by CTC", RLX_DEFAULT_TRANSCRIPTION_MODEL },
  };
  if (model->task != task)
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED,
                     "model \"%s\" %s; choose one that %s, such as %s", model->name,
                     tasks[model->task].work, tasks[task].work, tasks[task].example);
  return !model->has_random_weights
         || rlx_fail (error, RLX_ERROR_SETTING,
                      "model \"%s\" has random weights, which serve only for timing", model->name);
}

gboolean
rlx_model_require_numbers (const RlxModel *model, const float *values, gsize count, GError **error)
{
  return rlx_are_finite (values, count)
         || rlx_fail (error, RLX_ERROR_DAMAGED,
                      "model \"%s\" gave a value that is not a number; check its weights, or try "
                      "precision f32",
                      model->name);
}

gboolean
rlx_model_require_encoder (const RlxModel *model, gboolean of_audio, GError **error)
{
  return rlx_model_require (model, of_audio ? RLX_TASK_EMBED_AUDIO : RLX_TASK_EMBED, error);
}
