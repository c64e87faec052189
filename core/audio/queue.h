/* The recent samples of a stream, and their times. Positions count samples from the stream's start.
 */
#pragma once

#include "rlx.h"

#define RLX_SAMPLES_A_MILLISECOND (RLX_SAMPLE_RATE / 1000)
#define RLX_SAMPLE_NANOSECONDS (1000000000 / RLX_SAMPLE_RATE)

typedef struct {
  GArray *samples;
  gint64 first;  /* the position of the first that is kept */
  GArray *marks; /* positions whose time does not follow from the samples before */
} RlxAudioQueue;

void rlx_audio_queue_init (RlxAudioQueue *queue);
void rlx_audio_queue_clear (RlxAudioQueue *queue);
/* Starts another stream, at position 0. */
void rlx_audio_queue_reset (RlxAudioQueue *queue);

/* A sound with no start follows the one before, or starts at 0. */
void rlx_audio_queue_push (RlxAudioQueue *queue, const RlxSound *sound);
void rlx_audio_queue_drop_before (RlxAudioQueue *queue, gint64 position);

static inline gint64
rlx_audio_queue_end (const RlxAudioQueue *queue)
{
  return queue->first + queue->samples->len;
}

/* RLX_NO_TIME until there has been sound. */
gint64 rlx_audio_queue_time (const RlxAudioQueue *queue, gint64 position);
/* Its samples last until the queue changes. */
RlxSound rlx_audio_queue_view (const RlxAudioQueue *queue, gint64 start, gint64 end);

RlxSound *rlx_sound_copy (const RlxSound *sound);
/* Decibels below full scale, whatever its offset from zero. */
float rlx_sound_level (const float *samples, gsize count);
