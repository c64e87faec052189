#include "vulkan/instance.h"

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
    rlx_vk_gpu_find_abilities (vk, &gpu);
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
  RlxVkKernels kernels = rlx_vk_gpu_kernels (gpu, allowed);
  info.kernels = rlx_vk_kernels_name (&kernels, NULL);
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
