/* The stage after the writer. It keeps a Spanish sentence back, within the latency, so that a
 * question can open with its "¿". */
#pragma once

#include "jobs/punctuate/composer.h"

typedef struct {
  RlxStage stage;
  RlxComposer *composer; /* borrowed; it may still have a question's start */
  guint32 words_out;     /* of this sentence, that have gone on to it */
} RlxQuestionStage;

extern const RlxStageKind rlx_question_stage_kind;

/* Opens the question that the last word has just been found to end. */
void rlx_question_stage_open (RlxQuestionStage *questions);

void rlx_question_stage_pass_all (RlxQuestionStage *questions);
