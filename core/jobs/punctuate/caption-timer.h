/* Holds a timed caption until it is known how long it should stay up. Captions that are settled go
 * to a queue of RlxText. */
#pragma once

#include "text/runs.h"

/* As for rlx_punctuator_advance (). */
typedef struct {
  gint64 now, heard;
} RlxMoment;

typedef struct {
  gboolean rolls_up, extends;
  gint64 wait; /* the longest that a caption is held, from its start */

  RlxText *caption;
  gint64 stay_until;
  gboolean is_repeat; /* of a roll-up that had to go out before its end was known */
  gint64 position;    /* the end of the last one out */
} RlxCaptionTimer;

void rlx_caption_timer_init (RlxCaptionTimer *timer, const RlxPunctuateOptions *options);
void rlx_caption_timer_clear (RlxCaptionTimer *timer);

/* Takes the caption. It is unfinished if more words will be added to it. */
void rlx_caption_timer_add (RlxCaptionTimer *timer, RlxText *caption, gboolean unfinished,
                            GQueue *settled);
/* The next caption's start may be RLX_NO_TIME. */
void rlx_caption_timer_advance (RlxCaptionTimer *timer, RlxMoment moment, gint64 next_start,
                                GQueue *settled);
void rlx_caption_timer_drain (RlxCaptionTimer *timer, gint64 heard, GQueue *settled);
void rlx_caption_timer_include_held (const RlxCaptionTimer *timer, RlxHeld *held);
