/* An element that feeds text or sound to a job and delivers its results: pads, events, latency and
 * deadlines. */
#pragma once

#include "gstrlxaudioinput.h"
#include "gstrlxelement.h"
#include "gstrlxoutput.h"
#include "gstrlxtextinput.h"

G_DECLARE_DERIVABLE_TYPE (GstRlxFilter, gst_rlx_filter, GST_RLX, FILTER, GstRlxElement)

/* A subclass adds the "sink" and "src" templates; one that reads text also installs "framing". All
 * functions but the last two run under the job lock, and mean what they do for an RlxPunctuator. */
struct _GstRlxFilterClass {
  GstRlxElementClass parent_class;
  gboolean passes_through; /* buffers and events go on untouched, and results are messages */

  /* Optional: readies the job for this kind of input. It may be called for each buffer. */
  gboolean (*prepare) (GstRlxFilter *element, gboolean is_audio, GError **error);
  /* Optional: the caps that it can send, best first, if not the template's. */
  GstCaps *(*get_caps) (GstRlxFilter *element);

  gboolean (*push) (GstRlxFilter *element, const char *text, GError **error);
  gboolean (*push_unit) (GstRlxFilter *element, const RlxText *unit, GError **error);
  gboolean (*push_sound) (GstRlxFilter *element, const RlxSound *sound, GError **error);
  gboolean (*advance) (GstRlxFilter *element, gint64 now, gint64 heard,
                       GError **error); /* for text */
  gboolean (*finish) (GstRlxFilter *element, gboolean more_follows, GError **error);
  /* A buffer, an event or a message. */
  gpointer (*pop) (GstRlxFilter *element, guint64 *source, GError **error);
  void (*put_back) (GstRlxFilter *element, GstBuffer *buffer); /* optional */
  RlxHeld (*get_held) (GstRlxFilter *element);
  void (*reset) (GstRlxFilter *element);

  /* Optional: whether a cue from a demuxer may be held for the next. */
  gboolean (*holds_sparse_cues) (GstRlxFilter *element);
  /* From any thread, in any state. */
  GstClockTime (*get_latency) (GstRlxFilter *element);
};

/* These need the job lock. */
RlxDecoder *gst_rlx_filter_get_decoder (GstRlxFilter *element);
/* Says that the job now holds what a saved state did, which the next text continues. */
void gst_rlx_filter_resume (GstRlxFilter *element);
/* Resets the job, and forgets any half of a character. */
void gst_rlx_filter_reset_job (GstRlxFilter *element);
/* Whether it is known yet if the input is text or sound. */
gboolean gst_rlx_filter_has_input (GstRlxFilter *element);

/* These are for the streaming thread. */
const GstSegment *gst_rlx_filter_get_segment (GstRlxFilter *element);
gboolean gst_rlx_filter_sends (GstRlxFilter *element, const char *media_type);
/* Seconds of stream time, or -1 if there are none. */
double gst_rlx_filter_stream_seconds (GstRlxFilter *element, gint64 timestamp);
