#include "jobs/punctuate/pauses.h"

#include <math.h>

#define SCALE_SECONDS 0.1
#define LONGEST_SECONDS 3.0

/* Some sources leave the same gap after every word or cue. That much is no pause. */
#define MOST_USUAL_GAP 0.3
#define FORGOTTEN_A_WORD 0.01
/* Others stretch each word to the next, so no gap means nothing until short ones have been seen. */
#define SHORT_PAUSE_LEAST 0.1
#define SHORT_PAUSE_MOST 0.7
#define TRUSTED_WORDS 50

#define WORD_WITHOUT_DURATION 0.6
/* A cue's end is a likely place for a mark, about as a pause of this length is. */
#define CUE_END_SECONDS 0.6

static void
weigh (const RlxPauseWeights *weights, double pause, gboolean trusts_absence, float *marks)
{
  double evidence = log1p (CLAMP (pause, 0, LONGEST_SECONDS) / SCALE_SECONDS);
  double comma = weights->comma_slope * evidence,
         stop = weights->stop_slope * evidence + weights->stop_offset;
  stop = trusts_absence ? stop : MAX (stop, comma);
  marks[RLX_MARK_COMMA] += (float) comma;
  marks[RLX_MARK_STOP] += (float) stop;
  marks[RLX_MARK_QUESTION] += (float) stop;
}

static double
seconds_after (const RlxRun *word, gint64 time)
{
  if (word->start < 0)
    return (double) (time - word->arrival) / 1e9;
  return (double) (time - word->end) / 1e9 - (word->end == word->start ? WORD_WITHOUT_DURATION : 0);
}

void
rlx_pauses_weigh_gap (RlxPauses *pauses, const RlxPauseWeights *weights, const RlxRun *word,
                      const RlxRun *next, float *marks)
{
  gboolean is_measured = (word->flags & RLX_RUN_ALONE) && word->end > word->start;
  double gap = seconds_after (word, next->start);
  if (word->start < 0 || next->start < 0 || (!is_measured && gap <= 0))
    return;

  pauses->tightness =
      MAX (pauses->tightness - FORGOTTEN_A_WORD, CLAMP (MOST_USUAL_GAP - gap, 0, MOST_USUAL_GAP));
  double pause = gap - (MOST_USUAL_GAP - pauses->tightness);
  if (is_measured && pause >= SHORT_PAUSE_LEAST && pause <= SHORT_PAUSE_MOST)
    pauses->words_trusted = TRUSTED_WORDS;
  weigh (weights, pause, is_measured && pauses->words_trusted, marks);
  pauses->words_trusted -= pauses->words_trusted > 0;
}

void
rlx_pauses_weigh_silence (const RlxPauseWeights *weights, const RlxRun *word, gint64 heard,
                          gboolean is_forced, float *marks)
{
  gboolean ends_cue =
      is_forced || (word->flags & (RLX_RUN_IN_UNIT | RLX_RUN_ALONE)) == RLX_RUN_IN_UNIT;
  /* A silence that has not ended will likely last as long again. */
  weigh (weights, MAX (2 * seconds_after (word, heard), ends_cue ? CUE_END_SECONDS : 0), FALSE,
         marks);
}
