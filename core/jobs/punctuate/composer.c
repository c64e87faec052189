#include "jobs/punctuate/composer.h"

#include <string.h>

#include "jobs/punctuate/rollup.h"
#include "text/sentences.h"

/* How much a full caption counts for, beside the tagger's log odds of a mark at its end. */
#define FULLNESS_WEIGHT 8.0
#define FRAGMENT_COST 16.0
#define BRIEF (800 * RLX_MILLISECOND)

static gboolean
makes_captions (const RlxComposer *composer)
{
  return composer->options.unit == RLX_UNIT_SENTENCE || composer->options.unit == RLX_UNIT_ROLLUP;
}

static gboolean
has_lines (const RlxComposer *composer)
{
  return composer->style.layout.line_length && makes_captions (composer);
}

static gboolean
rolls_up_lines (const RlxComposer *composer)
{
  return has_lines (composer) && composer->options.unit == RLX_UNIT_ROLLUP;
}

static RlxRun *
first_run (const RlxComposer *composer)
{
  return composer->stage.runs.head ? composer->stage.runs.head->data : NULL;
}

static RlxRun *
last_run (const RlxComposer *composer)
{
  return composer->stage.runs.tail ? composer->stage.runs.tail->data : NULL;
}

/* Units, and running text, keep their own white space. */

/* Repeated lines come out as they did the first time. */
static void
repeat_lines (const RlxComposer *composer, RlxRun *run)
{
  guint lines = 0;
  g_autofree char *repeated = g_strstrip (g_strdup (run->word.text));
  for (const char *at = repeated; at; at = strchr (at + 1, '\n'))
    lines++;
  if (!composer->last_unit || !*composer->last_unit)
    return;
  const char *start = composer->last_unit + strlen (composer->last_unit);
  while (start > composer->last_unit && (start[-1] != '\n' || --lines))
    start--;
  g_autofree char *text = g_strconcat (start, "\n", NULL);
  rlx_run_set_text (run, text);
}

static void
send_as_they_are (RlxComposer *composer, guint count)
{
  if (!count)
    return;
  RlxMarkupWriter writer = rlx_markup_writer (composer->style.is_markup);
  RlxRun *last = NULL;
  for (; count; count--) {
    g_clear_pointer (&last, rlx_run_free);
    last = g_queue_pop_head (&composer->stage.runs);
    if (last->flags & RLX_RUN_REPEAT)
      repeat_lines (composer, last);
    rlx_run_write (last, &writer);
    composer->takes_mark &= last->kind == RLX_RUN_WORD || composer->stage.runs.length;
  }
  g_autofree char *text = rlx_markup_writer_end (&writer);
  if (last->kind == RLX_RUN_UNIT_END) {
    g_free (composer->last_unit);
    composer->last_unit =
        g_strstrip (composer->style.is_markup ? rlx_strip_markup (text) : g_strdup (text));
  }
  if (*text || last->kind == RLX_RUN_UNIT_END)
    rlx_caption_timer_add (
        &composer->timer, rlx_text_new (text, last->start, last->end, last->source),
        last->flags & RLX_RUN_OPEN_ENDED ? RLX_CAPTION_OPEN_ENDED : RLX_CAPTION_AS_GIVEN,
        &composer->texts);
  rlx_run_free (last);
}

/* White space after a last word with no mark waits, as the text may end there. */
static void
send_running_text (RlxComposer *composer, gint64 now, const RlxRun *next)
{
  guint count = composer->stage.runs.length;
  for (const GList *link = composer->stage.runs.tail; link && composer->takes_mark && !next;
       link = link->prev, count--) {
    const RlxRun *run = link->data;
    if (run->kind != RLX_RUN_SPACE)
      break;
    if (composer->stage.runs.length - count >= RLX_MOST_CAPTION_RUNS
        || (strchr (run->word.text, '\n')
            && now >= run->arrival + composer->options.latency * RLX_MILLISECOND)) {
      count = composer->stage.runs.length;
      break;
    }
  }
  send_as_they_are (composer, count);
}

/* Captions */

static gint64
gathering_end (const RlxComposer *composer)
{
  return first_run (composer)->arrival + composer->options.accumulate_time * RLX_MILLISECOND;
}

static guint
length_of (const RlxRun *run)
{
  return g_utf8_strlen (run->word.text, -1) + !rlx_word_is_mark (&run->word);
}

