/* Choosing a device. Any thread may call these. */
#pragma once

#include "runtime/tuning.h"

/* A device that is there. The instance is NULL for the CPU. */
typedef struct {
  RlxVkInstance *instance;
  guint index;
  char *reason; /* why it was chosen */
} RlxDevice;

/* Reads "auto", "cpu", "vulkan" or "vulkan:N". Clear the device even if this fails. "auto" fails
 * only if Vulkan is there and at fault. */
gboolean rlx_device_find (RlxDevice *device, const char *name, GError **error);
/* The same, but "auto" takes a model's winner if that was timed on these GPUs. It may be NULL. */
gboolean rlx_device_find_tuned (RlxDevice *device, const char *name, const RlxTunedModel *tuned,
                                GError **error);
void rlx_device_clear (RlxDevice *device);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RlxDevice, rlx_device_clear)

/* The GPU that "auto" takes without tuning. FALSE if it takes the CPU. The instance may be NULL. */
gboolean rlx_device_guess_gpu (const RlxVkInstance *instance, guint *index);
