/* The devices that Vulkan lists. Read-only once made. */
#pragma once

#include "vulkan/abilities.h"
#include "vulkan/gpu.h"

struct RlxVkInstance {
  RlxVkApi vk;
  GArray *gpus; /* RlxVkGpu: those with Vulkan 1.1 and a compute queue */
};

RlxVkInstance *rlx_vk_instance_ref (RlxVkInstance *instance);
