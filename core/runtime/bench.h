/* Timing a model's steps, in more ways than rlx_bench () offers. */
#pragma once

#include "models/model.h"

typedef struct {
  guint sequences, tokens; /* as for rlx_bench () */
  guint part;              /* of the model's plan */
  gint64 warm_up_microseconds, timed_microseconds;
  guint least_steps;
  GArray *profile; /* optional: receives an RlxDispatchTime for each dispatch of each timed step */
  GArray *results; /* optional: receives the first step's floats, whose input is always the same */
} RlxBenchRun;

gboolean rlx_bench_run (const RlxModel *model, const RlxBenchRun *run, RlxStats *stats,
                        GError **error);
