#include "jobs/match/frames.h"

#include <math.h>

#include "audio/queue.h"
#include "jobs/sounds.h"

#define LOUDNESS_DECIBELS (-26)

GArray *
rlx_encode_at_one_loudness (const RlxJob *job, const RlxSound *sound, gsize before, gsize after,
                            GError **error)
{
  gsize count = sound->count + (before + after) * RLX_SAMPLES_A_TOKEN;
  g_autofree float *samples = g_new0 (float, count);
  float gain = powf (10, (LOUDNESS_DECIBELS - rlx_sound_level (sound->samples, sound->count)) / 20),
        offset = 0;
  for (gsize i = 0; i < sound->count; i++)
    offset += sound->samples[i] / (float) sound->count;
  for (gsize i = 0; i < sound->count; i++)
    samples[before * RLX_SAMPLES_A_TOKEN + i] = (sound->samples[i] - offset) * gain;
  const RlxSound *padded = &(RlxSound){ .samples = samples, .count = count };
  return rlx_encode_sounds (job->model, job->stream, &padded, 1, error);
}
