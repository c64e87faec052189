#include "audio/voice.h"

#include <math.h>

#include "audio/queue.h"

#define FRAME ((gsize) 20 * RLX_SAMPLES_A_MILLISECOND)
#define RISE_DECIBELS 5

/* A pitch is looked for in two frames at 4 kHz, where these periods are 400 and 67 Hz. */
#define DECIMATION 4
#define SPAN (2 * FRAME / DECIMATION)
#define SHORTEST_PERIOD 10
#define LONGEST_PERIOD 60
/* Noise reaches about half of this. */
#define LEAST_CORRELATION 0.55F

static gboolean
has_pitch (const float *samples)
{
  float low[SPAN] = { 0 };
  for (gsize i = 0; i < SPAN * DECIMATION; i++)
    low[i / DECIMATION] += samples[i];
  /* Without the difference, a rumble would correlate at every short period. */
  for (gsize i = 0; i + 1 < SPAN; i++)
    low[i] -= low[i + 1];

  for (gsize period = SHORTEST_PERIOD; period <= LONGEST_PERIOD; period++) {
    float both = 0, earlier = 0, later = 0;
    for (gsize i = 0; i + LONGEST_PERIOD + 1 < SPAN; i++) {
      both += low[i] * low[i + period];
      earlier += low[i] * low[i];
      later += low[i + period] * low[i + period];
    }
    if (both > LEAST_CORRELATION * sqrtf (earlier) * sqrtf (later))
      return TRUE;
  }
  return FALSE;
}

RlxVoice
rlx_find_voice (const float *samples, gsize count, float least_level)
{
  float quietest = G_MAXFLOAT;
  for (gsize at = 0; at + FRAME <= count; at += FRAME)
    quietest = fminf (quietest, rlx_sound_level (samples + at, FRAME));
  least_level = fmaxf (least_level, quietest + RISE_DECIBELS);

  RlxVoice voice = { 0 };
  for (gsize at = 0; at + 2 * FRAME <= count; at += FRAME) {
    if (rlx_sound_level (samples + at, FRAME) < least_level || !has_pitch (samples + at))
      continue;
    if (!voice.length)
      voice.start = at;
    voice.end = at + FRAME;
    voice.length += FRAME;
  }
  return voice;
}
