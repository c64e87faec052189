/* An open model, as the jobs see it. Read-only once open. */
#pragma once

#include "files/sentence-config.h"
#include "models/ctc.h"
#include "models/family.h"
#include "models/front-end.h"
#include "plan/runner.h"
#include "text/spellings.h"
#include "tokenizer/tokenizer.h"

struct RlxModel {
  char *name; /* as its first user gave it */
  char *folder;
  RlxTask task;
  RlxCheckpoint *checkpoint;
  RlxSentenceConfig sentences; /* for RLX_TASK_EMBED */
  GPtrArray *dense_modules;    /* RlxCheckpoint */
  GArray *end_tokens;          /* guint32, for RLX_TASK_GENERATE */
  RlxTokenizer *tokenizer;     /* NULL for sound, with random weights, and for logits */
  RlxSpellings *spellings;     /* a tagger's, or NULL */
  RlxFrontEnd front_end;       /* for an audio model */
  gboolean has_random_weights;
  RlxCtc *ctc; /* for RLX_TASK_TRANSCRIBE */
  RlxPlan *plan;
  RlxRunner *runner;
  RlxLane *lane;

  /* Under the lock of the list of open models. */
  char *key;
  guint users;
};

/* Fails, naming a model that would do, unless the model can do this task. */
gboolean rlx_model_require (const RlxModel *model, RlxTask task, GError **error);
/* Fails unless all of the model's results are finite. */
gboolean rlx_model_require_numbers (const RlxModel *model, const float *values, gsize count,
                                    GError **error);
