/* Wakes an element when held text is due and no input has come. Use it under the stream lock.
 *
 * Timed text is due by the pipeline's clock, and only if it is live. Untimed text is due by the
 * time spent waiting for input, and never if upstream can seek, so no file's result depends on a
 * clock.
 */
#pragma once

#include <gst/gst.h>

#include "rlx.h"

typedef enum {
  GST_RLX_UNKNOWN,
  GST_RLX_NO,
  GST_RLX_YES
} GstRlxAnswer;

typedef struct {
  GstPad *sink_pad;
  const GstSegment *segment;
  GstElementCallAsyncFunc wake; /* runs on a thread of its own, and may come early */
  gint is_playing;              /* atomic, as is the next */
  gint is_live;                 /* GstRlxAnswer */
  GstRlxAnswer can_seek;
  GstClockTime upstream_latency; /* under the sink pad's object lock */

  GstClock *clock; /* while it runs */
  GstClockID alarm;
  GstClockTime started;
  gint64 waited; /* in all */
} GstRlxTimer;

/* Forgets what upstream has answered. */
void gst_rlx_timer_reset (GstRlxTimer *timer);
gboolean gst_rlx_timer_can_seek (GstRlxTimer *timer);
/* For any thread. */
gboolean gst_rlx_timer_is_live (GstRlxTimer *timer);

/* The deadline is a timestamp, or for untimed text a value of "waited". */
void gst_rlx_timer_start (GstRlxTimer *timer, gboolean is_timed, gint64 deadline);
void gst_rlx_timer_stop (GstRlxTimer *timer);
/* The time on a deadline's scale, or RLX_NO_TIME where no clock counts. For timed text it is the
 * timestamp that live input would have if it came now. */
gint64 gst_rlx_timer_read (GstRlxTimer *timer, gboolean is_timed);
