/* Runs Parakeet over an utterance, a chunk at a time.
 *
 * A step encodes the tokens that are not yet in the encoder's rings. The words that have reached a
 * certain age go out. The tokens before those that are left go into the rings, having seen some way
 * ahead; the rest are encoded again in the next step, with more sound after them. */
#include "jobs/job.h"
#include "jobs/transcribe/pieces.h"
#include "models/logits.h"
#include "models/transducer.h"

#define TOKEN ((gint64) RLX_PARAKEET_SAMPLES_A_TOKEN)
#define FRAMES RLX_PARAKEET_FRAMES_A_TOKEN

/* All in tokens of 80 ms. */
#define HISTORY 375 /* that features are standardised over */
#define LONGEST_CHUNK (RLX_PARAKEET_MOST_TOKENS - RLX_PARAKEET_RING)
#define LONGEST_AGE 40
#define KEPT_BACK 3 /* from the rings, before the words that are not yet out */
#define JITTER 2    /* how far a word may move from one step to the next */
/* A transducer may have passed over speech in a gap this long, or in a step that gave nothing. */
#define LONG_GAP 25
#define WORDLESS 12
#define LONGEST_RETRY 100
#define RETRY_MARGIN 6 /* at a retry's end, in which a word may be cut */

/* In pieces, each of which counts as its probability. */
#define PHRASE_WEIGHT 5

typedef struct {
  RlxRecognizer parent;
  GArray *powers; /* float: the mel frames of this utterance and those before it */
  gint64 start;
  gint64 heard, kept; /* tokens of the utterance: in the powers, and in the rings */
  gint64 oldest;      /* the first that the rings were given */

  /* The last word that went out. */
  char *last_text;
  gint64 last_start, last_end;
  /* A transducer goes on from this state, at this token. */
  GBytes *state;
  gint64 cursor;
} Parakeet;

/* In tokens, from a word's start to the step that gives it. The rest of the latency is for the
 * model to run in. */
static gint64
budget_of (const RlxRecognizer *self)
{
  return self->may_dawdle ? G_MAXINT32 : self->latency * 84 / 100 / TOKEN;
}

/* A word goes out once this much has been heard after its start. */
static gint64
age_of (const RlxRecognizer *self)
{
  return MIN (budget_of (self) * 64 / 100, LONGEST_AGE);
}

static void
schedule (Parakeet *self)
{
  RlxRecognizer *parent = &self->parent;
  parent->limit = self->start + (self->kept + LONGEST_CHUNK) * TOKEN;
  parent->due = MIN (self->start + (self->heard + budget_of (parent) - age_of (parent)) * TOKEN,
                     parent->limit);
  parent->needed = self->start + MAX (self->heard - 2, 0) * TOKEN;
}

static void
begin (RlxRecognizer *parent, gint64 position)
{
  Parakeet *self = (Parakeet *) parent;
  if (!self->powers)
    self->powers = g_array_new (FALSE, FALSE, sizeof (float));
  g_clear_pointer (&self->last_text, g_free);
  g_clear_pointer (&self->state, g_bytes_unref);
  self->start = self->last_start = self->last_end = parent->settled = position;
  self->heard = self->kept = self->oldest = self->cursor = 0;
  rlx_stream_reset (parent->stream);
  /* It hears a short word in a sneeze or a tick with up to three quarters of full confidence. */
  parent->lone_power = 3;
  parent->echoes = parent->model->parakeet.lstm_layers > 0;
  parent->pause = 3 * RLX_SECOND_OF_SOUND / 2;
  schedule (self);
}

/* The last token's frames are measured again, as they reached past the end of the sound. */
static void
measure (Parakeet *self, gint64 end, gint64 tokens)
{
  const RlxFrontEnd *front_end = &self->parent.model->front_end;
  gint64 first = MAX (self->heard - 1, 0), origin = (self->parent.needed - self->start) / TOKEN;
  gsize token_size = (gsize) FRAMES * front_end->mel_bins;
  gsize place = self->powers->len - (self->heard - first) * token_size;
  RlxSound sound = rlx_audio_queue_view (self->parent.queue, self->parent.needed, end);
  g_array_set_size (self->powers, place + (tokens - first) * token_size);
  rlx_mel_powers (front_end->log_mel, sound.samples, sound.count, (first - origin) * FRAMES,
                  (tokens - origin) * FRAMES, &g_array_index (self->powers, float, place));
  self->heard = tokens;
  gsize history = MAX (HISTORY, tokens - self->kept + 1) * token_size;
  if (self->powers->len > history)
    g_array_remove_range (self->powers, 0, self->powers->len - history);
}

