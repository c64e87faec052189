#include "jobs/transcribe/gate.h"

#include "audio/queue.h"

/* All in decibels. The floor lies some 15 above the noise of 16-bit samples. */
#define FLOOR (-78)
/* Speech rises and falls by far more than this, even under noise that is as loud. */
#define RISE 5

#define MOST_SAMPLES 320

static gboolean
rises (RlxGate *gate, guint band, float level)
{
  float *levels = gate->levels[band], least = level;
  for (guint i = 0; i < RLX_GATE_MEMORY; i++)
    least = MIN (least, levels[i]);
  levels[gate->frames % RLX_GATE_MEMORY] = level;
  return level > least + RISE;
}

gboolean
rlx_gate_passes (RlxGate *gate, const float *samples, gsize count)
{
  g_assert (count > 1 && count <= MOST_SAMPLES);
  float changes[MOST_SAMPLES];
  for (gsize i = 1; i < count; i++)
    changes[i - 1] = samples[i] - samples[i - 1];
  /* From the floor, so that a new gate takes the time before it to have been silent. */
  float level = rlx_sound_level (samples, count) - FLOOR;
  float treble = rlx_sound_level (changes, count - 1) - FLOOR;
  /* A hum hides speech only from the first, and a hiss only from the second. */
  gboolean whole_rises = rises (gate, 0, level), treble_rises = rises (gate, 1, treble);
  gate->frames++;
  return level > 0 && (whole_rises || treble_rises);
}
