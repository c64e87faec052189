/* Decides when each word is final: once enough words follow it, its time is up, or the text ends.
 */
#include "jobs/punctuate/punctuator.h"

#include <string.h>

#include "base/common.h"
#include "files/decoder.h"
#include "files/locate.h"
#include "rlx.h"

static gboolean
start (RlxPunctuator *punctuator, RlxModel *model, GError **error)
{
  if (!rlx_tagger_init (&punctuator->tagger, model, error))
    return FALSE;
  if (punctuator->options.lookahead > punctuator->tagger.most_lookahead)
    return rlx_fail (error, RLX_ERROR_SETTING,
                     "it looks at most %u words ahead, not %u; lower the lookahead",
                     punctuator->tagger.most_lookahead, punctuator->options.lookahead);
  punctuator->transcript.usual_spellings = model->spellings;
  return TRUE;
}

RlxPunctuator *
rlx_punctuator_new (RlxModel *model, const RlxPunctuateOptions *options, GError **error)
{
  if (!rlx_model_require (model, RLX_TASK_PUNCTUATE, error))
    return NULL;
  g_autoptr (RlxPunctuator) punctuator = g_new0 (RlxPunctuator, 1);
  punctuator->options = options ? *options : (RlxPunctuateOptions) RLX_PUNCTUATE_DEFAULTS;
  if (punctuator->options.unit == RLX_UNIT_AUTO)
    punctuator->options.unit = RLX_UNIT_BUFFER;
  rlx_transcript_init (&punctuator->transcript);
  rlx_composer_init (&punctuator->composer, &punctuator->options);
  if (start (punctuator, model, error))
    return g_steal_pointer (&punctuator);
  rlx_explain_model_error (model->name, error);
  return NULL;
}

void
rlx_punctuator_free (RlxPunctuator *punctuator)
{
  rlx_composer_clear (&punctuator->composer);
  rlx_transcript_clear (&punctuator->transcript);
  g_clear_pointer (&punctuator->user_spellings, rlx_spellings_free);
  rlx_tagger_clear (&punctuator->tagger);
  g_free (punctuator);
}

RlxStream *
rlx_punctuator_get_stream (RlxPunctuator *punctuator)
{
  return punctuator->tagger.stream;
}

gboolean
rlx_punctuator_set_spellings (RlxPunctuator *punctuator, const char *path, GError **error)
{
  RlxSpellings *spellings = path ? rlx_spellings_read (path, error) : NULL;
  if (path && !spellings)
    return FALSE;
  g_clear_pointer (&punctuator->user_spellings, rlx_spellings_free);
  punctuator->transcript.user_spellings = punctuator->user_spellings = spellings;
  return TRUE;
}

static RlxRun *
oldest_word (RlxPunctuator *punctuator)
{
  return g_queue_peek_head (&punctuator->transcript.words);
}

static gboolean
has_read_the_end (RlxPunctuator *punctuator)
{
  RlxTranscript *transcript = &punctuator->transcript;
  return transcript->read
         && ((RlxRun *) g_queue_peek_nth (&transcript->words, transcript->read - 1))->flags
                & RLX_RUN_ENDS_TEXT;
}

/* The row is that of the last word read, or of the input that many after it. */
static void
decide_oldest (RlxPunctuator *punctuator, const float *row, guint after)
{
  rlx_transcript_decide (&punctuator->transcript,
                         rlx_tagger_labels (row, punctuator->transcript.read - 1 + after),
                         &punctuator->composer);
}

/* Tells the tagger that the utterance ends after what it has read, all of which becomes final. */
static gboolean
close_utterance (RlxPunctuator *punctuator, GError **error)
{
  RlxTranscript *transcript = &punctuator->transcript;
  while (transcript->read > punctuator->tagger.most_lookahead)
    decide_oldest (punctuator, punctuator->tagger.last_row, 0);
  rlx_tagger_add (&punctuator->tagger, NULL);
  const float *row = rlx_tagger_run (&punctuator->tagger, FALSE, error);
  if (!row)
    return FALSE;
  while (transcript->read) {
    RlxLabels labels = rlx_tagger_labels (row, transcript->read);
    if (transcript->read == 1)
      labels.marks[RLX_MARK_NONE] = labels.marks[RLX_MARK_COMMA] = -G_MAXFLOAT;
    rlx_transcript_decide (transcript, labels, &punctuator->composer);
  }
  /* Also after a comma of the input's own. */
  transcript->mid_sentence = FALSE;
  return TRUE;
}

/* Adds the unread words to the next step, up to the end of a text. */
static guint
add_unread_words (RlxPunctuator *punctuator)
{
  guint count = 0;
  const GList *link =
      g_queue_peek_nth_link (&punctuator->transcript.words, punctuator->transcript.read);
  for (gboolean ends = FALSE; link && !ends && count < RLX_TAGGER_STEP_WORDS;
       link = link->next, count++) {
    const RlxRun *run = link->data;
    rlx_tagger_add (&punctuator->tagger, &run->word);
    ends = (run->flags & RLX_RUN_ENDS_TEXT) != 0;
  }
  return count;
}

