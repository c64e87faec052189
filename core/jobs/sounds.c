#include "jobs/sounds.h"

#include "audio/queue.h"
#include "base/common.h"
#include "rlx.h"

static gboolean
run_step (const RlxModel *model, RlxStream *stream, const RlxSound *const *sounds, guint count,
          GArray *rows, GError **error)
{
  RlxTensor result = rlx_plan_result (model->plan);
  gboolean is_pooled = rlx_plan_storage (model->plan, result)->rows == RLX_ROWS_SEQUENCES;
  g_autoptr (GArray) input = g_array_new (FALSE, FALSE, sizeof (float));
  g_autofree guint *lengths = g_new (guint, count);
  g_autofree guint *extents = g_new (guint, count);
  guint first = rows->len;
  for (guint i = 0; i < count; i++) {
    lengths[i] = rlx_front_end_tokens (&model->front_end, sounds[i]->count);
    if (lengths[i] > model->plan->most_tokens)
      return rlx_fail (error, RLX_ERROR_SETTING,
                       "model \"%s\" takes at most %u ms of sound at once; shorten the window",
                       model->name,
                       model->plan->most_tokens * RLX_SAMPLES_A_TOKEN / RLX_SAMPLES_A_MILLISECOND);
    extents[i] = rlx_front_end_run (&model->front_end, sounds[i]->samples, sounds[i]->count, input);
    g_array_set_size (rows, rows->len + (is_pooled ? 1 : lengths[i]) * result.width);
  }
  RlxWork work = { .input = input->data,
                   .lengths = lengths,
                   .extents = extents,
                   .sequence_count = count,
                   .result = &g_array_index (rows, float, first) };
  if (!rlx_stream_run (stream, &work, error))
    return FALSE;
  return rlx_model_require_numbers (model, work.result, rows->len - first, error);
}

GArray *
rlx_encode_sounds (const RlxModel *model, RlxStream *stream, const RlxSound *const *sounds,
                   guint count, GError **error)
{
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (float));
  for (guint first = 0, end = 0; first < count; first = end) {
    for (guint tokens = 0; end < count; end++) {
      tokens += rlx_front_end_tokens (&model->front_end, sounds[end]->count) + model->plan->margin;
      if (end > first && tokens > rlx_batch_tokens (model->loaded))
        break;
    }
    if (!run_step (model, stream, sounds + first, end - first, rows, error))
      return NULL;
  }
  return g_steal_pointer (&rows);
}
