#include "vulkan/loader.h"

#include <gmodule.h>

static const char *
explain (VkResult result)
{
  switch (result) {
  case VK_ERROR_OUT_OF_HOST_MEMORY:
    return "out of memory";
  case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    return "out of GPU memory";
  case VK_ERROR_DEVICE_LOST:
    return "the GPU was lost";
  default:
    return "the Vulkan driver failed";
  }
}

gboolean
rlx_vk_succeeded (VkResult result, const char *call, GError **error)
{
  if (result < 0)
    return rlx_fail (error, RLX_ERROR_DEVICE, "%s (%s gave %d)", explain (result), call, result);
  return TRUE;
}

gboolean
rlx_vk_found_gpus (VkResult result, const char *call, GError **error)
{
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER || result == VK_ERROR_INITIALIZATION_FAILED)
    return rlx_fail (error, RLX_ERROR_NOT_FOUND, "%s",
                     result == VK_ERROR_INCOMPATIBLE_DRIVER ? "no Vulkan driver is installed"
                                                            : "no Vulkan driver found a GPU");
  return rlx_vk_succeeded (result, call, error);
}

gboolean
rlx_vk_api_open (RlxVkApi *vk, GError **error)
{
  /* Never closed: drivers leave threads and exit handlers behind. */
  GModule *loader = g_module_open ("libvulkan.so.1", G_MODULE_BIND_LOCAL);
  if (!loader
      || !g_module_symbol (loader, "vkGetInstanceProcAddr", (gpointer *) &vk->GetInstanceProcAddr))
    return rlx_fail (error, RLX_ERROR_NOT_FOUND,
                     "the Vulkan loader, libvulkan.so.1, is not installed");

  VkApplicationInfo application = { RLX_VK_TYPE (APPLICATION_INFO), .pEngineName = "rlx",
                                    .apiVersion = VK_MAKE_VERSION (1, 3, 0) };
  VkInstanceCreateInfo info = { RLX_VK_TYPE (INSTANCE_CREATE_INFO),
                                .pApplicationInfo = &application };
  PFN_vkCreateInstance create =
      (PFN_vkCreateInstance) vk->GetInstanceProcAddr (NULL, "vkCreateInstance");
  if (!rlx_vk_found_gpus (create (&info, NULL, &vk->instance), "vkCreateInstance", error))
    return FALSE;

#define LOOK_UP(name) vk->name = (PFN_vk##name) vk->GetInstanceProcAddr (vk->instance, "vk" #name);
  RLX_VK_FUNCTIONS (LOOK_UP)
  return TRUE;
}
