/* Finds examples anywhere in running sound. The encoder hears a sliding window, and the newest
 * frames of each window join into one stream for keywords.c. */
#pragma once

#include "jobs/job.h"

#define RLX_SPOTTING_HOP 500

typedef struct RlxSpotter RlxSpotter;

/* The layer of a model whose frames tell words apart best; 0 if its config.json does not say. */
guint rlx_spotting_layer (const char *model);

/* The job has the model, and outlives the spotter. */
RlxSpotter *rlx_spotter_new (const RlxJob *job, const RlxSliceOptions *options, GError **error);
void rlx_spotter_free (RlxSpotter *spotter);
/* The sound is one word or phrase, with no silence around it. */
gboolean rlx_spotter_add (RlxSpotter *spotter, const char *label, const RlxSound *sound,
                          GError **error);
void rlx_spotter_clear (RlxSpotter *spotter);

/* The model runs in these two. */
gboolean rlx_spotter_push (RlxSpotter *spotter, const RlxSound *sound, double threshold,
                           GError **error);
gboolean rlx_spotter_finish (RlxSpotter *spotter, double threshold, GError **error);
RlxResult *rlx_spotter_pop (RlxSpotter *spotter);
RlxHeld rlx_spotter_get_held (const RlxSpotter *spotter);
void rlx_spotter_reset (RlxSpotter *spotter);
