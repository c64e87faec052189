#include "vulkan/abilities.h"

#include "config.h"

#define GUESSED_UNITS 32
#define LEAST_LANES 4
#define MOST_LANES 32
#define SMALL_SHARED_BYTES 32768

static void
get_properties (const RlxVkApi *vk, const RlxVkGpu *gpu, gpointer chain)
{
  VkPhysicalDeviceProperties2 head = { RLX_VK_TYPE (PHYSICAL_DEVICE_PROPERTIES_2), .pNext = chain };
  vk->GetPhysicalDeviceProperties2 (gpu->handle, &head);
}

static void
get_features (const RlxVkApi *vk, const RlxVkGpu *gpu, gpointer chain)
{
  VkPhysicalDeviceFeatures2 head = { RLX_VK_TYPE (PHYSICAL_DEVICE_FEATURES_2), .pNext = chain };
  vk->GetPhysicalDeviceFeatures2 (gpu->handle, &head);
}

static gboolean
has_extension (const RlxVkApi *vk, const RlxVkGpu *gpu, const char *name)
{
  guint32 count = 0;
  vk->EnumerateDeviceExtensionProperties (gpu->handle, NULL, &count, NULL);
  g_autofree VkExtensionProperties *extensions = g_new0 (VkExtensionProperties, count);
  vk->EnumerateDeviceExtensionProperties (gpu->handle, NULL, &count, extensions);
  for (guint i = 0; i < count; i++)
    if (g_str_equal (extensions[i].extensionName, name))
      return TRUE;
  return FALSE;
}

static guint
count_units (const RlxVkApi *vk, const RlxVkGpu *gpu)
{
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia = { RLX_VK_TYPE (
      PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV) };
  VkPhysicalDeviceShaderCoreProperties2AMD amd = { RLX_VK_TYPE (
      PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD) };
  if (has_extension (vk, gpu, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME))
    get_properties (vk, gpu, &nvidia);
  else if (has_extension (vk, gpu, VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME))
    get_properties (vk, gpu, &amd);
  return nvidia.shaderSMCount + amd.activeComputeUnitCount;
}

#if RLX_HAS_COOPMAT

/* What the cooperative matrix shader's tiles need. */
#define MATRIX_SHARED_BYTES 32768
#define MATRIX_SUBGROUPS 4

#define INTEL 0x8086

typedef struct {
  VkPhysicalDeviceFeatures2 head;
  VkPhysicalDeviceVulkan12Features v12;
  VkPhysicalDeviceVulkan13Features v13;
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrix;
} MatrixFeatures;

