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

static void
append_mono (GArray *mono, const float *samples, gsize frames, guint channels)
{
  for (gsize frame = 0; frame < frames; frame++) {
    float sum = 0;
    for (guint channel = 0; channel < channels; channel++)
      sum += *samples++ / (float) channels;
    g_array_append_val (mono, sum);
  }
}

static RlxSound *
resample (const GArray *mono, guint rate, GError **error)
{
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
  soxr_error_t fault = mono->len
                           ? soxr_oneshot (rate, RLX_SAMPLE_RATE, 1, mono->data, mono->len, NULL,
                                           sound->samples, room, &sound->count, NULL, NULL, NULL)
                           : NULL;
  if (!fault)
    return g_steal_pointer (&sound);
  rlx_fail (error, RLX_ERROR_INPUT, "the sound cannot be resampled: %s", fault);
  return NULL;
}

RlxSound *
rlx_sound_convert (const float *samples, gsize frames, guint channels, guint rate, GError **error)
{
  g_autoptr (GArray) mono = g_array_new (FALSE, FALSE, sizeof (float));
  append_mono (mono, samples, frames, channels);
  return resample (mono, rate, error);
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
  g_autoptr (GArray) mono = g_array_new (FALSE, FALSE, sizeof (float));
  g_autofree float *block = g_new (float, (gsize) BLOCK_FRAMES *info.channels);
  for (sf_count_t frames = 0; mono->len / info.samplerate < LONGEST_SECONDS
                              && (frames = sf_readf_float (file, block, BLOCK_FRAMES)) > 0;)
    append_mono (mono, block, frames, info.channels);

  g_autoptr (GError) cause = NULL;
  RlxSound *sound = sf_error (file) ? NULL : resample (mono, info.samplerate, &cause);
  if (!sound)
    rlx_fail (error, RLX_ERROR_DAMAGED, "%s: %s", path,
              cause ? cause->message : sf_strerror (file));
  return sound;
}
