/* An encoder's frames of a sound, which is first brought to one loudness. */
#pragma once

#include "jobs/job.h"

/* The sound stands between two silences, of so many frames each. Returns the rows of all three. */
GArray *rlx_encode_at_one_loudness (const RlxJob *job, const RlxSound *sound, gsize before,
                                    gsize after, GError **error);
