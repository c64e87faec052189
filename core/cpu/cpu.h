/* The CPU back end. With no features it is plain C: the reference for every other kernel. */
#pragma once

#include "plan/backend.h"
#include "plan/features.h"

/* 0 threads chooses. */
RlxBackend *rlx_cpu_backend_new (RlxFeatures allowed, guint threads);

const char *rlx_cpu_kernels_name (RlxFeatures allowed);
char *rlx_cpu_name (void);
