/* Choosing a device, and sharing its runner. Any thread may call these. */
#pragma once

#include "plan/runner.h"
#include "vulkan/gpu.h"

/* A device that is there. The instance is NULL for the CPU. */
typedef struct {
  RlxVkInstance *instance;
  guint index;
} RlxDevice;

/* Reads "auto", "cpu", "vulkan" or "vulkan:N". Clear the device even if this fails. */
gboolean rlx_device_find (RlxDevice *device, const char *name, GError **error);
void rlx_device_clear (RlxDevice *device);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RlxDevice, rlx_device_clear)

/* The one runner of the device that the options name. */
RlxRunner *rlx_device_acquire_runner (const RlxOptions *options, GError **error);
void rlx_device_release_runner (RlxRunner *runner);
