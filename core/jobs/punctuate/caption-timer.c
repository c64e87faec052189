#include "jobs/punctuate/caption-timer.h"

/* How far a caption stays up into a silence. */
#define STAY (2000 * RLX_MILLISECOND)
/* A shorter blank between roll-ups would be a flicker. */
#define FLICKER (500 * RLX_MILLISECOND)

void
rlx_caption_timer_init (RlxCaptionTimer *timer, const RlxPunctuateOptions *options)
{
  gboolean rolls_up = options->unit == RLX_UNIT_ROLLUP;
  gint64 wait = (gint64) options->latency + (rolls_up ? 0 : options->accumulate_time);
  *timer = (RlxCaptionTimer){ .rolls_up = rolls_up,
                              .extends = options->extend_duration,
                              .wait = wait * RLX_MILLISECOND,
                              .position = RLX_NO_TIME };
}

void
rlx_caption_timer_clear (RlxCaptionTimer *timer)
{
  g_clear_pointer (&timer->caption, rlx_text_free);
}

static void
settle (RlxCaptionTimer *timer, gint64 end, GQueue *settled)
{
  RlxText *caption = g_steal_pointer (&timer->caption);
  timer->position = caption->end = MAX (end, timer->rolls_up ? caption->start : caption->end);
  if (timer->is_repeat && caption->end == caption->start)
    rlx_text_free (caption);
  else
    g_queue_push_tail (settled, caption);
}

static gint64
bridged_until (const RlxCaptionTimer *timer)
{
  return MAX (timer->stay_until, timer->caption->end + (timer->rolls_up ? FLICKER : 0));
}

static void
settle_before (RlxCaptionTimer *timer, gint64 next_start, GQueue *settled)
{
  settle (timer, next_start <= bridged_until (timer) ? next_start : timer->stay_until, settled);
}

/* Sends what is known so far. A roll-up can be sent again for the rest. */
static void
settle_early (RlxCaptionTimer *timer, gint64 heard, GQueue *settled)
{
  const RlxText *caption = timer->caption;
  gint64 end = CLAMP (heard, caption->end, timer->stay_until);
  gboolean repeats = timer->rolls_up && end < timer->stay_until && end > caption->start;
  RlxText *repeat = repeats ? rlx_text_new (caption->text, end, end, caption->source) : NULL;
  settle (timer, end, settled);
  timer->caption = repeat;
  timer->is_repeat = TRUE;
}

void
rlx_caption_timer_add (RlxCaptionTimer *timer, RlxText *caption, gboolean unfinished,
                       GQueue *settled)
{
  if (timer->caption)
    settle_before (timer, caption->start < 0 ? timer->caption->end : caption->start, settled);
  if (caption->start < 0 || !(timer->rolls_up || timer->extends)) {
    g_queue_push_tail (settled, caption);
    return;
  }
  timer->caption = caption;
  timer->is_repeat = FALSE;
  timer->stay_until = caption->end + (timer->extends || unfinished ? STAY : 0);
}

void
rlx_caption_timer_advance (RlxCaptionTimer *timer, RlxMoment moment, gint64 next_start,
                           GQueue *settled)
{
  if (timer->caption && next_start >= 0)
    settle_before (timer, next_start, settled);
  else if (timer->caption && moment.heard > bridged_until (timer))
    settle (timer, timer->stay_until, settled);
  while (timer->caption && moment.now >= timer->caption->start + timer->wait)
    settle_early (timer, moment.heard, settled);
}

void
rlx_caption_timer_drain (RlxCaptionTimer *timer, gint64 heard, GQueue *settled)
{
  if (timer->caption && !timer->extends && !timer->is_repeat)
    timer->stay_until = timer->caption->end;
  if (timer->caption && (!timer->is_repeat || heard > timer->caption->start))
    settle_early (timer, heard, settled);
}

void
rlx_caption_timer_include_held (const RlxCaptionTimer *timer, RlxHeld *held)
{
  const RlxText *caption = timer->caption;
  /* No event need wait for a repeat. */
  if (caption)
    rlx_held_include (held, caption->start, timer->is_repeat ? G_MAXUINT64 : caption->source,
                      caption->start + timer->wait);
}
