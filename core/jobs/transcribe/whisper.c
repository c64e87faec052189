/* Runs Whisper over an utterance, in a window that slides.
 *
 * Each step hears the whole window again. The decoder is made to repeat the words of it that are
 * already out, and stops when it attends to the window's last moments, where a word may be cut.
 * Once the window is long, its start moves to a pause between two of those words. */
#include <string.h>

#include "jobs/transcribe/alignment.h"
#include "jobs/transcribe/whisper-pass.h"

#define SECOND RLX_SECOND_OF_SOUND
/* Whisper sometimes ends its text early, or passes over a sentence. That is taken to be so if this
 * many frames have no words, but come within so many decibels of the words before. */
#define LEFT_OUT_AT_END 25
#define LEFT_OUT_WITHIN 100
#define LEFT_OUT_DECIBELS 10
/* Sound with more doubt than this is not worth a second pass. */
#define LEFT_OUT_DOUBT 0.6F
/* Real speech often has this much, after a silence or in a short window. */
#define USUAL_DOUBT 0.4F

typedef struct {
  gint64 start, end;
  guint tokens;
  gboolean ends_sentence;
} SentWord;

typedef struct {
  RlxRecognizer parent;
  gint64 start;   /* of the window */
  GArray *sent;   /* SentWord: those in the window */
  GArray *prefix; /* guint32: their tokens */
  const RlxWhisperLanguage *language;
} Whisper;

static gint64
longest_window (const RlxRecognizer *self)
{
  return self->model->plan->context * RLX_FRAME;
}

/* The end of a window, in which no word is sure yet. */
static gint64
margin_of (const RlxRecognizer *self)
{
  gint64 most = MIN (3 * SECOND / 2, longest_window (self) / 8);
  return self->may_dawdle ? most : MIN (MAX (self->latency / 8, 2 * SECOND / 5), most);
}

/* A quarter of the latency is for the model to run in, and half a second for the word itself. */
static gint64
hop_of (const RlxRecognizer *self)
{
  gint64 hop = MAX (self->latency * 3 / 4 - margin_of (self) - SECOND / 2, self->latency * 3 / 10);
  return self->may_dawdle ? longest_window (self) : MIN (hop, longest_window (self));
}

static gint64
sent_end (const Whisper *self)
{
  return self->sent->len ? g_array_index (self->sent, SentWord, self->sent->len - 1).end
                         : self->start;
}

/* Drops that many of the sent words. */
static void
move_window (Whisper *self, guint count, gint64 start)
{
  guint tokens = 0;
  for (guint i = 0; i < count; i++)
    tokens += g_array_index (self->sent, SentWord, i).tokens;
  g_array_remove_range (self->sent, 0, count);
  g_array_remove_range (self->prefix, 0, tokens);
  self->start = MAX (self->start, start);
}

/* Moves the window's start to the best place between two sent words, from a position on. */
static void
slide (Whisper *self, gint64 earliest, gint64 end)
{
  gint64 best = -1, start = MAX (sent_end (self), end - 2 * margin_of (&self->parent));
  guint count = self->sent->len;
  for (guint i = 1; i < self->sent->len; i++) {
    const SentWord *before = &g_array_index (self->sent, SentWord, i - 1), *after = before + 1;
    gint64 gap = MAX (after->start - before->end, 0);
    gint64 merit = MIN (gap, SECOND) + (before->ends_sentence ? SECOND / 2 : 0);
    if (before->end >= earliest && merit > best) {
      best = merit;
      count = i;
      start = after->start - MIN (gap / 2, SECOND / 2);
    }
  }
  move_window (self, count, start);
}

static void
schedule (Whisper *self, gint64 end)
{
  RlxRecognizer *parent = &self->parent;
  gint64 longest = longest_window (parent);
  guint room = rlx_plan_part (parent->model->plan, RLX_WHISPER_DECODER)->context;
  if (end + hop_of (parent) - self->start > longest * 2 / 3 || self->prefix->len > room / 2)
    slide (self, end - longest * 8 / 30, end);
  parent->needed = self->start;
  parent->limit = (self->start + longest) / RLX_FRAME * RLX_FRAME;
  parent->due = MIN (end + hop_of (parent), parent->limit);
  parent->settled =
      MAX (parent->settled, MAX (sent_end (self), parent->may_dawdle ? 0 : end - parent->latency));
}

static void
begin (RlxRecognizer *parent, gint64 position)
{
  Whisper *self = (Whisper *) parent;
  if (!self->sent) {
    self->sent = g_array_new (FALSE, FALSE, sizeof (SentWord));
    self->prefix = g_array_new (FALSE, FALSE, sizeof (guint32));
  }
  move_window (self, self->sent->len, position);
  self->start = parent->settled = position;
  /* A pass costs the same however short its sound is. */
  parent->pause = parent->may_dawdle ? 5 * SECOND : 2 * SECOND;
  schedule (self, position);
}

