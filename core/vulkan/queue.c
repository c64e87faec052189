#include "vulkan/queue.h"

/* Sleeping on a fence adds tens of microseconds, which matters only to steps shorter than this. */
#define SPIN_MICROSECONDS 1000
#define HUNG_SECONDS 10
/* Software compiles its shaders within the submit. */
#define SOFTWARE_HUNG_SECONDS 600

/* A small GPU is reset after about 500 ms in one submit, and shows no frame meanwhile. */
#define LONG_MICROSECONDS 100000
#define SHORT_MICROSECONDS 12000
/* First guesses, for a slow GPU of each kind. */
#define MATRIX_WORK (G_GUINT64_CONSTANT (1) << 39)
#define DISCRETE_WORK (G_GUINT64_CONSTANT (1) << 35)
#define SMALL_WORK (1 << 28)
#define LEAST_WORK (1 << 22)

static guint64
guess_submit_work (const RlxVkGpu *gpu)
{
  if (gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
    return G_MAXINT64;
  if (gpu->properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU)
    return SMALL_WORK;
  return gpu->matrix.m ? MATRIX_WORK : DISCRETE_WORK;
}

gboolean
rlx_vk_queue_init (RlxVkQueue *queue, const RlxVkApi *vk, const RlxVkGpu *gpu, VkDevice device,
                   guint64 submit_work, GError **error)
{
  VkPhysicalDeviceType type = gpu->properties.deviceType;
  *queue = (RlxVkQueue){
    .vk = vk,
    .device = device,
    .is_software = type == VK_PHYSICAL_DEVICE_TYPE_CPU,
    .submit_work = submit_work ? submit_work : guess_submit_work (gpu),
    .adapts = !submit_work && type != VK_PHYSICAL_DEVICE_TYPE_CPU,
  };
  vk->GetDeviceQueue (device, gpu->queue_family, 0, &queue->handle);
  VkFenceCreateInfo fence = { RLX_VK_TYPE (FENCE_CREATE_INFO) };
  return RLX_VK_TRY (CreateFence, device, &fence, NULL, &queue->fence);
}

void
rlx_vk_queue_clear (RlxVkQueue *queue)
{
  queue->vk->DestroyFence (queue->device, queue->fence, NULL);
}

static gboolean
wait_for_end (RlxVkQueue *queue, GError **error)
{
  const RlxVkApi *vk = queue->vk;
  /* Software needs the core that a spin would take. */
  if (!queue->is_software)
    for (gint64 end = g_get_monotonic_time () + SPIN_MICROSECONDS; g_get_monotonic_time () < end;)
      if (vk->GetFenceStatus (queue->device, queue->fence) == VK_SUCCESS)
        return TRUE;

  guint seconds = queue->is_software ? SOFTWARE_HUNG_SECONDS : HUNG_SECONDS;
  VkResult result = vk->WaitForFences (queue->device, 1, &queue->fence, VK_TRUE,
                                       seconds * G_GUINT64_CONSTANT (1000000000));
  if (result == VK_SUCCESS)
    return TRUE;
  queue->is_lost = TRUE;
  queue->is_hung = result != VK_ERROR_DEVICE_LOST;
  if (result == VK_TIMEOUT)
    return rlx_fail (error, RLX_ERROR_DEVICE, "the GPU hung: a submit did not end in %u seconds",
                     seconds);
  return rlx_vk_succeeded (result, "vkWaitForFences", error);
}

gboolean
rlx_vk_queue_run (RlxVkQueue *queue, VkCommandBuffer commands, GError **error)
{
  const RlxVkApi *vk = queue->vk;
  VkSubmitInfo submit = { RLX_VK_TYPE (SUBMIT_INFO), .commandBufferCount = 1,
                          .pCommandBuffers = &commands };
  if (!rlx_vk_queue_require_alive (queue, error))
    return FALSE;
  if (!RLX_VK_TRY (ResetFences, queue->device, 1, &queue->fence))
    return FALSE;
  VkResult result = vk->QueueSubmit (queue->handle, 1, &submit, queue->fence);
  if (result == VK_ERROR_DEVICE_LOST)
    queue->is_lost = TRUE;
  if (!rlx_vk_succeeded (result, "vkQueueSubmit", error))
    return FALSE;
  return wait_for_end (queue, error);
}

gboolean
rlx_vk_queue_require_alive (const RlxVkQueue *queue, GError **error)
{
  if (queue->is_lost)
    return rlx_fail (error, RLX_ERROR_DEVICE, "the GPU %s earlier; stop, and start again",
                     queue->is_hung ? "hung" : "was lost");
  return TRUE;
}

gboolean
rlx_vk_queue_run_paced (RlxVkQueue *queue, const VkCommandBuffer *commands, guint count,
                        GError **error)
{
  gint64 longest = 0;
  for (guint i = 0; i < count; i++) {
    gint64 start = g_get_monotonic_time ();
    if (!rlx_vk_queue_run (queue, commands[i], error)) {
      /* Some of the step has changed the streams' state. */
      queue->is_lost |= i > 0;
      return FALSE;
    }
    gint64 taken = g_get_monotonic_time () - start;
    longest = MAX (longest, taken);
  }
  if (!queue->adapts)
    return TRUE;
  if (longest > LONG_MICROSECONDS)
    queue->submit_work = MAX (queue->submit_work / (1 + longest / LONG_MICROSECONDS), LEAST_WORK);
  else if (longest < SHORT_MICROSECONDS && count > 1)
    queue->submit_work *= 4;
  return TRUE;
}
