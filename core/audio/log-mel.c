#include "audio/log-mel.h"

#include <kiss_fftr.h>
#include <math.h>

#include "rlx.h"

#define SPECTRUM (RLX_PARAKEET_FFT / 2 + 1)
#define PRE_EMPHASIS 0.97F

typedef struct {
  guint first, end;
  float weights[SPECTRUM];
} Filter;

struct RlxLogMel {
  float hann[RLX_MEL_WINDOW];
  RlxMelKind kind;
  guint fft_size, bins;
  Filter filters[];
};

/* Slaney's scale: linear up to 1 kHz, which is 15 mels, and logarithmic above. */
static double
mel_to_hertz (double mel)
{
  return mel < 15 ? mel * 200 / 3 : 1000 * pow (6.4, (mel - 15) / 27);
}

RlxLogMel *
rlx_log_mel_new (RlxMelKind kind, guint bins)
{
  RlxLogMel *log_mel = g_malloc0 (sizeof (RlxLogMel) + bins * sizeof (Filter));
  double spacing = (15 + 27 * log (RLX_SAMPLE_RATE / 2000.0) / log (6.4)) / (bins + 1);
  guint period = kind == RLX_MEL_PARAKEET ? RLX_MEL_WINDOW - 1 : RLX_MEL_WINDOW;
  log_mel->kind = kind;
  log_mel->fft_size = kind == RLX_MEL_PARAKEET ? RLX_PARAKEET_FFT : RLX_MEL_WINDOW;
  log_mel->bins = bins;
  for (guint i = 0; i < RLX_MEL_WINDOW; i++)
    log_mel->hann[i] = (float) (0.5 - 0.5 * cos (2 * G_PI * i / period));

  for (guint bin = 0; bin < bins; bin++) {
    Filter *filter = &log_mel->filters[bin];
    double low = mel_to_hertz (bin * spacing), peak = mel_to_hertz ((bin + 1) * spacing),
           high = mel_to_hertz ((bin + 2) * spacing);
    for (guint i = 0; i <= log_mel->fft_size / 2; i++) {
      double hertz = (double) i * RLX_SAMPLE_RATE / log_mel->fft_size;
      double height = MIN ((hertz - low) / (peak - low), (high - hertz) / (high - peak));
      if (height <= 0)
        continue;
      filter->weights[i] = (float) (height * 2 / (high - low));
      filter->first = filter->end ? filter->first : i;
      filter->end = i + 1;
    }
  }
  return log_mel;
}

void
rlx_log_mel_free (RlxLogMel *log_mel)
{
  g_free (log_mel);
}

static float
mirrored (const float *samples, gssize count, gssize at)
{
  at = ABS (at);
  return samples[at < count ? at : 2 * (count - 1) - at];
}

static float
emphasized (const float *samples, gssize count, gssize at)
{
  if (at < 0 || at >= count)
    return 0;
  return at ? samples[at] - PRE_EMPHASIS * samples[at - 1] : samples[0];
}

static void
measure_frame (const RlxLogMel *log_mel, kiss_fftr_cfg fft, const float *samples, gssize count,
               gssize centre, float *bins)
{
  float window[RLX_PARAKEET_FFT] = { 0 }, powers[SPECTRUM];
  kiss_fft_cpx spectrum[SPECTRUM];
  for (gssize i = 0, at = centre - RLX_MEL_WINDOW / 2; i < RLX_MEL_WINDOW; i++, at++)
    window[i] = log_mel->hann[i]
                * (log_mel->kind == RLX_MEL_PARAKEET ? emphasized (samples, count, at)
                                                     : mirrored (samples, count, at));
  kiss_fftr (fft, window, spectrum);
  for (guint i = 0; i <= log_mel->fft_size / 2; i++)
    powers[i] = spectrum[i].r * spectrum[i].r + spectrum[i].i * spectrum[i].i;

  for (guint bin = 0; bin < log_mel->bins; bin++) {
    const Filter *filter = &log_mel->filters[bin];
    bins[bin] = 0;
    for (guint i = filter->first; i < filter->end; i++)
      bins[bin] += filter->weights[i] * powers[i];
  }
}

void
rlx_mel_powers (const RlxLogMel *log_mel, const float *samples, gsize count, gsize first, gsize end,
                float *powers)
{
  /* It holds scratch memory, so each call has its own. */
  kiss_fftr_cfg fft = kiss_fftr_alloc ((int) log_mel->fft_size, FALSE, NULL, NULL);
  for (gsize frame = first; frame < end; frame++)
    measure_frame (log_mel, fft, samples, (gssize) count, (gssize) frame * RLX_MEL_HOP,
                   powers + (frame - first) * log_mel->bins);
  kiss_fftr_free (fft);
}

void
rlx_mel_scale_for_whisper (float *values, gsize count)
{
  float peak = -10;
  for (gsize i = 0; i < count; i++) {
    values[i] = values[i] > 1e-10F ? logf (values[i]) * (float) (1 / G_LN10) : -10;
    peak = MAX (peak, values[i]);
  }
  for (gsize i = 0; i < count; i++)
    values[i] = (MAX (values[i], peak - 8) + 4) / 4;
}