static guint
caption_length (const RlxComposer *composer)
{
  guint length = 0;
  for (const GList *link = composer->stage.runs.head; link; link = link->next)
    length += length_of (link->data);
  return length - !rlx_word_is_mark (&first_run (composer)->word);
}

/* With lines, a caption does not end where a line should not, nor too soon to be read. */
static double
cost_of_cut (const RlxComposer *composer, const RlxRun *run, const RlxRun *next)
{
  gint64 start = first_run (composer)->start;
  gboolean is_brief = start >= 0 && next->start - start < MAX (composer->timer.least, BRIEF);
  return has_lines (composer)
             ? next->break_cost + (is_brief || run->flags & RLX_RUN_LABEL ? FRAGMENT_COST : 0)
             : 0;
}

/* How many runs the caption should end after, leaving some; 0 if it cannot be cut. A roll-up has
 * already shown all but the last. */
static guint
best_cut (const RlxComposer *composer)
{
  guint best = 0, count = 1, length = 0, total = caption_length (composer);
  double best_score = -G_MAXDOUBLE;
  for (const GList *link = composer->stage.runs.head; link->next; link = link->next, count++) {
    const RlxRun *run = link->data, *next = link->next->data;
    length += length_of (run);
    double score =
        composer->options.unit == RLX_UNIT_ROLLUP
            ? count
            : run->cut_score + FULLNESS_WEIGHT * length / total - cost_of_cut (composer, run, next);
    if (!rlx_word_is_mark (&next->word) && score >= best_score) {
      best = count;
      best_score = score;
    }
  }
  return best;
}

static void
end_caption (RlxComposer *composer, guint count)
{
  GQueue *runs = &composer->stage.runs;
  if (rolls_up_lines (composer)) {
    rlx_rollup_place (composer, NULL, 0);
    count = runs->length;
  } else if (count && composer->options.unit == RLX_UNIT_SENTENCE) {
    if (has_lines (composer))
      rlx_layout_break_lines (&composer->style.layout, runs, count);
    rlx_caption_timer_add (&composer->timer, rlx_runs_join (runs, count, composer->style.is_markup),
                           RLX_CAPTION_FINISHED, &composer->texts);
  }
  rlx_runs_drop (runs, count);
}

static gboolean
is_too_long (const RlxComposer *composer)
{
  const RlxLayout *layout = &composer->style.layout;
  const GQueue *runs = &composer->stage.runs;
  if (composer->options.max_chars && caption_length (composer) > composer->options.max_chars)
    return TRUE;
  return has_lines (composer)
         && rlx_layout_count_lines (layout, runs, runs->length) > layout->max_lines;
}

static void
add_to_caption (RlxComposer *composer, const RlxRun *run)
{
  GQueue *runs = &composer->stage.runs;
  if (has_lines (composer))
    rlx_layout_measure (runs->tail);
  if (rolls_up_lines (composer)) {
    rlx_rollup_add (composer);
  } else {
    if (runs->length > 1
        && rlx_sentence_ends_between (&((RlxRun *) runs->tail->prev->data)->word, &run->word))
      end_caption (composer, runs->length - 1);
    for (guint count = 0; (is_too_long (composer) || run->arrival >= gathering_end (composer))
                          && (count = best_cut (composer));)
      end_caption (composer, count);
    if (composer->options.unit == RLX_UNIT_ROLLUP)
      rlx_rollup_send (composer, runs->tail);
  }
  if ((run->flags & RLX_RUN_ENDS_SENTENCE && !rolls_up_lines (composer))
      || runs->length >= RLX_MOST_CAPTION_RUNS)
    end_caption (composer, runs->length);
}

/* A caption's words are joined afresh, and a lone mark closes up to the word before it. But French
 * has a space there, and text that is left alone keeps its own. */
static void
keep_space_before_mark (RlxComposer *composer, RlxRun *run)
{
  gboolean is_kept = (run->flags & RLX_RUN_KEPT) != 0;
  if (composer->space[0] && rlx_word_is_mark (&run->word) && composer->stage.runs.length
      && (is_kept || (run->language == RLX_LANGUAGE_FR && strchr ("?!:;", run->word.text[0]))))
    rlx_run_insert (run, 0, is_kept ? composer->space : "\u202f");
  memset (composer->space, 0, sizeof composer->space);
  if (run->kind == RLX_RUN_SPACE)
    g_unichar_to_utf8 (*run->word.text & 0x80 ? g_utf8_get_char (run->word.text) : ' ',
                       composer->space);
}

