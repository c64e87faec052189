/* Raw audio in any format, as rlx's models take it. */
#pragma once

#include <gst/gst.h>

#include "rlx.h"

RlxSound *gst_rlx_read_sound (const GstCaps *caps, GstBuffer *buffer, GError **error);
