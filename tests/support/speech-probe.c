/* Shows the Python tests what the speech models work out. Both read f32 samples.
 *
 *   speech-probe MODEL DEVICE PRECISION KEPT           Parakeet's rows. Those after the first KEPT
 *                                                      come from a second step, through the rings.
 *   speech-probe MODEL DEVICE PRECISION STEPS TOKEN... Whisper's greedy steps after a prompt. Each
 *                                                      is its scores, its logits and its choice.
 */
#include <stdio.h>

#include "runtime/model.h"

static gboolean
run_parakeet (const RlxModel *model, RlxStream *stream, const float *samples, gsize count,
              guint kept, GError **error)
{
  guint tokens = count / RLX_PARAKEET_SAMPLES_A_TOKEN;
  gsize frames = (gsize) tokens * RLX_PARAKEET_FRAMES_A_TOKEN, bins = model->front_end.mel_bins;
  gsize row_bytes = rlx_plan_result (model->plan).width * sizeof (float);
  g_autofree float *features = g_new (float, frames *bins);
  rlx_mel_powers (model->front_end.log_mel, samples, count, 0, frames, features);
  rlx_parakeet_standardize (features, frames, bins, frames, features);
  RlxParakeetChunk chunk = { .features = features, .tokens = tokens, .kept = kept };
  g_autofree float *first = rlx_parakeet_encode (model, stream, &chunk, error);
  if (!first)
    return FALSE;
  fwrite (first, row_bytes, kept, stdout);

  chunk = (RlxParakeetChunk){ features + (gsize) (kept - 1) * RLX_PARAKEET_FRAMES_A_TOKEN * bins,
                              .has_lead = TRUE, .tokens = tokens - kept };
  g_autofree float *rest = rlx_parakeet_encode (model, stream, &chunk, error);
  if (rest)
    fwrite (rest, row_bytes, chunk.tokens, stdout);
  return rest != NULL;
}

static gboolean
run_whisper (const RlxModel *model, RlxStream *stream, guint steps, char **prompt, GError **error)
{
  g_autoptr (GArray) tokens = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_auto (RlxWhisperStep) step = { 0 };
  for (; *prompt; prompt++)
    g_array_append_vals (tokens, &(guint32){ g_ascii_strtoull (*prompt, NULL, 10) }, 1);
  for (guint32 i = 0, token = RLX_NO_TOKEN; i < steps && token != model->whisper.end; i++) {
    float probability = 0;
    if (!rlx_whisper_decode (model, stream, i ? &token : &g_array_index (tokens, guint32, 0),
                             i ? 1 : tokens->len, &step, error))
      return FALSE;
    fwrite (step.row, sizeof (float),
            rlx_plan_result (rlx_plan_part (model->plan, RLX_WHISPER_DECODER)).width, stdout);
    token = rlx_whisper_choose (&model->whisper, step.logits, i == 0, &probability);
    fwrite (&(float){ (float) token }, sizeof (float), 1, stdout);
  }
  return TRUE;
}

static gboolean
run (char **arguments, const float *samples, gsize count, GError **error)
{
  RlxOptions options = { .device = arguments[1],
                         .transcribe = TRUE,
                         .precision = g_str_equal (arguments[2], "f32")    ? RLX_PRECISION_F32
                                      : g_str_equal (arguments[2], "int4") ? RLX_PRECISION_INT4
                                                                           : RLX_PRECISION_F16 };
  guint number = g_ascii_strtoull (arguments[3], NULL, 10);
  g_autoptr (RlxModel) model = rlx_model_open (arguments[0], &options, error);
  if (!model)
    return FALSE;
  g_autoptr (RlxStream) stream = rlx_stream_new (model->loaded);
  if (model->task == RLX_TASK_TRANSCRIBE_PARAKEET)
    return run_parakeet (model, stream, samples, count, number, error);
  if (!rlx_whisper_encode (model, stream, samples, count, error))
    return FALSE;
  return run_whisper (model, stream, number, arguments + 4, error);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *bytes = NULL;
  gsize size = 0;
  g_assert_cmpint (argc, >=, 5);
  g_assert_true (g_file_get_contents ("/dev/stdin", &bytes, &size, NULL));
  if (run (argv + 1, (const float *) bytes, size / sizeof (float), &error))
    return 0;
  g_printerr ("%s\n", error->message);
  return 1;
}
