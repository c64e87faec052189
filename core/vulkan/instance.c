#include "vulkan/instance.h"

#include "config.h"

#define GUESSED_UNITS 32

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
  VkPhysicalDeviceProperties2 head = { RLX_VK_TYPE (PHYSICAL_DEVICE_PROPERTIES_2) };
  if (has_extension (vk, gpu, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME))
    head.pNext = &nvidia;
  else if (has_extension (vk, gpu, VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME))
    head.pNext = &amd;
  vk->GetPhysicalDeviceProperties2 (gpu->handle, &head);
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
  VkPhysicalDeviceProperties2 head = { RLX_VK_TYPE (PHYSICAL_DEVICE_PROPERTIES_2), .pNext = &v13 };
  vk->GetPhysicalDeviceProperties2 (gpu->handle, &head);
  guint size = CLAMP (32, v13.minSubgroupSize, v13.maxSubgroupSize);
  gboolean usable = (v13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) && size >= 4
                    && size <= 64
                    && MATRIX_SUBGROUPS * size <= head.properties.limits.maxComputeWorkGroupSize[0];
  return usable ? size : 0;
}

/* Before Xe2, whose subgroups are 16 or more, Intel's GPUs gain nothing from cooperative matrices.
 * Mesa 24 lists them all the same, and mostly emulates them. */
static gboolean
has_slow_matrices (const RlxVkApi *vk, const RlxVkGpu *gpu)
{
  VkPhysicalDeviceVulkan13Properties v13 = { RLX_VK_TYPE (PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES) };
  VkPhysicalDeviceProperties2 head = { RLX_VK_TYPE (PHYSICAL_DEVICE_PROPERTIES_2), .pNext = &v13 };
  vk->GetPhysicalDeviceProperties2 (gpu->handle, &head);
  return gpu->properties.vendorID == INTEL && v13.minSubgroupSize <= 8;
}

static gboolean
can_vote (const RlxVkApi *vk, const RlxVkGpu *gpu)
{
  VkPhysicalDeviceSubgroupProperties subgroups = { RLX_VK_TYPE (
      PHYSICAL_DEVICE_SUBGROUP_PROPERTIES) };
  VkPhysicalDeviceProperties2 head = { RLX_VK_TYPE (PHYSICAL_DEVICE_PROPERTIES_2),
                                       .pNext = &subgroups };
  vk->GetPhysicalDeviceProperties2 (gpu->handle, &head);
  return (subgroups.supportedOperations & VK_SUBGROUP_FEATURE_VOTE_BIT) != 0;
}

static gboolean
fits_tiles (guint side)
{
  return side == 8 || side == 16;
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
    if (shape->AType == (int8 ? VK_COMPONENT_TYPE_SINT8_KHR : VK_COMPONENT_TYPE_FLOAT16_KHR)
        && !shape->saturatingAccumulation && shape->BType == shape->AType
        && shape->CType == (int8 ? VK_COMPONENT_TYPE_SINT32_KHR : VK_COMPONENT_TYPE_FLOAT32_KHR)
        && shape->ResultType == shape->CType && shape->scope == VK_SCOPE_SUBGROUP_KHR
        && fits_tiles (shape->MSize) && fits_tiles (shape->NSize)
        && (fits_tiles (shape->KSize) || (int8 && shape->KSize == 32))
        && shape->MSize * shape->NSize * shape->KSize > best.m * best.n * best.k)
      best = (RlxVkMatrixShape){ shape->MSize, shape->NSize, shape->KSize, subgroup_size, FALSE };
  }
  for (guint i = 0; i < count; i++)
    best.has_half_sums |= shapes[i].CType == VK_COMPONENT_TYPE_FLOAT16_KHR
                          && shapes[i].MSize == best.m && shapes[i].NSize == best.n
                          && shapes[i].scope == VK_SCOPE_SUBGROUP_KHR && can_vote (vk, gpu);
  return best;
}

