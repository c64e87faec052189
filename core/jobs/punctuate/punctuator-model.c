/* Which model a punctuator runs: the one that is named, or the built-in one for its language or for
 * a saved state. It may change in mid-stream, on the same device. */
#include <string.h>

#include "base/common.h"
#include "files/locate.h"
#include "files/state.h"
#include "jobs/punctuate/punctuator.h"

static gboolean
is_free_to_choose (RlxPunctuator *punctuator)
{
  return !punctuator->job.was_given_model && !rlx_job_was_set (punctuator, "model");
}

static gboolean
is_installed (const char *name)
{
  g_autofree char *folder = rlx_model_locate (name, NULL);
  return folder != NULL;
}

static const char *
built_in_for (const char *code)
{
  RlxLanguage language = code ? rlx_language_of (code) : RLX_LANGUAGE_EN;
  if (language != RLX_LANGUAGE_EN && language != RLX_LANGUAGE_OTHER)
    return RLX_EUROPEAN_PUNCTUATION_MODEL;
  /* A build may leave the larger one out. */
  return !is_installed (RLX_DEFAULT_PUNCTUATION_MODEL) && is_installed (RLX_SMALL_PUNCTUATION_MODEL)
             ? RLX_SMALL_PUNCTUATION_MODEL
             : RLX_DEFAULT_PUNCTUATION_MODEL;
}

static gboolean
knows (const RlxModel *model, const char *code)
{
  return !model || !model->lexicon || !code
         || g_strv_contains (rlx_lexicon_languages (model->lexicon), code);
}

/* What the user says of the language counts for more than a tag, which is often wrong. */
gboolean
rlx_punctuator_refuses (RlxPunctuator *punctuator, const RlxModel *model)
{
  g_autofree char *setting = rlx_language_code (punctuator->language_setting);
  return !knows (model, setting);
}

gboolean
rlx_punctuator_init_tagger (RlxPunctuator *punctuator, RlxTagger *tagger, const RlxModel *model,
                            GError **error)
{
  if (model && !rlx_model_require (model, RLX_TASK_PUNCTUATE, error))
    return FALSE;
  gboolean is_ready = rlx_tagger_init (tagger, model, punctuator->job.stream, error);
  if (is_ready && model && punctuator->options.lookahead > tagger->most_lookahead)
    is_ready = rlx_fail (error, RLX_ERROR_SETTING,
                         "it looks at most %u words ahead, not %u; lower the lookahead",
                         tagger->most_lookahead, punctuator->options.lookahead);
  if (!is_ready && model)
    rlx_explain_model_error (model->name, error);
  return is_ready;
}

gboolean
rlx_punctuator_open_model (RlxPunctuator *punctuator, GError **error)
{
  RlxJob *job = &punctuator->job;
  punctuator->language = rlx_language_code (punctuator->language_setting);
  if (punctuator->restore == RLX_RESTORE_NEVER) {
    punctuator->options.lookahead = MIN (punctuator->options.lookahead, RLX_BLANK_LOOKAHEAD);
    return rlx_punctuator_init_tagger (punctuator, &punctuator->tagger, NULL, error);
  }
  const char *name =
      is_free_to_choose (punctuator) ? built_in_for (punctuator->language) : job->model_name;
  if (!rlx_job_open_model (job, name, (RlxOptions){ .generate = TRUE }, error))
    return FALSE;
  if (!rlx_punctuator_init_tagger (punctuator, &punctuator->tagger, job->model, error))
    return FALSE;
  rlx_stream_warm_up (job->stream);
  return TRUE;
}

void
rlx_punctuator_set_language (RlxJob *job, const char *code)
{
  RlxPunctuator *punctuator = (RlxPunctuator *) job;
  g_autofree char *setting = rlx_language_code (punctuator->language_setting);
  g_autofree char *language = rlx_language_code (code);
  if (setting || !g_strcmp0 (language, punctuator->language))
    return;
  g_free (punctuator->language);
  punctuator->chain->languages.stated = punctuator->language = g_steal_pointer (&language);
  punctuator->must_choose = TRUE;
}

gboolean
rlx_punctuator_choose_model (RlxPunctuator *punctuator, RlxModel **model, GError **error)
{
  RlxJob *job = &punctuator->job;
  const char *code = punctuator->language ? punctuator->language : "en";
  if (!is_free_to_choose (punctuator) || knows (job->model, code)
      || rlx_language_of (code) == RLX_LANGUAGE_OTHER)
    return TRUE;
  if (!is_installed (built_in_for (code)))
    return TRUE;
  *model = rlx_model_open_beside (job->model, built_in_for (code), &job->cancelled, error);
  return *model != NULL;
}

RlxModel *
rlx_punctuator_find_model (RlxJob *job, const guint8 *fingerprint)
{
  RlxPunctuator *punctuator = (RlxPunctuator *) job;
  static const char *const names[] = { RLX_SMALL_PUNCTUATION_MODEL, RLX_EUROPEAN_PUNCTUATION_MODEL,
                                       RLX_DEFAULT_PUNCTUATION_MODEL };
  /* The first release's default had the weights that are now the small model's. */
  g_autofree char *name = g_path_get_basename (job->model->folder);
  gsize count = is_free_to_choose (punctuator) ? G_N_ELEMENTS (names)
                                               : g_str_equal (name, RLX_DEFAULT_PUNCTUATION_MODEL);
  for (gsize i = 0; i < count; i++) {
    g_autoptr (RlxModel) model = rlx_model_open_beside (job->model, names[i], NULL, NULL);
    if (model && !rlx_punctuator_refuses (punctuator, model)
        && !memcmp (rlx_checkpoint_fingerprint (model->checkpoint), fingerprint,
                    RLX_FINGERPRINT_BYTES))
      return g_steal_pointer (&model);
  }
  return NULL;
}

void
rlx_punctuator_adopt (RlxPunctuator *punctuator, RlxModel *model, RlxTagger *tagger,
                      RlxChain *chain)
{
  RlxJob *job = &punctuator->job;
  rlx_tagger_clear (&punctuator->tagger);
  punctuator->tagger = *tagger;
  *tagger = (RlxTagger){ 0 };
  g_clear_pointer (&punctuator->chain, rlx_chain_free);
  punctuator->chain = chain;
  if (model != job->model) {
    rlx_job_replace_model (job, model);
    rlx_stream_warm_up (job->stream);
  }
}

void
rlx_punctuator_check_language (RlxPunctuator *punctuator)
{
  const RlxLanguageStage *languages = &punctuator->chain->languages;
  gboolean is_foreign = languages->was_foreign && punctuator->restore == RLX_RESTORE_AUTO;
  if (punctuator->has_told_of_language || !(is_foreign || languages->is_refused))
    return;
  g_autofree char *known = g_strjoinv (", ", (GStrv) rlx_lexicon_languages (languages->lexicon));
  const char *outcome = punctuator->restore == RLX_RESTORE_AUTO ? ", so it is left as it is" : "";
  punctuator->has_told_of_language = TRUE;
  if (languages->is_refused)
    rlx_job_warn (
        &punctuator->job,
        "language-code says that the text is in \"%s\", but model \"%s\" knows only %s%s; "
        "the built-in models know en, de, es and fr",
        punctuator->language, punctuator->job.model->name, known, outcome);
  else
    rlx_job_warn (&punctuator->job,
                  "the text seems to be in a language that model \"%s\" does not know (it knows %s)"
                  "%s; set language-code to en, de, es or fr, or set restore=always",
                  punctuator->job.model->name, known, outcome);
}
