/* Runs a CTC model over an endless stream, in chunks that overlap.
 *
 * Words before the seam are out. A chunk starts a little before it, and yields the words that end
 * well before the chunk does. The next seam lies between two words, so none is cut, lost or
 * doubled. */
#include "audio/queue.h"
#include "base/common.h"
#include "jobs/job.h"
#include "jobs/sounds.h"
#include "text/runs.h"

/* All in frames of 20 ms. */
#define FRAME ((gint64) RLX_SAMPLES_A_TOKEN)
#define FRAME_MILLISECONDS 20
#define LEFT_CONTEXT 75
#define RIGHT_CONTEXT 40
#define LONGEST_SPAN 600
#define PAUSE 75
#define KEPT_SILENCE 10
/* How far a letter may move from one chunk to the next. */
#define JITTER 3

/* The model scales each chunk to the same loudness, and would find words in a faint hiss. */
#define SILENCE_DECIBELS (-65)

#define DEFAULT_LATENCY 8000

struct RlxTranscriber {
  RlxJob job;
  guint latency;
  char *language;

  gint64 span; /* from the seam to a chunk's end */
  RlxAudioQueue queue;
  gint64 seam;
  gint64 last_word_end; /* 0 once the pause after it has been told */
  GQueue texts;         /* words, and empty ones for pauses */
};

typedef RlxJobClass RlxTranscriberClass;
G_DEFINE_TYPE (RlxTranscriber, rlx_transcriber, rlx_job_get_type ())

static gint64
get_latency (RlxJob *job)
{
  return MAX (((RlxTranscriber *) job)->latency, RLX_LEAST_TRANSCRIPTION_LATENCY) * RLX_MILLISECOND;
}

static gboolean
start (RlxJob *job, GError **error)
{
  RlxTranscriber *transcriber = (RlxTranscriber *) job;
  if (!rlx_job_open_model (job, job->model_name, (RlxOptions){ .transcribe = TRUE }, error))
    return FALSE;
  if (!rlx_model_require (job->model, RLX_TASK_TRANSCRIBE, error))
    return FALSE;
  /* The rest of the latency is for the model to run in. */
  transcriber->span =
      MIN (get_latency (job) / RLX_MILLISECOND / 10 * 7 / FRAME_MILLISECONDS, LONGEST_SPAN);
  if (g_ascii_strncasecmp (transcriber->language, "en", 2) != 0 && !rlx_job_was_set (job, "model"))
    rlx_job_warn (job, "the default model knows only English; set \"model\" to one for %s",
                  transcriber->language);
  return TRUE;
}

static void
start_afresh (RlxTranscriber *transcriber)
{
  rlx_audio_queue_reset (&transcriber->queue);
  transcriber->seam = transcriber->last_word_end = 0;
}

static void
reset (RlxJob *job)
{
  rlx_texts_clear (&((RlxTranscriber *) job)->texts);
  start_afresh ((RlxTranscriber *) job);
}

static gint64
time_of (const RlxTranscriber *transcriber, gint64 frame)
{
  return rlx_audio_queue_time (&transcriber->queue, frame * FRAME);
}

static void
note_silence_until (RlxTranscriber *transcriber, gint64 frame)
{
  if (!transcriber->last_word_end || frame - transcriber->last_word_end < PAUSE)
    return;
  g_queue_push_tail (&transcriber->texts, rlx_text_new ("", RLX_NO_TIME, RLX_NO_TIME, 0));
  transcriber->last_word_end = 0;
}

static gboolean
is_silent (const RlxTranscriber *transcriber, gint64 frame)
{
  return rlx_sound_level (
             rlx_audio_queue_view (&transcriber->queue, frame * FRAME, (frame + 1) * FRAME).samples,
             FRAME)
         < SILENCE_DECIBELS;
}

/* The chunk from a frame to a sample, less most of the silence at its ends, by which the frame
 * moves. It is empty if there is nothing else from the seam on. */
static RlxSound
trim_chunk (const RlxTranscriber *transcriber, gint64 *start, gint64 end_sample)
{
  gint64 first = *start, end = end_sample / FRAME;
  while (end > transcriber->seam && is_silent (transcriber, end - 1))
    end--;
  if (end <= transcriber->seam)
    return (RlxSound){ 0 };
  while (is_silent (transcriber, first))
    first++;
  *start = MAX (*start, first - KEPT_SILENCE);
  return rlx_audio_queue_view (&transcriber->queue, *start * FRAME,
                               MIN (end_sample, (end + KEPT_SILENCE) * FRAME));
}

/* The chunk's words from the seam on, in frames from the chunk's start. */
static GArray *
hear (RlxTranscriber *transcriber, const RlxSound *chunk, guint seam, GError **error)
{
  const RlxModel *model = transcriber->job.model;
  if (!chunk->count)
    return rlx_ctc_decode (model->ctc, NULL, 0, 0);
  g_autoptr (GArray) rows = rlx_encode_sounds (model, transcriber->job.stream, &chunk, 1, error);
  if (!rows)
    return NULL;

  const float *logits = &g_array_index (rows, float, 0);
  guint frames = rlx_front_end_tokens (&model->front_end, chunk->count), first = seam;
  g_autoptr (GArray) words = rlx_ctc_decode (model->ctc, logits, 0, frames);
  for (guint i = 0; i < words->len; i++) {
    const RlxCtcWord *word = &g_array_index (words, RlxCtcWord, i);
    gint64 before = (gint64) seam - word->first_frame, after = (gint64) word->end_frame - seam;
    if (before > 0 && after > 0 && MIN (before, after) <= JITTER)
      first = after > before ? word->first_frame : word->end_frame;
  }
  return rlx_ctc_decode (model->ctc, logits, first, frames);
}

