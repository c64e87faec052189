/* A source pad for results that come later than their input. It gives each result the metas of the
 * buffer that it came from, keeps events in their place, and fills the time between with GAPs.
 * Use it under the source pad's stream lock. */
#pragma once

#include <gst/gst.h>

#include "rlx.h"

typedef struct {
  GstPad *pad;        /* NULL where the input passes through; then nothing is sent */
  GQueue waiting;     /* input buffers and events, oldest first */
  guint64 sources;    /* input buffers so far */
  gint64 position;    /* up to which downstream knows all; RLX_NO_TIME before it knows anything */
  gboolean is_sparse; /* as the input's stream-start says */
  gboolean ends_in_buffer; /* whether a buffer, not a GAP, set the position */
  const char *language;    /* interned: what the output is tagged with, if not with the input's */
} GstRlxOutput;

/* Drops what is waiting. */
void gst_rlx_output_reset (GstRlxOutput *output);

/* Keeps an input buffer for its results, and returns its number. */
guint64 gst_rlx_output_add_source (GstRlxOutput *output, GstBuffer *buffer);
/* Takes an event, to forward once the results of all input before it are out. */
gboolean gst_rlx_output_add_event (GstRlxOutput *output, GstEvent *event);

/* Sends the first of these caps that downstream accepts, unless it still accepts the one in use. */
gboolean gst_rlx_output_negotiate (GstRlxOutput *output, GstCaps *possible);
gboolean gst_rlx_output_push_event (GstRlxOutput *output, GstEvent *event);
GstFlowReturn gst_rlx_output_push (GstRlxOutput *output, GstBuffer *buffer, guint64 source);
/* Says that nothing more will come of input older than what is held, nor before its start or the
 * input's position, which may be RLX_NO_TIME. */
void gst_rlx_output_catch_up (GstRlxOutput *output, RlxHeld held, gint64 input_position);

/* Sends the stream's tags again with this language, if it is new. NULL changes nothing. */
void gst_rlx_output_set_language (GstRlxOutput *output, const char *code);
/* Takes a tag event, and returns one that has the output's language, if that is set. */
GstEvent *gst_rlx_output_retag (const GstRlxOutput *output, GstEvent *event);

GstBuffer *gst_rlx_text_buffer_new (const char *text);
/* RLX_NO_TIME for a time that is not valid. */
gint64 gst_rlx_time (GstClockTime time);
