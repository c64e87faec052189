/* A Vulkan layer that makes a device pose as another, and fail on demand.
 *
 *   FAKE_GPU=KIND[:UNITS]     "discrete", "integrated" or "virtual", with rlx's baseline limits and
 *                             no optional feature; UNITS makes it count its compute units
 *   FAKE_GPU=board            the same, but a Raspberry Pi's, whose subgroups can shuffle
 *   FAKE_VENDOR=ID            an integrated GPU of that vendor, with the real device's features
 *   FAKE_FAULT=CALL:N:RESULT  the Nth call, counted from 1, gives that VkResult. After a lost
 *                             device or a timeout, the device goes on failing so.
 *   FAKE_REPORT=1             prints what happened, at each device's end
 */
#define VK_NO_PROTOTYPES
#include <glib.h>
#include <vulkan/vk_layer.h>

static PFN_vkGetInstanceProcAddr next_instance_function;
static PFN_vkGetDeviceProcAddr next_device_function;
static VkInstance last_instance;
/* Looked up later, these would lead to the top of the stack. */
static PFN_vkGetPhysicalDeviceProperties next_properties;
static PFN_vkGetPhysicalDeviceProperties2 next_more_properties;
static PFN_vkEnumerateDeviceExtensionProperties next_extensions;

#define OF_INSTANCE(name) ((PFN_vk##name) next_instance_function (last_instance, "vk" #name))
#define OF_DEVICE(name) ((PFN_vk##name) next_device_function (device, "vk" #name))

static VkDevice last_device, broken_device;
static VkResult lasting_fault;
static gint calls, live_allocations, submits;

static VkResult
fault (const char *call, VkDevice device)
{
  g_auto (GStrv) wanted = g_strsplit (g_getenv ("FAKE_FAULT") ?: "", ":", 3);
  if (!wanted[0] || !g_str_equal (wanted[0], call))
    return VK_SUCCESS;
  gint64 number = g_atomic_int_add (&calls, 1) + 1, first = g_ascii_strtoll (wanted[1], NULL, 10);
  VkResult result = g_ascii_strtoll (wanted[2], NULL, 10);
  /* An allocation is tried in a second kind of memory. */
  if (number != first && !(g_str_equal (call, "vkAllocateMemory") && number == first + 1))
    return VK_SUCCESS;
  if (result == VK_ERROR_DEVICE_LOST || result == VK_TIMEOUT) {
    broken_device = device;
    lasting_fault = result;
  }
  return result;
}

#define BROADCOM 0x14e4

static gboolean
is_board (void)
{
  return !g_strcmp0 (g_getenv ("FAKE_GPU"), "board");
}

static void
pose (VkPhysicalDeviceProperties *properties)
{
  const char *kind = g_getenv ("FAKE_GPU");
  VkPhysicalDeviceLimits *limits = &properties->limits;
  if (g_getenv ("FAKE_VENDOR")) {
    properties->vendorID = g_ascii_strtoull (g_getenv ("FAKE_VENDOR"), NULL, 0);
    properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  }
  if (!kind)
    return;
  if (is_board ())
    properties->vendorID = BROADCOM;
  properties->apiVersion = VK_API_VERSION_1_1;
  properties->deviceType =
      g_str_has_prefix (kind, "discrete")  ? VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU
      : g_str_has_prefix (kind, "virtual") ? VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU
                                           : VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  g_strlcpy (properties->deviceName, "fake", sizeof properties->deviceName);
  limits->maxComputeSharedMemorySize = 16384;
  limits->maxComputeWorkGroupInvocations = 128;
  limits->maxPerStageDescriptorStorageBuffers = 8;
  limits->maxPushConstantsSize = 128;
  limits->maxStorageBufferRange = 128 << 20;
  for (guint i = 0; i < 3; i++) {
    limits->maxComputeWorkGroupCount[i] = 65535;
    limits->maxComputeWorkGroupSize[i] = i < 2 ? 128 : 64;
  }
}

static guint
units (void)
{
  const char *colon = strchr (g_getenv ("FAKE_GPU") ?: "", ':');
  return colon ? g_ascii_strtoull (colon + 1, NULL, 10) : 0;
}

static void
get_properties (VkPhysicalDevice gpu, VkPhysicalDeviceProperties *properties)
{
  next_properties (gpu, properties);
  pose (properties);
}

static void
get_more_properties (VkPhysicalDevice gpu, VkPhysicalDeviceProperties2 *head)
{
  next_more_properties (gpu, head);
  pose (&head->properties);
  gboolean is_baseline = g_getenv ("FAKE_GPU") && !is_board ();
  for (VkBaseOutStructure *link = head->pNext; link; link = link->pNext) {
    if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD)
      ((VkPhysicalDeviceShaderCoreProperties2AMD *) link)->activeComputeUnitCount = units ();
    if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES && is_baseline)
      ((VkPhysicalDeviceSubgroupProperties *) link)->supportedOperations =
          VK_SUBGROUP_FEATURE_BASIC_BIT;
  }
}

static VkResult
list_extensions (VkPhysicalDevice gpu, const char *layer, uint32_t *count,
                 VkExtensionProperties *extensions)
{
  if (!g_getenv ("FAKE_GPU"))
    return next_extensions (gpu, layer, count, extensions);
  *count = units () > 0;
  if (extensions && *count)
    *extensions = (VkExtensionProperties){ VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME, 1 };
  return VK_SUCCESS;
}

