/* An open device and its commands. Its fields are read-only once it is open. Only the thread that
 * holds the device may use the queue or commands. */
#pragma once

#include "vulkan/queue.h"

typedef struct {
  RlxVkInstance *instance;
  const RlxVkApi *vk;
  const RlxVkGpu *gpu;
  VkDevice device;
  RlxVkQueue *queue;
  VkCommandPool command_pool;

  /* What the kernels may count on, after RLX_DISABLE. */
  RlxVkKernels kernels;
  guint threads; /* the most in a workgroup */
  guint shared_bytes;
  gsize binding_size;
  gsize arena_size;
} RlxVkContext;

/* Close the context even if this fails. */
gboolean rlx_vk_context_open (RlxVkContext *context, RlxVkInstance *instance,
                              const RlxVkOptions *options, GError **error);
void rlx_vk_context_close (RlxVkContext *context);

/* Commands wait for all earlier submits, and the host can read what they wrote once they end. */
gboolean rlx_vk_commands_begin (const RlxVkContext *context, VkCommandBuffer *commands,
                                GError **error);
gboolean rlx_vk_commands_end (const RlxVkContext *context, VkCommandBuffer commands,
                              GError **error);
void rlx_vk_commands_free (const RlxVkContext *context, VkCommandBuffer commands);
/* Makes the next dispatch wait for those before it. */
void rlx_vk_commands_barrier (const RlxVkContext *context, VkCommandBuffer commands);
