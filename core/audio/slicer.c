/* Cuts a stream of sound into sliding windows, or into events: what stands out from the background.
 * An event that is longer than a window comes as windows. */
#include "audio/slicer.h"

#include <stdlib.h>

#include "audio/mender.h"
#include "base/common.h"

/* Levels are measured over frames of 10 ms, in decibels. */
#define FRAME (10 * (gint64) RLX_SAMPLES_A_MILLISECOND)
#define SILENCE (-60.0F)
#define ABOVE_BACKGROUND 10
#define BELOW_PEAK_ENDS 35
#define BELOW_PEAK_TRIMMED 30
#define BACKGROUND_FRAMES 200
#define GAP_FRAMES 40 /* most gaps between the words of a phrase are shorter */
#define LEAST_EVENT_FRAMES 8

struct RlxSlicer {
  gint64 window, hop; /* in samples */
  gboolean finds_events;
  float known_background; /* or 0, to follow the stream's */
  RlxMender mender;
  RlxAudioQueue queue;
  GQueue sounds;

  gint64 start;   /* of the next window */
  gint64 covered; /* the end of the last one */

  gint64 measured;
  gint64 event_end; /* of its last loud frame; 0 between events */
  gboolean is_continued;
  float peak;
  float recent[BACKGROUND_FRAMES];
};

RlxSlicer *
rlx_slicer_new (const RlxSliceOptions *options)
{
  g_return_val_if_fail (options, NULL);
  RlxSlicer *slicer = g_new0 (RlxSlicer, 1);
  slicer->window = (gint64) MAX (options->window, 1) * RLX_SAMPLES_A_MILLISECOND;
  slicer->hop = options->hop ? (gint64) options->hop * RLX_SAMPLES_A_MILLISECOND : slicer->window;
  slicer->finds_events = options->finds_events;
  rlx_audio_queue_init (&slicer->queue);
  rlx_slicer_reset (slicer);
  return slicer;
}

static void
start_afresh (RlxSlicer *slicer)
{
  rlx_audio_queue_reset (&slicer->queue);
  slicer->start = slicer->covered = slicer->measured = slicer->event_end = 0;
  for (guint i = 0; i < BACKGROUND_FRAMES; i++)
    slicer->recent[i] = -G_MAXFLOAT;
}

void
rlx_slicer_reset (RlxSlicer *slicer)
{
  g_return_if_fail (slicer);
  g_queue_clear_full (&slicer->sounds, (GDestroyNotify) rlx_sound_free);
  start_afresh (slicer);
}

void
rlx_slicer_free (RlxSlicer *slicer)
{
  g_return_if_fail (slicer);
  rlx_slicer_reset (slicer);
  rlx_audio_queue_clear (&slicer->queue);
  g_free (slicer);
}

static void
send (RlxSlicer *slicer, gint64 start, gint64 end, gboolean is_whole)
{
  RlxSound sound = rlx_audio_queue_view (&slicer->queue, start, end);
  sound.is_whole = is_whole;
  g_queue_push_tail (&slicer->sounds, rlx_sound_copy (&sound));
  slicer->covered = end;
}

static float
level_at (const RlxSlicer *slicer, gint64 position)
{
  return rlx_sound_level (rlx_audio_queue_view (&slicer->queue, position, position + FRAME).samples,
                          FRAME);
}

/* Returns the peak. */
static float
send_trimmed (RlxSlicer *slicer, gboolean is_whole)
{
  gint64 start = slicer->start, end = slicer->event_end;
  float peak = SILENCE;
  for (gint64 at = start; at < end; at += FRAME)
    peak = MAX (peak, level_at (slicer, at));
  while (start + FRAME < end && level_at (slicer, start) < peak - BELOW_PEAK_TRIMMED)
    start += FRAME;
  while (start + FRAME < end && level_at (slicer, end - FRAME) < peak - BELOW_PEAK_TRIMMED)
    end -= FRAME;
  if (slicer->event_end - slicer->start >= LEAST_EVENT_FRAMES * FRAME)
    send (slicer, start, end, is_whole);
  slicer->covered = slicer->event_end;
  return peak;
}

static void
end_event (RlxSlicer *slicer)
{
  if (slicer->event_end > slicer->covered)
    send_trimmed (slicer, !slicer->is_continued);
  slicer->event_end = 0;
}

static float
background (const RlxSlicer *slicer)
{
  float least = slicer->known_background;
  for (guint i = 0; !slicer->known_background && i < BACKGROUND_FRAMES; i++)
    least = MIN (least, slicer->recent[i]);
  return least;
}

