/* Buffers, each with its own memory. Any thread may make or clear one. A copy uses the queue, so
 * its caller must hold the device. */
#pragma once

#include "vulkan/context.h"

typedef enum {
  RLX_VK_MEMORY_DEVICE, /* mapped only where the GPU shares the host's memory */
  RLX_VK_MEMORY_INPUT,  /* the host writes a little, and shaders read it often */
  RLX_VK_MEMORY_HOST,   /* results and staging */
} RlxVkMemoryUse;

/* All zero is an empty buffer. */
typedef struct {
  VkBuffer handle;
  VkDeviceMemory memory;
  gsize size;
  void *mapped;
} RlxVkBuffer;

gboolean rlx_vk_buffer_init (const RlxVkContext *context, RlxVkBuffer *buffer, RlxVkMemoryUse use,
                             gsize size, GError **error);
void rlx_vk_buffer_clear (const RlxVkContext *context, RlxVkBuffer *buffer);

/* Copies, and waits. */
gboolean rlx_vk_buffer_copy (const RlxVkContext *context, const RlxVkBuffer *source,
                             const RlxVkBuffer *target, VkBufferCopy region, GError **error);

typedef void (*RlxVkFillFunc) (guint8 *bytes, gconstpointer data);

/* Makes a device buffer that holds what fill writes, and claims the device only to copy that. Fill
 * may stop early once the load is cancelled. Clear the buffer even if this fails. */
gboolean rlx_vk_buffer_upload (const RlxVkContext *context, RlxVkBuffer *buffer, gsize size,
                               RlxVkFillFunc fill, gconstpointer data, const RlxLoading *loading,
                               GError **error);
