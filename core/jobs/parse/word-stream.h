/* Turns hypotheses into one stream of results: words whose times only go forward, pauses and
 * changes of speaker. */
#pragma once

#include "jobs/job.h"
#include "jobs/parse/hypothesis.h"

typedef struct RlxWordStream RlxWordStream;

/* The job gets its warnings, and the queue its results. */
RlxWordStream *rlx_word_stream_new (RlxJob *job, GQueue *results);
void rlx_word_stream_free (RlxWordStream *stream);

void rlx_word_stream_add (RlxWordStream *stream, RlxHypothesis *hypothesis);
/* Some input was dropped, which may have been a final result. */
void rlx_word_stream_miss (RlxWordStream *stream);
/* Sends the words that are not steady yet. A later result does not send them again. */
void rlx_word_stream_release (RlxWordStream *stream);
/* Ends the utterance, if there is one. */
void rlx_word_stream_pause (RlxWordStream *stream);
/* Nothing that is still to come starts earlier; RLX_NO_TIME if no timed word is held. */
gint64 rlx_word_stream_get_held (const RlxWordStream *stream);
