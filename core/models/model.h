/* A model as the jobs see it: its plan, and what its task needs beside that. It is read-only once
 * open. */
#pragma once

#include "files/sentence-config.h"
#include "models/ctc.h"
#include "models/family.h"
#include "models/front-end.h"
#include "models/parakeet.h"
#include "models/whisper.h"
#include "plan/runner.h"
#include "text/lexicon.h"
#include "text/spellings.h"
#include "tokenizer/tokenizer.h"

struct RlxModel {
  /* Whoever opens the model sets these before it is read. */
  char *name; /* as its first user gave it */
  char *folder;
  RlxCheckpoint *checkpoint;
  RlxRunner *runner;       /* borrowed */
  const RlxFormat *format; /* of its weights */

  RlxTask task;
  gboolean has_random_weights;
  RlxPlan *plan;
  RlxLoadedPlan *loaded;
  RlxTokenizer *tokenizer;     /* NULL if the task needs none, and with random weights */
  RlxSentenceConfig sentences; /* for RLX_TASK_EMBED */
  GPtrArray *dense_modules;    /* RlxCheckpoint */
  GArray *end_tokens;          /* guint32, for RLX_TASK_GENERATE */
  RlxSpellings *spellings;     /* a tagger's, or NULL */
  RlxLexicon *lexicon;         /* a tagger's, or NULL if its languages are not known */
  RlxFrontEnd front_end;       /* for an audio model */
  RlxCtc *ctc;                 /* for RLX_TASK_TRANSCRIBE */
  RlxParakeet parakeet;
  RlxWhisper whisper;
  gpointer computed_weights; /* that the plan borrows until it is loaded */
};

/* The format of the weights that the options come to on the model's runner, if memory allows. */
const RlxFormat *rlx_model_format (const RlxModel *model, const RlxOptions *options);
/* Builds the plan, reads what the task needs of the folder, and loads the weights onto the runner.
 * The flag may be NULL. Clear the model even if this fails. */
gboolean rlx_model_load (RlxModel *model, const RlxOptions *options, const gint *cancelled,
                         GError **error);
/* The same with no weights and nothing loaded, to learn what would be refused. */
gboolean rlx_model_rehearse (RlxModel *model, const RlxOptions *options, GError **error);
void rlx_model_clear (RlxModel *model);

/* Fails, naming a model that would do, unless the model can do this task. */
gboolean rlx_model_require (const RlxModel *model, RlxTask task, GError **error);
/* Fails unless all of the model's results are finite. */
gboolean rlx_model_require_numbers (const RlxModel *model, const float *values, gsize count,
                                    GError **error);
