/* The sets of kernels that a device can run. Any thread may call these. */
#pragma once

#include "vulkan/gpu.h"

#define RLX_MOST_VARIANTS RLX_VK_MOST_VARIANTS

typedef struct {
  RlxVkInstance *instance; /* borrowed; NULL for the CPU */
  guint gpu;
  RlxFeatures allowed;
  guint cpu_kernels; /* as rlx_cpu_kernels_name () counts them */
  const char *name;  /* no other of the device's has it */
} RlxVariant;

/* Those that are worth timing. The first is what the device runs unless it is tuned. Returns their
 * number. */
guint rlx_list_variants (RlxVkInstance *instance, guint gpu, RlxFeatures allowed,
                         RlxVariant variants[RLX_MOST_VARIANTS]);

/* The one with that name, which may be NULL, or else the first. */
RlxVariant rlx_find_variant (RlxVkInstance *instance, guint gpu, RlxFeatures allowed,
                             const char *name);

/* "cpu" or "vulkan:N". */
char *rlx_device_id (const RlxVkInstance *instance, guint gpu);

/* Threads are for the CPU, and 0 chooses. */
RlxBackend *rlx_variant_start (const RlxVariant *variant, guint threads, GError **error);
