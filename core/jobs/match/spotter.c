#include "jobs/match/spotter.h"

#include "audio/queue.h"
#include "base/common.h"
#include "jobs/match/frames.h"
#include "jobs/match/keywords.h"

#define FRAME ((gint64) RLX_SAMPLES_A_TOKEN)
#define FRAME_MILLISECONDS (RLX_SAMPLES_A_TOKEN / RLX_SAMPLES_A_MILLISECOND)
#define LEAST_WINDOW 1000
/* A frame is used once the encoder has heard this many after it. */
#define FRAMES_AHEAD 12
/* The stream's frames are centred on those of about a word's length, as an example's are. */
#define CENTERED_FRAMES 50
#define SILENCE_DECIBELS (-70)
#define FRAMES_BEFORE_EXAMPLE 5
#define FRAMES_AFTER_EXAMPLE 50

/* Lengths and places count frames. */
struct RlxSpotter {
  const RlxJob *job;
  guint width;
  gint64 window, hop;
  RlxKeywords *keywords;

  RlxAudioQueue queue;
  gint64 next; /* the first that no window has given yet */
  GQueue results;
};

/* The last layers lean towards the text, and the first towards the voice. */
guint
rlx_spotting_layer (const char *model)
{
  g_autofree char *folder = rlx_model_locate (model, NULL);
  g_autoptr (cJSON) config = folder ? rlx_json_read (folder, "config.json", NULL) : NULL;
  guint64 layers = 0;
  if (!rlx_json_to_size (rlx_json_get (config, "encoder_layers"), RLX_MAX_LAYERS, &layers))
    rlx_json_to_size (rlx_json_get (config, "num_hidden_layers"), RLX_MAX_LAYERS, &layers);
  return rlx_divide_up (3 * layers, 4);
}

RlxSpotter *
rlx_spotter_new (const RlxJob *job, const RlxSliceOptions *options, GError **error)
{
  guint longest = MIN (job->model->plan->most_tokens, RLX_MAX_POSITIONS) * FRAME_MILLISECONDS;
  if (options->window < LEAST_WINDOW || options->window > longest
      || options->hop < FRAME_MILLISECONDS || options->hop > options->window / 2) {
    rlx_fail (error, RLX_ERROR_SETTING,
              "continuous needs a window of %d to %u ms, and a hop of %d ms to half the window; "
              "they are %u and %u",
              LEAST_WINDOW, longest, FRAME_MILLISECONDS, options->window, options->hop);
    return NULL;
  }
  RlxSpotter *spotter = g_new (RlxSpotter, 1);
  *spotter = (RlxSpotter){ .job = job,
                           .width = rlx_plan_result (job->model->plan).width,
                           .window = options->window / FRAME_MILLISECONDS,
                           .hop = options->hop / FRAME_MILLISECONDS,
                           .keywords = rlx_keywords_new () };
  rlx_audio_queue_init (&spotter->queue);
  return spotter;
}

void
rlx_spotter_free (RlxSpotter *spotter)
{
  rlx_spotter_reset (spotter);
  rlx_audio_queue_clear (&spotter->queue);
  rlx_keywords_free (spotter->keywords);
  g_free (spotter);
}

gboolean
rlx_spotter_add (RlxSpotter *spotter, const char *label, const RlxSound *sound, GError **error)
{
  guint count = MAX (sound->count / FRAME, 1);
  g_autoptr (GArray) rows = rlx_encode_at_one_loudness (spotter->job, sound, FRAMES_BEFORE_EXAMPLE,
                                                        FRAMES_AFTER_EXAMPLE, error);
  if (!rows)
    return FALSE;
  const float *first = &g_array_index (rows, float, (gsize) FRAMES_BEFORE_EXAMPLE * spotter->width);
  rlx_keywords_add (spotter->keywords, label, rlx_template_new (first, count, spotter->width));
  return TRUE;
}

void
rlx_spotter_clear (RlxSpotter *spotter)
{
  rlx_keywords_clear (spotter->keywords);
}

static void
add_result (RlxSpotter *spotter, RlxSpot spot)
{
  if (!spot.label)
    return;
  const RlxAudioQueue *queue = &spotter->queue;
  gint64 start = rlx_audio_queue_time (queue, spot.start * FRAME),
         end = rlx_audio_queue_time (queue, MIN (spot.end * FRAME, rlx_audio_queue_end (queue)));
  RlxResult *result =
      rlx_result_from_text (RLX_RESULT_MATCH, rlx_text_new (NULL, start, MAX (start, end), 0));
  result->label = g_strdup (spot.label);
  result->score = spot.score;
  g_queue_push_tail (&spotter->results, result);
}