/* From the first token that is not in the rings. */
static float *
encode (Parakeet *self, gint64 keep_until, GError **error)
{
  gsize bins = self->parent.model->front_end.mel_bins;
  RlxParakeetChunk chunk = { .has_lead = self->kept > self->oldest,
                             .tokens = self->heard - self->kept,
                             .kept = keep_until - self->kept };
  gsize frames = (gsize) (chunk.tokens + chunk.has_lead) * FRAMES;
  g_autofree float *features = g_new (float, frames *bins);
  rlx_parakeet_standardize (&g_array_index (self->powers, float, 0), self->powers->len / bins, bins,
                            frames, features);
  chunk.features = features;
  return rlx_parakeet_encode (self->parent.model, self->parent.stream, &chunk, error);
}

static void
decode_ctc (const Parakeet *self, const float *logits, GArray *pieces)
{
  const RlxParakeet *head = &self->parent.model->parakeet;
  guint32 previous = head->blank;
  for (gint64 at = self->kept; at < self->heard; at++, logits += head->vocabulary) {
    RlxPiece piece = { rlx_likeliest (logits, head->vocabulary), self->start + at * TOKEN,
                       self->start + (at + 1) * TOKEN, 0 };
    if (piece.token != head->blank)
      piece.probability = rlx_probability (logits, head->vocabulary, piece.token);
    if (piece.token != head->blank && piece.token == previous) {
      RlxPiece *same = &g_array_index (pieces, RlxPiece, pieces->len - 1);
      same->end = piece.end;
      same->probability = MAX (same->probability, piece.probability);
    } else if (piece.token != head->blank) {
      g_array_append_val (pieces, piece);
    }
    previous = piece.token;
  }
}

/* Adds the state after each piece to the states. */
static gboolean
decode_transducer (Parakeet *self, const float *rows, GArray *pieces, GPtrArray *states,
                   GError **error)
{
  const RlxModel *model = self->parent.model;
  gsize width = rlx_plan_result (model->plan).width;
  if (!self->state)
    self->state = rlx_transducer_start (model, self->parent.stream, error);
  GBytes *state = self->state;
  for (gint64 at = MAX (self->cursor, self->kept), symbols = 0; state && at < self->heard;) {
    RlxTransducerChoice choice;
    if (!rlx_transducer_choose (model, self->parent.stream, state, rows + (at - self->kept) * width,
                                &choice, error))
      return FALSE;
    symbols = choice.duration ? 0 : symbols + 1;
    gint64 next = at + MAX (choice.duration, symbols >= model->parakeet.most_symbols);
    if (choice.token != model->parakeet.blank) {
      RlxPiece piece = { choice.token, self->start + at * TOKEN, self->start + next * TOKEN,
                         choice.probability };
      g_array_append_val (pieces, piece);
      state = rlx_transducer_add (model, self->parent.stream, state, choice.token, error);
      g_ptr_array_add (states, state);
    }
    at = next;
  }
  return state != NULL;
}

/* CTC hears the last words that went out again, perhaps a little moved, or as other words. */
static guint
count_old_words (const Parakeet *self, const GArray *words)
{
  guint count = 0;
  for (guint i = 0; self->last_text && i < words->len; i++) {
    const RlxJoinedWord *word = &g_array_index (words, RlxJoinedWord, i);
    gint64 start = word->heard.start;
    if (g_str_equal (word->heard.text, self->last_text) && start >= self->last_start - TOKEN
        && start <= self->last_start + JITTER * TOKEN)
      return i + 1;
    if (start < self->last_end || (word->lacks_space && start <= self->last_end + JITTER * TOKEN))
      count = i + 1;
  }
  return count;
}