/* Sends the words that end by the frame "sure", and moves the seam past them. */
static gboolean
run_chunk (RlxTranscriber *transcriber, gint64 end_sample, gint64 sure, GError **error)
{
  gint64 start = MAX (transcriber->seam - LEFT_CONTEXT, 0), old_seam = transcriber->seam,
         last_end = old_seam;
  RlxSound chunk = trim_chunk (transcriber, &start, end_sample);
  g_autoptr (GArray) words = hear (transcriber, &chunk, MAX (old_seam - start, 0), error);
  if (!words)
    return FALSE;

  gint64 next_start = G_MAXINT32;
  for (guint i = 0; i < words->len; i++) {
    const RlxCtcWord *word = &g_array_index (words, RlxCtcWord, i);
    gint64 first = MAX (start + word->first_frame, old_seam), end = start + word->end_frame;
    /* A word that fills the chunk has to go, or the seam would never move. */
    if (end > sure && first > old_seam + transcriber->span / 4) {
      next_start = first;
      break;
    }
    note_silence_until (transcriber, first);
    g_queue_push_tail (&transcriber->texts, rlx_text_new (word->text, time_of (transcriber, first),
                                                          time_of (transcriber, end), 0));
    transcriber->last_word_end = last_end = end;
  }

  gint64 clear_until = MIN (next_start, sure + JITTER);
  transcriber->seam =
      MAX (last_end, clear_until - MIN ((clear_until - last_end + 1) / 2, RIGHT_CONTEXT / 4));
  transcriber->seam = MAX (transcriber->seam, old_seam + 1);
  note_silence_until (transcriber, transcriber->seam);
  return TRUE;
}

static gboolean
push_sound (RlxJob *job, const RlxSound *sound, GError **error)
{
  RlxTranscriber *transcriber = (RlxTranscriber *) job;
  rlx_audio_queue_push (&transcriber->queue, sound);
  for (gint64 end = 0; (end = transcriber->seam + transcriber->span) * FRAME
                       <= rlx_audio_queue_end (&transcriber->queue);)
    if (!run_chunk (transcriber, end * FRAME, end - MIN (RIGHT_CONTEXT, transcriber->span / 3),
                    error))
      return FALSE;
  rlx_audio_queue_drop_before (&transcriber->queue, (transcriber->seam - LEFT_CONTEXT) * FRAME);
  return TRUE;
}

static gboolean
finish (RlxJob *job, G_GNUC_UNUSED gboolean more_follows, GError **error)
{
  RlxTranscriber *transcriber = (RlxTranscriber *) job;
  gint64 end = rlx_audio_queue_end (&transcriber->queue);
  gboolean done = TRUE;
  if (end > transcriber->seam * FRAME)
    done = run_chunk (transcriber, end, end / FRAME + 1, error);
  note_silence_until (transcriber, transcriber->last_word_end + PAUSE);
  start_afresh (transcriber);
  return done;
}

static RlxResult *
pop (RlxJob *job, G_GNUC_UNUSED GError **error)
{
  RlxText *text = g_queue_pop_head (&((RlxTranscriber *) job)->texts);
  return rlx_result_from_text (text && *text->text ? RLX_RESULT_TEXT : RLX_RESULT_PAUSE, text);
}

static RlxHeld
get_held (RlxJob *job)
{
  const RlxTranscriber *transcriber = (RlxTranscriber *) job;
  return (RlxHeld){ time_of (transcriber, transcriber->seam), G_MAXUINT64, RLX_NO_TIME };
}

static void
finalize (GObject *object)
{
  rlx_texts_clear (&((RlxTranscriber *) object)->texts);
  rlx_audio_queue_clear (&((RlxTranscriber *) object)->queue);
  G_OBJECT_CLASS (rlx_transcriber_parent_class)->finalize (object);
}

static void
rlx_transcriber_init (RlxTranscriber *transcriber)
{
  rlx_audio_queue_init (&transcriber->queue);
}

static void
rlx_transcriber_class_init (RlxTranscriberClass *klass)
{
  const RlxSetting settings[] = {
    rlx_model_setting ("A wav2vec2 model with a CTC head", RLX_DEFAULT_TRANSCRIPTION_MODEL),
    { offsetof (RlxTranscriber, latency),
      g_param_spec_uint ("latency", "Latency",
                         "The longest from a word's start to its buffer, in milliseconds; at least "
                         "1000 is used. Less makes more errors, and more work",
                         0, G_MAXUINT, DEFAULT_LATENCY, RLX_SETTING) },
    { offsetof (RlxTranscriber, language),
      g_param_spec_string (
          "language-code", "Language code",
          "The language that is spoken, which the model must know. It does not choose the model",
          "en-US", RLX_SETTING) },
  };
  G_OBJECT_CLASS (klass)->finalize = finalize;
  klass->start = start;
  klass->push_sound = push_sound;
  klass->finish = finish;
  klass->pop = pop;
  klass->get_held = get_held;
  klass->get_latency = get_latency;
  klass->reset = reset;
  rlx_job_class_install (klass, settings, G_N_ELEMENTS (settings));
}

RlxTranscriber *
rlx_transcriber_new (RlxModel *model, guint latency, GError **error)
{
  g_return_val_if_fail (model, NULL);
  return rlx_job_start_on (g_object_new (rlx_transcriber_get_type (), "latency", latency, NULL),
                           model, error);
}
