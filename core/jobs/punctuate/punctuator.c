/* The job that makes a transcript readable. Its text goes through a chain of stages. */
#include "jobs/punctuate/punctuator.h"

#include <string.h>

#include "base/common.h"
#include "files/locate.h"
#include "files/stamp.h"
#include "jobs/punctuate/numbers.h"
#include "jobs/punctuate/rules.h"

typedef RlxJobClass RlxPunctuatorClass;
G_DEFINE_TYPE (RlxPunctuator, rlx_punctuator, rlx_job_get_type ())

/* Lists can come and go while the stream runs. */
static void
use_terms (RlxChain *chain, const RlxPunctuator *punctuator)
{
  chain->replacements.data = punctuator->files[RLX_TERMS_REPLACEMENTS].terms;
  chain->replacements.rule = chain->replacements.data ? rlx_replacements_rule : NULL;
  chain->mask.data = punctuator->files[RLX_TERMS_MASK].terms;
  chain->mask.rule = chain->mask.data ? rlx_mask_rule : NULL;
  /* No rule can judge half a word. */
  chain->tags.shows_partial_words = rlx_composer_takes_partial_words (&chain->composer)
                                    && !chain->spoken_marks.rule && !chain->fillers.rule
                                    && !chain->numbers.rule && !chain->replacements.rule
                                    && !chain->mask.rule;
}

RlxChain *
rlx_chain_new (RlxPunctuator *punctuator, const RlxModel *model)
{
  const RlxPunctuateOptions *options = &punctuator->options;
  RlxChain *chain = g_new0 (RlxChain, 1);
  rlx_reader_init (&chain->reader);
  rlx_composer_init (&chain->composer, options, &punctuator->style);
  chain->languages = (RlxLanguageStage){
    .stage.kind = &rlx_language_stage_kind,
    .lexicon = model ? model->lexicon : NULL,
    .stated = punctuator->language,
    .is_refused = rlx_punctuator_refuses (punctuator, model),
    .is_vouched_for = rlx_job_was_set (punctuator, "language-code"),
    .tokenizer = model ? model->tokenizer : NULL,
    .lookahead = options->lookahead,
  };
  chain->tags = (RlxTagStage){
    .stage.kind = &rlx_tag_stage_kind,
    .tagger = &punctuator->tagger,
    .languages = &chain->languages,
    .reader = &chain->reader,
    .options = options,
    .user_spellings = &punctuator->files[RLX_TERMS_SPELLINGS].terms,
  };
  chain->restorer = (RlxRestoreStage){ .stage.kind = &rlx_restore_stage_kind,
                                       .restore = punctuator->restore,
                                       .texts_are_apart = options->boundary == RLX_BOUNDARY_LINE };
  rlx_rule_stage_init (&chain->spoken_marks, "spoken-marks",
                       punctuator->obeys_spoken_marks ? rlx_spoken_marks_rule : NULL, NULL);
  rlx_rule_stage_init (&chain->fillers, "fillers",
                       punctuator->drops_fillers ? rlx_fillers_rule : NULL, NULL);
  rlx_rule_stage_init (&chain->numbers, "numbers",
                       punctuator->writes_numbers ? rlx_numbers_rule : NULL, NULL);
  chain->numbers.patience = RLX_NUMBER_PATIENCE;
  rlx_rule_stage_init (&chain->replacements, "replacements", NULL, NULL);
  rlx_rule_stage_init (&chain->mask, "mask", NULL, NULL);
  chain->mask.finish = rlx_mask_parts;
  use_terms (chain, punctuator);
  chain->writer.stage.kind = &rlx_writer_kind;
  chain->questions =
      (RlxQuestionStage){ .stage.kind = &rlx_question_stage_kind, .composer = &chain->composer };

  RlxStage *stages[] = { &chain->languages.stage,    &chain->spoken_marks.stage,
                         &chain->fillers.stage,      &chain->tags.stage,
                         &chain->restorer.stage,     &chain->numbers.stage,
                         &chain->replacements.stage, &chain->mask.stage,
                         &chain->writer.stage,       &chain->questions.stage,
                         &chain->composer.stage };
  for (gsize i = G_N_ELEMENTS (stages); i--;) {
    stages[i]->previous = i ? stages[i - 1] : NULL;
    stages[i]->next = chain->first;
    stages[i]->latency = options->latency * RLX_MILLISECOND;
    chain->first = stages[i];
  }
  return chain;
}

