/* Stands in for this folder in a build without Vulkan. There is never an instance. */
#include "base/common.h"
#include "rlx.h"
#include "vulkan/gpu.h"

RlxVkInstance *
rlx_vk_instance_new (GError **error)
{
  rlx_fail (error, RLX_ERROR_NOT_FOUND, "this rlx was built without Vulkan");
  return NULL;
}

void
rlx_vk_instance_unref (G_GNUC_UNUSED RlxVkInstance *instance)
{
}

guint
rlx_vk_gpu_count (G_GNUC_UNUSED const RlxVkInstance *instance)
{
  return 0;
}

RlxGpuInfo
rlx_vk_gpu_info (G_GNUC_UNUSED const RlxVkInstance *instance, G_GNUC_UNUSED guint index,
                 G_GNUC_UNUSED RlxFeatures allowed)
{
  g_assert_not_reached ();
}

guint
rlx_vk_gpu_variants (G_GNUC_UNUSED const RlxVkInstance *instance, G_GNUC_UNUSED guint index,
                     RlxFeatures allowed, RlxFeatures variants[RLX_VK_MOST_VARIANTS])
{
  variants[0] = allowed;
  return 1;
}

RlxBackend *
rlx_vk_backend_new (G_GNUC_UNUSED RlxVkInstance *instance,
                    G_GNUC_UNUSED const RlxVkOptions *options, G_GNUC_UNUSED GError **error)
{
  g_assert_not_reached ();
}
