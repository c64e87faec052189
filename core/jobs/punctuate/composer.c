#include "jobs/punctuate/composer.h"

#include <string.h>

/* How much a full caption counts for, beside the tagger's log odds of a mark at its end. */
#define FULLNESS_WEIGHT 8.0
/* Bounds a caption that nothing else cuts, such as one of marks alone; and waiting white space. */
#define MOST_RUNS 500

#define SAVED_FORMAT "(@a(sxx)@" RLX_RUNS_TYPE "ybb)"

static gboolean
makes_captions (const RlxComposer *composer)
{
  return composer->options.unit == RLX_UNIT_SENTENCE || composer->options.unit == RLX_UNIT_ROLLUP;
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

static void
send_as_they_are (RlxComposer *composer, guint count)
{
  g_autoptr (GString) text = g_string_new (NULL);
  for (; count; count--) {
    RlxRun *run = g_queue_pop_head (&composer->stage.runs);
    g_string_append (text, g_utf8_offset_to_pointer (run->word.text, run->shown));
    composer->takes_mark &= run->kind == RLX_RUN_WORD || composer->stage.runs.length;
    if (count == 1 && (text->len || run->kind == RLX_RUN_UNIT_END))
      rlx_caption_timer_add (
          &composer->timer, rlx_text_new (text->str, run->start, run->end, run->source),
          run->flags & RLX_RUN_OPEN_ENDED ? RLX_CAPTION_OPEN_ENDED : RLX_CAPTION_AS_GIVEN,
          &composer->texts);
    rlx_run_free (run);
  }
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
    if (composer->stage.runs.length - count >= MOST_RUNS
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
    double score = composer->options.unit == RLX_UNIT_ROLLUP
                       ? count
                       : run->cut_score + FULLNESS_WEIGHT * length / total;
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
  if (count && composer->options.unit == RLX_UNIT_SENTENCE)
    rlx_caption_timer_add (&composer->timer, rlx_runs_join (&composer->stage.runs, count),
                           RLX_CAPTION_FINISHED, &composer->texts);
  rlx_runs_drop (&composer->stage.runs, count);
}

static void
roll_up (RlxComposer *composer)
{
  const RlxRun *run = last_run (composer);
  RlxText *text = rlx_runs_join (&composer->stage.runs, composer->stage.runs.length);
  *text = (RlxText){ text->text, run->start, run->end, run->source };
  rlx_caption_timer_add (&composer->timer, text,
                         run->flags & RLX_RUN_ENDS_SENTENCE ? RLX_CAPTION_FINISHED
                                                            : RLX_CAPTION_GROWING,
                         &composer->texts);
}

static void
add_to_caption (RlxComposer *composer, const RlxRun *run)
{
  guint most = composer->options.max_chars, count = 0;
  while (((most && caption_length (composer) > most) || run->arrival >= gathering_end (composer))
         && (count = best_cut (composer)))
    end_caption (composer, count);
  if (composer->options.unit == RLX_UNIT_ROLLUP)
    roll_up (composer);
  if (run->flags & RLX_RUN_ENDS_SENTENCE || composer->stage.runs.length >= MOST_RUNS)
    end_caption (composer, composer->stage.runs.length);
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
    if (run->flags & RLX_RUN_BOUNDARY && !composer->takes_mark)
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
    rlx_run_insert (last, strlen (last->word.text), rlx_mark_text (mark, composer->language));
    last->flags |= RLX_RUN_ENDS_SENTENCE;
    if (composer->options.unit == RLX_UNIT_ROLLUP) {
      /* It takes the place of the last one, or else follows what is out of that. */
      last->start = MAX (last->start, composer->timer.position);
      last->end = MAX (last->end, last->start);
      roll_up (composer);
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
  return composer->stage.runs.tail;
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
  for (const GList *link = composer->stage.runs.head; link && !composer->from_units;
       link = link->next)
    if (strchr (((RlxRun *) link->data)->word.text, '\n'))
      return ((RlxRun *) link->data)->arrival + latency;
  return RLX_NO_TIME;
}

static gboolean
advance (RlxStage *stage, RlxMoment moment, const RlxRun *next, G_GNUC_UNUSED GError **error)
{
  RlxComposer *composer = (RlxComposer *) stage;
  if (composer->options.unit == RLX_UNIT_BUFFER && !composer->from_units)
    send_running_text (composer, moment.now, next);
  if (composer->options.unit == RLX_UNIT_SENTENCE && composer->stage.runs.length) {
    while (composer->stage.runs.length && moment.now >= deadline (composer)) {
      guint count = next ? best_cut (composer) : 0;
      end_caption (composer, count ? count : composer->stage.runs.length);
    }
    next = composer->stage.runs.length ? first_run (composer) : next;
  }
  rlx_caption_timer_advance (&composer->timer, moment, next ? next->start : RLX_NO_TIME,
                             &composer->texts);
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
  const RlxRun *run = first_run (composer);
  const RlxText *text = composer->texts.head ? composer->texts.head->data : NULL;
  if (run && composer->options.unit != RLX_UNIT_ROLLUP)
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
  rlx_texts_clear (&composer->texts);
}

void
rlx_composer_init (RlxComposer *composer, const RlxPunctuateOptions *options)
{
  static const RlxStageKind kind = {
    .add = add, .advance = advance, .include_held = include_held, .clear = clear
  };
  *composer = (RlxComposer){ .stage.kind = &kind, .options = *options };
  rlx_caption_timer_init (&composer->timer, options);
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

GVariant *
rlx_composer_save (const RlxComposer *composer)
{
  g_autoptr (GQueue) texts = g_queue_copy ((GQueue *) &composer->texts);
  if (composer->timer.caption && !composer->timer.is_repeat)
    g_queue_push_tail (texts, composer->timer.caption);
  return g_variant_new (SAVED_FORMAT, rlx_texts_save (texts), rlx_runs_save (&composer->stage.runs),
                        composer->options.unit, composer->takes_mark, composer->from_units);
}

gboolean
rlx_composer_load (RlxComposer *composer, GVariant *state, gint64 now)
{
  g_autoptr (GVariant) texts = NULL;
  g_autoptr (GVariant) runs = NULL;
  guint8 unit = 0;
  if (!g_variant_lookup (state, "composer", SAVED_FORMAT, &texts, &runs, &unit,
                         &composer->takes_mark, &composer->from_units))
    return FALSE;
  rlx_texts_load (&composer->texts, texts);

  if (unit == composer->options.unit) {
    rlx_runs_load (&composer->stage.runs, runs, now);
    return !makes_captions (composer) || composer->stage.runs.length < MOST_RUNS;
  }
  if (unit != RLX_UNIT_ROLLUP) {
    /* What gathered for another unit goes out as it is. A roll-up's is out already. */
    RlxComposer saved;
    rlx_composer_init (&saved, &(RlxPunctuateOptions){
                                   .unit = unit == RLX_UNIT_SENTENCE ? unit : RLX_UNIT_BUFFER });
    rlx_runs_load (&saved.stage.runs, runs, now);
    rlx_composer_drain (&saved, RLX_NO_TIME);
    for (RlxText *text = NULL; (text = g_queue_pop_head (&saved.texts));) {
      g_autofree char *bare = text->text;
      text->text = g_strconcat (
          bare, composer->options.unit == RLX_UNIT_BUFFER && !composer->from_units ? " " : "",
          NULL);
      g_queue_push_tail (&composer->texts, text);
    }
  }
  return TRUE;
}