void
rlx_chain_free (RlxChain *chain)
{
  rlx_stages_clear (chain->first);
  rlx_reader_clear (&chain->reader);
  g_free (chain);
}

static gboolean
read_terms (RlxPunctuator *punctuator, RlxTermsKind kind, const char *path, GError **error)
{
  g_autofree char *warning = NULL;
  RlxTerms *terms = path ? rlx_terms_read (path, kind, &warning, error) : NULL;
  if (path && !terms)
    return FALSE;
  if (warning)
    rlx_job_warn (&punctuator->job, "%s", warning);
  g_clear_pointer (&punctuator->files[kind].terms, rlx_terms_free);
  punctuator->files[kind].terms = terms;
  if (punctuator->chain)
    use_terms (punctuator->chain, punctuator);
  return TRUE;
}

gboolean
rlx_punctuator_set_spellings (RlxPunctuator *punctuator, const char *path, GError **error)
{
  g_return_val_if_fail (RLX_IS_JOB (punctuator), FALSE);
  return read_terms (punctuator, RLX_TERMS_SPELLINGS, path, error);
}

static gboolean
read_changed_files (RlxPunctuator *punctuator, GError **error)
{
  for (RlxTermsKind kind = 0; kind < G_N_ELEMENTS (punctuator->files); kind++) {
    RlxTermsFile *file = &punctuator->files[kind];
    if (rlx_file_has_changed (file->path, &file->stamp)
        && !read_terms (punctuator, kind, file->path, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
start (RlxJob *job, GError **error)
{
  RlxPunctuator *punctuator = (RlxPunctuator *) job;
  if (!rlx_punctuator_open_model (punctuator, error))
    return FALSE;
  punctuator->style.is_markup = job->keeps_markup;
  if (punctuator->style.layout.line_length && !rlx_job_was_set (job, "max-chars"))
    punctuator->options.max_chars = 0;
  punctuator->chain = rlx_chain_new (punctuator, job->model);
  return read_changed_files (punctuator, error);
}

/* Captions go on with the old list if a new one cannot be read. */
static gboolean
run_stages (RlxPunctuator *punctuator, RlxMoment moment, GError **error)
{
  g_autoptr (GError) unread = NULL;
  if (!read_changed_files (punctuator, &unread))
    rlx_job_warn (&punctuator->job, "%s", unread->message);
  gboolean has_run = rlx_stages_advance (punctuator->chain->first, moment, error);
  rlx_punctuator_check_language (punctuator);
  return has_run;
}

static gboolean
advance (RlxJob *job, RlxMoment moment, GError **error)
{
  RlxPunctuator *punctuator = (RlxPunctuator *) job;
  punctuator->moment = moment;
  return run_stages (punctuator, moment, error);
}

static void
join_timelines (RlxPunctuator *punctuator, gint64 time, gboolean is_timed)
{
  if (!punctuator->was_loaded)
    return;
  rlx_stages_clamp (punctuator->chain->first, time, is_timed);
  if (is_timed)
    rlx_composer_clamp (&punctuator->chain->composer, time);
  punctuator->was_loaded = FALSE;
}

static void
end_text (RlxChain *chain)
{
  rlx_language_stage_decide (&chain->languages);
  rlx_rule_stage_drain (&chain->spoken_marks);
  rlx_rule_stage_drain (&chain->fillers);
  rlx_stage_end_text (&chain->tags.stage);
  chain->reader.bracket_words = 0;
}

static void
add_runs (RlxChain *chain, GQueue *runs, gboolean lines_are_texts)
{
  for (RlxRun *run = NULL; (run = g_queue_pop_head (runs));) {
    gboolean ends_text = lines_are_texts && strchr (run->word.text, '\n');
    rlx_reader_protect (&chain->reader, run);
    rlx_stage_add (chain->first, run);
    if (ends_text)
      end_text (chain);
  }
}

static gboolean
finish (RlxJob *job, gboolean more_follows, GError **error)
{
  RlxPunctuator *punctuator = (RlxPunctuator *) job;
  RlxChain *chain = punctuator->chain;
  GQueue runs = G_QUEUE_INIT;
  rlx_runs_end_word (&runs, &chain->reader.partial);
  add_runs (chain, &runs, FALSE);
  end_text (chain);
  if (!run_stages (punctuator, RLX_NO_MOMENT, error))
    return FALSE;

  rlx_restore_stage_end (&chain->restorer);
  rlx_rule_stage_drain (&chain->numbers);
  rlx_rule_stage_drain (&chain->replacements);
  rlx_rule_stage_drain (&chain->mask);
  rlx_question_stage_pass_all (&chain->questions);

  /* A deadline, or a lookahead of 0, may have let the last word go with no mark. */
  if (chain->composer.takes_mark) {
    RlxMark mark = RLX_MARK_NONE;
    if (!rlx_tag_stage_close (&chain->tags, &mark, error))
      return FALSE;
    if (mark == RLX_MARK_QUESTION && chain->composer.language == RLX_LANGUAGE_ES)
      rlx_question_stage_open (&chain->questions);
    rlx_composer_add_late_mark (&chain->composer, mark);
    chain->writer.mid_sentence = FALSE;
  }
  chain->questions.words_out = 0;
  chain->writer.added_mark &= more_follows;
  rlx_composer_drain (&chain->composer, more_follows ? punctuator->moment.heard : RLX_FOREVER);
  return TRUE;
}

static gboolean
holds_other_language (const RlxPunctuator *punctuator)
{
  const RlxRun *word = rlx_stage_oldest (&punctuator->chain->tags.stage);
  return word && punctuator->language && word->language != rlx_language_of (punctuator->language);
}

/* The old model finishes its own text, which stays ahead of what the new one reads. */
static gboolean
follow_language (RlxPunctuator *punctuator, GError **error)
{
  RlxJob *job = &punctuator->job;
  g_autoptr (RlxModel) model = NULL;
  g_auto (RlxTagger) tagger = { 0 };
  if (!punctuator->must_choose)
    return TRUE;
  if (!rlx_punctuator_choose_model (punctuator, &model, error))
    return FALSE;
  if (model) {
    if (!rlx_punctuator_init_tagger (punctuator, &tagger, model, error))
      return FALSE;
    if (!finish (job, TRUE, error))
      return FALSE;
    RlxChain *chain = rlx_chain_new (punctuator, model);
    rlx_composer_swap (&chain->composer, &punctuator->chain->composer);
    rlx_stream_rebind (job->stream, model->loaded);
    rlx_punctuator_adopt (punctuator, model, &tagger, chain);
  } else if (holds_other_language (punctuator)) {
    if (!finish (job, TRUE, error))
      return FALSE;
    rlx_tagger_reset (&punctuator->tagger);
  }
  punctuator->must_choose = FALSE;
  return TRUE;
}

static gboolean
push_text (RlxJob *job, const char *text, GError **error)
{
  RlxPunctuator *punctuator = (RlxPunctuator *) job;
  /* The text goes in whatever fails, so that none is lost. */
  gboolean has_model = follow_language (punctuator, error);
  RlxChain *chain = punctuator->chain;
  GQueue runs = G_QUEUE_INIT;
  join_timelines (punctuator, punctuator->moment.now, FALSE);
  rlx_runs_add_text (&runs, &chain->reader.partial, text, punctuator->moment.now);
  add_runs (chain, &runs, punctuator->options.boundary == RLX_BOUNDARY_LINE);
  return has_model ? run_stages (punctuator, RLX_NO_MOMENT, error) : FALSE;
}

static gboolean
push_unit (RlxJob *job, const RlxText *unit, GError **error)
{
  RlxPunctuator *punctuator = (RlxPunctuator *) job;
  gboolean has_model = follow_language (punctuator, error);
  RlxChain *chain = punctuator->chain;
  GQueue runs = G_QUEUE_INIT;
  gboolean is_timed = unit->start >= 0;
  RlxMoment moment = punctuator->moment;
  join_timelines (punctuator, is_timed ? unit->start : moment.now, is_timed);
  rlx_runs_end_word (&runs, &chain->reader.partial);
  rlx_reader_add_unit (&chain->reader, &runs, unit,
                       job->keeps_markup && job->format == RLX_TEXT_MARKUP, moment.now,
                       punctuator->options.unit == RLX_UNIT_BUFFER);
  add_runs (chain, &runs, FALSE);
  if (punctuator->options.boundary == RLX_BOUNDARY_LINE)
    end_text (chain);

  /* A long cue does not use up its own time: the next one may be right behind it. */
  if (is_timed) {
    gint64 latency = chain->first->latency;
    moment.heard = MAX (unit->start, unit->end);
    moment.now = latency ? MIN (moment.heard, unit->start + latency - 1) : moment.heard;
  }
  return has_model ? advance (job, moment, error) : FALSE;
}

static RlxResult *
pop (RlxJob *job, G_GNUC_UNUSED GError **error)
{
  return rlx_result_from_text (RLX_RESULT_TEXT,
                               rlx_composer_pop (&((RlxPunctuator *) job)->chain->composer));
}

static void
put_back (RlxJob *job, const RlxText *text)
{
  rlx_composer_put_back (&((RlxPunctuator *) job)->chain->composer, text);
}

static RlxHeld
get_held (RlxJob *job)
{
  return rlx_stages_get_held (((RlxPunctuator *) job)->chain->first);
}

static gint64
get_latency (RlxJob *job)
{
  const RlxPunctuateOptions *options = &((RlxPunctuator *) job)->options;
  gint64 gathering = options->unit == RLX_UNIT_SENTENCE ? options->accumulate_time : 0;
  return (options->latency + gathering) * RLX_MILLISECOND
         + (((RlxPunctuator *) job)->writes_numbers ? RLX_NUMBER_PATIENCE : 0);
}

static void
reset (RlxJob *job)
{
  RlxPunctuator *punctuator = (RlxPunctuator *) job;
  rlx_chain_free (punctuator->chain);
  punctuator->chain = rlx_chain_new (punctuator, job->model);
  rlx_tagger_reset (&punctuator->tagger);
  punctuator->moment = (RlxMoment){ 0 };
}

static void
finalize (GObject *object)
{
  RlxPunctuator *punctuator = (RlxPunctuator *) object;
  g_clear_pointer (&punctuator->chain, rlx_chain_free);
  for (gsize i = 0; i < G_N_ELEMENTS (punctuator->files); i++) {
    rlx_terms_free (punctuator->files[i].terms);
    g_free (punctuator->files[i].stamp);
  }
  g_free (punctuator->language);
  rlx_tagger_clear (&punctuator->tagger);
  G_OBJECT_CLASS (rlx_punctuator_parent_class)->finalize (object);
}

static void
rlx_punctuator_init (G_GNUC_UNUSED RlxPunctuator *punctuator)
{
}

static void
rlx_punctuator_class_init (RlxPunctuatorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = finalize;
  klass->start = start;
  klass->push_text = push_text;
  klass->push_unit = push_unit;
  klass->advance = advance;
  klass->finish = finish;
  klass->pop = pop;
  klass->get_held = get_held;
  klass->get_latency = get_latency;
  klass->reset = reset;
  klass->set_language = rlx_punctuator_set_language;
  klass->find_model = rlx_punctuator_find_model;
  klass->put_back = put_back;
  klass->save = rlx_punctuator_save_state;
  klass->load = rlx_punctuator_load_state;
  rlx_punctuator_install_settings (klass);
}

RlxPunctuator *
rlx_punctuator_new (RlxModel *model, const RlxPunctuateOptions *options, GError **error)
{
  g_return_val_if_fail (model, NULL);
  RlxPunctuator *punctuator = g_object_new (rlx_punctuator_get_type (), NULL);
  if (options)
    punctuator->options = *options;
  if (punctuator->options.unit == RLX_UNIT_AUTO)
    punctuator->options.unit = RLX_UNIT_BUFFER;
  return rlx_job_start_on (punctuator, model, error);
}
