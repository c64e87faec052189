#include "models/model.h"

#include "base/common.h"
#include "models/tasks.h"
#include "rlx.h"

const RlxFormat *
rlx_model_format (const RlxModel *model, const RlxOptions *options)
{
  const RlxFormat *packed = rlx_checkpoint_packed_format (model->checkpoint);
  if (packed && options->precision == RLX_PRECISION_AUTO)
    return packed;
  return rlx_runner_format (model->runner, options->precision,
                            rlx_suits_int8 (model->checkpoint, options));
}

static gboolean
build_plan (RlxModel *model, const RlxOptions *options, gboolean reads_weights, GError **error)
{
  RlxCheckpoint *checkpoint = model->checkpoint;
  const RlxFamily *family = rlx_find_family (checkpoint);
  if (!rlx_checkpoint_verify (checkpoint, error))
    return FALSE;
  if (reads_weights) {
    if (!rlx_checkpoint_open_weights (checkpoint, error))
      return FALSE;
  }

  model->plan = rlx_plan_new (model->format);
  model->task = family->build (model->plan, checkpoint, options);
  if (!rlx_checkpoint_verify (checkpoint, error))
    return FALSE;

  RlxTaskStepFunc end_plan = rlx_task_info (model->task)->end_plan;
  if (end_plan) {
    if (!end_plan (model, options, error))
      return FALSE;
  }
  if (model->format == RLX_INT4)
    rlx_plan_round_tables (model->plan);
  rlx_plan_finish (model->plan);
  return TRUE;
}

gboolean
rlx_model_load (RlxModel *model, const RlxOptions *options, const gint *cancelled, GError **error)
{
  model->has_random_weights = options->random_weights;
  if (!rlx_loading_may_go_on (cancelled, error))
    return FALSE;
  if (!build_plan (model, options, !options->random_weights, error))
    return FALSE;
  if (!rlx_loading_may_go_on (cancelled, error))
    return FALSE;
  if (!rlx_task_info (model->task)->read_rest (model, options, error))
    return FALSE;
  model->loaded = rlx_loaded_plan_new (model->runner, model->plan, cancelled, error);
  g_clear_pointer (&model->computed_weights, g_free);
  /* Reading one tensor maps in its neighbours, which may have been given back already. */
  rlx_checkpoint_release (model->checkpoint);
  return model->loaded != NULL;
}

gboolean
rlx_model_rehearse (RlxModel *model, const RlxOptions *options, GError **error)
{
  rlx_checkpoint_use_zeros (model->checkpoint);
  model->format = rlx_model_format (model, options);
  if (!build_plan (model, options, FALSE, error))
    return FALSE;
  return rlx_task_info (model->task)->read_rest (model, options, error);
}

void
rlx_model_clear (RlxModel *model)
{
  g_clear_pointer (&model->loaded, rlx_loaded_plan_free);
  g_clear_pointer (&model->plan, rlx_plan_free);
  g_clear_pointer (&model->tokenizer, rlx_tokenizer_free);
  g_clear_pointer (&model->checkpoint, rlx_checkpoint_free);
  g_clear_pointer (&model->spellings, rlx_spellings_free);
  g_clear_pointer (&model->lexicon, rlx_lexicon_free);
  g_clear_pointer (&model->ctc, rlx_ctc_free);
  g_clear_pointer (&model->computed_weights, g_free);
  rlx_whisper_clear (&model->whisper);
  rlx_front_end_clear (&model->front_end);
  rlx_sentence_config_clear (&model->sentences);
  g_clear_pointer (&model->dense_modules, g_ptr_array_unref);
  g_clear_pointer (&model->end_tokens, g_array_unref);
  g_clear_pointer (&model->folder, g_free);
  g_clear_pointer (&model->name, g_free);
}

gboolean
rlx_model_reads_audio (const RlxModel *model)
{
  g_return_val_if_fail (model != NULL, FALSE);
  return !rlx_plan_reads_ids (model->plan);
}

gboolean
rlx_model_generates (const RlxModel *model)
{
  g_return_val_if_fail (model != NULL, FALSE);
  return model->task == RLX_TASK_GENERATE;
}

gboolean
rlx_model_require (const RlxModel *model, RlxTask task, GError **error)
{
  const RlxTaskInfo *wanted = rlx_task_info (task);
  if (model->task != task)
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED,
                     "model \"%s\" %s; choose one that %s, such as %s", model->name,
                     rlx_task_info (model->task)->work, wanted->work, wanted->example);
  if (model->has_random_weights)
    return rlx_fail (error, RLX_ERROR_SETTING,
                     "model \"%s\" has random weights, which serve only for timing", model->name);
  return TRUE;
}

gboolean
rlx_model_require_numbers (const RlxModel *model, const float *values, gsize count, GError **error)
{
  if (!rlx_are_finite (values, count))
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     "model \"%s\" gave a value that is not a number; check its weights, or try "
                     "precision f32",
                     model->name);
  return TRUE;
}

gboolean
rlx_model_require_encoder (const RlxModel *model, gboolean of_audio, GError **error)
{
  g_return_val_if_fail (model != NULL, FALSE);
  return rlx_model_require (model, of_audio ? RLX_TASK_EMBED_AUDIO : RLX_TASK_EMBED, error);
}
