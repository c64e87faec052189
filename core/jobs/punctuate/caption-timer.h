/* Holds a timed caption until it is known how long it should stay up. Captions that are settled go
 * to a queue of RlxText. */
#pragma once

#include "text/runs.h"

typedef enum {
  RLX_CAPTION_FINISHED,
  RLX_CAPTION_GROWING,    /* a roll-up to which more words will be added */
  RLX_CAPTION_AS_GIVEN,   /* a unit or a word, which keeps its times */
  RLX_CAPTION_OPEN_ENDED, /* one whose unit came with no duration */
} RlxCaptionKind;

typedef struct {
  gboolean rolls_up, extends;
  gint64 wait; /* the longest that a caption is held, from its start; -1 if it cannot be */

  RlxText *caption;
  gint64 stay_until;
  gboolean is_repeat;     /* of a roll-up that had to go out before its end was known */
  gint64 stretched_until; /* the end of the last one that was too brief */
  gint64 position;        /* the end of the last one out */
} RlxCaptionTimer;

void rlx_caption_timer_init (RlxCaptionTimer *timer, const RlxPunctuateOptions *options);
void rlx_caption_timer_clear (RlxCaptionTimer *timer);

/* Takes the caption. */
void rlx_caption_timer_add (RlxCaptionTimer *timer, RlxText *caption, RlxCaptionKind kind,
                            GQueue *settled);
/* The next caption's start may be RLX_NO_TIME. */
void rlx_caption_timer_advance (RlxCaptionTimer *timer, RlxMoment moment, gint64 next_start,
                                GQueue *settled);
void rlx_caption_timer_drain (RlxCaptionTimer *timer, gint64 heard, GQueue *settled);
void rlx_caption_timer_include_held (const RlxCaptionTimer *timer, RlxHeld *held);
