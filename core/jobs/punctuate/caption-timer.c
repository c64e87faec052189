#include "jobs/punctuate/caption-timer.h"

/* A shorter blank between roll-ups would be a flicker. */
#define FLICKER (500 * RLX_MILLISECOND)
/* A caption that is briefer than a frame of video may never show. It stays up for a glance if
 * there is room, and otherwise for a blink, by which the next one then starts late. */
#define FRAME (40 * RLX_MILLISECOND)
#define GLANCE (1000 * RLX_MILLISECOND)
#define BLINK (200 * RLX_MILLISECOND)

void
rlx_caption_timer_init (RlxCaptionTimer *timer, const RlxPunctuateOptions *options)
{
  gboolean rolls_up = options->unit == RLX_UNIT_ROLLUP;
  gint64 wait = (gint64) options->latency + (rolls_up ? 0 : options->accumulate_time);
  gboolean is_caption = rolls_up || options->unit == RLX_UNIT_SENTENCE;
  *timer = (RlxCaptionTimer){ .rolls_up = rolls_up,
                              .extends = options->extend_duration && is_caption,
                              .wait = is_caption ? wait * RLX_MILLISECOND : RLX_NO_TIME,
                              .position = RLX_NO_TIME };
}

void
rlx_caption_timer_clear (RlxCaptionTimer *timer)
{
  g_clear_pointer (&timer->caption, rlx_text_free);
}

static gboolean
is_brief (const RlxText *caption, gint64 end)
{
  return end - caption->start < FRAME;
}

static void
settle (RlxCaptionTimer *timer, gint64 end, GQueue *settled)
{
  RlxText *caption = g_steal_pointer (&timer->caption);
  end = MAX (end, timer->rolls_up || timer->keeps_apart ? caption->start : caption->end);
  if (timer->is_repeat && is_brief (caption, end)) {
    rlx_text_free (caption);
    return;
  }
  if (is_brief (caption, end))
    end = timer->stretched_until = caption->start + BLINK;
  timer->position = caption->end = end;
  if (timer->keeps_apart)
    timer->stretched_until = end;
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
  gint64 end = CLAMP (heard, timer->rolls_up ? caption->end : MAX (caption->end, timer->least_end),
                      timer->stay_until);
  gboolean repeats = timer->rolls_up && end < timer->stay_until && end > caption->start;
  RlxText *repeat = repeats ? rlx_text_new (caption->text, end, end, caption->source) : NULL;
  settle (timer, end, settled);
  if (repeat)
    repeat->start = repeat->end = MAX (end, timer->position);
  timer->caption = repeat;
  timer->is_repeat = TRUE;
}

void
rlx_caption_timer_add (RlxCaptionTimer *timer, RlxText *caption, RlxCaptionKind kind,
                       GQueue *settled)
{
  const RlxText *before = timer->caption;
  if (before && timer->rolls_up && caption->start >= 0 && is_brief (before, caption->start)
      && g_str_has_prefix (caption->text, before->text)) {
    caption->start = before->start;
    caption->end = MAX (caption->end, before->end);
    caption->source = timer->is_repeat ? caption->source : before->source;
    rlx_caption_timer_clear (timer);
  } else if (before) {
    settle_before (timer, caption->start < 0 ? before->end : caption->start, settled);
  }

  gint64 least_end = caption->start + timer->least;
  if (caption->start >= 0 && kind != RLX_CAPTION_AS_GIVEN
      && timer->stretched_until - caption->start <= MAX (RLX_CAPTION_STAY, timer->least)) {
    caption->start = MAX (caption->start, timer->stretched_until);
    caption->end = MAX (caption->end, caption->start);
  }
  gboolean is_too_brief = is_brief (caption, caption->end);
  if (caption->start < 0 || kind == RLX_CAPTION_AS_GIVEN
      || !(timer->rolls_up || timer->extends || timer->keeps_apart || is_too_brief)) {
    g_queue_push_tail (settled, caption);
    return;
  }
  timer->caption = caption;
  timer->is_repeat = FALSE;
  timer->stay_until = caption->end
                      + (timer->extends || kind == RLX_CAPTION_GROWING ? RLX_CAPTION_STAY
                         : is_too_brief                                ? GLANCE
                                                                       : 0);
  timer->least_end = least_end;
  timer->stay_until = MAX (timer->stay_until, least_end);
}

void
rlx_caption_timer_advance (RlxCaptionTimer *timer, RlxMoment moment, gint64 next_start,
                           gboolean is_final, GQueue *settled)
{
  if (!timer->caption)
    return;
  /* A roll-up that would be too brief waits to join the next. A word that may yet be dropped cuts
   * no caption short. */
  gboolean waits = (timer->rolls_up && is_brief (timer->caption, next_start))
                   || (!is_final && timer->least && next_start < timer->least_end);
  if (next_start >= 0 && !waits)
    settle_before (timer, next_start, settled);
  else if (next_start < 0 && (timer->wait < 0 || moment.heard > bridged_until (timer)))
    settle (timer, timer->stay_until, settled);
  while (timer->caption && moment.now >= timer->caption->start + timer->wait)
    settle_early (timer, next_start < 0 ? moment.heard : next_start, settled);
}

static gint64
end_if_last (const RlxCaptionTimer *timer)
{
  const RlxText *caption = timer->caption;
  return MAX (timer->least_end, caption->end + (is_brief (caption, caption->end) ? GLANCE : 0));
}

gboolean
rlx_caption_timer_peek (const RlxCaptionTimer *timer, RlxText *caption)
{
  if (!timer->caption || timer->is_repeat)
    return FALSE;
  *caption = *timer->caption;
  caption->end = end_if_last (timer);
  return TRUE;
}

void
rlx_caption_timer_drain (RlxCaptionTimer *timer, gint64 heard, GQueue *settled)
{
  if (timer->caption && !timer->extends && !timer->is_repeat)
    timer->stay_until = end_if_last (timer);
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