static void
add (RlxStage *stage, RlxRun *run)
{
  RlxComposer *composer = (RlxComposer *) stage;
  RlxUnit unit = composer->options.unit;
  gboolean from_unit = (run->flags & RLX_RUN_IN_UNIT) != 0;
  if (unit == RLX_UNIT_BUFFER && from_unit != composer->from_units)
    send_as_they_are (composer, composer->stage.runs.length);
  composer->from_units = from_unit;
  if (run->kind == RLX_RUN_WORD) {
    composer->takes_mark = (run->flags & RLX_RUN_UNMARKED) != 0;
    composer->language = run->language;
  }
  if (makes_captions (composer))
    keep_space_before_mark (composer, run);
  if (unit != RLX_UNIT_BUFFER && run->kind != RLX_RUN_WORD) {
    if (run->flags & RLX_RUN_DICTATED || (run->flags & RLX_RUN_BOUNDARY && !composer->takes_mark))
      end_caption (composer, composer->stage.runs.length);
    rlx_run_free (run);
    return;
  }

  g_queue_push_tail (&composer->stage.runs, run);
  if (makes_captions (composer))
    add_to_caption (composer, run);
  else if (unit == RLX_UNIT_WORD || run->kind == RLX_RUN_UNIT_END)
    send_as_they_are (composer, composer->stage.runs.length);
}

void
rlx_composer_add_late_mark (RlxComposer *composer, RlxMark mark)
{
  RlxRun *last = last_run (composer);
  if (composer->takes_mark && makes_captions (composer) && last) {
    rlx_run_insert (last, rlx_word_mark_place (&last->word),
                    rlx_mark_text (mark, composer->language));
    last->flags |= RLX_RUN_ENDS_SENTENCE;
    if (has_lines (composer))
      rlx_layout_measure (composer->stage.runs.tail);
    if (composer->options.unit == RLX_UNIT_ROLLUP
        && !(has_lines (composer) && rlx_rollup_waiting (composer))) {
      /* It takes the place of the last one, or else follows what is out of that. */
      last->start = MAX (last->start, composer->timer.position);
      last->end = MAX (last->end, last->start);
      rlx_rollup_send (composer, composer->stage.runs.tail);
    }
  } else if (composer->takes_mark && rlx_composer_takes_partial_words (composer)
             && !composer->from_units) {
    send_running_text (composer, RLX_NO_TIME, NULL);
    g_queue_push_tail (&composer->texts, rlx_text_new (rlx_mark_text (mark, composer->language),
                                                       RLX_NO_TIME, RLX_NO_TIME, 0));
  }
  composer->takes_mark = FALSE;
}

const GList *
rlx_composer_unsent (const RlxComposer *composer)
{
  return rolls_up_lines (composer) ? NULL : composer->stage.runs.tail;
}

gboolean
rlx_composer_takes_partial_words (const RlxComposer *composer)
{
  return composer->options.unit == RLX_UNIT_BUFFER
         && composer->options.separator <= RLX_SEPARATOR_NONE;
}

static gint64
deadline (const RlxComposer *composer)
{
  gint64 latency = composer->options.latency * RLX_MILLISECOND;
  if (composer->options.unit == RLX_UNIT_SENTENCE && composer->stage.runs.length)
    return gathering_end (composer) + latency;
  if (rolls_up_lines (composer) && rlx_rollup_waiting (composer))
    return ((RlxRun *) rlx_rollup_waiting (composer)->data)->arrival + latency;
  for (const GList *link = composer->stage.runs.head; link && !composer->from_units;
       link = link->next)
    if (strchr (((RlxRun *) link->data)->word.text, '\n'))
      return ((RlxRun *) link->data)->arrival + latency;
  return RLX_NO_TIME;
}

static gboolean
advance (RlxStage *stage, RlxMoment moment, const RlxRun *coming, G_GNUC_UNUSED GError **error)
{
  RlxComposer *composer = (RlxComposer *) stage;
  const RlxRun *next = coming;
  if (composer->options.unit == RLX_UNIT_BUFFER && !composer->from_units)
    send_running_text (composer, moment.now, next);
  if (composer->options.unit == RLX_UNIT_SENTENCE && composer->stage.runs.length) {
    while (composer->stage.runs.length && moment.now >= deadline (composer)) {
      guint count = next ? best_cut (composer) : 0;
      end_caption (composer, count ? count : composer->stage.runs.length);
    }
    next = composer->stage.runs.length ? first_run (composer) : next;
  }
  if (rolls_up_lines (composer) && rlx_rollup_waiting (composer)) {
    /* The word that they wait for has no case yet, but its length is known. */
    if (moment.now >= deadline (composer))
      rlx_rollup_place (composer, NULL, next ? g_utf8_strlen (next->word.text, -1) + 2 : 0);
    else
      next = rlx_rollup_waiting (composer)->data;
  }
  rlx_caption_timer_advance (&composer->timer, moment, next ? next->start : RLX_NO_TIME,
                             next != coming, &composer->texts);
  return TRUE;
}

