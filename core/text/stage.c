#include "text/stage.h"

#include <string.h>

/* What follows a word that is held must wait too, so this much with no spoken word ends a text. */
#define MOST_UNSPOKEN_BYTES 65536

#define SAVED_FORMAT "(@" RLX_RUNS_TYPE "v)"

void
rlx_stage_hold (RlxStage *stage, RlxRun *run)
{
  g_queue_push_tail (&stage->runs, run);
  if (rlx_word_is_speech (&run->word)) {
    g_queue_push_tail (&stage->words, run);
    stage->unspoken_bytes = 0;
    return;
  }
  RlxRun *newest = g_queue_peek_tail (&stage->words);
  stage->unspoken_bytes += MAX (strlen (run->word.text), 1);
  if (newest && stage->unspoken_bytes > MOST_UNSPOKEN_BYTES)
    newest->flags |= RLX_RUN_ENDS_TEXT;
}

void
rlx_stage_add (RlxStage *stage, RlxRun *run)
{
  if (stage->kind->add)
    stage->kind->add (stage, run);
  else
    rlx_stage_hold (stage, run);
}

void
rlx_stage_end_text (RlxStage *stage)
{
  RlxRun *newest = g_queue_peek_tail (&stage->words), *last = g_queue_peek_tail (&stage->runs);
  if (newest)
    newest->flags |= RLX_RUN_ENDS_TEXT;
  if (last)
    last->flags |= RLX_RUN_BOUNDARY;
}

void
rlx_stage_pass_unspoken (RlxStage *stage)
{
  while (g_queue_peek_head (&stage->runs) != rlx_stage_oldest (stage))
    rlx_stage_add (stage->next, g_queue_pop_head (&stage->runs));
}

void
rlx_stage_pass_word (RlxStage *stage)
{
  rlx_stage_pass_unspoken (stage);
  g_queue_pop_head (&stage->words);
  rlx_stage_add (stage->next, g_queue_pop_head (&stage->runs));
  rlx_stage_pass_unspoken (stage);
}

void
rlx_stage_pass_all (RlxStage *stage)
{
  g_queue_clear (&stage->words);
  rlx_stage_pass_unspoken (stage);
}

void
rlx_stage_include_words (const RlxStage *stage, RlxHeld *held)
{
  const RlxRun *word = rlx_stage_oldest (stage);
  if (word)
    rlx_held_include (held, word->start, word->source, word->arrival + stage->latency);
}

void
rlx_stage_load_runs (RlxStage *stage, GVariant *runs, gint64 now)
{
  GQueue loaded = G_QUEUE_INIT;
  rlx_runs_load (&loaded, runs, now);
  while (loaded.length)
    rlx_stage_hold (stage, g_queue_pop_head (&loaded));
}

gboolean
rlx_stages_advance (RlxStage *first, RlxMoment moment, GError **error)
{
  const RlxRun *coming = NULL;
  for (RlxStage *stage = first; stage;) {
    if (stage->kind->advance && !stage->kind->advance (stage, moment, coming, error))
      return FALSE;
    if (stage->needs_words) {
      stage->needs_words = FALSE;
      stage = first;
      coming = NULL;
      continue;
    }
    if (stage->words.length)
      coming = rlx_stage_oldest (stage);
    stage = stage->next;
  }
  return TRUE;
}

RlxHeld
rlx_stages_get_held (const RlxStage *first)
{
  RlxHeld held = RLX_NOTHING_HELD;
  for (const RlxStage *stage = first; stage; stage = stage->next)
    if (stage->kind->include_held)
      stage->kind->include_held (stage, &held);
    else
      rlx_stage_include_words (stage, &held);
  return held;
}

void
rlx_stages_clamp (RlxStage *first, gint64 time, gboolean is_timed)
{
  for (RlxStage *stage = first; stage; stage = stage->next)
    rlx_runs_clamp (&stage->runs, time, is_timed);
}

void
rlx_stages_save (const RlxStage *first, GVariantDict *state)
{
  for (const RlxStage *stage = first; stage; stage = stage->next)
    if (stage->kind->key)
      g_variant_dict_insert (state, stage->kind->key, SAVED_FORMAT, rlx_runs_save (&stage->runs),
                             stage->kind->save ? stage->kind->save (stage) : g_variant_new ("()"));
}

gboolean
rlx_stages_load (RlxStage *first, GVariant *state, gint64 now)
{
  for (RlxStage *stage = first; stage; stage = stage->next) {
    g_autoptr (GVariant) runs = NULL;
    g_autoptr (GVariant) rest = NULL;
    if (!stage->kind->key
        || !g_variant_lookup (state, stage->kind->key, SAVED_FORMAT, &runs, &rest))
      continue;
    rlx_stage_load_runs (stage, runs, now);
    if (stage->kind->load && !stage->kind->load (stage, rest))
      return FALSE;
  }
  return TRUE;
}

/* Styles are saved apart, by each run's place among all that the stages hold. */
void
rlx_stages_save_styles (const RlxStage *first, GVariantDict *state)
{
  GVariantBuilder saved;
  guint32 place = 0;
  g_variant_builder_init (&saved, G_VARIANT_TYPE ("a(ua(us))"));
  for (const RlxStage *stage = first; stage; stage = stage->next)
    for (const GList *link = stage->runs.head; link; link = link->next, place++)
      if (((RlxRun *) link->data)->styles)
        g_variant_builder_add (&saved, "(u@a(us))", place, ((RlxRun *) link->data)->styles);
  g_variant_dict_insert_value (state, "styles", g_variant_builder_end (&saved));
}

void
rlx_stages_load_styles (RlxStage *first, GVariant *state)
{
  g_autoptr (GVariant) saved =
      g_variant_lookup_value (state, "styles", G_VARIANT_TYPE ("a(ua(us))"));
  gsize count = saved ? g_variant_n_children (saved) : 0, done = 0;
  guint32 place = 0, wanted = 0;
  for (RlxStage *stage = first; stage; stage = stage->next)
    for (GList *link = stage->runs.head; link && done < count; link = link->next, place++) {
      g_variant_get_child (saved, done, "(ua(us))", &wanted, NULL);
      if (wanted == place)
        g_variant_get_child (saved, done++, "(u@a(us))", NULL, &((RlxRun *) link->data)->styles);
    }
}

void
rlx_stages_clear (RlxStage *first)
{
  for (RlxStage *stage = first; stage; stage = stage->next) {
    if (stage->kind->clear)
      stage->kind->clear (stage);
    g_queue_clear (&stage->words);
    rlx_runs_clear (&stage->runs);
  }
}
