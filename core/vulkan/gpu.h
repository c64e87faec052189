/* The Vulkan back end. No Vulkan type leaves this folder. */
#pragma once

#include "plan/backend.h"
#include "plan/features.h"

/* The Vulkan loader, opened at run time, and the devices that it lists. */
typedef struct RlxVkInstance RlxVkInstance;

typedef struct {
  const char *name;
  const char *kind; /* as in RlxDeviceInfo */
  guint rank;       /* higher is likely faster; 0 for software */
  guint units;      /* multiprocessors or compute units; 0 if the driver does not say */
  gboolean has_matrices;
  const char *kernels;
  const char *driver; /* changes when the GPU or its driver does */
} RlxGpuInfo;

/* Where Vulkan is absent, and not at fault, the error is RLX_ERROR_NOT_FOUND. */
RlxVkInstance *rlx_vk_instance_new (GError **error);
void rlx_vk_instance_unref (RlxVkInstance *instance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxVkInstance, rlx_vk_instance_unref)

guint rlx_vk_gpu_count (const RlxVkInstance *instance);
RlxGpuInfo rlx_vk_gpu_info (const RlxVkInstance *instance, guint index, RlxFeatures allowed);

#define RLX_VK_MOST_VARIANTS 4

/* The subsets of the allowed features that give a GPU different kernels. The first is the whole.
 * Returns their number. */
guint rlx_vk_gpu_variants (const RlxVkInstance *instance, guint index, RlxFeatures allowed,
                           RlxFeatures variants[RLX_VK_MOST_VARIANTS]);

typedef struct {
  guint index;
  RlxFeatures allowed;
  gsize arena_size;    /* the most bytes of weights in one binding; 0 for the device's limit */
  guint64 submit_work; /* the most multiplications in a submit; 0 to go by the device's speed */
} RlxVkOptions;

RlxBackend *rlx_vk_backend_new (RlxVkInstance *instance, const RlxVkOptions *options,
                                GError **error);
