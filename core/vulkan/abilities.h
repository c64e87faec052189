/* What a GPU can do, which kernels that gives it, and how to open it for them. */
#pragma once

#include "base/format.h"
#include "plan/features.h"
#include "vulkan/loader.h"

/* Cooperative matrices. All zero if there are none. */
typedef struct {
  guint m, n, k;
  guint subgroup_size;
  gboolean has_half_sums;  /* of the same shape, and subgroups can vote */
  gboolean has_half_width; /* the device also has this shape with half of the n */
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
  gboolean has_matrix_reductions; /* and the rest that we use of VK_NV_cooperative_matrix2 */
  gboolean has_signed_dot;        /* of packed bytes, and faster than by hand */
  gboolean has_mixed_dot;         /* the same, of signed with unsigned ones */
  gboolean has_half_arithmetic;
  guint lanes; /* of its smallest subgroup, up to 32; 0 if they cannot shuffle */
} RlxVkGpu;

/* What the kernels may count on, after RLX_DISABLE. */
typedef struct {
  RlxVkMatrixShape matrix, int8_matrix;
  gboolean has_matrix_reductions;
  gboolean is_direct; /* it takes the kernels for small GPUs, which avoid shared memory */
  gboolean has_half_arithmetic;
  gboolean has_dot;
  gboolean mixes_signs; /* in its dot products */
  guint lanes;
} RlxVkKernels;

/* Fills in the units and what follows them, from the handle and the properties. */
void rlx_vk_gpu_find_abilities (const RlxVkApi *vk, RlxVkGpu *gpu);

RlxVkKernels rlx_vk_gpu_kernels (const RlxVkGpu *gpu, RlxFeatures allowed);
/* NULL if no cooperative matrices multiply that format. */
const RlxVkMatrixShape *rlx_vk_kernels_matrix (const RlxVkKernels *kernels,
                                               const RlxFormat *format);
/* Of those for a format, or with NULL of the best for any. */
const char *rlx_vk_kernels_name (const RlxVkKernels *kernels, const RlxFormat *format);

/* Creates a device with one queue, and with the features that the kernels need. */
gboolean rlx_vk_gpu_open (const RlxVkApi *vk, const RlxVkGpu *gpu, const RlxVkKernels *kernels,
                          VkDevice *device, GError **error);
