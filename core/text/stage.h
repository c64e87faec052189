/* A stage of work on text: runs go in, wait, and go on to the next stage in the same order.
 *
 * This type does the holding and the passing on, so a kind of stage is its rule and little else.
 * All stages count a word's deadline from its arrival, so they share one latency. */
#pragma once

#include "text/runs.h"

typedef struct RlxStage RlxStage;

/* Each function is optional. */
typedef struct {
  const char *key; /* under which it is saved */
  /* Takes a run, which by default is held. */
  void (*add) (RlxStage *stage, RlxRun *run);
  /* Passes on what is decided or due. Coming is the oldest word in an earlier stage, or NULL. */
  gboolean (*advance) (RlxStage *stage, RlxMoment moment, const RlxRun *coming, GError **error);
  /* Passes on the oldest word ahead of its time, if it can, as a later stage needs to see it. */
  gboolean (*hurry) (RlxStage *stage);
  /* For a stage that holds more than words, in place of the default. */
  void (*include_held) (const RlxStage *stage, RlxHeld *held);
  void (*clear) (RlxStage *stage);

  /* What it knows beside the runs that it holds. Loading fails if that contradicts itself. */
  GVariant *(*save) (const RlxStage *stage);
  gboolean (*load) (RlxStage *stage, GVariant *saved);
} RlxStageKind;

/* The first member of each stage's structure. */
struct RlxStage {
  const RlxStageKind *kind;
  RlxStage *previous, *next;
  gboolean needs_words; /* that it has hurried along, so the stages must advance again */
  gint64 latency;
  GQueue runs;
  GQueue words;         /* the spoken ones among the runs */
  gsize unspoken_bytes; /* since the last of those */
};

/* Both take the run. The second is for a kind's own "add". */
void rlx_stage_add (RlxStage *stage, RlxRun *run);
void rlx_stage_hold (RlxStage *stage, RlxRun *run);
/* Marks what the stage holds as the end of a text. */
void rlx_stage_end_text (RlxStage *stage);

static inline RlxRun *
rlx_stage_oldest (const RlxStage *stage)
{
  return stage->words.head ? stage->words.head->data : NULL;
}

static inline gboolean
rlx_stage_is_due (const RlxStage *stage, const RlxRun *word, RlxMoment moment)
{
  return word && moment.now >= word->arrival + stage->latency;
}

/* Passes on what stands before the oldest word. */
void rlx_stage_pass_unspoken (RlxStage *stage);
/* Passes on the oldest word, with what stands before and after it. */
void rlx_stage_pass_word (RlxStage *stage);
void rlx_stage_pass_all (RlxStage *stage);
void rlx_stage_include_words (const RlxStage *stage, RlxHeld *held);
/* Holds saved runs, of type RLX_RUNS_TYPE. Untimed ones arrive now. */
void rlx_stage_load_runs (RlxStage *stage, GVariant *runs, gint64 now);

/* These act on a stage and all that follow it. */
gboolean rlx_stages_advance (RlxStage *first, RlxMoment moment, GError **error);
RlxHeld rlx_stages_get_held (const RlxStage *first);
/* Moves what lies later than a time back to it. */
void rlx_stages_clamp (RlxStage *first, gint64 time, gboolean is_timed);
void rlx_stages_save (const RlxStage *first, GVariantDict *state);
/* Fills new stages. One that the state lacks stays empty. */
gboolean rlx_stages_load (RlxStage *first, GVariant *state, gint64 now);
void rlx_stages_save_styles (const RlxStage *first, GVariantDict *state);
/* Once every stage has its runs. */
void rlx_stages_load_styles (RlxStage *first, GVariant *state);
void rlx_stages_clear (RlxStage *first);
