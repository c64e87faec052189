#include "gstrlxtimer.h"

#include "gstrlxoutput.h"

#define GRACE (10 * GST_MSECOND)

typedef struct {
  GWeakRef element;
  GstElementCallAsyncFunc wake;
} Sleeper;

void
gst_rlx_timer_reset (GstRlxTimer *timer)
{
  gst_rlx_timer_stop (timer);
  timer->can_seek = GST_RLX_UNKNOWN;
  g_atomic_int_set (&timer->is_live, GST_RLX_UNKNOWN);
}

gboolean
gst_rlx_timer_is_live (GstRlxTimer *timer)
{
  GstRlxAnswer known = g_atomic_int_get (&timer->is_live);
  if (known == GST_RLX_UNKNOWN) {
    g_autoptr (GstQuery) query = gst_query_new_latency ();
    gboolean is_live = FALSE;
    if (!gst_pad_peer_query (timer->sink_pad, query))
      return FALSE;
    GST_OBJECT_LOCK (timer->sink_pad);
    gst_query_parse_latency (query, &is_live, &timer->upstream_latency, NULL);
    GST_OBJECT_UNLOCK (timer->sink_pad);
    g_atomic_int_set (&timer->is_live, is_live ? GST_RLX_YES : GST_RLX_NO);
    return is_live;
  }
  return known == GST_RLX_YES;
}

gboolean
gst_rlx_timer_can_seek (GstRlxTimer *timer)
{
  if (timer->can_seek == GST_RLX_UNKNOWN) {
    g_autoptr (GstQuery) query = gst_query_new_seeking (GST_FORMAT_BYTES);
    gboolean seekable = FALSE;
    if (gst_pad_peer_query (timer->sink_pad, query))
      gst_query_parse_seeking (query, NULL, &seekable, NULL, NULL);
    timer->can_seek = seekable ? GST_RLX_YES : GST_RLX_NO;
  }
  return timer->can_seek == GST_RLX_YES;
}

static GstElement *
element_of (const GstRlxTimer *timer)
{
  return GST_PAD_PARENT (timer->sink_pad);
}

static GstClock *
live_clock (GstRlxTimer *timer)
{
  gboolean runs = g_atomic_int_get (&timer->is_playing) && timer->segment->rate > 0
                  && gst_rlx_timer_is_live (timer);
  return runs ? gst_element_get_clock (element_of (timer)) : NULL;
}

/* The clock's time at which input of running time 0 would come. */
static GstClockTime
arrival_base (const GstRlxTimer *timer)
{
  GST_OBJECT_LOCK (timer->sink_pad);
  GstClockTime latency = timer->upstream_latency;
  GST_OBJECT_UNLOCK (timer->sink_pad);
  return gst_element_get_base_time (element_of (timer)) + latency;
}

gint64
gst_rlx_timer_read (GstRlxTimer *timer, gboolean is_timed)
{
  if (!is_timed)
    return gst_rlx_timer_can_seek (timer) ? RLX_NO_TIME : timer->waited;

  g_autoptr (GstClock) clock = live_clock (timer);
  GstClockTimeDiff running =
      clock ? GST_CLOCK_DIFF (arrival_base (timer), gst_clock_get_time (clock)) : -1;
  guint64 position = 0;
  gboolean is_known = running >= 0
                      && gst_segment_position_from_running_time_full (
                             timer->segment, GST_FORMAT_TIME, running, &position)
                             > 0;
  return is_known ? gst_rlx_time (position) : RLX_NO_TIME;
}

/* The clock's own thread must not block, as a push may. */
static gboolean
ring (G_GNUC_UNUSED GstClock *clock, G_GNUC_UNUSED GstClockTime time, G_GNUC_UNUSED GstClockID id,
      gpointer data)
{
  Sleeper *sleeper = data;
  g_autoptr (GstElement) element = g_weak_ref_get (&sleeper->element);
  if (element)
    gst_element_call_async (element, sleeper->wake, NULL, NULL);
  return TRUE;
}

static void
free_sleeper (gpointer data)
{
  g_weak_ref_clear (&((Sleeper *) data)->element);
  g_free (data);
}

static GstClock *
waiting_clock (GstRlxTimer *timer)
{
  if (gst_rlx_timer_can_seek (timer))
    return NULL;
  /* A pipeline has no clock until its sinks have had their first buffers. */
  GstClock *clock = gst_element_get_clock (element_of (timer));
  return clock ? clock : gst_system_clock_obtain ();
}

void
gst_rlx_timer_start (GstRlxTimer *timer, gboolean is_timed, gint64 deadline)
{
  gst_rlx_timer_stop (timer);
  if (deadline < 0 || !(timer->clock = is_timed ? live_clock (timer) : waiting_clock (timer)))
    return;
  timer->started = gst_clock_get_time (timer->clock);

  guint64 running = 0;
  if (is_timed
      && gst_segment_to_running_time_full (timer->segment, GST_FORMAT_TIME, deadline, &running)
             <= 0)
    running = 0;
  GstClockTime time = is_timed ? arrival_base (timer) + running
                               : timer->started + MAX (deadline - timer->waited, 0);
  /* After a push that blocked, words may be waiting upstream. They go first. */
  if (is_timed && time <= timer->started)
    time = timer->started + GRACE;
  Sleeper *sleeper = g_new0 (Sleeper, 1);
  g_weak_ref_init (&sleeper->element, element_of (timer));
  sleeper->wake = timer->wake;
  timer->alarm = gst_clock_new_single_shot_id (timer->clock, time);
  gst_clock_id_wait_async (timer->alarm, ring, sleeper, free_sleeper);
}

void
gst_rlx_timer_stop (GstRlxTimer *timer)
{
  if (!timer->clock)
    return;
  timer->waited += MAX (GST_CLOCK_DIFF (timer->started, gst_clock_get_time (timer->clock)), 0);
  gst_clock_id_unschedule (timer->alarm);
  g_clear_pointer (&timer->alarm, gst_clock_id_unref);
  gst_clear_object (&timer->clock);
}
