#include "runtime/variants.h"

#include "cpu/cpu.h"

/* Older instruction sets than these never win. */
#define MOST_CPU_VARIANTS 3
G_STATIC_ASSERT (MOST_CPU_VARIANTS <= RLX_MOST_VARIANTS);

static guint
list_cpu_variants (RlxFeatures allowed, RlxVariant *variants)
{
  guint count = 0;
  /* Plain C is the last, and counts only if it is the only one. */
  do {
    variants[count] = (RlxVariant){ .allowed = allowed,
                                    .cpu_kernels = count,
                                    .name = rlx_cpu_kernels_name (allowed, count) };
    count++;
  } while (count < MOST_CPU_VARIANTS && rlx_cpu_kernels_name (allowed, count + 1));
  return count;
}

guint
rlx_list_variants (RlxVkInstance *instance, guint gpu, RlxFeatures allowed,
                   RlxVariant variants[RLX_MOST_VARIANTS])
{
  if (!instance)
    return list_cpu_variants (allowed, variants);
  RlxFeatures subsets[RLX_VK_MOST_VARIANTS];
  guint count = rlx_vk_gpu_variants (instance, gpu, allowed, subsets);
  for (guint i = 0; i < count; i++)
    variants[i] = (RlxVariant){ .instance = instance,
                                .gpu = gpu,
                                .allowed = subsets[i],
                                .name = rlx_vk_gpu_info (instance, gpu, subsets[i]).kernels };
  return count;
}

RlxVariant
rlx_find_variant (RlxVkInstance *instance, guint gpu, RlxFeatures allowed, const char *name)
{
  RlxVariant variants[RLX_MOST_VARIANTS] = { 0 };
  guint count = rlx_list_variants (instance, gpu, allowed, variants);
  for (guint i = 0; i < count; i++)
    if (!g_strcmp0 (variants[i].name, name))
      return variants[i];
  return variants[0];
}

char *
rlx_device_id (const RlxVkInstance *instance, guint gpu)
{
  return instance ? g_strdup_printf ("vulkan:%u", gpu) : g_strdup ("cpu");
}

RlxBackend *
rlx_variant_start (const RlxVariant *variant, guint threads, GError **error)
{
  if (!variant->instance)
    return rlx_cpu_backend_new (variant->allowed, variant->cpu_kernels, threads);
  RlxVkOptions options = { .index = variant->gpu, .allowed = variant->allowed };
  RlxBackend *backend = rlx_vk_backend_new (variant->instance, &options, error);
  if (!backend)
    g_prefix_error (error, "vulkan:%u does not start: ", variant->gpu);
  return backend;
}
