/* Choosing a device. Any thread may call these. */
#pragma once

#include "vulkan/gpu.h"

/* A device that is there. The instance is NULL for the CPU. */
typedef struct {
  RlxVkInstance *instance;
  guint index;
  char *reason; /* why it was chosen */
} RlxDevice;

/* Reads "auto", "cpu", "vulkan" or "vulkan:N". Clear the device even if this fails. "auto" fails
 * only if Vulkan is there and at fault. */
gboolean rlx_device_find (RlxDevice *device, const char *name, GError **error);
void rlx_device_clear (RlxDevice *device);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RlxDevice, rlx_device_clear)
