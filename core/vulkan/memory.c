#include "vulkan/memory.h"

#define LOCAL VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
#define MAPPED (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)
#define CACHED VK_MEMORY_PROPERTY_HOST_CACHED_BIT

/* A few milliseconds on the bus, which is the longest that an upload delays a step. */
#define UPLOAD_SLICE_BYTES (32 << 20)

static VkResult
allocate (const RlxVkContext *context, RlxVkBuffer *buffer, VkMemoryPropertyFlags wanted)
{
  const VkPhysicalDeviceMemoryProperties *memory = &context->gpu->memory;
  VkMemoryRequirements needs;
  context->vk->GetBufferMemoryRequirements (context->device, buffer->handle, &needs);
  for (guint type = 0; type < memory->memoryTypeCount; type++)
    if (needs.memoryTypeBits >> type & 1
        && (memory->memoryTypes[type].propertyFlags & wanted) == wanted) {
      VkMemoryAllocateInfo info = { RLX_VK_TYPE (MEMORY_ALLOCATE_INFO),
                                    .allocationSize = needs.size, .memoryTypeIndex = type };
      return context->vk->AllocateMemory (context->device, &info, NULL, &buffer->memory);
    }
  return VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

static gboolean
back_with_memory (const RlxVkContext *context, RlxVkBuffer *buffer, RlxVkMemoryUse use,
                  GError **error)
{
  const RlxVkApi *vk = context->vk;
  VkPhysicalDeviceType type = context->gpu->properties.deviceType;
  gboolean unified =
      type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU || type == VK_PHYSICAL_DEVICE_TYPE_CPU;
  const VkMemoryPropertyFlags choices[][2] = {
    [RLX_VK_MEMORY_DEVICE] = { unified ? LOCAL | MAPPED : LOCAL, LOCAL },
    [RLX_VK_MEMORY_INPUT] = { LOCAL | MAPPED, MAPPED },
    [RLX_VK_MEMORY_HOST] = { MAPPED | CACHED, MAPPED },
  };

  VkMemoryPropertyFlags flags = choices[use][0];
  if (allocate (context, buffer, flags) < 0) {
    flags = choices[use][1];
    if (!rlx_vk_succeeded (allocate (context, buffer, flags), "vkAllocateMemory", error))
      return FALSE;
  }
  if (!RLX_VK_TRY (BindBufferMemory, context->device, buffer->handle, buffer->memory, 0))
    return FALSE;
  if (!(flags & MAPPED))
    return TRUE;
  return RLX_VK_TRY (MapMemory, context->device, buffer->memory, 0, VK_WHOLE_SIZE, 0,
                     &buffer->mapped);
}

gboolean
rlx_vk_buffer_init (const RlxVkContext *context, RlxVkBuffer *buffer, RlxVkMemoryUse use,
                    gsize size, GError **error)
{
  const RlxVkApi *vk = context->vk;
  *buffer = (RlxVkBuffer){ 0 };
  if (size > context->binding_size)
    return rlx_fail (error, RLX_ERROR_DEVICE,
                     "a buffer of %zu bytes is more than the %zu that this GPU can bind", size,
                     context->binding_size);

  /* Vulkan has no empty buffers, and shaders read 16 bytes at a time. */
  buffer->size = rlx_round_up (MAX (size, 1), 16);
  VkBufferCreateInfo info = { RLX_VK_TYPE (BUFFER_CREATE_INFO), .size = buffer->size,
                              .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT
                                       | VK_BUFFER_USAGE_TRANSFER_SRC_BIT
                                       | VK_BUFFER_USAGE_TRANSFER_DST_BIT };
  if (!RLX_VK_TRY (CreateBuffer, context->device, &info, NULL, &buffer->handle)) {
    *buffer = (RlxVkBuffer){ 0 };
    return FALSE;
  }
  if (!back_with_memory (context, buffer, use, error)) {
    rlx_vk_buffer_clear (context, buffer);
    return FALSE;
  }
  return TRUE;
}

void
rlx_vk_buffer_clear (const RlxVkContext *context, RlxVkBuffer *buffer)
{
  if (!context->queue->is_hung) {
    context->vk->DestroyBuffer (context->device, buffer->handle, NULL);
    context->vk->FreeMemory (context->device, buffer->memory, NULL);
  }
  *buffer = (RlxVkBuffer){ 0 };
}

static gboolean
record_copy (const RlxVkContext *context, const RlxVkBuffer *source, const RlxVkBuffer *target,
             VkBufferCopy region, VkCommandBuffer *commands, GError **error)
{
  if (!rlx_vk_commands_begin (context, commands, error))
    return FALSE;
  context->vk->CmdCopyBuffer (*commands, source->handle, target->handle, 1, &region);
  return rlx_vk_commands_end (context, *commands, error);
}

gboolean
rlx_vk_buffer_copy (const RlxVkContext *context, const RlxVkBuffer *source,
                    const RlxVkBuffer *target, VkBufferCopy region, GError **error)
{
  VkCommandBuffer commands = VK_NULL_HANDLE;
  gboolean done = record_copy (context, source, target, region, &commands, error);
  if (done)
    done = rlx_vk_queue_run (context->queue, commands, error);
  rlx_vk_commands_free (context, commands);
  return done;
}

static gboolean
copy_in_slices (const RlxVkContext *context, const RlxVkBuffer *source, const RlxVkBuffer *target,
                const RlxLoading *loading, GError **error)
{
  for (gsize offset = 0; offset < source->size; offset += UPLOAD_SLICE_BYTES) {
    VkBufferCopy slice = { offset, offset, MIN (source->size - offset, UPLOAD_SLICE_BYTES) };
    if (!rlx_loading_may_go_on (loading->cancelled, error))
      return FALSE;
    loading->claim_device (loading->data);
    gboolean done = rlx_vk_buffer_copy (context, source, target, slice, error);
    loading->release_device (loading->data);
    if (!done)
      return FALSE;
  }
  return TRUE;
}

gboolean
rlx_vk_buffer_upload (const RlxVkContext *context, RlxVkBuffer *buffer, gsize size,
                      RlxVkFillFunc fill, gconstpointer data, const RlxLoading *loading,
                      GError **error)
{
  if (!rlx_vk_buffer_init (context, buffer, RLX_VK_MEMORY_DEVICE, size, error))
    return FALSE;
  if (buffer->mapped) {
    fill (buffer->mapped, data);
    return rlx_loading_may_go_on (loading->cancelled, error);
  }

  RlxVkBuffer staging;
  if (!rlx_vk_buffer_init (context, &staging, RLX_VK_MEMORY_HOST, size, error))
    return FALSE;
  fill (staging.mapped, data);
  gboolean done = copy_in_slices (context, &staging, buffer, loading, error);
  rlx_vk_buffer_clear (context, &staging);
  return done;
}
