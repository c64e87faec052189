/* The devices that Vulkan lists, and what each can do. Read-only once made. */
#pragma once

#include "vulkan/gpu.h"
#include "vulkan/loader.h"

/* Cooperative matrices. All zero if there are none. */
typedef struct {
  guint m, n, k;
  guint subgroup_size;
  gboolean has_half_sums; /* of the same shape, and subgroups can vote */
} RlxVkMatrixShape;

typedef struct {
  VkPhysicalDevice handle;
  VkPhysicalDeviceProperties properties;
  VkPhysicalDeviceMemoryProperties memory;
  char driver[64];
  guint queue_family;
  guint timestamp_bits;
  guint counted_units;          /* multiprocessors or compute units; 0 if the driver does not say */
  guint units;                  /* those, or a guess */
  RlxVkMatrixShape matrix;      /* f16 into f32 */
  RlxVkMatrixShape int8_matrix; /* into i32; only beside the first kind */
  gboolean has_packed_dot;      /* of signed bytes, and faster than by hand */
} RlxVkGpu;

struct RlxVkInstance {
  RlxVkApi vk;
  GArray *gpus; /* RlxVkGpu: those with Vulkan 1.1 and a compute queue */
};

RlxVkInstance *rlx_vk_instance_ref (RlxVkInstance *instance);

gboolean rlx_vk_gpu_uses_matrices (const RlxVkGpu *gpu, RlxFeatures allowed);
gboolean rlx_vk_gpu_uses_dot (const RlxVkGpu *gpu, RlxFeatures allowed);

/* Creates a device with one queue, and with what the allowed fast paths need. */
gboolean rlx_vk_gpu_open (const RlxVkApi *vk, const RlxVkGpu *gpu, RlxFeatures allowed,
                          VkDevice *device, GError **error);
