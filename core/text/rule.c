#include "text/rule.h"

#include <string.h>

/* After a silence this long, what was being said has ended. */
#define BREATH (1000 * RLX_MILLISECOND)
/* Plain spaces wait for the word after them, which may be dropped; but not so many. */
#define MOST_WAITING_SPACES 64

/* Of the last word, when words are joined. */
#define ENDING_FLAGS                                                                               \
  (RLX_RUN_ENDS_TEXT | RLX_RUN_BOUNDARY | RLX_RUN_SURE | RLX_RUN_IN_TERM | RLX_RUN_GOES_ON)

static RlxRun *
run_at (const GList *link)
{
  return link ? link->data : NULL;
}

static gboolean
is_plain_space (const RlxRun *run)
{
  return run && run->kind == RLX_RUN_SPACE && !strchr (run->word.text, '\n')
         && !(run->flags & (RLX_RUN_BOUNDARY | RLX_RUN_REPEAT));
}

static gboolean
is_unit_end (const RlxRun *run)
{
  return run && run->kind == RLX_RUN_UNIT_END;
}

static GList *
skip_spaces (GList *link)
{
  while (is_plain_space (run_at (link)))
    link = link->next;
  return link;
}

static void
remove_run (RlxRuleStage *rules, GList *link)
{
  g_queue_remove (&rules->stage.words, link->data);
  rlx_run_free (link->data);
  g_queue_delete_link (&rules->stage.runs, link);
}

static void
forget (RlxRuleStage *rules)
{
  for (guint i = 0; i < RLX_RULE_MEMORY; i++)
    *rules->before[i] = '\0';
}

static void
send (RlxRuleStage *rules)
{
  RlxRun *run = g_queue_pop_head (&rules->stage.runs);
  g_assert (run);
  if (rules->rule && rules->finish && run->kind == RLX_RUN_WORD)
    rules->finish (rules, run);
  if (run == rlx_stage_oldest (&rules->stage)) {
    g_queue_pop_head (&rules->stage.words);
    g_free (rules->before[RLX_RULE_MEMORY - 1]);
    memmove (rules->before + 1, rules->before, (RLX_RULE_MEMORY - 1) * sizeof (char *));
    rules->before[0] = rlx_word_key (&run->word);
  }
  if (run->word.own_mark || run->mark || run->flags & (RLX_RUN_ENDS_TEXT | RLX_RUN_BOUNDARY))
    forget (rules);
  rules->unit_has_words =
      !is_unit_end (run) && (rules->unit_has_words || run->kind == RLX_RUN_WORD);
  rules->line_has_words =
      !strchr (run->word.text, '\n') && (rules->line_has_words || rlx_word_is_speech (&run->word));
  rlx_stage_add (rules->stage.next, run);
}

static void
send_unspoken (RlxRuleStage *rules)
{
  for (;;) {
    guint spaces = 0;
    const GList *link = rules->stage.runs.head;
    for (; is_plain_space (run_at (link)) && spaces < MOST_WAITING_SPACES; link = link->next)
      spaces++;
    if (!link || link->data == rlx_stage_oldest (&rules->stage))
      return;
    for (guint i = 0; i <= spaces; i++)
      send (rules);
  }
}

void
rlx_rule_pass (RlxRuleStage *stage, guint count)
{
  for (guint left = stage->stage.words.length - count; stage->stage.words.length > left;)
    send (stage);
  send_unspoken (stage);
}

/* Takes out the spaces on one side of a run, and returns whether there were any. */
static gboolean
remove_spaces (RlxRuleStage *rules, const GList *link, gboolean before)
{
  gboolean had_any = FALSE;
  for (; is_plain_space (run_at (before ? link->prev : link->next)); had_any = TRUE)
    remove_run (rules, before ? link->prev : link->next);
  if (!before)
    rules->skips_space = !link->next;
  return had_any;
}

