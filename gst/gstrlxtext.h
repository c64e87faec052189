/* An element that reads text: its pads, its events, and the decoding of what comes in. */
#pragma once

#include "gstrlxelement.h"

G_DECLARE_DERIVABLE_TYPE (GstRlxText, gst_rlx_text, GST_RLX, TEXT, GstRlxElement)

/* A subclass adds a "src" template with fixed caps. These run in the streaming thread, and get
 * UTF-8. A drain comes between units and running text. */
struct _GstRlxTextClass {
  GstRlxElementClass parent_class;

  /* The whole text of one buffer, whose times and metas belong to it. */
  GstFlowReturn (*unit) (GstRlxText *element, const char *text, GstBuffer *buffer);
  /* Part of a byte stream, in which words and lines straddle buffers. */
  GstFlowReturn (*running_text) (GstRlxText *element, const char *text);
  /* The text has ended: push all that is held. */
  GstFlowReturn (*drain) (GstRlxText *element);
  /* Drop all that is held. */
  void (*flush) (GstRlxText *element);
  /* Optional. Takes a serialized event, to forward once the text before it is out. */
  gboolean (*queue_event) (GstRlxText *element, GstEvent *event);
};

/* Pushes text, which it takes, with the times and metas of the buffer that it came from, if any. */
GstFlowReturn gst_rlx_text_push (GstRlxText *element, char *text, GstBuffer *origin);
gboolean gst_rlx_text_push_event (GstRlxText *element, GstEvent *event);

/* Seconds of stream time, or -1 if there are none. */
double gst_rlx_text_stream_seconds (GstRlxText *element, GstClockTime timestamp);
