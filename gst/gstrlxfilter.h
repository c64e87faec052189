/* The filter that drives any job: it feeds it buffers and events, tells it the time, and sends its
 * results on. */
#pragma once

#include "gstrlxelement.h"
#include "gstrlxoutput.h"

G_DECLARE_DERIVABLE_TYPE (GstRlxFilter, gst_rlx_filter, GST_RLX, FILTER, GstRlxElement)

struct _GstRlxFilterClass {
  GstRlxElementClass parent_class;
  gboolean passes_through; /* buffers and events go on untouched, and results are messages */
  gboolean runs_behind;    /* live input is queued, as one run of the model takes long */
  gboolean releases_cues;  /* a demuxer's cues go out at once, unless "latency" was set */

  /* Optional: the caps that it can send, best first, if not the template's. */
  GstCaps *(*get_caps) (RlxJob *job);
  /* Optional: a result as a buffer or a message, if not as text. The filter sets a buffer's times.
   */
  gpointer (*wrap) (GstRlxFilter *filter, const RlxResult *result);
};

/* Adds the pads, the debug category and the job's properties; and "framing", if it takes text. */
void gst_rlx_filter_class_set_up (gpointer klass, const char *name, GType job_type,
                                  const char *sink_caps, const char *source_caps);

/* These need the job lock. The first says that the job now holds what a saved state did, which the
 * next text continues. */
void gst_rlx_filter_set_resumed (gpointer filter, gboolean is_resumed);
/* Whether it is known yet if the input is text or sound. */
gboolean gst_rlx_filter_has_input (gpointer filter);

/* These are for wrapping. */
const GstSegment *gst_rlx_filter_get_segment (GstRlxFilter *filter);
/* Whether the output has that media type, or that format. */
gboolean gst_rlx_filter_sends (GstRlxFilter *filter, const char *name);

RlxTextFormat gst_rlx_text_format (const GstStructure *caps);
