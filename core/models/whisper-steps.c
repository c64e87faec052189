/* Takes sound through Whisper's encoder, and tokens through its decoder. */
#include <string.h>

#include "models/logits.h"
#include "models/model.h"

gboolean
rlx_whisper_encode (const RlxModel *model, RlxStream *stream, const float *samples, gsize count,
                    GError **error)
{
  const RlxFrontEnd *front_end = &model->front_end;
  guint tokens = model->plan->most_tokens, frames = 2 * tokens;
  gsize window = (gsize) frames * RLX_MEL_HOP, values = (gsize) frames * front_end->mel_bins;
  g_autofree float *padded = g_new0 (float, window);
  g_autofree float *features = g_new0 (float, values);
  g_autofree float *unused = g_new (float, rlx_plan_result (model->plan).width);
  memcpy (padded, samples, MIN (count, window) * sizeof (float));
  rlx_mel_powers (front_end->log_mel, padded, window, 0,
                  MIN (frames, (count + RLX_MEL_WINDOW) / RLX_MEL_HOP), features);
  rlx_mel_scale_for_whisper (features, values);

  rlx_stream_reset (stream);
  RlxWork work = { .input = features,
                   .lengths = &tokens,
                   .extents = &frames,
                   .sequence_count = 1,
                   .no_commit = TRUE,
                   .result = unused };
  return rlx_stream_run (stream, &work, error);
}

void
rlx_whisper_step_clear (RlxWhisperStep *step)
{
  g_free (step->row);
}

gboolean
rlx_whisper_decode (const RlxModel *model, RlxStream *stream, const guint32 *tokens, guint count,
                    RlxWhisperStep *step, GError **error)
{
  guint width = rlx_plan_result (rlx_plan_part (model->plan, RLX_WHISPER_DECODER)).width;
  if (!step->row) {
    step->scores = step->row = g_new (float, width);
    step->logits = step->row + (gsize) model->whisper.alignment_heads * model->plan->context;
  }
  RlxWork work = { .input = tokens,
                   .lengths = &count,
                   .sequence_count = 1,
                   .result = step->row,
                   .part = RLX_WHISPER_DECODER };
  if (!rlx_stream_run (stream, &work, error))
    return FALSE;
  /* A value that is not a number would have reached every logit. */
  return rlx_model_require_numbers (model, step->logits, 1, error);
}

static void
suppress (const GArray *tokens, float *logits)
{
  for (guint i = 0; i < tokens->len; i++)
    logits[g_array_index (tokens, guint32, i)] = -G_MAXFLOAT;
}

guint32
rlx_whisper_choose (const RlxWhisper *whisper, float *logits, gboolean is_first, float *probability)
{
  suppress (whisper->suppressed, logits);
  if (is_first)
    suppress (whisper->not_at_first, logits);
  guint32 token = rlx_likeliest (logits, whisper->end + 1);
  *probability = rlx_probability (logits, whisper->end + 1, token);
  return token;
}
