/* Vulkan's functions. They are looked up at run time, so that rlx starts without a loader. */
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

#include "base/common.h"
#include "rlx.h"

/* clang-format off */
#define RLX_VK_FUNCTIONS(F) \
  F (AllocateCommandBuffers) F (AllocateDescriptorSets) F (AllocateMemory) F (BeginCommandBuffer) \
  F (BindBufferMemory) F (CmdBindDescriptorSets) F (CmdBindPipeline) F (CmdCopyBuffer) \
  F (CmdDispatchBase) F (CmdPipelineBarrier) F (CmdPushConstants) F (CreateBuffer) \
  F (CreateCommandPool) F (CreateComputePipelines) F (CreateDescriptorPool) \
  F (CreateDescriptorSetLayout) F (CreateDevice) F (CreateFence) F (CreatePipelineCache) \
  F (CreatePipelineLayout) F (CreateShaderModule) F (DestroyBuffer) F (DestroyCommandPool) \
  F (DestroyDescriptorPool) F (DestroyDescriptorSetLayout) F (DestroyDevice) F (DestroyFence) \
  F (DestroyInstance) F (DestroyPipeline) F (DestroyPipelineCache) F (DestroyPipelineLayout) \
  F (DestroyShaderModule) F (EndCommandBuffer) F (EnumerateDeviceExtensionProperties) \
  F (EnumeratePhysicalDevices) F (FreeCommandBuffers) F (FreeMemory) \
  F (GetBufferMemoryRequirements) F (GetDeviceQueue) F (GetFenceStatus) \
  F (GetPhysicalDeviceFeatures2) F (GetPhysicalDeviceMemoryProperties) \
  F (GetPhysicalDeviceProperties) F (GetPhysicalDeviceProperties2) \
  F (GetPhysicalDeviceQueueFamilyProperties) F (GetPipelineCacheData) F (MapMemory) \
  F (QueueSubmit) F (ResetFences) F (UpdateDescriptorSets) F (WaitForFences) \
  F (CmdResetQueryPool) F (CmdWriteTimestamp) F (CreateQueryPool) F (DestroyQueryPool) \
  F (GetQueryPoolResults)
/* clang-format on */

#define RLX_VK_DECLARE(name) PFN_vk##name name;

typedef struct {
  VkInstance instance;
  PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
  RLX_VK_FUNCTIONS (RLX_VK_DECLARE)
} RlxVkApi;

/* Creates the instance, which the caller destroys. */
gboolean rlx_vk_api_open (RlxVkApi *vk, GError **error);

gboolean rlx_vk_succeeded (VkResult result, const char *call, GError **error);
/* The same, but a machine that simply has no GPU gives RLX_ERROR_NOT_FOUND. */
gboolean rlx_vk_found_gpus (VkResult result, const char *call, GError **error);

/* Calls a function through "vk". On failure it names the call in "error" and gives FALSE. */
#define RLX_VK_TRY(name, ...) rlx_vk_succeeded (vk->name (__VA_ARGS__), "vk" #name, error)

#define RLX_VK_TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