/* Software has no faster way than its own, so it runs this path too, where tests can see it. */
static gboolean
has_packed_dot (const RlxVkApi *vk, const RlxVkGpu *gpu)
{
  VkPhysicalDeviceShaderIntegerDotProductProperties dot = { RLX_VK_TYPE (
      PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_PROPERTIES) };
  VkPhysicalDeviceProperties2 head = { RLX_VK_TYPE (PHYSICAL_DEVICE_PROPERTIES_2), .pNext = &dot };
  if (!has_extension (vk, gpu, VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME))
    return FALSE;
  vk->GetPhysicalDeviceProperties2 (gpu->handle, &head);
  return dot.integerDotProduct4x8BitPackedSignedAccelerated
         || gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

#endif

gboolean
rlx_vk_gpu_uses_dot (const RlxVkGpu *gpu, RlxFeatures allowed)
{
  return gpu->has_packed_dot && (allowed & RLX_FEATURE_DOT);
}

gboolean
rlx_vk_gpu_uses_matrices (const RlxVkGpu *gpu, RlxFeatures allowed)
{
  const RlxFeatures needed = RLX_FEATURE_COOPMAT | RLX_FEATURE_F16 | RLX_FEATURE_SUBGROUPS;
  return gpu->matrix.m && (allowed & needed) == needed;
}

gboolean
rlx_vk_gpu_open (const RlxVkApi *vk, const RlxVkGpu *gpu, G_GNUC_UNUSED RlxFeatures allowed,
                 VkDevice *device, GError **error)
{
  const float priority = 1;
  VkDeviceQueueCreateInfo queue = { RLX_VK_TYPE (DEVICE_QUEUE_CREATE_INFO),
                                    .queueFamilyIndex = gpu->queue_family, .queueCount = 1,
                                    .pQueuePriorities = &priority };
  VkDeviceCreateInfo info = { RLX_VK_TYPE (DEVICE_CREATE_INFO), .queueCreateInfoCount = 1,
                              .pQueueCreateInfos = &queue };
#if RLX_HAS_COOPMAT
  const char *extension = VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME;
  VkPhysicalDeviceShaderIntegerDotProductFeatures dot = {
    RLX_VK_TYPE (PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES),
    .shaderIntegerDotProduct = VK_TRUE
  };
  MatrixFeatures features;
  if (rlx_vk_gpu_uses_matrices (gpu, allowed)) {
    request_matrix_features (&features, gpu->int8_matrix.m > 0);
    info.pNext = &features.head;
    extension = VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME;
  } else if (rlx_vk_gpu_uses_dot (gpu, allowed)) {
    info.pNext = &dot;
  }
  info.enabledExtensionCount = info.pNext != NULL;
  info.ppEnabledExtensionNames = &extension;
#endif
  return RLX_VK_TRY (CreateDevice, gpu->handle, &info, NULL, device);
}

static gboolean
find_compute_queue (const RlxVkApi *vk, RlxVkGpu *gpu)
{
  VkQueueFamilyProperties families[16];
  guint32 count = G_N_ELEMENTS (families);
  vk->GetPhysicalDeviceQueueFamilyProperties (gpu->handle, &count, families);
  for (gpu->queue_family = 0; gpu->queue_family < count; gpu->queue_family++)
    if (families[gpu->queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT) {
      gpu->timestamp_bits = families[gpu->queue_family].timestampValidBits;
      return TRUE;
    }
  return FALSE;
}

static void
name_driver (RlxVkGpu *gpu)
{
  const VkPhysicalDeviceProperties *properties = &gpu->properties;
  g_autofree char *build =
      g_compute_checksum_for_data (G_CHECKSUM_MD5, properties->pipelineCacheUUID, VK_UUID_SIZE);
  g_snprintf (gpu->driver, sizeof gpu->driver, "%x-%x-%x-%s", properties->vendorID,
              properties->deviceID, properties->driverVersion, build);
}

static gboolean
list_gpus (RlxVkInstance *instance, GError **error)
{
  const RlxVkApi *vk = &instance->vk;
  VkPhysicalDevice handles[64];
  guint32 count = G_N_ELEMENTS (handles);
  if (!rlx_vk_found_gpus (vk->EnumeratePhysicalDevices (vk->instance, &count, handles),
                          "vkEnumeratePhysicalDevices", error))
    return FALSE;

  for (guint i = 0; i < count; i++) {
    RlxVkGpu gpu = { .handle = handles[i] };
    vk->GetPhysicalDeviceProperties (gpu.handle, &gpu.properties);
    vk->GetPhysicalDeviceMemoryProperties (gpu.handle, &gpu.memory);
    if (gpu.properties.apiVersion < VK_API_VERSION_1_1 || !find_compute_queue (vk, &gpu))
      continue;
    name_driver (&gpu);
    gpu.counted_units = count_units (vk, &gpu);
    gpu.units = gpu.counted_units ? gpu.counted_units : GUESSED_UNITS;
#if RLX_HAS_COOPMAT
    gpu.matrix = find_matrix_shape (vk, &gpu, FALSE);
    gpu.int8_matrix = find_matrix_shape (vk, &gpu, TRUE);
    gpu.has_packed_dot = has_packed_dot (vk, &gpu);
#endif
    g_array_append_val (instance->gpus, gpu);
  }
  return TRUE;
}

RlxVkInstance *
rlx_vk_instance_new (GError **error)
{
  g_autoptr (RlxVkInstance) instance = g_atomic_rc_box_new0 (RlxVkInstance);
  instance->gpus = g_array_new (FALSE, FALSE, sizeof (RlxVkGpu));
  if (!rlx_vk_api_open (&instance->vk, error))
    return NULL;
  if (!list_gpus (instance, error))
    return NULL;
  return g_steal_pointer (&instance);
}

RlxVkInstance *
rlx_vk_instance_ref (RlxVkInstance *instance)
{
  return g_atomic_rc_box_acquire (instance);
}

static void
clear_instance (gpointer data)
{
  RlxVkInstance *instance = data;
  if (instance->vk.DestroyInstance)
    instance->vk.DestroyInstance (instance->vk.instance, NULL);
  g_array_unref (instance->gpus);
}

void
rlx_vk_instance_unref (RlxVkInstance *instance)
{
  g_atomic_rc_box_release_full (instance, clear_instance);
}

guint
rlx_vk_gpu_count (const RlxVkInstance *instance)
{
  return instance->gpus->len;
}

RlxGpuInfo
rlx_vk_gpu_info (const RlxVkInstance *instance, guint index, RlxFeatures allowed)
{
  static const RlxGpuInfo kinds[] = {
    [VK_PHYSICAL_DEVICE_TYPE_CPU] = { .kind = "software", .rank = 0 },
    [VK_PHYSICAL_DEVICE_TYPE_OTHER] = { .kind = "other", .rank = 1 },
    [VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU] = { .kind = "virtual", .rank = 2 },
    [VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU] = { .kind = "integrated", .rank = 3 },
    [VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU] = { .kind = "discrete", .rank = 4 },
  };
  const RlxVkGpu *gpu = &g_array_index (instance->gpus, RlxVkGpu, index);
  guint type = gpu->properties.deviceType;
  RlxGpuInfo info = kinds[type < G_N_ELEMENTS (kinds) ? type : VK_PHYSICAL_DEVICE_TYPE_OTHER];
  info.units = gpu->counted_units;
  info.has_matrices = gpu->matrix.m > 0;
  info.driver = gpu->driver;
  info.name = gpu->properties.deviceName;
  info.kernels = rlx_vk_gpu_uses_matrices (gpu, allowed) ? "coopmat"
                 : rlx_vk_gpu_uses_dot (gpu, allowed)    ? "dot"
                                                         : "baseline";
  return info;
}

guint
rlx_vk_gpu_variants (const RlxVkInstance *instance, guint index, RlxFeatures allowed,
                     RlxFeatures variants[RLX_VK_MOST_VARIANTS])
{
  static const RlxFeatures removed[RLX_VK_MOST_VARIANTS] = {
    0,
    RLX_FEATURE_COOPMAT2,
    RLX_FEATURE_COOPMAT | RLX_FEATURE_DIRECT,
    RLX_FEATURE_COOPMAT | RLX_FEATURE_TILES,
  };
  const char *names[RLX_VK_MOST_VARIANTS + 1] = { NULL };
  guint count = 0;
  for (guint i = 0; i < RLX_VK_MOST_VARIANTS; i++) {
    const char *name = rlx_vk_gpu_info (instance, index, allowed & ~removed[i]).kernels;
    if (g_strv_contains (names, name))
      continue;
    names[count] = name;
    variants[count++] = allowed & ~removed[i];
  }
  return count;
}
