#include "audio/queue.h"

#include <math.h>

typedef struct {
  gint64 position, time;
} Mark;

void
rlx_audio_queue_init (RlxAudioQueue *queue)
{
  *queue = (RlxAudioQueue){ g_array_new (FALSE, FALSE, sizeof (float)), 0,
                            g_array_new (FALSE, FALSE, sizeof (Mark)) };
}

void
rlx_audio_queue_clear (RlxAudioQueue *queue)
{
  g_array_unref (queue->samples);
  g_array_unref (queue->marks);
}

void
rlx_audio_queue_reset (RlxAudioQueue *queue)
{
  *queue = (RlxAudioQueue){ g_array_set_size (queue->samples, 0), 0,
                            g_array_set_size (queue->marks, 0) };
}

void
rlx_audio_queue_push (RlxAudioQueue *queue, const RlxSound *sound)
{
  Mark mark = { rlx_audio_queue_end (queue), MAX (sound->start, 0) };
  if (!queue->marks->len
      || (sound->start >= 0
          && ABS (sound->start - rlx_audio_queue_time (queue, mark.position))
                 >= RLX_SAMPLE_NANOSECONDS))
    g_array_append_val (queue->marks, mark);
  g_array_append_vals (queue->samples, sound->samples, sound->count);
}

void
rlx_audio_queue_drop_before (RlxAudioQueue *queue, gint64 position)
{
  guint count = CLAMP (position - queue->first, 0, queue->samples->len), stale = 0;
  if (count)
    g_array_remove_range (queue->samples, 0, count);
  queue->first += count;
  while (stale + 1 < queue->marks->len
         && g_array_index (queue->marks, Mark, stale + 1).position <= queue->first)
    stale++;
  if (stale)
    g_array_remove_range (queue->marks, 0, stale);
}

gint64
rlx_audio_queue_time (const RlxAudioQueue *queue, gint64 position)
{
  for (guint i = queue->marks->len; i-- > 0;) {
    const Mark *mark = &g_array_index (queue->marks, Mark, i);
    if (mark->position <= position || i == 0)
      return mark->time + (position - mark->position) * RLX_SAMPLE_NANOSECONDS;
  }
  return RLX_NO_TIME;
}

RlxSound
rlx_audio_queue_view (const RlxAudioQueue *queue, gint64 start, gint64 end)
{
  gint64 time = rlx_audio_queue_time (queue, start);
  return (RlxSound){
    .samples = &g_array_index (queue->samples, float, start - queue->first),
    .count = end - start,
    .start = time,
    .end = MAX (time, rlx_audio_queue_time (queue, end - 1) + RLX_SAMPLE_NANOSECONDS),
  };
}

RlxSound *
rlx_sound_copy (const RlxSound *sound)
{
  RlxSound *copy = g_memdup2 (sound, sizeof *sound);
  copy->samples = g_memdup2 (sound->samples, sound->count * sizeof (float));
  return copy;
}

void
rlx_sound_free (RlxSound *sound)
{
  g_return_if_fail (sound);
  g_free (sound->samples);
  g_free (sound);
}

float
rlx_sound_level (const float *samples, gsize count)
{
  double sum = 0, squares = 0;
  for (gsize i = 0; i < count; i++) {
    sum += samples[i];
    squares += (double) samples[i] * samples[i];
  }
  double size = (double) MAX (count, 1);
  return (float) (10 * log10 (MAX (squares / size - sum * sum / size / size, 1e-12)));
}
