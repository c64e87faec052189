/* A device's queue: submits, how much one may hold, and what became of the last. One thread at a
 * time, and one submit in flight. */
#pragma once

#include <stdatomic.h>

#include "vulkan/instance.h"

typedef struct {
  const RlxVkApi *vk;
  VkDevice device;
  VkQueue handle;
  VkFence fence;
  gboolean is_software;
  guint64 submit_work; /* the multiplications that one submit should hold at most */
  gboolean adapts;     /* whether submit_work follows the time that submits take */

  /* Any thread may read these. No submit follows a loss. A hung device is lost too, and may still
   * use its objects, so none is destroyed. */
  atomic_bool is_lost, is_hung;
} RlxVkQueue;

/* Clear the queue even if this fails. */
gboolean rlx_vk_queue_init (RlxVkQueue *queue, const RlxVkApi *vk, const RlxVkGpu *gpu,
                            VkDevice device, guint64 submit_work, GError **error);
void rlx_vk_queue_clear (RlxVkQueue *queue);

gboolean rlx_vk_queue_require_alive (const RlxVkQueue *queue, GError **error);
/* Submits, and waits for the end. */
gboolean rlx_vk_queue_run (RlxVkQueue *queue, VkCommandBuffer commands, GError **error);
/* Runs each in turn, and fits submit_work to the time that they took. */
gboolean rlx_vk_queue_run_paced (RlxVkQueue *queue, const VkCommandBuffer *commands, guint count,
                                 GError **error);
