/* What the silence after a word says of its mark. */
#pragma once

#include "text/runs.h"

/* A logistic regression on top of a model's logits; docs/punctuation.md has its data. */
typedef struct {
  double comma_slope, stop_slope, stop_offset;
} RlxPauseWeights;

/* For a model that names none. They were fitted for punctuate-en-small. */
#define RLX_USUAL_PAUSE_WEIGHTS ((RlxPauseWeights){ 1.5, 3.3, -2.6 })

/* What a stream's times have been like. All zero at its start. */
typedef struct {
  double tightness;      /* how far below the most that is usual its least gaps lie, in seconds */
  guint32 words_trusted; /* for which the lack of a pause means something */
} RlxPauses;

/* These add to the logits of the four marks. */
void rlx_pauses_weigh_gap (RlxPauses *pauses, const RlxPauseWeights *weights, const RlxRun *word,
                           const RlxRun *next, float *marks);
/* For a word after which nothing has come, up to the time heard. It is forced out if nothing more
 * can come until it has gone, as with a demuxer's cue. */
void rlx_pauses_weigh_silence (const RlxPauseWeights *weights, const RlxRun *word, gint64 heard,
                               gboolean is_forced, float *marks);
