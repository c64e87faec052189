/* Holds a timed caption until it is known how long it should stay up. Captions that are settled go
 * to a queue of RlxText. */
#pragma once

#include "text/runs.h"

/* How far a caption stays up into a silence. */
#define RLX_CAPTION_STAY (2000 * RLX_MILLISECOND)

typedef enum {
  RLX_CAPTION_FINISHED,
  RLX_CAPTION_GROWING,    /* a roll-up to which more words will be added */
  RLX_CAPTION_AS_GIVEN,   /* a unit or a word, which keeps its times */
  RLX_CAPTION_OPEN_ENDED, /* one whose unit came with no duration */
} RlxCaptionKind;

typedef struct {
  gboolean rolls_up, extends;
  gboolean keeps_apart; /* whether a caption ends when the next starts, though its words do not */
  gint64 least;         /* time on screen, where there is room */
  gint64 wait;          /* the longest that a caption is held, from its start; -1 if it cannot be */

  RlxText *caption;
  gint64 stay_until, least_end;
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
                                gboolean is_final, GQueue *settled);
void rlx_caption_timer_drain (RlxCaptionTimer *timer, gint64 heard, GQueue *settled);
void rlx_caption_timer_include_held (const RlxCaptionTimer *timer, RlxHeld *held);

/* The caption that is held, if it has not been out, as it would end if no other came. */
gboolean rlx_caption_timer_peek (const RlxCaptionTimer *timer, RlxText *caption);
