/* A word is final once enough words follow it, its time is up, or the text ends. */
#include "jobs/punctuate/tag-stage.h"

static gboolean
has_read_the_end (RlxTagStage *tags)
{
  const RlxRun *last = tags->read ? g_queue_peek_nth (&tags->stage.words, tags->read - 1) : NULL;
  return last && last->flags & RLX_RUN_ENDS_TEXT;
}

static gboolean
oldest_is_due (const RlxTagStage *tags, RlxMoment moment)
{
  return rlx_stage_is_due (&tags->stage, rlx_stage_oldest (&tags->stage), moment);
}

/* The row is that of the last word read, or of the input that many after it. */
static void
decide_oldest (RlxTagStage *tags, const float *row, guint after)
{
  rlx_tag_stage_decide (tags, rlx_tagger_labels (row, tags->read - 1 + after));
}

/* Tells the tagger that the utterance ends after what it has read, all of which becomes final. */
static gboolean
close_utterance (RlxTagStage *tags, GError **error)
{
  while (tags->read > tags->tagger->most_lookahead)
    decide_oldest (tags, tags->tagger->last_row, 0);
  rlx_tagger_add (tags->tagger, NULL);
  const float *row = rlx_tagger_run (tags->tagger, FALSE, error);
  if (!row)
    return FALSE;
  while (tags->read) {
    RlxLabels labels = rlx_tagger_labels (row, tags->read);
    if (tags->read == 1) {
      labels.marks[RLX_MARK_NONE] = labels.marks[RLX_MARK_COMMA] = -G_MAXFLOAT;
      rlx_stage_oldest (&tags->stage)->flags |= RLX_RUN_ENDS_TEXT;
    }
    rlx_tag_stage_decide (tags, labels);
  }
  return TRUE;
}

gboolean
rlx_tag_stage_close (RlxTagStage *tags, RlxMark *mark, GError **error)
{
  if (!close_utterance (tags, error))
    return FALSE;
  RlxLabels labels =
      rlx_tagger_labels (tags->tagger->last_row, MIN (1, tags->tagger->most_lookahead));
  *mark = rlx_likeliest_mark (&labels, RLX_MARK_STOP);
  return TRUE;
}

/* Adds the unread words to the next step, up to the end of a text. */
static guint
add_unread_words (RlxTagStage *tags)
{
  guint count = 0;
  const GList *link = g_queue_peek_nth_link (&tags->stage.words, tags->read);
  for (gboolean ends = FALSE; link && !ends && count < RLX_TAGGER_STEP_WORDS;
       link = link->next, count++) {
    const RlxRun *run = link->data;
    rlx_tagger_add (tags->tagger, &run->word);
    ends = (run->flags & RLX_RUN_ENDS_TEXT) != 0;
  }
  return count;
}

static gboolean
read_new_words (RlxTagStage *tags, GError **error)
{
  for (;;) {
    if (has_read_the_end (tags)) {
      if (!close_utterance (tags, error))
        return FALSE;
      if (tags->options->boundary == RLX_BOUNDARY_LINE)
        rlx_tagger_reset (tags->tagger);
    }
    guint count = add_unread_words (tags);
    if (!count)
      break;
    const float *row = rlx_tagger_run (tags->tagger, FALSE, error);
    if (!row)
      return FALSE;
    for (; count--; row += tags->tagger->row_width) {
      tags->read++;
      while (tags->read > MAX (tags->options->lookahead, (guint) has_read_the_end (tags)))
        decide_oldest (tags, row, 0);
    }
  }
  rlx_stage_pass_unspoken (&tags->stage);
  return TRUE;
}

static gint64
partial_deadline (const RlxTagStage *tags)
{
  const RlxPartialWord *partial = &tags->reader->partial;
  gboolean has_news =
      partial->text->len && *g_utf8_offset_to_pointer (partial->text->str, partial->shown);
  return has_news && tags->shows_partial_words ? partial->arrival + tags->stage.latency
                                               : RLX_NO_TIME;
}

/* The input has stalled in what may be the middle of a word, so the tagger only tries it. */
static gboolean
release_before_partial (RlxTagStage *tags, RlxMoment moment, GError **error)
{
  gint64 deadline = partial_deadline (tags);
  gboolean shows = deadline >= 0 && moment.now >= deadline;
  if (!shows && !oldest_is_due (tags, moment))
    return TRUE;

  RlxWord word;
  rlx_word_init (&word, tags->reader->partial.text->str);
  rlx_tagger_add (tags->tagger, rlx_word_is_speech (&word) ? &word : NULL);
  const float *row = rlx_tagger_run (tags->tagger, TRUE, error);
  if (!row)
    return FALSE;
  while (tags->read && (shows || oldest_is_due (tags, moment)))
    decide_oldest (tags, row, 1);
  if (shows)
    rlx_tag_stage_show_partial (tags, rlx_tagger_labels (row, 0).letter_case);
  return TRUE;
}

/* Nothing has come after the newest word, so the silence so far helps to choose its mark. */
static gboolean
release_before_silence (RlxTagStage *tags, RlxMoment moment, GError **error)
{
  const RlxRun *newest = g_queue_peek_tail (&tags->stage.words);
  const float *row = tags->tagger->last_row;
  RlxLabels last = rlx_tagger_labels (row, 0);
  rlx_pauses_weigh_silence (&tags->tagger->pause_weights, newest, moment.heard,
                            moment.now == RLX_FOREVER, last.marks);
  if ((newest->word.own_mark ? newest->word.own_mark : rlx_likeliest_mark (&last, RLX_MARK_NONE))
      >= RLX_MARK_STOP)
    return close_utterance (tags, error);
  while (tags->read > 1)
    decide_oldest (tags, row, 0);
  rlx_tag_stage_decide (tags, last);
  return TRUE;
}

static gboolean
advance (RlxStage *stage, RlxMoment moment, const RlxRun *coming, GError **error)
{
  RlxTagStage *tags = (RlxTagStage *) stage;
  if (!read_new_words (tags, error))
    return FALSE;
  if (!coming && tags->reader->partial.text->len)
    return release_before_partial (tags, moment, error);
  if (!coming && rlx_stage_is_due (stage, g_queue_peek_tail (&stage->words), moment))
    return release_before_silence (tags, moment, error);
  while (oldest_is_due (tags, moment))
    decide_oldest (tags, tags->tagger->last_row, 0);
  return TRUE;
}

static void
include_held (const RlxStage *stage, RlxHeld *held)
{
  rlx_stage_include_words (stage, held);
  rlx_held_include (held, RLX_NO_TIME, G_MAXUINT64, partial_deadline ((const RlxTagStage *) stage));
}

static gboolean
hurry (RlxStage *stage)
{
  RlxTagStage *tags = (RlxTagStage *) stage;
  if (!tags->read)
    return FALSE;
  decide_oldest (tags, tags->tagger->last_row, 0);
  return TRUE;
}

const RlxStageKind rlx_tag_stage_kind = { .advance = advance,
                                          .hurry = hurry,
                                          .include_held = include_held };
