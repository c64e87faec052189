#include "audio/log-mel.h"

#include <kiss_fftr.h>
#include <math.h>

#include "rlx.h"

#define SPECTRUM (RLX_MEL_WINDOW / 2 + 1)

typedef struct {
  guint first, end;
  float weights[SPECTRUM];
} Filter;

struct RlxLogMel {
  float hann[RLX_MEL_WINDOW];
  guint bins;
  Filter filters[];
};

/* Slaney's scale: linear up to 1 kHz, which is 15 mels, and logarithmic above. */
static double
mel_to_hertz (double mel)
{
  return mel < 15 ? mel * 200 / 3 : 1000 * pow (6.4, (mel - 15) / 27);
}

RlxLogMel *
rlx_log_mel_new (guint bins)
{
  RlxLogMel *log_mel = g_malloc0 (sizeof (RlxLogMel) + bins * sizeof (Filter));
  double spacing = (15 + 27 * log (RLX_SAMPLE_RATE / 2000.0) / log (6.4)) / (bins + 1);
  log_mel->bins = bins;
  for (guint i = 0; i < RLX_MEL_WINDOW; i++)
    log_mel->hann[i] = (float) (0.5 - 0.5 * cos (2 * G_PI * i / RLX_MEL_WINDOW));

  for (guint bin = 0; bin < bins; bin++) {
    Filter *filter = &log_mel->filters[bin];
    double low = mel_to_hertz (bin * spacing), peak = mel_to_hertz ((bin + 1) * spacing),
           high = mel_to_hertz ((bin + 2) * spacing);
    for (guint i = 0; i < SPECTRUM; i++) {
      double hertz = (double) i * RLX_SAMPLE_RATE / RLX_MEL_WINDOW;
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

static void
measure_frame (const RlxLogMel *log_mel, kiss_fftr_cfg fft, const float *samples, gssize count,
               gssize centre, float *bins)
{
  float window[RLX_MEL_WINDOW], powers[SPECTRUM];
  kiss_fft_cpx spectrum[SPECTRUM];
  for (gssize i = 0; i < RLX_MEL_WINDOW; i++) {
    gssize at = ABS (centre - RLX_MEL_WINDOW / 2 + i);
    window[i] = samples[at < count ? at : 2 * (count - 1) - at] * log_mel->hann[i];
  }
  kiss_fftr (fft, window, spectrum);
  for (guint i = 0; i < SPECTRUM; i++)
    powers[i] = spectrum[i].r * spectrum[i].r + spectrum[i].i * spectrum[i].i;

  for (guint bin = 0; bin < log_mel->bins; bin++) {
    const Filter *filter = &log_mel->filters[bin];
    float power = 0;
    for (guint i = filter->first; i < filter->end; i++)
      power += filter->weights[i] * powers[i];
    bins[bin] = logf (MAX (power, 1e-10F)) * (float) (1 / G_LN10);
  }
}

void
rlx_log_mel_run (const RlxLogMel *log_mel, const float *samples, gsize count, float *frames)
{
  /* It holds scratch memory, so each call has its own. */
  kiss_fftr_cfg fft = kiss_fftr_alloc (RLX_MEL_WINDOW, FALSE, NULL, NULL);
  gsize values = count / RLX_MEL_HOP * log_mel->bins;
  for (gsize frame = 0; frame < count / RLX_MEL_HOP; frame++)
    measure_frame (log_mel, fft, samples, (gssize) count, (gssize) frame * RLX_MEL_HOP,
                   frames + frame * log_mel->bins);
  kiss_fftr_free (fft);

  float peak = -G_MAXFLOAT;
  for (gsize i = 0; i < values; i++)
    peak = MAX (peak, frames[i]);
  for (gsize i = 0; i < values; i++)
    frames[i] = (MAX (frames[i], peak - 8) + 4) / 4;
}