/* Or the first word of a phrase would be judged as if it stood alone. */
static void
add_tentative (RlxRecognizer *parent, GArray *words, guint first)
{
  for (guint i = first; i < words->len; i++) {
    RlxHeardWord *word = &g_array_index (words, RlxJoinedWord, i).heard;
    g_array_append_vals (parent->words, word, 1);
    word->text = NULL;
  }
  parent->tentative = words->len - first;
}

/* A transducer can write words without moving on, and those have no sound behind them. */
static void
doubt_timeless (GArray *words)
{
  for (guint i = 0; i < words->len; i++) {
    RlxHeardWord *word = &g_array_index (words, RlxJoinedWord, i).heard;
    if (word->end == word->start)
      word->doubt = 1;
  }
}

static void
give_words (Parakeet *self, const GArray *pieces, const GPtrArray *states, gint64 sure)
{
  RlxRecognizer *parent = &self->parent;
  g_autoptr (GArray) words = rlx_join_pieces (parent->model->tokenizer, pieces);
  gint64 end = self->start + self->heard * TOKEN, settled = sure;
  doubt_timeless (words);
  for (guint i = self->state ? 0 : count_old_words (self, words); i < words->len; i++) {
    RlxJoinedWord *word = &g_array_index (words, RlxJoinedWord, i);
    /* A word that may not be over waits, unless its start is about to go into the rings. */
    gboolean is_cut = sure < end && word->heard.end > end - JITTER * TOKEN
                      && word->heard.start > sure - KEPT_BACK * TOKEN;
    if (word->heard.start >= sure || is_cut) {
      settled = MIN (sure, word->heard.start);
      add_tentative (parent, words, i);
      break;
    }
    g_free (self->last_text);
    self->last_text = g_strdup (word->heard.text);
    self->last_start = word->heard.start;
    self->last_end = word->heard.end;
    if (self->state) {
      g_bytes_unref (self->state);
      self->state = g_bytes_ref (states->pdata[word->end_piece - 1]);
      const RlxPiece *last = &g_array_index (pieces, RlxPiece, word->end_piece - 1);
      self->cursor = (last->end - self->start) / TOKEN;
    }
    g_array_append_val (parent->words, word->heard);
    word->heard.text = NULL;
  }
  parent->settled = MAX (parent->settled, settled - JITTER * TOKEN);
}

static gboolean
hear (Parakeet *self, gint64 keep_until, GArray *pieces, GPtrArray *states, GError **error)
{
  g_autofree float *rows = encode (self, keep_until, error);
  if (!rows)
    return FALSE;
  if (self->parent.model->parakeet.lstm_layers)
    return decode_transducer (self, rows, pieces, states, error);
  decode_ctc (self, rows, pieces);
  return TRUE;
}

static GPtrArray *
new_states (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
}

/* Hears some of the tokens with nothing before or after them. They are standardised over the last
 * seconds only, as a mix of voices can be what stopped the model. */
static gboolean
hear_alone (const Parakeet *self, gint64 first, gint64 end, GArray *pieces, GPtrArray *states,
            GError **error)
{
  g_autoptr (GArray) powers = g_array_new (FALSE, FALSE, sizeof (float));
  gsize token_size = (gsize) FRAMES * self->parent.model->front_end.mel_bins;
  gsize until = self->powers->len - (self->heard - end) * token_size;
  gsize count = MIN (until, LONGEST_RETRY * token_size);
  g_array_append_vals (powers, &g_array_index (self->powers, float, until - count), count);
  Parakeet alone = { .parent = self->parent,
                     .powers = powers,
                     .start = self->start,
                     .heard = end,
                     .kept = first,
                     .oldest = first };
  alone.parent.stream = rlx_job_open_side_stream (self->parent.job);
  gboolean is_heard = hear (&alone, first, pieces, states, error);
  rlx_job_close_side_stream (self->parent.job);
  g_bytes_unref (alone.state);
  return is_heard;
}