static gboolean
read_new_words (RlxPunctuator *punctuator, GError **error)
{
  RlxTranscript *transcript = &punctuator->transcript;
  for (;;) {
    if (has_read_the_end (punctuator)) {
      if (!close_utterance (punctuator, error))
        return FALSE;
      if (punctuator->options.boundary == RLX_BOUNDARY_LINE)
        rlx_stream_reset (punctuator->tagger.stream);
    }
    guint count = add_unread_words (punctuator);
    if (!count)
      break;
    const float *row = rlx_tagger_run (&punctuator->tagger, FALSE, error);
    if (!row)
      return FALSE;
    for (; count--; row += punctuator->tagger.row_width) {
      transcript->read++;
      while (transcript->read
             > MAX (punctuator->options.lookahead, (guint) has_read_the_end (punctuator)))
        decide_oldest (punctuator, row, 0);
    }
  }
  rlx_transcript_pass (transcript, &punctuator->composer);
  return TRUE;
}

static gint64
deadline_from (const RlxPunctuator *punctuator, gint64 arrival)
{
  return arrival + punctuator->options.latency * RLX_MILLISECOND;
}

static gboolean
is_due (const RlxPunctuator *punctuator, const RlxRun *word)
{
  return word && punctuator->moment.now >= deadline_from (punctuator, word->arrival);
}

static gint64
partial_deadline (const RlxPunctuator *punctuator)
{
  const RlxPartialWord *partial = &punctuator->transcript.partial;
  gboolean has_news =
      partial->text->len && *g_utf8_offset_to_pointer (partial->text->str, partial->shown);
  return has_news && rlx_composer_takes_partial_words (&punctuator->composer)
             ? deadline_from (punctuator, partial->arrival)
             : RLX_NO_TIME;
}

/* The input has stalled in what may be the middle of a word, so the tagger only tries it. */
static gboolean
release_before_partial (RlxPunctuator *punctuator, GError **error)
{
  RlxTranscript *transcript = &punctuator->transcript;
  gint64 deadline = partial_deadline (punctuator);
  gboolean shows = deadline >= 0 && punctuator->moment.now >= deadline;
  if (!shows && !is_due (punctuator, oldest_word (punctuator)))
    return TRUE;

  RlxWord word;
  rlx_word_init (&word, transcript->partial.text->str);
  rlx_tagger_add (&punctuator->tagger, rlx_word_is_speech (&word) ? &word : NULL);
  const float *row = rlx_tagger_run (&punctuator->tagger, TRUE, error);
  while (row && transcript->read && (shows || is_due (punctuator, oldest_word (punctuator))))
    decide_oldest (punctuator, row, 1);
  if (row && shows)
    rlx_transcript_show_partial (transcript, rlx_tagger_labels (row, 0).letter_case,
                                 &punctuator->composer);
  return row != NULL;
}

static gboolean
release_due_words (RlxPunctuator *punctuator, GError **error)
{
  RlxTranscript *transcript = &punctuator->transcript;
  const RlxRun *newest = g_queue_peek_tail (&transcript->words);
  const float *row = punctuator->tagger.last_row;
  if (transcript->partial.text->len)
    return release_before_partial (punctuator, error);
  if (!is_due (punctuator, newest)) {
    while (is_due (punctuator, oldest_word (punctuator)))
      decide_oldest (punctuator, row, 0);
    return TRUE;
  }

  RlxLabels last = rlx_tagger_labels (row, 0);
  rlx_pauses_weigh_silence (newest, punctuator->moment.heard, punctuator->moment.now == RLX_FOREVER,
                            last.marks);
  if ((newest->word.own_mark ? newest->word.own_mark : rlx_likeliest_mark (&last, RLX_MARK_NONE))
      >= RLX_MARK_STOP)
    return close_utterance (punctuator, error);
  while (transcript->read > 1)
    decide_oldest (punctuator, row, 0);
  rlx_transcript_decide (transcript, last, &punctuator->composer);
  return TRUE;
}

gboolean
rlx_punctuator_advance (RlxPunctuator *punctuator, gint64 now, gint64 heard, GError **error)
{
  punctuator->moment = (RlxMoment){ now, heard };
  if (!read_new_words (punctuator, error) || !release_due_words (punctuator, error))
    return FALSE;
  rlx_composer_advance (&punctuator->composer, punctuator->moment, oldest_word (punctuator));
  return TRUE;
}

static void
join_timelines (RlxPunctuator *punctuator, gint64 time, gboolean is_timed)
{
  if (!punctuator->was_loaded)
    return;
  rlx_runs_clamp (&punctuator->transcript.runs, time, is_timed);
  rlx_composer_clamp (&punctuator->composer, time, is_timed);
  punctuator->was_loaded = FALSE;
}

static void
end_text (RlxPunctuator *punctuator)
{
  RlxRun *newest = g_queue_peek_tail (&punctuator->transcript.words);
  RlxRun *last = g_queue_peek_tail (&punctuator->transcript.runs);
  if (newest)
    newest->flags |= RLX_RUN_ENDS_TEXT;
  if (last)
    last->flags |= RLX_RUN_BOUNDARY;
  punctuator->transcript.bracket_words = 0;
}

