/* A punctuator's parts, for the files of its job, its settings and its saved state. */
#pragma once

#include "jobs/job.h"
#include "jobs/punctuate/composer.h"
#include "jobs/punctuate/questions.h"
#include "jobs/punctuate/restore-stage.h"
#include "jobs/punctuate/tag-stage.h"
#include "jobs/punctuate/writer.h"
#include "text/rule.h"
#include "text/terms.h"

/* All the text that a punctuator holds, in the stages that it goes through. */
typedef struct {
  RlxReader reader;
  RlxLanguageStage languages;
  RlxRuleStage spoken_marks, fillers;
  RlxTagStage tags;
  RlxRestoreStage restorer;
  RlxRuleStage numbers, replacements, mask;
  RlxWriter writer;
  RlxQuestionStage questions;
  RlxComposer composer;
  RlxStage *first;
} RlxChain;

/* A file of the user's, which is read again when it or its setting changes. */
typedef struct {
  char *path, *stamp;
  RlxTerms *terms;
} RlxTermsFile;

struct RlxPunctuator {
  RlxJob job;
  RlxPunctuateOptions options;
  RlxCaptionStyle style;
  RlxTermsFile files[3]; /* by RlxTermsKind */
  char *language_setting;
  RlxRestore restore;
  gboolean writes_numbers, drops_fillers, obeys_spoken_marks;

  char *language;       /* the setting's code, or else the stream's; NULL if neither names one */
  gboolean must_choose; /* the model, as the stream's language has changed */
  gboolean has_told_of_language;
  RlxTagger tagger;
  RlxChain *chain;
  RlxMoment moment;
  gboolean was_loaded; /* and has had no text since, so its times may be another stream's */
};

/* An empty one, with the stages that the settings ask for, for a model that may be NULL. */
RlxChain *rlx_chain_new (RlxPunctuator *punctuator, const RlxModel *model);
void rlx_chain_free (RlxChain *chain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxChain, rlx_chain_free)

void rlx_punctuator_install_settings (gpointer klass);
gboolean rlx_punctuator_save_state (RlxJob *job, GVariantDict *state, GError **error);
gboolean rlx_punctuator_load_state (RlxJob *job, RlxModel *model, GVariant *state, GError **error);

/* Choosing the model */

gboolean rlx_punctuator_open_model (RlxPunctuator *punctuator, GError **error);
void rlx_punctuator_set_language (RlxJob *job, const char *code);
/* Sets the model that the stream's language now asks for, or leaves NULL if that is the one in use.
 */
gboolean rlx_punctuator_choose_model (RlxPunctuator *punctuator, RlxModel **model, GError **error);
/* Whether "language-code" names a language that the model does not know. */
gboolean rlx_punctuator_refuses (RlxPunctuator *punctuator, const RlxModel *model);
RlxModel *rlx_punctuator_find_model (RlxJob *job, const guint8 *fingerprint);
/* A tagger for a model, which may be another than the one in use. Clear it even if this fails. */
gboolean rlx_punctuator_init_tagger (RlxPunctuator *punctuator, RlxTagger *tagger,
                                     const RlxModel *model, GError **error);
/* Takes the tagger, whose stream is on that model by now, and the chain. */
void rlx_punctuator_adopt (RlxPunctuator *punctuator, RlxModel *model, RlxTagger *tagger,
                           RlxChain *chain);
/* Warns, once, if the text is in a language that the model does not know. */
void rlx_punctuator_check_language (RlxPunctuator *punctuator);
