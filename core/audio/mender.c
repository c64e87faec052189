#include "audio/mender.h"

#include <math.h>
#include <string.h>

#include "audio/queue.h"

#define MILLISECOND G_GINT64_CONSTANT (1000000)
/* A longer hole has lost a word, and ends the speech. */
#define LONGEST_HOLE (500 * MILLISECOND)
/* Times from a clock stray by this much where no sound is missing. */
#define JITTER (100 * MILLISECOND)
#define SHORTEST_PACKET (5 * MILLISECOND)
/* Drift that is never filled, as between two clocks, is forgotten over this time. */
#define DRIFT_MEMORY (2000 * MILLISECOND)

/* Full scale is 1. Filters overshoot that, but one sample far above it would make the speech around
 * it seem faint. Some streams are that loud throughout, such as floats scaled like 16-bit samples,
 * so the ceiling doubles with every 170 samples above it, and sinks back over minutes. */
#define CEILING 4.0F
#define HIGHEST_CEILING 1e10F
#define RISE 1.004F
#define FALL 0.9999998F

/* -70 dB, which is above the dither of 16-bit samples. */
#define SILENT_PEAK 3e-4F

void
rlx_mender_break (RlxMender *mender)
{
  mender->is_running = mender->missed = FALSE;
  mender->drift = 0;
}

gboolean
rlx_mender_breaks_at (const RlxMender *mender, gint64 time)
{
  return mender->is_running && time >= 0 && ABS (time - mender->end) > LONGEST_HOLE;
}

gboolean
rlx_mender_miss (RlxMender *mender, gint64 time)
{
  mender->missed = mender->is_running;
  return rlx_mender_breaks_at (mender, time);
}

gboolean
rlx_mender_end_silent (RlxMender *mender)
{
  gboolean was_silent = mender->count >= RLX_SAMPLE_RATE && mender->peak < SILENT_PEAK;
  mender->peak = 0;
  mender->count = 0;
  return was_silent;
}

static gboolean
copy_samples (RlxMender *mender, const float *samples, gsize count, float *copy)
{
  gboolean has_bad_samples = FALSE;
  float ceiling = CEILING + mender->headroom;
  for (gsize i = 0; i < count; i++) {
    float size = fabsf (samples[i]);
    gboolean is_good = size <= ceiling;
    copy[i] = is_good ? samples[i] : 0;
    has_bad_samples |= !is_good;
    if (is_good && size > mender->peak)
      mender->peak = size;
    /* Once a stream is known to be loud, the ceiling keeps ahead of it. */
    if (size < HIGHEST_CEILING && size > (ceiling > 2 * CEILING ? ceiling / 4 : ceiling))
      ceiling *= RISE;
    else if (ceiling > CEILING)
      ceiling *= FALL;
  }
  mender->count += count;
  mender->headroom = MAX (ceiling - CEILING, 0);
  return has_bad_samples;
}

/* How many samples are missing before sound that starts at this time. */
static gsize
measure_hole (RlxMender *mender, gint64 start, gint64 length)
{
  if (!mender->is_running)
    return 0;
  mender->drift = CLAMP (mender->drift + start - mender->end, -LONGEST_HOLE, LONGEST_HOLE);
  gint64 hole = MIN (mender->drift, start - mender->end);
  gsize count = hole > (mender->missed ? SHORTEST_PACKET : JITTER)
                    ? (gsize) (hole + RLX_SAMPLE_NANOSECONDS / 2) / RLX_SAMPLE_NANOSECONDS
                    : 0;
  mender->drift -= (gint64) count * RLX_SAMPLE_NANOSECONDS;
  mender->drift -= mender->drift * MIN (length, DRIFT_MEMORY) / DRIFT_MEMORY;
  return count;
}

RlxSound *
rlx_mender_mend (RlxMender *mender, const float *samples, gsize count, gint64 start,
                 gboolean *has_bad_samples)
{
  gint64 length = (gint64) count * RLX_SAMPLE_NANOSECONDS;
  start = start < 0 ? mender->end : start;
  gsize hole = measure_hole (mender, start, length);
  RlxSound *sound = g_new (RlxSound, 1);
  *sound =
      (RlxSound){ g_new (float, hole + count), hole + count,
                  MAX (start - (gint64) hole * RLX_SAMPLE_NANOSECONDS, 0), start + length, FALSE };
  if (hole)
    memset (sound->samples, 0, hole * sizeof (float));
  *has_bad_samples = count && copy_samples (mender, samples, count, sound->samples + hole);
  mender->is_running = TRUE;
  mender->missed = FALSE;
  mender->end = sound->end;
  return sound;
}

RlxSound *
rlx_mender_clean (RlxMender *mender, const RlxSound *sound)
{
  RlxSound *copy = g_memdup2 (sound, sizeof *sound);
  copy->samples = g_new (float, sound->count);
  copy_samples (mender, sound->samples, sound->count, copy->samples);
  return copy;
}

RlxSound *
rlx_sound_clean (const RlxSound *sound)
{
  /* The first pass finds the ceiling of a sound that is loud throughout. */
  RlxMender mender = { 0 };
  RlxSound *copy = rlx_mender_clean (&mender, sound);
  mender.headroom *= 2;
  copy_samples (&mender, sound->samples, sound->count, copy->samples);
  return copy;
}
