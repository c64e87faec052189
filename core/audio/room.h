/* Cuts the room's noise from the ends of a recording of words. */
#pragma once

#include "rlx.h"

/* Returns a part of the same samples, with no times. */
RlxSound rlx_trim_room (const RlxSound *sound);
