/* Words for all that timings depend on. Each changes when what it describes does. */
#pragma once

#include "vulkan/gpu.h"

char *rlx_describe_library (void);
/* Its name, its instruction sets, and the threads that the process may use. */
char *rlx_describe_cpu (void);
/* Every GPU and its driver, in order. The instance may be NULL. */
char *rlx_describe_gpus (const RlxVkInstance *instance);
