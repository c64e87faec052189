/* A punctuator's parts, for the files of its job, its settings and its saved state. */
#pragma once

#include "jobs/job.h"
#include "jobs/punctuate/composer.h"
#include "jobs/punctuate/tag-stage.h"
#include "jobs/punctuate/writer.h"

/* All the text that a punctuator holds, in the stages that it goes through. */
typedef struct {
  RlxReader reader;
  RlxTagStage tags;
  RlxWriter writer;
  RlxComposer composer;
  RlxStage *first;
} RlxChain;

struct RlxPunctuator {
  RlxJob job;
  RlxPunctuateOptions options;
  char *spellings_path;

  RlxTagger tagger;
  RlxSpellings *spellings;
  char *spellings_stamp;
  RlxChain *chain;
  RlxMoment moment;
  gboolean was_loaded; /* and has had no text since, so its times may be another stream's */
};

/* An empty one, with the stages that the settings ask for. */
RlxChain *rlx_chain_new (RlxPunctuator *punctuator);
void rlx_chain_free (RlxChain *chain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxChain, rlx_chain_free)

void rlx_punctuator_install_settings (gpointer klass);
gboolean rlx_punctuator_save_state (RlxJob *job, GVariantDict *state, GError **error);
gboolean rlx_punctuator_load_state (RlxJob *job, GVariant *state, GError **error);
