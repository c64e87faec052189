/* The stage after the tagger. It finds whether the text already has its marks and its case, and
 * takes back what the tagger would add to text that has. */
#pragma once

#include "text/stage.h"

typedef enum {
  RLX_RESTORE_AUTO,
  RLX_RESTORE_ALWAYS,
  RLX_RESTORE_NEVER
} RlxRestore;

/* State files hold these values. */
typedef enum {
  RLX_UNKNOWN,
  RLX_ABSENT,
  RLX_PRESENT
} RlxPresence;

/* What the text has shown so far. All zero at its start. */
typedef struct {
  RlxPresence marks, letter_case;
  guint32 unmarked, uncapitalized;       /* words since the last of each */
  guint32 missed_marks, missed_capitals; /* among those words */
  gboolean wanted_stop;                  /* after the last word, which had none */
  gboolean has_missed_stop;              /* for certain */
  gboolean has_lone_mark;                /* one was seen, which may be a stray */
  gboolean mid_sentence;
} RlxSurvey;

typedef struct {
  RlxStage stage;
  RlxRestore restore;
  gboolean texts_are_apart; /* each is judged by itself */
  RlxSurvey survey;
} RlxRestoreStage;

extern const RlxStageKind rlx_restore_stage_kind;

/* Passes on what waits, as a whole text. */
void rlx_restore_stage_end (RlxRestoreStage *restorer);
