/* The rest of a slicer is public, in rlx.h. */
#pragma once

#include "audio/queue.h"

/* As a push, for sound that is mended already. */
void rlx_slicer_add (RlxSlicer *slicer, const RlxSound *sound);

/* The events of a whole recording, as an array that owns its RlxSound. Its background is known from
 * the start, which a stream's is not. */
GPtrArray *rlx_find_events (const RlxSliceOptions *options, const RlxSound *sound);
