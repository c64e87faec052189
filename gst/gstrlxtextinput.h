/* What an element's text input is like, and the decoding of its buffers. */
#pragma once

#include <gst/gst.h>

#include "rlx.h"

#define GST_RLX_TEXT_CAPS "text/x-raw, format = (string) { utf8, pango-markup }; text/plain"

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
  gboolean has_raw_caps, is_markup;
  RlxDecoder *decoder; /* of running text */
} GstRlxTextInput;

GParamSpec *gst_rlx_framing_spec (void);

void gst_rlx_text_input_set_caps (GstRlxTextInput *input, const GstStructure *caps);
GstRlxInputKind gst_rlx_text_input_kind (const GstRlxTextInput *input, GstRlxFraming framing,
                                         const GstBuffer *buffer);
/* After an error, running text still has the lines before the fault; a unit is NULL. */
char *gst_rlx_text_input_read (GstRlxTextInput *input, GstRlxInputKind kind, GstBuffer *buffer,
                               GError **error);
