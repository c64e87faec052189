/* Finds a voice in sound: the frames of 20 ms that have a pitch, as vowels do. */
#pragma once

#include "rlx.h"

/* All count samples. */
typedef struct {
  gsize length;     /* of the voiced frames together */
  gsize start, end; /* of the first and the last of them */
} RlxVoice;

/* A frame does not count if it is below the level, in decibels, or as quiet as the sound's quietest
 * one, which leaves out a hum. */
RlxVoice rlx_find_voice (const float *samples, gsize count, float least_level);
