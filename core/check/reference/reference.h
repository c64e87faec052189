/* A plan's ops as plan/ops.h defines them: scalar loops in double precision, on one sequence at a
 * time, from the checkpoint's own matrices.
 *
 * This is the specification of every CPU kernel and shader, so it must call none of their code, nor
 * any helper that they call. Keep it plain rather than fast. */
#pragma once

#include "plan/runner.h"

typedef struct RlxReference RlxReference;

/* Runs one stream. The plan must outlive it. An op in a quantised format rounds its weights and
 * inputs as that format does; any other op rounds nothing. */
RlxReference *rlx_reference_new (const RlxPlan *plan);
void rlx_reference_free (RlxReference *reference);

void rlx_reference_reset (RlxReference *reference);
/* The work has one sequence. */
void rlx_reference_run (RlxReference *reference, const RlxWork *work);