static float
level_of (const RlxRecognizer *self, gint64 start, gint64 end)
{
  RlxSound sound = rlx_audio_queue_view (self->queue, start, end);
  return rlx_sound_level (sound.samples, sound.count);
}

/* The loud frames from the last sent word to a position. */
static guint
count_left_out (const Whisper *self, gint64 until)
{
  gint64 rest = sent_end (self) + SECOND / 5, end = MIN (until, self->parent.last_sound);
  if (!self->sent->len || end - rest < LEFT_OUT_AT_END * RLX_FRAME)
    return 0;
  guint loud = 0;
  float least = level_of (&self->parent, self->start, rest) - LEFT_OUT_DECIBELS;
  for (gint64 at = rest; at + RLX_FRAME <= end; at += RLX_FRAME)
    loud += level_of (&self->parent, at, at + RLX_FRAME) > least;
  return loud;
}

static void
give_words (Whisper *self, const RlxWhisperPass *pass, const GArray *pieces)
{
  RlxRecognizer *parent = &self->parent;
  g_autoptr (GArray) words = rlx_join_pieces (parent->model->tokenizer, pieces);
  const char *language = parent->translates || !pass->language ? "en" : pass->language->code;
  for (guint i = 0, piece = 0; i < words->len; i++) {
    RlxJoinedWord *word = &g_array_index (words, RlxJoinedWord, i);
    rlx_trim_word (&word->heard, parent->queue, sent_end (self), pass->end);
    if (pass->doubt <= LEFT_OUT_DOUBT
        && count_left_out (self, MIN (word->heard.start, pass->horizon)) >= LEFT_OUT_WITHIN)
      break;
    if (word->heard.end > pass->horizon
        || (pass->reached_horizon && word->end_piece == pieces->len))
      break;
    const char *text = word->heard.text;
    SentWord sent = { word->heard.start, word->heard.end, word->end_piece - piece,
                      *text && strchr (".?!", text[strlen (text) - 1]) };
    g_array_append_val (self->sent, sent);
    for (; piece < word->end_piece; piece++)
      g_array_append_val (self->prefix, g_array_index (pieces, RlxPiece, piece).token);
    word->heard.doubt = MAX (pass->doubt - USUAL_DOUBT, 0) / (1 - USUAL_DOUBT);
    word->heard.language = g_intern_string (language);
    g_array_append_val (parent->words, word->heard);
    word->heard.text = NULL;
    self->language = pass->language;
  }
}

static gboolean
stopped_early (const Whisper *self, const RlxWhisperPass *pass)
{
  return pass->doubt <= LEFT_OUT_DOUBT
         && count_left_out (self, MIN (pass->end, pass->horizon))
                >= (pass->horizon < pass->end ? LEFT_OUT_WITHIN : LEFT_OUT_AT_END);
}

static gboolean
step (RlxRecognizer *parent, gint64 end, gboolean is_last, GError **error)
{
  Whisper *self = (Whisper *) parent;
  /* With more, no word could be sure enough. */
  float most_doubt = 1 - (1 - USUAL_DOUBT) * parent->least_confidence;
  for (guint round = 0; self->start < end; round++) {
    RlxWhisperPass pass = { .start = self->start,
                            .end = end,
                            .prefix = self->prefix,
                            .prefix_end = sent_end (self),
                            .horizon = is_last ? G_MAXINT64 : end - margin_of (parent),
                            .most_doubt = round ? LEFT_OUT_DOUBT : most_doubt,
                            .language = self->language };
    g_autoptr (GArray) pieces = rlx_whisper_pass (parent, &pass, error);
    if (!pieces)
      return FALSE;
    give_words (self, &pass, pieces);
    if (!stopped_early (self, &pass))
      break;
    /* What was left out is heard afresh, or the decoder would stop at the same place again. If that
     * is little, the next step can do it. */
    move_window (self, self->sent->len, MIN (MAX (sent_end (self), self->start + SECOND), end));
    if (!is_last && end - self->start <= longest_window (parent) / 3)
      break;
  }
  schedule (self, end);
  return TRUE;
}

static void
forget (RlxRecognizer *parent)
{
  ((Whisper *) parent)->language = NULL;
}

static void
clear (RlxRecognizer *parent)
{
  g_clear_pointer (&((Whisper *) parent)->sent, g_array_unref);
  g_clear_pointer (&((Whisper *) parent)->prefix, g_array_unref);
}

const RlxRecognizerClass rlx_whisper_recognizer = { sizeof (Whisper), begin, step, forget, clear };
