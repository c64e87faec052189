/* The devices that Vulkan lists, and what each can do. Read-only once made. */
#pragma once

#include "vulkan/gpu.h"
#include "vulkan/loader.h"

/* The cooperative matrices that multiply f16 into f32. All zero if there are none. */
typedef struct {
  guint m, n, k;
  guint subgroup_size;
} RlxVkMatrixShape;

typedef struct {
  VkPhysicalDevice handle;
  VkPhysicalDeviceProperties properties;
  VkPhysicalDeviceMemoryProperties memory;
  guint queue_family;
  RlxVkMatrixShape matrix;
} RlxVkGpu;

struct RlxVkInstance {
  RlxVkApi vk;
  GArray *gpus; /* RlxVkGpu: those with Vulkan 1.1 and a compute queue */
};

RlxVkInstance *rlx_vk_instance_ref (RlxVkInstance *instance);

gboolean rlx_vk_gpu_uses_matrices (const RlxVkGpu *gpu, RlxFeatures allowed);

/* Creates a device with one queue, and with what cooperative matrices need if they are used. */
gboolean rlx_vk_gpu_open (const RlxVkApi *vk, const RlxVkGpu *gpu, RlxFeatures allowed,
                          VkDevice *device, GError **error);