/* How many of the pieces to keep: none unless they make a phrase, as noise often gives a word or
 * two, and not the last word if it ends after the token "sure". */
static guint
count_phrase (const Parakeet *self, const GArray *pieces, gint64 sure)
{
  g_autoptr (GArray) words = rlx_join_pieces (self->parent.model->tokenizer, pieces);
  float weight = 0;
  for (guint i = 0; i < pieces->len; i++)
    weight += g_array_index (pieces, RlxPiece, i).probability;
  if (weight < PHRASE_WEIGHT || words->len < 2)
    return 0;
  const RlxJoinedWord *last = &g_array_index (words, RlxJoinedWord, words->len - 1);
  return last->heard.end > self->start + sure * TOKEN ? last[-1].end_piece : pieces->len;
}

/* A transducer may pass over whole sentences, and then tends to go on doing so. So each long
 * stretch without words is heard again, and a past that left the last one empty is dropped. */
static gboolean
fill_gaps (Parakeet *self, gint64 keep_until, GArray *pieces, GPtrArray *states, GError **error)
{
  gint64 least = pieces->len ? LONG_GAP : WORDLESS, from = MAX (self->cursor, self->kept);
  gboolean was_stuck = FALSE;
  for (guint next = 0; next <= pieces->len;) {
    const RlxPiece *piece = next < pieces->len ? &g_array_index (pieces, RlxPiece, next) : NULL;
    gint64 until = piece ? (piece->start - self->start) / TOKEN : self->heard;
    gint64 end = MIN (until, from + LONGEST_RETRY);
    if (until - from < least || (from == self->oldest && end == self->heard)) {
      from = piece ? (piece->end - self->start) / TOKEN : from;
      next++;
      continue;
    }
    g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (RlxPiece));
    g_autoptr (GPtrArray) found_states = new_states ();
    if (!hear_alone (self, from, end, found, found_states, error))
      return FALSE;
    guint count = count_phrase (self, found, end < until ? end - RETRY_MARGIN : G_MAXINT32);
    was_stuck |= count && !piece;
    g_array_insert_vals (pieces, next, found->data, count);
    for (guint i = 0; i < count; i++)
      g_ptr_array_insert (states, (int) next++, g_bytes_ref (found_states->pdata[i]));
    if (end == until)
      from = until;
    else if (count)
      from = MAX ((g_array_index (found, RlxPiece, count - 1).end - self->start) / TOKEN, from + 1);
    else
      from += LONGEST_RETRY / 2;
  }
  if (was_stuck) {
    rlx_stream_reset (self->parent.stream);
    self->oldest = keep_until;
  }
  return TRUE;
}

static gboolean
step (RlxRecognizer *parent, gint64 end, gboolean is_last, GError **error)
{
  Parakeet *self = (Parakeet *) parent;
  gint64 tokens = MAX ((end - self->start + (is_last ? TOKEN - 1 : 0)) / TOKEN, 1);
  gint64 sure = is_last ? tokens : tokens - age_of (parent);
  gint64 keep_until = is_last ? tokens : MAX (sure - KEPT_BACK, self->kept);
  measure (self, end, tokens);
  if (sure > self->kept) {
    g_autoptr (GArray) pieces = g_array_new (FALSE, FALSE, sizeof (RlxPiece));
    g_autoptr (GPtrArray) states = new_states ();
    if (!hear (self, keep_until, pieces, states, error))
      return FALSE;
    if (self->state && !fill_gaps (self, keep_until, pieces, states, error))
      return FALSE;
    give_words (self, pieces, states, self->start + sure * TOKEN);
    self->kept = keep_until;
  }
  schedule (self);
  return TRUE;
}

static void
forget (RlxRecognizer *parent)
{
  g_clear_pointer (&((Parakeet *) parent)->powers, g_array_unref);
}

static void
clear (RlxRecognizer *parent)
{
  forget (parent);
  g_free (((Parakeet *) parent)->last_text);
  g_bytes_unref (((Parakeet *) parent)->state);
}

const RlxRecognizerClass rlx_parakeet_recognizer = { sizeof (Parakeet), begin, step, forget,
                                                     clear };