static void
request_matrix_features (MatrixFeatures *features, gboolean int8)
{
  *features = (MatrixFeatures){
    .head = { RLX_VK_TYPE (PHYSICAL_DEVICE_FEATURES_2), .pNext = &features->v12 },
    .v12 = { RLX_VK_TYPE (PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .pNext = &features->v13,
             .shaderFloat16 = VK_TRUE, .shaderInt8 = int8, .vulkanMemoryModel = VK_TRUE,
             .vulkanMemoryModelDeviceScope = VK_TRUE },
    .v13 = { RLX_VK_TYPE (PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), .pNext = &features->matrix,
             .subgroupSizeControl = VK_TRUE, .computeFullSubgroups = VK_TRUE,
             .maintenance4 = VK_TRUE, .shaderIntegerDotProduct = VK_TRUE },
    .matrix = { RLX_VK_TYPE (PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR),
                .cooperativeMatrix = VK_TRUE },
  };
}

static gboolean
has_matrix_features (const RlxVkApi *vk, const RlxVkGpu *gpu, gboolean int8)
{
  if (gpu->properties.apiVersion < VK_API_VERSION_1_3
      || gpu->properties.limits.maxComputeSharedMemorySize < MATRIX_SHARED_BYTES
      || !has_extension (vk, gpu, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME))
    return FALSE;
  MatrixFeatures features;
  request_matrix_features (&features, int8);
  vk->GetPhysicalDeviceFeatures2 (gpu->handle, &features.head);
  /* Vulkan 1.3 guarantees the others. */
  return features.v12.shaderFloat16 && (!int8 || features.v12.shaderInt8)
         && features.matrix.cooperativeMatrix;
}

/* A size that the shader can be held to, or 0. */
static guint
fixed_subgroup_size (const RlxVkApi *vk, const RlxVkGpu *gpu)
{
  VkPhysicalDeviceVulkan13Properties v13 = { RLX_VK_TYPE (PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES) };
  get_properties (vk, gpu, &v13);
  guint size = CLAMP (32, v13.minSubgroupSize, v13.maxSubgroupSize);
  gboolean usable = (v13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) && size >= 4
                    && size <= 64
                    && MATRIX_SUBGROUPS * size <= gpu->properties.limits.maxComputeWorkGroupSize[0];
  return usable ? size : 0;
}

/* Before Xe2, whose subgroups are 16 or more, Intel's GPUs gain nothing from cooperative matrices.
 * Mesa 24 lists them all the same, and mostly emulates them. */
static gboolean
has_slow_matrices (const RlxVkApi *vk, const RlxVkGpu *gpu)
{
  VkPhysicalDeviceVulkan13Properties v13 = { RLX_VK_TYPE (PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES) };
  get_properties (vk, gpu, &v13);
  return gpu->properties.vendorID == INTEL && v13.minSubgroupSize <= 8;
}

static gboolean
can_vote (const RlxVkApi *vk, const RlxVkGpu *gpu)
{
  VkPhysicalDeviceSubgroupProperties subgroups = { RLX_VK_TYPE (
      PHYSICAL_DEVICE_SUBGROUP_PROPERTIES) };
  get_properties (vk, gpu, &subgroups);
  return (subgroups.supportedOperations & VK_SUBGROUP_FEATURE_VOTE_BIT) != 0;
}

static gboolean
fits_tiles (guint side)
{
  return side == 8 || side == 16;
}

static gboolean
is_usable_shape (const VkCooperativeMatrixPropertiesKHR *shape, gboolean int8)
{
  return shape->AType == (int8 ? VK_COMPONENT_TYPE_SINT8_KHR : VK_COMPONENT_TYPE_FLOAT16_KHR)
         && !shape->saturatingAccumulation && shape->BType == shape->AType
         && shape->CType == (int8 ? VK_COMPONENT_TYPE_SINT32_KHR : VK_COMPONENT_TYPE_FLOAT32_KHR)
         && shape->ResultType == shape->CType && shape->scope == VK_SCOPE_SUBGROUP_KHR
         && fits_tiles (shape->MSize) && fits_tiles (shape->NSize)
         && (fits_tiles (shape->KSize) || (int8 && shape->KSize == 32));
}

static RlxVkMatrixShape
find_matrix_shape (const RlxVkApi *vk, const RlxVkGpu *gpu, gboolean int8)
{
  RlxVkMatrixShape best = { 0 };
  guint subgroup_size = has_matrix_features (vk, gpu, int8) ? fixed_subgroup_size (vk, gpu) : 0;
  PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR list =
      (PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR) vk->GetInstanceProcAddr (
          vk->instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
  guint32 count = 0;
  if (!subgroup_size || has_slow_matrices (vk, gpu) || !list
      || list (gpu->handle, &count, NULL) < 0)
    return best;

  g_autofree VkCooperativeMatrixPropertiesKHR *shapes =
      g_new0 (VkCooperativeMatrixPropertiesKHR, count);
  for (guint i = 0; i < count; i++)
    shapes[i].sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR;
  list (gpu->handle, &count, shapes);
  for (guint i = 0; i < count; i++) {
    const VkCooperativeMatrixPropertiesKHR *shape = &shapes[i];
    if (is_usable_shape (shape, int8)
        && shape->MSize * shape->NSize * shape->KSize > best.m * best.n * best.k)
      best = (RlxVkMatrixShape){
        .m = shape->MSize, .n = shape->NSize, .k = shape->KSize, .subgroup_size = subgroup_size
      };
  }
  for (guint i = 0; i < count; i++) {
    best.has_half_width |= is_usable_shape (&shapes[i], int8) && shapes[i].MSize == best.m
                           && 2 * shapes[i].NSize == best.n && shapes[i].KSize == best.k;
    best.has_half_sums |= shapes[i].CType == VK_COMPONENT_TYPE_FLOAT16_KHR
                          && shapes[i].MSize == best.m && shapes[i].NSize == best.n
                          && shapes[i].scope == VK_SCOPE_SUBGROUP_KHR && can_vote (vk, gpu);
  }
  return best;
}

/* Software has no faster way than its own, so it runs these paths too, where tests can see them. */
static void
find_packed_dot (const RlxVkApi *vk, RlxVkGpu *gpu)
{
  VkPhysicalDeviceShaderIntegerDotProductProperties dot = { RLX_VK_TYPE (
      PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_PROPERTIES) };
  if (!has_extension (vk, gpu, VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME))
    return;
  get_properties (vk, gpu, &dot);
  gboolean is_software = gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  gpu->has_signed_dot = dot.integerDotProduct4x8BitPackedSignedAccelerated || is_software;
  gpu->has_mixed_dot = dot.integerDotProduct4x8BitPackedMixedSignednessAccelerated || is_software;
}

#endif

#if RLX_HAS_COOPMAT2

static gboolean
has_matrix_reductions (const RlxVkApi *vk, const RlxVkGpu *gpu)
{
  VkPhysicalDeviceCooperativeMatrix2FeaturesNV features = { RLX_VK_TYPE (
      PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_FEATURES_NV) };
  /* Sums become an operand, so the two must have one shape. */
  if (!gpu->matrix.has_half_sums || gpu->matrix.n != gpu->matrix.k
      || !has_extension (vk, gpu, VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME))
    return FALSE;
  get_features (vk, gpu, &features);
  return features.cooperativeMatrixReductions && features.cooperativeMatrixConversions
         && features.cooperativeMatrixPerElementOperations;
}

#endif

/* A driver that can vary the size of subgroups may do so whatever size it reports. */
static guint
count_lanes (const RlxVkApi *vk, const RlxVkGpu *gpu)
{
  VkPhysicalDeviceSubgroupProperties subgroups = { RLX_VK_TYPE (
      PHYSICAL_DEVICE_SUBGROUP_PROPERTIES) };
  VkPhysicalDeviceSubgroupSizeControlPropertiesEXT sizes = {
    RLX_VK_TYPE (PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT),
    .minSubgroupSize = MOST_LANES
  };
  get_properties (vk, gpu, &subgroups);
  if (has_extension (vk, gpu, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME))
    get_properties (vk, gpu, &sizes);
  guint lanes = MIN (MIN (subgroups.subgroupSize, sizes.minSubgroupSize), MOST_LANES);
  gboolean shuffles = (subgroups.supportedOperations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT)
                      && (subgroups.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT);
  return shuffles && lanes >= LEAST_LANES ? lanes : 0;
}

static gboolean
has_half_arithmetic (const RlxVkApi *vk, const RlxVkGpu *gpu)
{
  VkPhysicalDeviceShaderFloat16Int8FeaturesKHR types = { RLX_VK_TYPE (
      PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES_KHR) };
  if (has_extension (vk, gpu, VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME))
    get_features (vk, gpu, &types);
  return types.shaderFloat16 != 0;
}

void
rlx_vk_gpu_find_abilities (const RlxVkApi *vk, RlxVkGpu *gpu)
{
  gpu->counted_units = count_units (vk, gpu);
  gpu->units = gpu->counted_units ? gpu->counted_units : GUESSED_UNITS;
  gpu->lanes = count_lanes (vk, gpu);
  gpu->has_half_arithmetic = has_half_arithmetic (vk, gpu);
#if RLX_HAS_COOPMAT
  gpu->matrix = find_matrix_shape (vk, gpu, FALSE);
  gpu->int8_matrix = find_matrix_shape (vk, gpu, TRUE);
  find_packed_dot (vk, gpu);
#endif
#if RLX_HAS_COOPMAT2
  gpu->has_matrix_reductions = has_matrix_reductions (vk, gpu);
#endif
}

/* Mali, Adreno and VideoCore report so little shared memory, and on two of them it is no faster
 * than any other. The integrated GPUs of Intel, AMD and NVIDIA report more. */
static gboolean
is_small (const RlxVkGpu *gpu)
{
  return gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU
         && gpu->properties.limits.maxComputeSharedMemorySize <= SMALL_SHARED_BYTES;
}

RlxVkKernels
rlx_vk_gpu_kernels (const RlxVkGpu *gpu, RlxFeatures allowed)
{
  RlxVkKernels kernels = { .lanes = allowed & RLX_FEATURE_SUBGROUPS ? gpu->lanes : 0 };
  gboolean allows_half = (allowed & RLX_FEATURE_F16) != 0;
  if (gpu->matrix.m && kernels.lanes && allows_half && (allowed & RLX_FEATURE_COOPMAT)) {
    kernels.matrix = gpu->matrix;
    kernels.int8_matrix = gpu->int8_matrix;
    kernels.has_matrix_reductions = gpu->has_matrix_reductions && (allowed & RLX_FEATURE_COOPMAT2);
  } else if (kernels.lanes && (allowed & RLX_FEATURE_DIRECT)) {
    kernels.is_direct = is_small (gpu) || !(allowed & RLX_FEATURE_TILES);
  }
  kernels.has_half_arithmetic = kernels.is_direct && gpu->has_half_arithmetic && allows_half;
  if (allowed & RLX_FEATURE_DOT) {
    /* Where both are fast, RLX_DISABLE=f16 takes the mixed one too, so that checks can reach it. */
    kernels.mixes_signs =
        kernels.is_direct && gpu->has_mixed_dot && !(gpu->has_signed_dot && allows_half);
    kernels.has_dot = gpu->has_signed_dot || kernels.mixes_signs;
  }
  return kernels;
}

const RlxVkMatrixShape *
rlx_vk_kernels_matrix (const RlxVkKernels *kernels, const RlxFormat *format)
{
  const RlxVkMatrixShape *const by_input[RLX_FORMAT_COUNT] = {
    [RLX_FORMAT_F16] = &kernels->matrix,
    [RLX_FORMAT_INT8] = &kernels->int8_matrix,
  };
  const RlxVkMatrixShape *matrix = by_input[format->input->id];
  return matrix && matrix->m ? matrix : NULL;
}

const char *
rlx_vk_kernels_name (const RlxVkKernels *kernels, const RlxFormat *format)
{
  if (kernels->has_matrix_reductions && (!format || format == RLX_F16))
    return "coopmat2";
  if (rlx_vk_kernels_matrix (kernels, format ? format : RLX_F16))
    return "coopmat";
  if (kernels->is_direct)
    return "direct";
  return kernels->has_dot && (!format || format->input == RLX_INT8) ? "dot" : "baseline";
}

typedef struct {
  VkDeviceCreateInfo info;
  const char *extensions[2];
} Request;

static void
request (Request *device, const char *extension, gpointer features)
{
  VkBaseOutStructure *last = features;
  while (last->pNext)
    last = last->pNext;
  last->pNext = (gpointer) device->info.pNext;
  device->info.pNext = features;
  device->extensions[device->info.enabledExtensionCount++] = extension;
}

gboolean
rlx_vk_gpu_open (const RlxVkApi *vk, const RlxVkGpu *gpu, const RlxVkKernels *kernels,
                 VkDevice *device, GError **error)
{
  const float priority = 1;
  VkDeviceQueueCreateInfo queue = { RLX_VK_TYPE (DEVICE_QUEUE_CREATE_INFO),
                                    .queueFamilyIndex = gpu->queue_family, .queueCount = 1,
                                    .pQueuePriorities = &priority };
  Request wanted = { .info = { RLX_VK_TYPE (DEVICE_CREATE_INFO), .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .ppEnabledExtensionNames = wanted.extensions } };
  VkPhysicalDeviceShaderFloat16Int8FeaturesKHR types = {
    RLX_VK_TYPE (PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES_KHR), .shaderFloat16 = VK_TRUE
  };
  if (kernels->has_half_arithmetic)
    request (&wanted, VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME, &types);
#if RLX_HAS_COOPMAT
  VkPhysicalDeviceShaderIntegerDotProductFeatures dot = {
    RLX_VK_TYPE (PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES),
    .shaderIntegerDotProduct = VK_TRUE
  };
  MatrixFeatures matrices;
  request_matrix_features (&matrices, kernels->int8_matrix.m > 0);
  if (kernels->matrix.m)
    request (&wanted, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME, &matrices.head);
  else if (kernels->has_dot)
    request (&wanted, VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME, &dot);
#endif
#if RLX_HAS_COOPMAT2
  VkPhysicalDeviceCooperativeMatrix2FeaturesNV reductions = {
    RLX_VK_TYPE (PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_FEATURES_NV),
    .cooperativeMatrixReductions = VK_TRUE,
    .cooperativeMatrixConversions = VK_TRUE,
    .cooperativeMatrixPerElementOperations = VK_TRUE,
  };
  if (kernels->has_matrix_reductions)
    request (&wanted, VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME, &reductions);
#endif
  return RLX_VK_TRY (CreateDevice, gpu->handle, &wanted.info, NULL, device);
}