static void
measure_frame (RlxSlicer *slicer)
{
  float level = level_at (slicer, slicer->measured), least = background (slicer) + ABOVE_BACKGROUND;
  slicer->recent[slicer->measured / FRAME % BACKGROUND_FRAMES] = level;
  if (!slicer->event_end) {
    slicer->start = slicer->measured;
    slicer->is_continued = FALSE;
    slicer->peak = SILENCE;
  }
  slicer->measured += FRAME;

  if (level > SILENCE && level > least && level > slicer->peak - BELOW_PEAK_ENDS) {
    slicer->event_end = slicer->measured;
    slicer->peak = MAX (slicer->peak, level);
    if (slicer->event_end - slicer->start >= slicer->window) {
      slicer->peak = send_trimmed (slicer, FALSE);
      slicer->start =
          MIN (slicer->start + (gint64) rlx_round_up (slicer->hop, FRAME), slicer->event_end);
      slicer->is_continued = TRUE;
    }
  } else if (slicer->event_end && slicer->measured - slicer->event_end >= GAP_FRAMES * FRAME) {
    end_event (slicer);
  }
}

void
rlx_slicer_add (RlxSlicer *slicer, const RlxSound *sound)
{
  rlx_audio_queue_drop_before (&slicer->queue, slicer->start);
  rlx_audio_queue_push (&slicer->queue, sound);
}

gboolean
rlx_slicer_push (RlxSlicer *slicer, const RlxSound *sound, G_GNUC_UNUSED GError **error)
{
  g_return_val_if_fail (slicer && sound, FALSE);
  g_autoptr (RlxSound) clean = rlx_mender_clean (&slicer->mender, sound);
  rlx_slicer_add (slicer, clean);
  return TRUE;
}

/* Goes on by a frame or a window, if the sound reaches that far. Windows are cut only when they are
 * asked for, as copies of those that overlap would take many times the sound's own memory. */
static gboolean
step (RlxSlicer *slicer)
{
  gint64 end = rlx_audio_queue_end (&slicer->queue);
  if (slicer->finds_events ? slicer->measured + FRAME > end : slicer->start + slicer->window > end)
    return FALSE;
  if (slicer->finds_events) {
    measure_frame (slicer);
  } else {
    send (slicer, slicer->start, slicer->start + slicer->window, FALSE);
    slicer->start += slicer->hop;
  }
  return TRUE;
}

void
rlx_slicer_finish (RlxSlicer *slicer)
{
  g_return_if_fail (slicer);
  gint64 end = rlx_audio_queue_end (&slicer->queue);
  while (step (slicer))
    continue;
  if (slicer->finds_events)
    end_event (slicer);
  else if (end > MAX (slicer->covered, slicer->start))
    send (slicer, slicer->start, end, FALSE);
  start_afresh (slicer);
}

RlxSound *
rlx_slicer_pop (RlxSlicer *slicer)
{
  g_return_val_if_fail (slicer, NULL);
  while (!slicer->sounds.length && step (slicer))
    continue;
  return g_queue_pop_head (&slicer->sounds);
}

RlxHeld
rlx_slicer_get_held (RlxSlicer *slicer)
{
  g_return_val_if_fail (slicer, (RlxHeld){ 0 });
  return (RlxHeld){ rlx_audio_queue_time (&slicer->queue, slicer->start), G_MAXUINT64,
                    RLX_NO_TIME };
}

static int
ascending (const void *left, const void *right)
{
  float a = *(const float *) left, b = *(const float *) right;
  return (a > b) - (a < b);
}

/* A recording's background is a steady stretch of 300 ms or more, far below its peak. */
static float
find_background (const RlxSound *sound)
{
  const gsize steady_frames = 30, count = sound->count / FRAME;
  g_autofree float *levels = g_new (float, count + 1);
  for (gsize i = 0; i < count; i++)
    levels[i] = rlx_sound_level (sound->samples + i * FRAME, FRAME);
  qsort (levels, count, sizeof (float), ascending);
  gboolean has_one = count > steady_frames
                     && levels[steady_frames] < levels[count / 50] + ABOVE_BACKGROUND / 2.0F
                     && levels[count - 1] > levels[steady_frames] + 2 * ABOVE_BACKGROUND;
  return has_one ? MIN (levels[count / 50], -1) : -G_MAXFLOAT;
}

GPtrArray *
rlx_find_events (const RlxSliceOptions *options, const RlxSound *sound)
{
  g_autoptr (RlxSlicer) slicer = rlx_slicer_new (options);
  slicer->finds_events = TRUE;
  slicer->known_background = find_background (sound);
  rlx_slicer_add (slicer, sound);
  rlx_slicer_finish (slicer);
  GPtrArray *events = g_ptr_array_new_with_free_func ((GDestroyNotify) rlx_sound_free);
  for (RlxSound *event = NULL; (event = rlx_slicer_pop (slicer));)
    g_ptr_array_add (events, event);
  return events;
}