void
rlx_composer_drain (RlxComposer *composer, gint64 heard)
{
  composer->takes_mark = FALSE;
  if (makes_captions (composer))
    end_caption (composer, composer->stage.runs.length);
  else
    send_as_they_are (composer, composer->stage.runs.length);
  rlx_caption_timer_drain (&composer->timer, heard, &composer->texts);
}

static const char *
separator (const RlxComposer *composer, const RlxText *text)
{
  const RlxPunctuateOptions *options = &composer->options;
  if (options->separator != RLX_SEPARATOR_AUTO)
    return options->separator == RLX_SEPARATOR_NONE    ? ""
           : options->separator == RLX_SEPARATOR_SPACE ? " "
                                                       : "\n";
  if (text->start >= 0 || (options->unit == RLX_UNIT_BUFFER && !composer->from_units))
    return "";
  return makes_captions (composer)
                 || (options->unit == RLX_UNIT_BUFFER && options->boundary == RLX_BOUNDARY_LINE)
             ? "\n"
             : " ";
}

RlxText *
rlx_composer_pop (RlxComposer *composer)
{
  RlxText *text = g_queue_pop_head (&composer->texts);
  if (text) {
    g_autofree char *bare = text->text;
    text->text = g_strconcat (bare, separator (composer, text), NULL);
  }
  return text;
}

void
rlx_composer_put_back (RlxComposer *composer, const RlxText *text)
{
  RlxText *copy = rlx_text_new (text->text, text->start, text->end, text->source);
  if (g_str_has_suffix (copy->text, separator (composer, text)))
    copy->text[strlen (copy->text) - strlen (separator (composer, text))] = '\0';
  g_queue_push_head (&composer->texts, copy);
}

static void
include_held (const RlxStage *stage, RlxHeld *held)
{
  const RlxComposer *composer = (const RlxComposer *) stage;
  const GList *waiting = rolls_up_lines (composer) ? rlx_rollup_waiting (composer) : NULL;
  const RlxRun *run = waiting ? waiting->data : first_run (composer);
  const RlxText *text = composer->texts.head ? composer->texts.head->data : NULL;
  if (waiting || (run && composer->options.unit != RLX_UNIT_ROLLUP))
    rlx_held_include (held, run->start, run->source, deadline (composer));
  if (text)
    rlx_held_include (held, text->start, text->source, RLX_NO_TIME);
  rlx_caption_timer_include_held (&composer->timer, held);
}

static void
clear (RlxStage *stage)
{
  RlxComposer *composer = (RlxComposer *) stage;
  rlx_caption_timer_clear (&composer->timer);
  g_free (composer->last_unit);
  rlx_texts_clear (&composer->texts);
}

void
rlx_composer_init (RlxComposer *composer, const RlxPunctuateOptions *options,
                   const RlxCaptionStyle *style)
{
  static const RlxStageKind kind = {
    .add = add, .advance = advance, .include_held = include_held, .clear = clear
  };
  *composer = (RlxComposer){ .stage.kind = &kind, .options = *options, .style = *style };
  rlx_caption_timer_init (&composer->timer, options);
  if (makes_captions (composer)) {
    composer->timer.least = style->min_duration * RLX_MILLISECOND;
    composer->timer.keeps_apart = style->min_duration || style->layout.line_length;
  }
}

void
rlx_composer_swap (RlxComposer *first, RlxComposer *second)
{
  RlxComposer held = *first;
  *first = *second;
  *second = held;
  second->stage.previous = first->stage.previous;
  first->stage.previous = held.stage.previous;
}

void
rlx_composer_clamp (RlxComposer *composer, gint64 time)
{
  for (GList *link = composer->texts.head; link; link = link->next) {
    RlxText *text = link->data;
    if (text->start > time)
      text->start = text->end = time;
  }
}