gboolean
rlx_punctuator_push (RlxPunctuator *punctuator, const char *text, GError **error)
{
  if (!rlx_require_utf8 (text, error))
    return FALSE;
  GQueue runs = G_QUEUE_INIT;
  join_timelines (punctuator, punctuator->moment.now, FALSE);
  rlx_runs_add_text (&runs, &punctuator->transcript.partial, text, punctuator->moment.now);
  for (RlxRun *run = NULL; (run = g_queue_pop_head (&runs));) {
    rlx_transcript_add (&punctuator->transcript, run);
    if (punctuator->options.boundary == RLX_BOUNDARY_LINE && strchr (run->word.text, '\n'))
      end_text (punctuator);
  }
  if (!read_new_words (punctuator, error))
    return FALSE;
  rlx_composer_advance (&punctuator->composer, punctuator->moment, oldest_word (punctuator));
  return TRUE;
}

/* Completes the partial word, and adds a unit after it if there is one. */
static void
add_whole (RlxPunctuator *punctuator, const RlxText *unit)
{
  GQueue runs = G_QUEUE_INIT;
  rlx_runs_end_word (&runs, &punctuator->transcript.partial);
  if (unit)
    rlx_runs_add_unit (&runs, unit, punctuator->moment.now,
                       punctuator->options.unit == RLX_UNIT_BUFFER);
  for (RlxRun *run = NULL; (run = g_queue_pop_head (&runs));)
    rlx_transcript_add (&punctuator->transcript, run);
}

gboolean
rlx_punctuator_push_unit (RlxPunctuator *punctuator, const RlxText *unit, GError **error)
{
  if (!rlx_require_utf8 (unit->text, error))
    return FALSE;
  gboolean is_timed = unit->start >= 0;
  RlxMoment moment = punctuator->moment;
  join_timelines (punctuator, is_timed ? unit->start : moment.now, is_timed);
  add_whole (punctuator, unit);
  if (punctuator->options.boundary == RLX_BOUNDARY_LINE)
    end_text (punctuator);

  /* A long cue does not use up its own time: the next one may be right behind it. */
  if (is_timed) {
    moment.heard = MAX (unit->start, unit->end);
    moment.now = punctuator->options.latency
                     ? MIN (moment.heard, deadline_from (punctuator, unit->start) - 1)
                     : moment.heard;
  }
  return rlx_punctuator_advance (punctuator, moment.now, moment.heard, error);
}

gboolean
rlx_punctuator_finish (RlxPunctuator *punctuator, gboolean more_follows, GError **error)
{
  add_whole (punctuator, NULL);
  end_text (punctuator);
  if (!read_new_words (punctuator, error))
    return FALSE;

  /* A deadline, or a lookahead of 0, may have let the last word go with no mark. */
  if (punctuator->composer.takes_mark) {
    if (!close_utterance (punctuator, error))
      return FALSE;
    RlxLabels labels =
        rlx_tagger_labels (punctuator->tagger.last_row, MIN (1, punctuator->tagger.most_lookahead));
    rlx_composer_add_late_mark (&punctuator->composer, rlx_likeliest_mark (&labels, RLX_MARK_STOP));
  }
  punctuator->transcript.added_mark &= more_follows;
  rlx_composer_drain (&punctuator->composer, more_follows ? punctuator->moment.heard : RLX_FOREVER);
  return TRUE;
}

RlxText *
rlx_punctuator_pop (RlxPunctuator *punctuator)
{
  return rlx_composer_pop (&punctuator->composer);
}

void
rlx_punctuator_put_back (RlxPunctuator *punctuator, const RlxText *text)
{
  rlx_composer_put_back (&punctuator->composer, text);
}

RlxHeld
rlx_punctuator_get_held (RlxPunctuator *punctuator)
{
  RlxHeld held = RLX_NOTHING_HELD;
  const RlxRun *word = oldest_word (punctuator);
  if (word)
    rlx_held_include (&held, word->start, word->source, deadline_from (punctuator, word->arrival));
  rlx_held_include (&held, RLX_NO_TIME, G_MAXUINT64, partial_deadline (punctuator));
  rlx_composer_include_held (&punctuator->composer, &held);
  return held;
}

void
rlx_punctuator_adopt (RlxPunctuator *punctuator, const RlxTranscript *transcript,
                      const RlxComposer *composer)
{
  rlx_transcript_clear (&punctuator->transcript);
  rlx_composer_clear (&punctuator->composer);
  punctuator->transcript = *transcript;
  punctuator->transcript.usual_spellings = punctuator->tagger.model->spellings;
  punctuator->transcript.user_spellings = punctuator->user_spellings;
  punctuator->composer = *composer;
}

void
rlx_punctuator_reset (RlxPunctuator *punctuator)
{
  RlxTranscript transcript;
  RlxComposer composer;
  rlx_transcript_init (&transcript);
  rlx_composer_init (&composer, &punctuator->options);
  rlx_punctuator_adopt (punctuator, &transcript, &composer);
  rlx_stream_reset (punctuator->tagger.stream);
  punctuator->moment = (RlxMoment){ 0 };
}
