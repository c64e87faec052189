/* A sample of text, or of raw audio in any format, as a matcher's example. */
#pragma once

#include <gst/gst.h>

#include "rlx.h"

RlxExample *gst_rlx_example_new (const char *label, GstSample *sample, GError **error);
