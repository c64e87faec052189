#include "models/front-end.h"

#include <math.h>
#include <string.h>

#include "base/common.h"
#include "config.h"
#include "files/json.h"
#include "rlx.h"

/* Newer folders have the settings inside processor_config.json, which transformers reads first. */
static cJSON *
read_settings (const char *folder, const char **name, GError **error)
{
  static const char *const sections[] = { "feature_extractor", "audio_processor" };
  *name = "processor_config.json";
  if (!folder)
    return cJSON_CreateObject ();
  g_autoptr (cJSON) processor = rlx_json_read_optional (folder, *name, error);
  if (!processor)
    return NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (sections); i++)
    if (rlx_json_get (processor, sections[i]))
      return cJSON_DetachItemFromObjectCaseSensitive (processor, sections[i]);
  *name = "preprocessor_config.json";
  return rlx_json_read_optional (folder, *name, error);
}

gboolean
rlx_front_end_init (RlxFrontEnd *front_end, const char *folder, RlxMelKind kind, guint mel_bins,
                    GError **error)
{
  const struct {
    const char *key;
    double value;
  } expected[] = {
    { "sampling_rate", RLX_SAMPLE_RATE },
    { "n_fft", kind == RLX_MEL_PARAKEET ? RLX_PARAKEET_FFT : RLX_MEL_WINDOW },
    { "hop_length", RLX_MEL_HOP },
    { "win_length", RLX_MEL_WINDOW },
    { "preemphasis", 0.97 },
  };
  const char *name = NULL;
  *front_end = (RlxFrontEnd){ .mel_bins = mel_bins };
  if (!RLX_HAS_AUDIO)
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "this rlx was built without audio");
  front_end->log_mel = mel_bins ? rlx_log_mel_new (kind, mel_bins) : NULL;
  g_autoptr (cJSON) config = read_settings (folder, &name, error);
  for (gsize i = 0; config && i < G_N_ELEMENTS (expected); i++) {
    const cJSON *value = rlx_json_get (config, expected[i].key);
    if (value && cJSON_GetNumberValue (value) != expected[i].value)
      return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "%s in %s: %s must be %g", name, folder,
                       expected[i].key, expected[i].value);
  }
  front_end->standardizes = rlx_json_boolean (config, "do_normalize", TRUE);
  return config != NULL;
}

void
rlx_front_end_clear (RlxFrontEnd *front_end)
{
  g_clear_pointer (&front_end->log_mel, rlx_log_mel_free);
}

guint
rlx_front_end_tokens (const RlxFrontEnd *front_end, gsize samples)
{
  samples = MAX (samples, RLX_LEAST_SAMPLES);
  return front_end->mel_bins ? samples / RLX_SAMPLES_A_TOKEN
                             : (samples - RLX_LEAST_SAMPLES) / RLX_SAMPLES_A_TOKEN + 1;
}

static float *
append_zeros (GArray *rows, gsize count)
{
  g_array_set_size (rows, rows->len + count);
  return memset (&g_array_index (rows, float, rows->len - count), 0, count * sizeof (float));
}

static guint
frame_wave (const RlxFrontEnd *front_end, const float *samples, gsize count, float *rows)
{
  double sums[4] = { 0 }, squares[4] = { 0 };
  for (gsize i = 0; front_end->standardizes && i < count; i++) {
    sums[i % 4] += samples[i];
    squares[i % 4] += (double) samples[i] * samples[i];
  }
  double mean = (sums[0] + sums[1] + sums[2] + sums[3]) / (double) count;
  double variance =
      (squares[0] + squares[1] + squares[2] + squares[3]) / (double) count - mean * mean;
  float scale = front_end->standardizes ? (float) (1 / sqrt (MAX (variance, 0) + 1e-7)) : 1;

  gsize windows = (count - RLX_WAVE_KERNEL) / RLX_WAVE_STRIDE + 1;
  for (gsize row = 0; row < windows; row++)
    for (gsize i = 0; i < RLX_WAVE_KERNEL; i++)
      rows[row * RLX_WAVE_WIDTH + i] = (samples[row * RLX_WAVE_STRIDE + i] - (float) mean) * scale;
  return windows;
}

guint
rlx_front_end_run (const RlxFrontEnd *front_end, const float *samples, gsize count, GArray *rows)
{
  float padded[RLX_LEAST_SAMPLES] = { 0 };
  if (count < RLX_LEAST_SAMPLES) {
    for (gsize i = 0; i < count; i++)
      padded[i] = samples[i];
    samples = padded;
    count = RLX_LEAST_SAMPLES;
  }
  gsize tokens = rlx_front_end_tokens (front_end, count);
  if (!front_end->mel_bins)
    return frame_wave (
        front_end, samples, count,
        append_zeros (rows, (tokens + RLX_WAVE_MARGIN) * RLX_WAVE_ROWS_A_TOKEN * RLX_WAVE_WIDTH));

  /* An odd last frame counts towards the clamp, but makes no token. */
  gsize frames = count / RLX_MEL_HOP;
  float *values = append_zeros (rows, frames * front_end->mel_bins);
  rlx_mel_powers (front_end->log_mel, samples, count, 0, frames, values);
  rlx_mel_scale_for_whisper (values, frames * front_end->mel_bins);
  g_array_set_size (rows, rows->len - frames % 2 * front_end->mel_bins);
  return 2 * tokens;
}
