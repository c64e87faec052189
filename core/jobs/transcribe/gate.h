/* Tells sound that may be speech from silence and steady noise, so that no model runs on those. */
#pragma once

#include <glib.h>

/* Two seconds of frames. */
#define RLX_GATE_MEMORY 100

/* All zero at a stream's start. */
typedef struct {
  float levels[2][RLX_GATE_MEMORY]; /* of the sound, and of its treble */
  guint64 frames;
} RlxGate;

/* Takes the next frame of 20 ms, and says whether it may be speech. */
gboolean rlx_gate_passes (RlxGate *gate, const float *samples, gsize count);
