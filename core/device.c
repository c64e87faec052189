#include "device.h"

#include <string.h>

#include "common.h"
#include "cpu/cpu.h"

/* The GPU of the highest rank that is at least least_rank. */
static gboolean
find_best_gpu (const RlxVkInstance *instance, guint least_rank, guint *index)
{
  gboolean found = FALSE;
  for (guint i = 0; instance && i < rlx_vk_gpu_count (instance); i++) {
    guint rank = rlx_vk_gpu_info (instance, i, 0).rank;
    if (rank >= least_rank) {
      *index = i;
      least_rank = rank + 1;
      found = TRUE;
    }
  }
  return found;
}

static gboolean
find_hardware_gpu (const RlxVkInstance *instance, guint *index)
{
  return find_best_gpu (instance, 1, index);
}

static gboolean
find_named_gpu (RlxDevice *device, const char *name, GError **error)
{
  guint64 index = 0;
  gboolean any = g_str_equal (name, "vulkan");
  if (!any
      && !(g_str_has_prefix (name, "vulkan:")
           && g_ascii_string_to_unsigned (name + strlen ("vulkan:"), 10, 0, G_MAXUINT, &index,
                                          NULL)))
    return rlx_fail (error, RLX_ERROR_SETTING,
                     "device \"%s\" is unknown; choose auto, cpu, vulkan or vulkan:N", name);

  g_autoptr (GError) cause = NULL;
  device->instance = rlx_vk_instance_new (&cause);
  device->index = index;
  guint count = device->instance ? rlx_vk_gpu_count (device->instance) : 0;
  if (!count)
    return rlx_fail (
        error, RLX_ERROR_DEVICE,
        "device \"%s\" is not there: %s; install your GPU's Vulkan driver, or use device \"cpu\"",
        name, cause ? cause->message : "no GPU offers Vulkan 1.1");
  if (index >= count)
    return rlx_fail (
        error, RLX_ERROR_DEVICE,
        "device \"%s\" is not there: the last is vulkan:%u; \"rlx devices\" lists them", name,
        count - 1);
  return !any || find_best_gpu (device->instance, 0, &device->index);
}

gboolean
rlx_device_find (RlxDevice *device, const char *name, GError **error)
{
  *device = (RlxDevice){ 0 };
  if (g_str_equal (name, "cpu"))
    return TRUE;
  if (!g_str_equal (name, "auto"))
    return find_named_gpu (device, name, error);
  device->instance = rlx_vk_instance_new (NULL);
  if (!find_hardware_gpu (device->instance, &device->index))
    rlx_device_clear (device);
  return TRUE;
}

void
rlx_device_clear (RlxDevice *device)
{
  g_clear_pointer (&device->instance, rlx_vk_instance_unref);
}

static void
free_device_info (gpointer data)
{
  RlxDeviceInfo *info = data;
  g_free (info->id);
  g_free (info->name);
  g_free (info->kind);
  g_free (info->kernels);
  g_free (info);
}

GPtrArray *
rlx_list_devices (GError **error)
{
  RlxFeatures allowed = 0;
  if (!rlx_features_allowed (&allowed, error))
    return NULL;
  g_autoptr (RlxVkInstance) instance = rlx_vk_instance_new (NULL);
  guint best = G_MAXUINT;
  gboolean has_hardware = find_hardware_gpu (instance, &best);

  GPtrArray *devices = g_ptr_array_new_with_free_func (free_device_info);
  RlxDeviceInfo info = { g_strdup ("cpu"), rlx_cpu_name (), g_strdup ("cpu"),
                         g_strdup (rlx_cpu_kernels_name (allowed, 0)), !has_hardware };
  g_ptr_array_add (devices, g_memdup2 (&info, sizeof info));
  for (guint i = 0; instance && i < rlx_vk_gpu_count (instance); i++) {
    RlxGpuInfo gpu = rlx_vk_gpu_info (instance, i, allowed);
    info = (RlxDeviceInfo){ g_strdup_printf ("vulkan:%u", i), g_strdup (gpu.name),
                            g_strdup (gpu.kind), g_strdup (gpu.kernels), i == best };
    g_ptr_array_add (devices, g_memdup2 (&info, sizeof info));
  }
  return devices;
}

typedef struct {
  RlxRunner *runner;
  GHashTable *keys; /* every request that led here, since finding a GPU takes long */
  guint users;
} Shared;

static GMutex shared_lock;
static GSList *shared_runners;

static Shared *
find_shared (const char *key)
{
  for (GSList *link = shared_runners; link; link = link->next)
    if (g_hash_table_contains (((Shared *) link->data)->keys, key))
      return link->data;
  return NULL;
}

static Shared *
open_shared (const char *name, RlxFeatures allowed, guint threads, GError **error)
{
  g_auto (RlxDevice) device = { 0 };
  if (!rlx_device_find (&device, name, error))
    return NULL;
  g_autofree char *key = device.instance ? g_strdup_printf ("gpu %u %x", device.index, allowed)
                                         : g_strdup_printf ("threads %u %x", threads, allowed);
  Shared *shared = find_shared (key);
  if (shared)
    return shared;

  RlxVkOptions options = { .index = device.index, .allowed = allowed };
  RlxBackend *backend = device.instance ? rlx_vk_backend_new (device.instance, &options, error)
                                        : rlx_cpu_backend_new (allowed, 0, threads);
  if (!backend) {
    g_prefix_error (error, "device \"%s\" does not start; try device \"cpu\": ", name);
    return NULL;
  }
  shared = g_new0 (Shared, 1);
  shared->runner = rlx_runner_new (backend);
  shared->keys = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_hash_table_add (shared->keys, g_steal_pointer (&key));
  shared_runners = g_slist_prepend (shared_runners, shared);
  return shared;
}

RlxRunner *
rlx_device_acquire_runner (const RlxOptions *options, GError **error)
{
  const char *name = options->device ? options->device : "auto";
  guint threads = MIN (options->threads, RLX_MAX_THREADS);
  RlxFeatures allowed = 0;
  if (!rlx_features_allowed (&allowed, error))
    return NULL;

  RLX_LOCK (&shared_lock);
  g_autofree char *request = g_strdup_printf ("request %s %u %x", name, threads, allowed);
  Shared *shared = find_shared (request);
  if (!shared && !(shared = open_shared (name, allowed, threads, error)))
    return NULL;
  g_hash_table_add (shared->keys, g_steal_pointer (&request));
  shared->users++;
  return shared->runner;
}

void
rlx_device_release_runner (RlxRunner *runner)
{
  RLX_LOCK (&shared_lock);
  GSList *link = shared_runners;
  while (((Shared *) link->data)->runner != runner)
    link = link->next;
  Shared *shared = link->data;
  if (--shared->users)
    return;
  shared_runners = g_slist_delete_link (shared_runners, link);
  rlx_runner_free (runner);
  g_hash_table_unref (shared->keys);
  g_free (shared);
}