void
rlx_rule_unspeak (RlxRuleStage *stage, RlxRun *word, const char *text)
{
  GList *link = g_queue_find (&stage->stage.runs, word);
  g_queue_remove (&stage->stage.words, word);
  rlx_run_set_text (word, text);
  word->mark = RLX_MARK_NONE;
  remove_spaces (stage, link, TRUE);
  if (*text == '\n') {
    word->kind = RLX_RUN_SPACE;
    remove_spaces (stage, link, FALSE);
  }
  send_unspoken (stage);
}

void
rlx_rule_drop (RlxRuleStage *stage, RlxRun *word)
{
  GList *link = g_queue_find (&stage->stage.runs, word);
  g_assert (word && link);
  if (word == rlx_stage_oldest (&stage->stage) && *stage->before[0]
      && MAX (word->mark, word->word.own_mark) >= RLX_MARK_STOP && !word->word.may_go_on) {
    g_autofree char *mark = g_strconcat (word->word.text + word->word.core_end,
                                         rlx_mark_text (word->mark, word->language), NULL);
    rlx_rule_unspeak (stage, word, mark);
    return;
  }

  gboolean had_space = remove_spaces (stage, link, TRUE);
  gboolean opens_unit = link->prev ? is_unit_end (link->prev->data) : !stage->unit_has_words;
  gboolean empties_unit = opens_unit && is_unit_end (run_at (skip_spaces (link->next)));
  if (!had_space || empties_unit)
    remove_spaces (stage, link, FALSE);
  if (empties_unit) {
    word->flags |= run_at (link->next)->flags & RLX_RUN_BOUNDARY;
    remove_run (stage, link->next);
  }
  /* A text's end stays where it was. */
  if (word->flags & RLX_RUN_BOUNDARY) {
    g_queue_remove (&stage->stage.words, word);
    rlx_run_set_text (word, "");
    word->kind = RLX_RUN_SPACE;
    word->mark = RLX_MARK_NONE;
  } else {
    remove_run (stage, link);
  }
  send_unspoken (stage);
}

RlxRun *
rlx_rule_replace (RlxRuleStage *stage, guint count, const char *text)
{
  RlxRun *first = rlx_stage_oldest (&stage->stage),
         *last = g_queue_peek_nth (&stage->stage.words, count - 1);
  GList *start = g_queue_find (&stage->stage.runs, first),
        *end = g_queue_find (&stage->stage.runs, last);
  /* If they use up the last unit, the units become one. Otherwise the breaks follow the new word.
   */
  RlxRun *unit_end = run_at (skip_spaces (end->next));
  gboolean merges_units = is_unit_end (unit_end), is_first_unit = TRUE;
  g_autofree char *own_text = g_strdup (text);
  first->end = MAX (first->end, last->end);
  first->mark = last->mark;
  first->cut_score = last->cut_score;
  first->flags = (first->flags & ~(ENDING_FLAGS | RLX_RUN_SHOUTED | RLX_RUN_SPELLED))
                 | (last->flags & ENDING_FLAGS);

  for (GList *link = start->next, *after = end->next, *next = NULL; link != after; link = next) {
    RlxRun *run = link->data;
    next = link->next;
    if (is_unit_end (run) && merges_units && is_first_unit) {
      unit_end->start = run->start;
      unit_end->source = run->source;
      is_first_unit = FALSE;
    }
    if (run->kind == RLX_RUN_WORD || is_plain_space (run)
        || (is_unit_end (run) ? merges_units || run->flags & RLX_RUN_ALONE : !is_first_unit))
      remove_run (stage, link);
  }
  GList *link = start->next;
  while (link && !is_plain_space (link->data) && run_at (link)->kind != RLX_RUN_WORD)
    link = link->next;
  if (count > 1 && link && link != start->next && is_plain_space (link->data))
    remove_run (stage, link);

  first->letter_case = RLX_CASE_LOWER;
  g_clear_pointer (&first->spelling, g_free);
  rlx_run_set_text (first, own_text);
  return first;
}