/* With silence where the stream had not begun, or has ended. */
static float *
copy_window (const RlxSpotter *spotter, gint64 first)
{
  const RlxAudioQueue *queue = &spotter->queue;
  gint64 start = MAX (first * FRAME, 0),
         end = MIN ((first + spotter->window) * FRAME, rlx_audio_queue_end (queue));
  float *samples = g_new0 (float, spotter->window *FRAME);
  const float *heard = rlx_audio_queue_view (queue, start, end).samples;
  for (gint64 i = start; i < end; i++)
    samples[i - first * FRAME] = heard[i - start];
  return samples;
}

/* Gives the keywords the next hop's frames. */
static gboolean
step (RlxSpotter *spotter, double threshold, GError **error)
{
  gint64 first = spotter->next + spotter->hop + FRAMES_AHEAD - spotter->window,
         centered = MIN (spotter->next - first, spotter->window - CENTERED_FRAMES);
  g_autofree float *samples = copy_window (spotter, first);
  RlxSound window = { .samples = samples, .count = spotter->window * FRAME };
  if (rlx_keywords_are_empty (spotter->keywords)
      || rlx_sound_level (samples + centered * FRAME, window.count - centered * FRAME)
             < SILENCE_DECIBELS) {
    add_result (spotter, rlx_keywords_finish (spotter->keywords));
    spotter->next += spotter->hop;
    return TRUE;
  }

  g_autoptr (GArray) rows = rlx_encode_at_one_loudness (spotter->job, &window, 0, 0, error);
  if (!rows)
    return FALSE;
  float *frames = &g_array_index (rows, float, 0);
  gsize width = spotter->width;
  rlx_center_frames (frames + centered * width, rows->len / width - centered, width);
  for (gint64 end = spotter->next + spotter->hop; spotter->next < end; spotter->next++)
    add_result (spotter,
                rlx_keywords_follow (spotter->keywords, frames + (spotter->next - first) * width,
                                     spotter->next, threshold));
  return TRUE;
}

/* No match that is still to come starts before this sample. An example is no longer than a window,
 * and may be said at half its speed. */
static gint64
earliest_start (const RlxSpotter *spotter)
{
  return MAX (spotter->next - 2 * (spotter->window + RLX_KEYWORD_WAIT), 0) * FRAME;
}

gboolean
rlx_spotter_push (RlxSpotter *spotter, const RlxSound *sound, double threshold, GError **error)
{
  rlx_audio_queue_drop_before (&spotter->queue, earliest_start (spotter));
  rlx_audio_queue_push (&spotter->queue, sound);
  while ((spotter->next + spotter->hop + FRAMES_AHEAD) * FRAME
         <= rlx_audio_queue_end (&spotter->queue))
    if (!step (spotter, threshold, error))
      return FALSE;
  return TRUE;
}

static void
start_afresh (RlxSpotter *spotter)
{
  add_result (spotter, rlx_keywords_finish (spotter->keywords));
  rlx_audio_queue_reset (&spotter->queue);
  spotter->next = 0;
}

gboolean
rlx_spotter_finish (RlxSpotter *spotter, double threshold, GError **error)
{
  while (spotter->next * FRAME < rlx_audio_queue_end (&spotter->queue))
    if (!step (spotter, threshold, error))
      return FALSE;
  start_afresh (spotter);
  return TRUE;
}

RlxResult *
rlx_spotter_pop (RlxSpotter *spotter)
{
  return g_queue_pop_head (&spotter->results);
}

RlxHeld
rlx_spotter_get_held (const RlxSpotter *spotter)
{
  const RlxResult *first = spotter->results.head ? spotter->results.head->data : NULL;
  return (RlxHeld){ first ? first->start
                          : rlx_audio_queue_time (&spotter->queue, earliest_start (spotter)),
                    G_MAXUINT64, RLX_NO_TIME };
}

void
rlx_spotter_reset (RlxSpotter *spotter)
{
  start_afresh (spotter);
  g_queue_clear_full (&spotter->results, (GDestroyNotify) rlx_result_free);
}
