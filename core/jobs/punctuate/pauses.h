/* What the silence after a word says of its mark. */
#pragma once

#include "text/runs.h"

/* What a stream's times have been like. All zero at its start. */
typedef struct {
  double tightness;      /* how far below the most that is usual its least gaps lie, in seconds */
  guint32 words_trusted; /* for which the lack of a pause means something */
} RlxPauses;

/* These add to the logits of the four marks. */
void rlx_pauses_weigh_gap (RlxPauses *pauses, const RlxRun *word, const RlxRun *next, float *marks);
/* For a word after which nothing has come, up to the time heard. It is forced out if nothing more
 * can come until it has gone, as with a demuxer's cue. */
void rlx_pauses_weigh_silence (const RlxRun *word, gint64 heard, gboolean is_forced, float *marks);