RlxRun *
rlx_rule_join (RlxRuleStage *stage, guint count, const char *text)
{
  const RlxWord *first = &rlx_stage_oldest (&stage->stage)->word,
                *last = &((RlxRun *) g_queue_peek_nth (&stage->stage.words, count - 1))->word;
  g_autofree char *whole = g_strdup_printf ("%.*s%s%s", (int) first->core_start, first->text, text,
                                            last->text + last->core_end);
  return rlx_rule_replace (stage, count, whole);
}

static void
fill_window (const RlxRuleStage *rules, RlxWordWindow *window)
{
  const GList *word = rules->stage.words.head;
  window->count = 0;
  window->is_closed = window->is_cut_off = FALSE;
  for (const GList *link = rules->stage.runs.head; link && !window->is_closed; link = link->next) {
    RlxRun *run = link->data;
    if (word && run == word->data) {
      window->ends_line[window->count] = FALSE;
      window->words[window->count++] = run;
      word = word->next;
    } else if (window->count) {
      window->ends_line[window->count - 1] |=
          is_unit_end (run) ? !(run->flags & RLX_RUN_ALONE) : strchr (run->word.text, '\n') != NULL;
      window->is_closed = run->kind == RLX_RUN_WORD;
    }
    window->is_closed |= window->count && run->flags & (RLX_RUN_ENDS_TEXT | RLX_RUN_BOUNDARY);
    window->is_closed |= window->count == RLX_WINDOW_WORDS;
  }
}

/* Words that have come, but wait for the tagger, are fetched before time runs out. They go through
 * the stages between, so the chain advances once more. */
static gboolean
fetch_word (RlxRuleStage *rules)
{
  for (RlxStage *earlier = rules->stage.previous; earlier; earlier = earlier->previous)
    if (earlier->kind->hurry && earlier->kind->hurry (earlier))
      return rules->stage.needs_words = TRUE;
  return FALSE;
}

static gboolean
is_still_speaking (const RlxRun *last, RlxMoment moment, const RlxRun *coming)
{
  return coming || moment.heard - MAX (last->end, last->arrival) < BREATH;
}

static void
decide (RlxRuleStage *rules, RlxMoment moment, const RlxRun *coming, gboolean is_ending)
{
  RlxStage *stage = &rules->stage;
  RlxWordWindow window;
  send_unspoken (rules);
  while (stage->words.length) {
    fill_window (rules, &window);
    window.is_closed |= is_ending;
    if (rules->rule && rules->rule (rules, &window))
      continue;
    if (rules->rule && !window.is_closed) {
      if (!rlx_stage_is_due (stage, window.words[0], moment))
        return;
      gboolean goes_on = is_still_speaking (window.words[window.count - 1], moment, coming);
      if (moment.now != RLX_FOREVER && fetch_word (rules))
        return;
      gint64 limit = window.words[0]->arrival + stage->latency + rules->patience;
      gboolean only_pauses = rules->expects_more && !window.ends_line[window.count - 1];
      if (moment.now < limit && (goes_on || only_pauses)) {
        rules->waits_until = only_pauses ? limit : moment.now + BREATH / 4;
        return;
      }
      window.is_closed = TRUE;
      window.is_cut_off = goes_on && moment.now != RLX_FOREVER;
      if (rules->rule (rules, &window))
        continue;
    }
    rlx_rule_pass (rules, 1);
  }
}

void
rlx_rule_stage_drain (RlxRuleStage *stage)
{
  decide (stage, RLX_NO_MOMENT, NULL, TRUE);
  while (stage->stage.runs.length)
    send (stage);
  stage->skips_space = FALSE;
  forget (stage);
}

