/* One case in one format: its plan, and the same random input for whatever runs it. */
#pragma once

#include "check/cases.h"
#include "plan/runner.h"

typedef struct RlxTrial RlxTrial;

RlxTrial *rlx_trial_new (const RlxCheckCase *check, const RlxFormat *format);
void rlx_trial_free (RlxTrial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxTrial, rlx_trial_free)
const RlxPlan *rlx_trial_plan (const RlxTrial *trial);

/* Each of these gives an array of floats: the results of all steps, end to end. */
GArray *rlx_trial_run_reference (const RlxTrial *trial);
GArray *rlx_trial_run (const RlxTrial *trial, RlxLoadedPlan *loaded, RlxStats *stats,
                       GError **error);
/* For a case with RLX_CHECK_POISON. One stream's input is NaN, infinite and huge values. */
GArray *rlx_trial_run_poisoned (const RlxTrial *trial, RlxLoadedPlan *loaded, GError **error);

/* Replaces the poisoned stream's results by its clean ones, so that the two runs should be equal.
 * Returns FALSE if the poison had changed nothing. */
gboolean rlx_trial_drop_poisoned (const RlxTrial *trial, GArray *poisoned, const GArray *clean);
