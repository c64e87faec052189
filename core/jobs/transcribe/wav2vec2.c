/* Runs wav2vec2 over an endless stream, in chunks that overlap.
 *
 * Words before the seam are out. A chunk starts a little before it, and yields the words that end
 * well before the chunk does. The next seam lies between two words, so none is cut, lost or
 * doubled. */
#include "jobs/sounds.h"
#include "jobs/transcribe/recognizer.h"

/* All in frames. */
#define LEFT_CONTEXT 75
#define RIGHT_CONTEXT 40
#define LONGEST_SPAN 600
#define KEPT_SILENCE 10
/* How far a letter may move from one chunk to the next. */
#define JITTER 3

/* The model scales each chunk to the same loudness, and would find words in a faint hiss. */
#define SILENCE_DECIBELS (-65)

/* From the seam to a chunk's end. The rest of the latency is for the model to run in. */
static gint64
span_of (const RlxRecognizer *self)
{
  return MIN (self->latency / RLX_SAMPLES_A_MILLISECOND / 10 * 7 * RLX_SAMPLES_A_MILLISECOND
                  / RLX_FRAME,
              LONGEST_SPAN);
}

static gint64
seam_of (const RlxRecognizer *self)
{
  return self->settled / RLX_FRAME;
}

static void
move_seam (RlxRecognizer *self, gint64 position)
{
  self->settled = position;
  self->due = position + span_of (self) * RLX_FRAME;
  self->limit = position + LONGEST_SPAN * RLX_FRAME;
  self->needed = MAX (position - LEFT_CONTEXT * RLX_FRAME, 0);
}

static gboolean
is_silent (const RlxRecognizer *self, gint64 frame)
{
  RlxSound sound = rlx_audio_queue_view (self->queue, frame * RLX_FRAME, (frame + 1) * RLX_FRAME);
  return rlx_sound_level (sound.samples, sound.count) < SILENCE_DECIBELS;
}

/* The chunk from a frame to a sample, less most of the silence at its ends, by which the frame
 * moves. It is empty if there is nothing else from the seam on. */
static RlxSound
trim_chunk (const RlxRecognizer *self, gint64 *start, gint64 end_sample)
{
  gint64 first = *start, end = end_sample / RLX_FRAME;
  while (end > seam_of (self) && is_silent (self, end - 1))
    end--;
  if (end <= seam_of (self))
    return (RlxSound){ 0 };
  while (is_silent (self, first))
    first++;
  *start = MAX (*start, first - KEPT_SILENCE);
  return rlx_audio_queue_view (self->queue, *start * RLX_FRAME,
                               MIN (end_sample, (end + KEPT_SILENCE) * RLX_FRAME));
}

/* The chunk's words from the seam on, in frames from the chunk's start. */
static GArray *
hear (const RlxRecognizer *self, const RlxSound *chunk, guint seam, GError **error)
{
  const RlxModel *model = self->model;
  if (!chunk->count)
    return rlx_ctc_decode (model->ctc, NULL, 0, 0);
  g_autoptr (GArray) rows = rlx_encode_sounds (model, self->stream, &chunk, 1, error);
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

/* Gives the words that end by the frame "sure", and moves the seam past them. */
static gboolean
step (RlxRecognizer *self, gint64 end_sample, gboolean is_last, GError **error)
{
  gint64 start = self->needed / RLX_FRAME, seam = seam_of (self), last_end = seam;
  gint64 sure = end_sample / RLX_FRAME + (is_last ? 1 : -MIN (RIGHT_CONTEXT, span_of (self) / 3));
  RlxSound chunk = trim_chunk (self, &start, end_sample);
  g_autoptr (GArray) words = hear (self, &chunk, MAX (seam - start, 0), error);
  if (!words)
    return FALSE;

  gint64 next_start = G_MAXINT32;
  for (guint i = 0; i < words->len; i++) {
    const RlxCtcWord *word = &g_array_index (words, RlxCtcWord, i);
    gint64 first = MAX (start + word->first_frame, seam), end = start + word->end_frame;
    /* A word that fills the chunk has to go, or the seam would never move. */
    if (end > sure && first > seam + span_of (self) / 4) {
      next_start = first;
      break;
    }
    RlxHeardWord heard = { g_strdup (word->text), first * RLX_FRAME, end * RLX_FRAME,
                           .confidence = word->confidence };
    g_array_append_val (self->words, heard);
    last_end = end;
  }

  gint64 clear_until = MIN (next_start, sure + JITTER);
  gint64 next =
      MAX (last_end, clear_until - MIN ((clear_until - last_end + 1) / 2, RIGHT_CONTEXT / 4));
  move_seam (self, MAX (next, seam + 1) * RLX_FRAME);
  return TRUE;
}

const RlxRecognizerClass rlx_wav2vec2_recognizer = { sizeof (RlxRecognizer), .begin = move_seam,
                                                     .step = step };
