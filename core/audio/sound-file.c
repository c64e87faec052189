/* Sound at any rate and with any channels -> mono at RLX_SAMPLE_RATE. */
#include <sndfile.h>
#include <soxr.h>

#include "audio/queue.h"
#include "base/common.h"
#include "rlx.h"

#define LEAST_RATE 1000
#define LONGEST_SECONDS 600
#define BLOCK_FRAMES 4096

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SNDFILE, sf_close)

/* Channels that sum to less than this share of the first one's energy are in opposite phase. */
#define CANCELLED 0.01

typedef struct {
  GArray *mean, *first; /* of the channels */
  double mean_energy, first_energy;
} Mix;

static Mix
new_mix (void)
{
  return (Mix){ .mean = g_array_new (FALSE, FALSE, sizeof (float)),
                .first = g_array_new (FALSE, FALSE, sizeof (float)) };
}

static void
clear_mix (Mix *mix)
{
  g_array_unref (mix->mean);
  g_array_unref (mix->first);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Mix, clear_mix)

static void
add_frames (Mix *mix, const float *samples, gsize frames, guint channels)
{
  for (gsize frame = 0; frame < frames; frame++, samples += channels) {
    float mean = 0;
    for (guint channel = 0; channel < channels; channel++)
      mean += samples[channel] / (float) channels;
    g_array_append_val (mix->mean, mean);
    mix->mean_energy += (double) mean * mean;
    if (channels > 1) {
      g_array_append_val (mix->first, samples[0]);
      mix->first_energy += (double) samples[0] * samples[0];
    }
  }
}

static RlxSound *
resample (const Mix *mix, guint rate, GError **error)
{
  const GArray *mono = mix->mean_energy < CANCELLED * mix->first_energy ? mix->first : mix->mean;
  if (rate < LEAST_RATE || mono->len / rate >= LONGEST_SECONDS
      || !rlx_are_finite ((const float *) (gpointer) mono->data, mono->len)) {
    rlx_fail (
        error, RLX_ERROR_INPUT,
        "a sound must have at least %d samples a second, all numbers, for less than %d seconds",
        LEAST_RATE, LONGEST_SECONDS);
    return NULL;
  }
  gsize room = (guint64) mono->len * RLX_SAMPLE_RATE / rate + 1;
  g_autoptr (RlxSound) sound = g_new (RlxSound, 1);
  *sound = (RlxSound){ .samples = g_new (float, room), .start = RLX_NO_TIME, .end = RLX_NO_TIME };
  /* The default quality would dull the sound from 6 kHz up, which the stream's resampler keeps. */
  soxr_quality_spec_t quality = soxr_quality_spec (SOXR_HQ, 0);
  soxr_error_t fault =
      mono->len ? soxr_oneshot (rate, RLX_SAMPLE_RATE, 1, mono->data, mono->len, NULL,
                                sound->samples, room, &sound->count, NULL, &quality, NULL)
                : NULL;
  if (!fault)
    return g_steal_pointer (&sound);
  rlx_fail (error, RLX_ERROR_INPUT, "the sound cannot be resampled: %s", fault);
  return NULL;
}

RlxSound *
rlx_sound_convert (const float *samples, gsize frames, guint channels, guint rate, GError **error)
{
  g_auto (Mix) mix = new_mix ();
  add_frames (&mix, samples, frames, channels);
  return resample (&mix, rate, error);
}

RlxSound *
rlx_sound_read (const char *path, GError **error)
{
  SF_INFO info = { 0 };
  g_autoptr (SNDFILE) file = sf_open (path, SFM_READ, &info);
  if (!file) {
    rlx_fail (error, RLX_ERROR_DAMAGED,
              "%s is not a WAV, FLAC, Ogg or MP3 file that can be read: %s", path,
              sf_strerror (NULL));
    return NULL;
  }

  /* A header's length is only an estimate in some formats. */
  g_auto (Mix) mix = new_mix ();
  g_autofree float *block = g_new (float, (gsize) BLOCK_FRAMES *info.channels);
  for (sf_count_t frames = 0; mix.mean->len / info.samplerate < LONGEST_SECONDS
                              && (frames = sf_readf_float (file, block, BLOCK_FRAMES)) > 0;)
    add_frames (&mix, block, frames, info.channels);

  g_autoptr (GError) cause = NULL;
  RlxSound *sound = sf_error (file) ? NULL : resample (&mix, info.samplerate, &cause);
  if (!sound)
    rlx_fail (error, RLX_ERROR_DAMAGED, "%s: %s", path,
              cause ? cause->message : sf_strerror (file));
  return sound;
}
