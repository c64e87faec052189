#include "vulkan/context.h"

#define BASELINE_THREADS 128
#define BASELINE_SHARED_BYTES 16384
#define BASELINE_BINDING_BYTES (128 << 20)
/* Shaders count int4 weights in 32 bits, and some drivers allocate no more at once. */
#define MOST_BINDING_BYTES (1 << 30)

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
    .queue = g_new0 (RlxVkQueue, 1),
    .kernels = rlx_vk_gpu_kernels (gpu, options->allowed),
    .threads = options->allowed ? MIN (limits->maxComputeWorkGroupInvocations,
                                       limits->maxComputeWorkGroupSize[0])
                                : BASELINE_THREADS,
    .shared_bytes = options->allowed ? limits->maxComputeSharedMemorySize : BASELINE_SHARED_BYTES,
    .binding_size = MIN (limits->maxStorageBufferRange,
                         options->allowed ? MOST_BINDING_BYTES : BASELINE_BINDING_BYTES),
  };
  context->arena_size = options->arena_size ? options->arena_size : context->binding_size;
  if (!rlx_vk_gpu_open (vk, gpu, &context->kernels, &context->device, error))
    return FALSE;

  VkCommandPoolCreateInfo pool = { RLX_VK_TYPE (COMMAND_POOL_CREATE_INFO),
                                   .queueFamilyIndex = gpu->queue_family };
  if (!rlx_vk_queue_init (context->queue, vk, gpu, context->device, options->submit_work, error))
    return FALSE;
  return RLX_VK_TRY (CreateCommandPool, context->device, &pool, NULL, &context->command_pool);
}

void
rlx_vk_context_close (RlxVkContext *context)
{
  if (!context->queue->is_hung) {
    if (context->device) {
      rlx_vk_queue_clear (context->queue);
      context->vk->DestroyCommandPool (context->device, context->command_pool, NULL);
      context->vk->DestroyDevice (context->device, NULL);
    }
    rlx_vk_instance_unref (context->instance);
  }
  g_free (context->queue);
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
  if (!RLX_VK_TRY (AllocateCommandBuffers, context->device, &allocate, commands))
    return FALSE;
  if (!RLX_VK_TRY (BeginCommandBuffer, *commands, &begin))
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
  if (!context->queue->is_hung)
    context->vk->FreeCommandBuffers (context->device, context->command_pool, 1, &commands);
}