/* Both kinds of create info open alike. */
static void *
find_link (const void *chain, VkStructureType type)
{
  const VkLayerInstanceCreateInfo *link = chain;
  while (link->sType != type || link->function != VK_LAYER_LINK_INFO)
    link = link->pNext;
  return (void *) link;
}

static VkResult
create_instance (const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                 VkInstance *instance)
{
  VkLayerInstanceCreateInfo *link =
      find_link (info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
  next_instance_function = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  last_instance = VK_NULL_HANDLE;
  VkResult result =
      fault ("vkCreateInstance", NULL) ?: OF_INSTANCE (CreateInstance) (info, allocator, instance);
  if (result != VK_SUCCESS)
    return result;
  last_instance = *instance;
  next_properties = OF_INSTANCE (GetPhysicalDeviceProperties);
  next_more_properties = OF_INSTANCE (GetPhysicalDeviceProperties2);
  next_extensions = OF_INSTANCE (EnumerateDeviceExtensionProperties);
  return result;
}

static VkResult
create_device (VkPhysicalDevice gpu, const VkDeviceCreateInfo *info,
               const VkAllocationCallbacks *allocator, VkDevice *device)
{
  VkLayerDeviceCreateInfo *link =
      find_link (info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  next_device_function = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  VkResult result =
      fault ("vkCreateDevice", NULL) ?: OF_INSTANCE (CreateDevice) (gpu, info, allocator, device);
  last_device = *device;
  return result;
}

static void
destroy_device (VkDevice device, const VkAllocationCallbacks *allocator)
{
  /* A real driver would wait here for ever. */
  g_assert_false (device == broken_device && lasting_fault == VK_TIMEOUT);
  if (device == broken_device)
    broken_device = VK_NULL_HANDLE;
  if (g_getenv ("FAKE_REPORT"))
    g_printerr ("fake: %d submits, %d allocations left\n", submits, live_allocations);
  OF_DEVICE (DestroyDevice) (device, allocator);
}

static VkResult
allocate_memory (VkDevice device, const VkMemoryAllocateInfo *info,
                 const VkAllocationCallbacks *allocator, VkDeviceMemory *memory)
{
  VkResult result = fault ("vkAllocateMemory", device)
                        ?: OF_DEVICE (AllocateMemory) (device, info, allocator, memory);
  g_atomic_int_add (&live_allocations, result == VK_SUCCESS);
  return result;
}

static void
free_memory (VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks *allocator)
{
  g_assert_false (device == broken_device && lasting_fault == VK_TIMEOUT);
  g_atomic_int_add (&live_allocations, -(memory != VK_NULL_HANDLE));
  OF_DEVICE (FreeMemory) (device, memory, allocator);
}

static VkResult
create_pipelines (VkDevice device, VkPipelineCache cache, uint32_t count,
                  const VkComputePipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
                  VkPipeline *pipelines)
{
  return fault ("vkCreateComputePipelines", device)
             ?: OF_DEVICE (CreateComputePipelines) (device, cache, count, infos, allocator,
                                                    pipelines);
}

static VkResult
submit (VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence)
{
  VkDevice device = last_device;
  g_atomic_int_inc (&submits);
  return fault ("vkQueueSubmit", device) ?: OF_DEVICE (QueueSubmit) (queue, count, infos, fence);
}

/* So that every submit ends in a wait. */
static VkResult
get_fence_status (G_GNUC_UNUSED VkDevice device, G_GNUC_UNUSED VkFence fence)
{
  return VK_NOT_READY;
}

/* The device behind may be software, which needs longer than a GPU is given. */
static VkResult
wait_for_fences (VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all,
                 uint64_t timeout)
{
  VkResult result = OF_DEVICE (WaitForFences) (device, count, fences, all, G_MAXUINT64);
  result = device == broken_device ? lasting_fault : fault ("vkWaitForFences", device) ?: result;
  g_assert_false (result == VK_TIMEOUT && timeout == G_MAXUINT64);
  return result;
}

VKAPI_ATTR PFN_vkVoidFunction fake_instance_function (VkInstance instance, const char *name);
VKAPI_ATTR PFN_vkVoidFunction fake_device_function (VkDevice device, const char *name);

static PFN_vkVoidFunction
find_own (const char *name)
{
  static const struct {
    const char *name;
    gpointer function;
  } own[] = {
    { "vkGetInstanceProcAddr", fake_instance_function },
    { "vkGetDeviceProcAddr", fake_device_function },
    { "vkGetPhysicalDeviceProperties", get_properties },
    { "vkGetPhysicalDeviceProperties2", get_more_properties },
    { "vkEnumerateDeviceExtensionProperties", list_extensions },
    { "vkCreateInstance", create_instance },
    { "vkCreateDevice", create_device },
    { "vkDestroyDevice", destroy_device },
    { "vkAllocateMemory", allocate_memory },
    { "vkFreeMemory", free_memory },
    { "vkCreateComputePipelines", create_pipelines },
    { "vkQueueSubmit", submit },
    { "vkGetFenceStatus", get_fence_status },
    { "vkWaitForFences", wait_for_fences },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (own); i++)
    if (g_str_equal (name, own[i].name))
      return own[i].function;
  return NULL;
}

PFN_vkVoidFunction
fake_instance_function (VkInstance instance, const char *name)
{
  return find_own (name) ?: instance ? next_instance_function (instance, name) : NULL;
}

PFN_vkVoidFunction
fake_device_function (VkDevice device, const char *name)
{
  return find_own (name) ?: next_device_function (device, name);
}
