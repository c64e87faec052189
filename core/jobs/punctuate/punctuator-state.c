/* All that a punctuator knows, as a dictionary. docs/state.md has the format. */

#include <math.h>
#include <string.h>

#include "base/common.h"
#include "files/state.h"
#include "jobs/punctuate/punctuator.h"

/* One entry has the reader, the tagger's stage and the writer. */
#define TRANSCRIPT_FORMAT "(su@" RLX_RUNS_TYPE "uuubbdu)"

gboolean
rlx_punctuator_save_state (RlxJob *job, GVariantDict *state, GError **error)
{
  const RlxPunctuator *punctuator = (RlxPunctuator *) job;
  const RlxChain *chain = punctuator->chain;
  const RlxTagStage *tags = &chain->tags;
  if (!rlx_tagger_save (&punctuator->tagger, state, error))
    return FALSE;
  g_variant_dict_insert (state, "transcript", TRANSCRIPT_FORMAT, chain->reader.partial.text->str,
                         chain->reader.partial.shown, rlx_runs_save (&tags->stage.runs), tags->read,
                         chain->reader.bracket_words, tags->case_memory, chain->writer.mid_sentence,
                         chain->writer.added_mark, tags->pauses.tightness,
                         tags->pauses.words_trusted);
  g_variant_dict_insert (state, "capitals", "u", tags->shouted_words);
  rlx_stages_save (chain->first, state);
  rlx_stages_save_styles (chain->first, state);
  rlx_reader_save (&chain->reader, state);
  rlx_composer_save (&chain->composer, state);
  return TRUE;
}

static gboolean
load_transcript (RlxChain *chain, const RlxTagger *tagger, GVariant *state, gint64 now)
{
  RlxTagStage *tags = &chain->tags;
  RlxPartialWord *partial = &chain->reader.partial;
  g_autofree char *text = NULL;
  g_autoptr (GVariant) runs = NULL;
  if (!g_variant_lookup (state, "transcript", TRANSCRIPT_FORMAT, &text, &partial->shown, &runs,
                         &tags->read, &chain->reader.bracket_words, &tags->case_memory,
                         &chain->writer.mid_sentence, &chain->writer.added_mark,
                         &tags->pauses.tightness, &tags->pauses.words_trusted))
    return FALSE;
  g_string_assign (partial->text, text);
  partial->arrival = now;
  rlx_stage_load_runs (&tags->stage, runs, now);
  g_variant_lookup (state, "capitals", "u", &tags->shouted_words);
  /* Words that no model has read are read afresh. */
  g_autoptr (GVariant) context = g_variant_lookup_value (state, "recurrent", NULL);
  if (!context || !tagger->model)
    tags->read = 0;
  return tags->read <= MIN (tags->stage.words.length, tagger->most_lookahead)
         && partial->shown <= g_utf8_strlen (text, -1)
         && chain->reader.bracket_words <= RLX_LONGEST_ANNOTATION
         && tags->case_memory <= RLX_CASE_MEMORY && isfinite (tags->pauses.tightness);
}

gboolean
rlx_punctuator_load_state (RlxJob *job, RlxModel *model, GVariant *state, GError **error)
{
  RlxPunctuator *punctuator = (RlxPunctuator *) job;
  g_auto (RlxTagger) tagger = { 0 };
  g_autoptr (RlxChain) chain = rlx_chain_new (punctuator, model ? model : job->model);
  gint64 now = punctuator->moment.now;
  if (!rlx_punctuator_init_tagger (punctuator, &tagger, model ? model : job->model, error))
    return FALSE;
  if (!load_transcript (chain, &tagger, state, now) || !rlx_stages_load (chain->first, state, now)
      || !rlx_composer_load (&chain->composer, state, now))
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     "the state is not a punctuator's, or contradicts itself");
  rlx_reader_load (&chain->reader, state);
  rlx_stages_load_styles (chain->first, state);
  if (!model)
    rlx_tagger_reset (&tagger);
  else if (!rlx_tagger_load (&tagger, state, model == job->model ? NULL : job->model, error))
    return FALSE;
  rlx_punctuator_adopt (punctuator, model ? model : job->model, &tagger, g_steal_pointer (&chain));
  punctuator->was_loaded = TRUE;
  return TRUE;
}
