/* Runs Whisper over an utterance, in a window that slides.
 *
 * Each step hears the whole window again. The decoder is made to repeat the words of it that are
 * already out, and stops when it attends to the window's last moments, where a word may be cut.
 * Once the window is long, its start moves to a pause between two of those words. */
#include "jobs/transcribe/whisper-gaps.h"

#define SECOND RLX_SECOND_OF_SOUND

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
make_room (Whisper *self, gint64 end)
{
  const RlxRecognizer *parent = &self->parent;
  gint64 longest = longest_window (parent);
  guint most_tokens = rlx_plan_part (parent->model->plan, RLX_WHISPER_DECODER)->context / 2;
  if (end + hop_of (parent) - self->start > longest * 2 / 3 || self->prefix->len > most_tokens)
    slide (self, end - longest * 8 / 30, end);
  if (self->prefix->len > most_tokens)
    move_window (self, self->sent->len, sent_end (self));
}

static void
schedule (Whisper *self, gint64 end)
{
  RlxRecognizer *parent = &self->parent;
  gint64 longest = longest_window (parent);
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
  parent->echoes = TRUE;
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

static void
give_words (Whisper *self, GArray *words)
{
  for (guint i = 0; i < words->len; i++) {
    RlxWhisperWord *word = &g_array_index (words, RlxWhisperWord, i);
    SentWord sent = { word->heard.start, word->heard.end, word->tokens->len,
                      !word->heard.is_mid_sentence };
    g_array_append_val (self->sent, sent);
    g_array_append_vals (self->prefix, word->tokens->data, word->tokens->len);
    g_array_append_val (self->parent.words, word->heard);
    word->heard.text = NULL;
    self->language = word->language;
  }
}

static gboolean
step (RlxRecognizer *parent, gint64 end, gboolean is_last, GError **error)
{
  Whisper *self = (Whisper *) parent;
  if (end <= self->start) {
    schedule (self, end);
    return TRUE;
  }
  RlxWhisperPass pass = { .start = self->start,
                          .end = end,
                          .prefix = &g_array_index (self->prefix, guint32, 0),
                          .prefix_length = self->prefix->len,
                          .prefix_end = sent_end (self),
                          .horizon = is_last ? G_MAXINT64 : end - margin_of (parent),
                          /* With more, no word could be sure enough. */
                          .most_doubt = 1 - (1 - RLX_USUAL_DOUBT) * parent->least_confidence,
                          .language = self->language };
  g_autoptr (GArray) words = rlx_whisper_pass (parent, &pass, error);
  if (!words)
    return FALSE;

  /* If nobody waits, the next window can start with what this one left out at its end. */
  gint64 last_end = words->len ? g_array_index (words, RlxWhisperWord, words->len - 1).heard.end
                               : pass.prefix_end;
  gboolean leaves_rest =
      parent->may_dawdle && !is_last && last_end - self->start >= longest_window (parent) / 6;
  if (!rlx_whisper_fill_gaps (parent, &pass, !leaves_rest, words, error))
    return FALSE;
  give_words (self, words);
  gint64 rest = leaves_rest ? rlx_whisper_find_rest (parent, &pass, sent_end (self)) : -1;
  if (rest > self->start)
    move_window (self, self->sent->len, rest);
  else
    make_room (self, end);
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
