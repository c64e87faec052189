/* An element that feeds text to a job and pushes its results: pads, events, latency and deadlines.
 */
#pragma once

#include "gstrlxelement.h"
#include "gstrlxoutput.h"

G_DECLARE_DERIVABLE_TYPE (GstRlxText, gst_rlx_text, GST_RLX, TEXT, GstRlxElement)

/* A subclass adds a "src" template with fixed caps. All but the last run under the job lock, and
 * mean what they do for an RlxPunctuator. */
struct _GstRlxTextClass {
  GstRlxElementClass parent_class;

  gboolean (*push) (GstRlxText *element, const char *text, GError **error);
  gboolean (*push_unit) (GstRlxText *element, const RlxText *unit, GError **error);
  gboolean (*advance) (GstRlxText *element, gint64 now, gint64 heard, GError **error);
  gboolean (*finish) (GstRlxText *element, gboolean more_follows, GError **error);
  GstBuffer *(*pop) (GstRlxText *element, guint64 *source, GError **error);
  void (*put_back) (GstRlxText *element, GstBuffer *buffer); /* optional */
  RlxHeld (*get_held) (GstRlxText *element);
  void (*reset) (GstRlxText *element);

  /* Optional: whether a cue from a demuxer may be held for the next. */
  gboolean (*holds_sparse_cues) (GstRlxText *element);
  /* From any thread, in any state. */
  GstClockTime (*get_latency) (GstRlxText *element);
};

/* These need the job lock. */
RlxDecoder *gst_rlx_text_get_decoder (GstRlxText *element);
/* Says that the job now holds what a saved state did, which the next text continues. */
void gst_rlx_text_resume (GstRlxText *element);

/* In the streaming thread: seconds of stream time, or -1 if there are none. */
double gst_rlx_text_stream_seconds (GstRlxText *element, gint64 timestamp);
