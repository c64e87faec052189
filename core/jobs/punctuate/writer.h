/* The stage that writes each word's mark and case into its text. It holds nothing. */
#pragma once

#include "text/stage.h"

typedef struct {
  RlxStage stage;
  gboolean mid_sentence;
  gboolean added_mark; /* to the last word */
} RlxWriter;

extern const RlxStageKind rlx_writer_kind;
