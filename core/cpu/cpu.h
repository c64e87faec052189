/* The CPU back end. */
#pragma once

#include "plan/backend.h"
#include "plan/features.h"

char *rlx_cpu_name (void);
/* Variant 0 is the fastest that is allowed, and the last is plain C. NULL past that. */
const char *rlx_cpu_kernels_name (RlxFeatures allowed, guint variant);
/* 0 threads chooses. */
RlxBackend *rlx_cpu_backend_new (RlxFeatures allowed, guint variant, guint threads);
