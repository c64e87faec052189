/* Times samples of models on each device, set of kernels and precision, within a limit of time. */
#pragma once

#include "runtime/sample.h"
#include "runtime/variants.h"

typedef struct RlxContest RlxContest;

/* One way to run one sample. */
typedef struct {
  RlxSample *sample;
  const char *device; /* "cpu" or "vulkan:N" */
  const char *kernels;
  const RlxFormat *format;
  gboolean is_timed;
  double ms[RLX_SAMPLE_SHAPES];
  GError *fault; /* with neither this nor a time, there was no time left for it */
} RlxEntrant;

/* Starts every device that "auto" might take. The instance is borrowed, and may be NULL. */
RlxContest *rlx_contest_new (RlxVkInstance *instance, RlxFeatures allowed);
void rlx_contest_free (RlxContest *contest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxContest, rlx_contest_free)

/* The sample is borrowed. Earlier ones have the first claim on the time. */
void rlx_contest_enter (RlxContest *contest, RlxSample *sample);
/* The deadline is a reading of g_get_monotonic_time (). */
void rlx_contest_run (RlxContest *contest, gint64 deadline);

/* Both give an array that borrows its RlxEntrant. */
GPtrArray *rlx_contest_entrants (const RlxContest *contest, const RlxSample *sample);
/* The best of each device, and the best of all first. None unless every device that might win had
 * its turn. */
GPtrArray *rlx_contest_winners (const RlxContest *contest, const RlxSample *sample);
