/* The filter's streaming half: it takes buffers and events in order, and drives the job with them.
 */
#pragma once

#include "gstrlxaudioinput.h"
#include "gstrlxfilter.h"
#include "gstrlxtimer.h"
#include "gstrlxworker.h"

typedef enum {
  GST_RLX_FRAMING_AUTO,
  GST_RLX_FRAMING_BUFFER,
  GST_RLX_FRAMING_STREAM
} GstRlxFraming;

typedef enum {
  GST_RLX_INPUT_NONE,
  GST_RLX_INPUT_RUNNING, /* words and lines straddle buffers */
  GST_RLX_INPUT_UNITS,
  GST_RLX_INPUT_TIMED,
  GST_RLX_INPUT_SOUND,
} GstRlxInputKind;

typedef struct {
  GstPad *sink_pad, *source_pad;
  GstRlxWorker worker;

  /* Under the job lock. */
  gboolean has_input;
  gboolean is_resumed; /* the job holds a loaded state, and no text has come since */

  /* Under the source pad's stream lock. */
  RlxTextFormat format;
  GstRlxAudioInput audio;
  gboolean is_audio, holds_sparse_cues;
  GstRlxOutput output;
  GstRlxTimer timer;
  GstSegment segment;
  gboolean has_segment;
  GstRlxInputKind kind; /* of the text since the job was last reset */
  gint64 position;      /* of timed input */
  gint64 waited_at_input;
  GstFlowReturn timer_flow;
} GstRlxFilterPrivate;

GstRlxFilterPrivate *gst_rlx_filter_private (gpointer filter);

/* Takes a buffer, or an event that has its place among them. */
GstFlowReturn gst_rlx_driver_take (gpointer filter, gpointer item);
/* Releases what is due. */
void gst_rlx_driver_wake (GstElement *element, gpointer data);
/* Drops what is held, and forgets the segment. Call it under the source pad's stream lock. */
void gst_rlx_driver_flush (GstRlxFilter *filter);
