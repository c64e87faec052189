/* Makes a stream of sound fit for a model: fills the holes of lost packets, rides out jitter in the
 * times, and replaces samples that are no sound. */
#pragma once

#include "rlx.h"

/* All zero at a stream's start. */
typedef struct {
  float headroom; /* how far above the usual ceiling this stream's samples have been */
  float peak;     /* of all its samples */
  guint64 count;  /* of them */
  gboolean is_running;
  gint64 end;      /* of the last sound, by its own time */
  gint64 drift;    /* how far the times have run ahead of the samples */
  gboolean missed; /* whether the source has said that sound is missing */
} RlxMender;

/* What comes next does not follow on from what came before. */
void rlx_mender_break (RlxMender *mender);
/* Whether sound at this time is too far from the last to follow on from it. */
gboolean rlx_mender_breaks_at (const RlxMender *mender, gint64 time);
/* Notes that no sound came up to a time, and returns whether that is a break. */
gboolean rlx_mender_miss (RlxMender *mender, gint64 time);

/* Whether the stream has had a second of sound or more, and all of it was silent. Starts anew. */
gboolean rlx_mender_end_silent (RlxMender *mender);

/* A mended copy, which opens with what fills the hole before it. The start may be RLX_NO_TIME. */
RlxSound *rlx_mender_mend (RlxMender *mender, const float *samples, gsize count, gint64 start,
                           gboolean *has_bad_samples);
/* A copy with the same times, in which only the samples are mended. */
RlxSound *rlx_mender_clean (RlxMender *mender, const RlxSound *sound);
/* The same for a sound that stands alone. */
RlxSound *rlx_sound_clean (const RlxSound *sound);