static gboolean
advance (RlxStage *stage, RlxMoment moment, const RlxRun *coming, G_GNUC_UNUSED GError **error)
{
  RlxRuleStage *rules = (RlxRuleStage *) stage;
  decide (rules, moment, coming, FALSE);
  if (!rules->rule)
    rlx_stage_pass_all (stage);
  return TRUE;
}

static void
add (RlxStage *stage, RlxRun *run)
{
  RlxRuleStage *rules = (RlxRuleStage *) stage;
  if (!rules->rule && !stage->runs.length) {
    rlx_stage_add (stage->next, run);
    return;
  }
  /* However the text was cut, the spaces before and after a line end are runs of their own. */
  for (RlxRun *rest = NULL; run; run = rest) {
    const char *text = run->word.text;
    gsize length = *text == '\n' ? strspn (text, "\n") : strcspn (text, "\n");
    rest = run->kind == RLX_RUN_SPACE && text[length] && !(run->flags & RLX_RUN_REPEAT)
               ? rlx_run_split (run, length)
               : NULL;
    rules->skips_space &= is_plain_space (run);
    if (rules->skips_space)
      rlx_run_free (run);
    else
      rlx_stage_hold (stage, run);
  }
}

/* Decides the oldest word with what there is. */
static gboolean
hurry (RlxStage *stage)
{
  RlxRuleStage *rules = (RlxRuleStage *) stage;
  RlxWordWindow window;
  /* A rule that may wait longer would be wrong to guess. */
  if (!stage->words.length || !rules->rule || rules->patience)
    return FALSE;
  fill_window (rules, &window);
  window.is_closed = TRUE;
  if (!rules->rule (rules, &window))
    rlx_rule_pass (rules, 1);
  return TRUE;
}

static void
include_held (const RlxStage *stage, RlxHeld *held)
{
  const RlxRuleStage *rules = (const RlxRuleStage *) stage;
  const RlxRun *word = rlx_stage_oldest (stage);
  if (!word)
    return;
  gint64 deadline = word->arrival + stage->latency;
  rlx_held_include (held, word->start, word->source,
                    CLAMP (rules->waits_until, deadline, deadline + rules->patience));
}

static void
clear (RlxStage *stage)
{
  for (guint i = 0; i < RLX_RULE_MEMORY; i++)
    g_free (((RlxRuleStage *) stage)->before[i]);
}

static GVariant *
save (const RlxStage *stage)
{
  const RlxRuleStage *rules = (const RlxRuleStage *) stage;
  return g_variant_new (
      "(@asubbb)", g_variant_new_strv ((const char *const *) rules->before, RLX_RULE_MEMORY),
      rules->note, rules->skips_space, rules->unit_has_words, rules->line_has_words);
}

static gboolean
load (RlxStage *stage, GVariant *saved)
{
  RlxRuleStage *rules = (RlxRuleStage *) stage;
  g_auto (GStrv) before = NULL;
  if (!g_variant_is_of_type (saved, G_VARIANT_TYPE ("(asubbb)")))
    return FALSE;
  g_variant_get (saved, "(^asubbb)", &before, &rules->note, &rules->skips_space,
                 &rules->unit_has_words, &rules->line_has_words);
  for (guint i = 0; i < RLX_RULE_MEMORY && before[i]; i++) {
    g_free (rules->before[i]);
    rules->before[i] = g_strdup (before[i]);
  }
  return TRUE;
}

void
rlx_rule_stage_init (RlxRuleStage *stage, const char *key, RlxRule rule, gpointer data)
{
  *stage = (RlxRuleStage){ .rule = rule, .data = data };
  stage->kind = (RlxStageKind){ .key = key,
                                .add = add,
                                .advance = advance,
                                .hurry = hurry,
                                .include_held = include_held,
                                .clear = clear,
                                .save = save,
                                .load = load };
  stage->stage.kind = &stage->kind;
  for (guint i = 0; i < RLX_RULE_MEMORY; i++)
    stage->before[i] = g_strdup ("");
}
