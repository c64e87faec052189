/* An element's audio input: its samples, their times, and whether a live source outruns the model.
 */
#pragma once

#include <gst/gst.h>

#include "rlx.h"

/* All zero, but for is_s16, at the start of a timeline. */
typedef struct {
  gboolean is_s16;
  guint8 partial[sizeof (float)]; /* a sample that straddles buffers */
  guint partial_size;
  gint64 next_time;

  gint64 backlog; /* how much longer the model has taken than the sound */
  gboolean is_skipping;
  guint64 processed, dropped; /* samples */
} GstRlxAudioInput;

/* The samples in some bytes. Those with no timestamp follow the last. */
RlxSound *gst_rlx_audio_input_read (GstRlxAudioInput *input, const guint8 *data, gsize size,
                                    GstClockTime timestamp);

/* For live sound: once the backlog passes the limit, sound is skipped until it is gone. Posts a
 * warning when that starts, and a QoS message when it starts and ends. */
gboolean gst_rlx_audio_input_must_skip (GstRlxAudioInput *input, GstElement *element,
                                        const GstSegment *segment, const RlxSound *sound,
                                        gint64 limit);
