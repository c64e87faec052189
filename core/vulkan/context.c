#include "vulkan/context.h"

#define BASELINE_THREADS 128
#define BASELINE_SHARED_BYTES 16384
#define BASELINE_BINDING_BYTES (128 << 20)
/* Shaders count int8 weights in 32 bits, and some drivers allocate no more at once. */
#define MOST_BINDING_BYTES (1 << 30)

/* Sleeping on a fence adds tens of microseconds, which matters only to steps shorter than this. */
#define SPIN_MICROSECONDS 1000

gboolean
rlx_vk_context_open (RlxVkContext *context, RlxVkInstance *instance, const RlxVkOptions *options,
                     GError **error)
{
  const RlxVkApi *vk = &instance->vk;
  const RlxVkGpu *gpu = &g_array_index (instance->gpus, RlxVkGpu, options->index);
  const VkPhysicalDeviceLimits *limits = &gpu->properties.limits;
  *context = (RlxVkContext){
    .instance = rlx_vk_instance_ref (instance),
    .vk = vk,
    .gpu = gpu,
    .has_matrices = rlx_vk_gpu_uses_matrices (gpu, options->allowed),
    .has_dot = rlx_vk_gpu_uses_dot (gpu, options->allowed),
    .threads = options->allowed ? MIN (limits->maxComputeWorkGroupInvocations,
                                       limits->maxComputeWorkGroupSize[0])
                                : BASELINE_THREADS,
    .shared_bytes = options->allowed ? limits->maxComputeSharedMemorySize : BASELINE_SHARED_BYTES,
    .binding_size = MIN (limits->maxStorageBufferRange,
                         options->allowed ? MOST_BINDING_BYTES : BASELINE_BINDING_BYTES),
  };
  context->arena_size = options->arena_size ? options->arena_size : context->binding_size;
  if (!rlx_vk_gpu_open (vk, gpu, options->allowed, &context->device, error))
    return FALSE;

  vk->GetDeviceQueue (context->device, gpu->queue_family, 0, &context->queue);
  VkCommandPoolCreateInfo pool = { RLX_VK_TYPE (COMMAND_POOL_CREATE_INFO),
                                   .queueFamilyIndex = gpu->queue_family };
  VkFenceCreateInfo fence = { RLX_VK_TYPE (FENCE_CREATE_INFO) };
  return RLX_VK_TRY (CreateCommandPool, context->device, &pool, NULL, &context->command_pool)
         && RLX_VK_TRY (CreateFence, context->device, &fence, NULL, &context->fence);
}

void
rlx_vk_context_close (RlxVkContext *context)
{
  if (context->device) {
    context->vk->DestroyFence (context->device, context->fence, NULL);
    context->vk->DestroyCommandPool (context->device, context->command_pool, NULL);
    context->vk->DestroyDevice (context->device, NULL);
  }
  rlx_vk_instance_unref (context->instance);
}

static void
barrier (const RlxVkContext *context, VkCommandBuffer commands, VkPipelineStageFlags before,
         VkAccessFlags written, VkPipelineStageFlags after, VkAccessFlags accessed)
{
  VkMemoryBarrier memory = { RLX_VK_TYPE (MEMORY_BARRIER), .srcAccessMask = written,
                             .dstAccessMask = accessed };
  context->vk->CmdPipelineBarrier (commands, before, after, 0, 1, &memory, 0, NULL, 0, NULL);
}

#define DEVICE_STAGES (VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT)

gboolean
rlx_vk_commands_begin (const RlxVkContext *context, VkCommandBuffer *commands, GError **error)
{
  const RlxVkApi *vk = context->vk;
  VkCommandBufferAllocateInfo allocate = { RLX_VK_TYPE (COMMAND_BUFFER_ALLOCATE_INFO),
                                           .commandPool = context->command_pool,
                                           .commandBufferCount = 1 };
  VkCommandBufferBeginInfo begin = { RLX_VK_TYPE (COMMAND_BUFFER_BEGIN_INFO) };
  if (!RLX_VK_TRY (AllocateCommandBuffers, context->device, &allocate, commands)
      || !RLX_VK_TRY (BeginCommandBuffer, *commands, &begin))
    return FALSE;
  barrier (context, *commands, DEVICE_STAGES, VK_ACCESS_MEMORY_WRITE_BIT, DEVICE_STAGES,
           VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
  return TRUE;
}

void
rlx_vk_commands_barrier (const RlxVkContext *context, VkCommandBuffer commands)
{
  barrier (context, commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT,
           VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
           VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
}

gboolean
rlx_vk_commands_end (const RlxVkContext *context, VkCommandBuffer commands, GError **error)
{
  const RlxVkApi *vk = context->vk;
  barrier (context, commands, DEVICE_STAGES, VK_ACCESS_MEMORY_WRITE_BIT, VK_PIPELINE_STAGE_HOST_BIT,
           VK_ACCESS_HOST_READ_BIT);
  return RLX_VK_TRY (EndCommandBuffer, commands);
}

void
rlx_vk_commands_free (const RlxVkContext *context, VkCommandBuffer commands)
{
  context->vk->FreeCommandBuffers (context->device, context->command_pool, 1, &commands);
}

gboolean
rlx_vk_commands_run (const RlxVkContext *context, VkCommandBuffer commands, GError **error)
{
  const RlxVkApi *vk = context->vk;
  VkSubmitInfo submit = { RLX_VK_TYPE (SUBMIT_INFO), .commandBufferCount = 1,
                          .pCommandBuffers = &commands };
  if (!RLX_VK_TRY (ResetFences, context->device, 1, &context->fence)
      || !RLX_VK_TRY (QueueSubmit, context->queue, 1, &submit, context->fence))
    return FALSE;

  /* Software Vulkan needs the core that a spin would take. */
  if (context->gpu->properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU)
    for (gint64 end = g_get_monotonic_time () + SPIN_MICROSECONDS; g_get_monotonic_time () < end;)
      if (vk->GetFenceStatus (context->device, context->fence) == VK_SUCCESS)
        return TRUE;
  return RLX_VK_TRY (WaitForFences, context->device, 1, &context->fence, VK_TRUE, G_MAXUINT64);
}
