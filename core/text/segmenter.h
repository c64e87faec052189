/* The rest of a segmenter is public, in rlx.h. */
#pragma once

#include "rlx.h"

/* How long after its start a segment may come, before or after single words begin to gather. */
gint64 rlx_segments_latency (const RlxSegmentOptions *options, gboolean has_gathered);
