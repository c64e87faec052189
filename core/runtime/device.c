#include "runtime/device.h"

#include <string.h>

#include "base/common.h"
#include "cpu/cpu.h"
#include "rlx.h"
#include "runtime/machine.h"

/* Integrated GPUs with fewer exist only to drive a display. */
#define LEAST_UNITS 6

/* Why a GPU can be expected to beat the CPU beside it, or NULL. docs/devices.md has the rule. */
static const char *
find_merit (RlxGpuInfo gpu)
{
  if (!gpu.rank)
    return NULL;
  if (g_str_equal (gpu.kind, "discrete"))
    return "it is a discrete GPU";
  if (gpu.has_matrices)
    return "it has matrix units";
  if (gpu.units >= LEAST_UNITS)
    return "it has " G_STRINGIFY (LEAST_UNITS) " or more compute units";
  return NULL;
}

/* The first GPU of the highest rank. */
static gboolean
find_best_gpu (const RlxVkInstance *instance, gboolean needs_merit, guint *index)
{
  guint least_rank = 0;
  for (guint i = 0; instance && i < rlx_vk_gpu_count (instance); i++) {
    RlxGpuInfo gpu = rlx_vk_gpu_info (instance, i, 0);
    if (gpu.rank >= least_rank && (!needs_merit || find_merit (gpu))) {
      *index = i;
      least_rank = gpu.rank + 1;
    }
  }
  return least_rank > 0;
}

gboolean
rlx_device_guess_gpu (const RlxVkInstance *instance, guint *index)
{
  return find_best_gpu (instance, TRUE, index);
}

static gboolean
parse_gpu_index (const char *name, guint64 *index)
{
  return g_str_has_prefix (name, "vulkan:")
         && g_ascii_string_to_unsigned (name + strlen ("vulkan:"), 10, 0, G_MAXUINT, index, NULL);
}

/* Takes the instance if the winner is a GPU. */
static gboolean
follow_tuning (RlxDevice *device, RlxVkInstance **instance, const RlxTunedModel *tuned)
{
  g_autofree char *gpus = rlx_describe_gpus (*instance);
  if (!g_str_equal (gpus, tuned->gpus))
    return FALSE;
  const char *winner = g_array_index (tuned->choices, RlxChoice, 0).device;
  guint64 index = 0;
  if (parse_gpu_index (winner, &index) && *instance && index < rlx_vk_gpu_count (*instance)) {
    device->instance = g_steal_pointer (instance);
    device->index = index;
  } else if (!g_str_equal (winner, "cpu")) {
    return FALSE;
  }
  device->reason = g_strdup ("\"rlx tune\" found it fastest");
  return TRUE;
}

static char *
explain_cpu (const RlxVkInstance *instance)
{
  guint index = 0;
  if (!find_best_gpu (instance, FALSE, &index))
    return g_strdup ("no GPU offers Vulkan 1.1");
  RlxGpuInfo gpu = rlx_vk_gpu_info (instance, index, 0);
  return g_strdup_printf ("vulkan:%u (%s) is %s", index, gpu.name,
                          gpu.rank ? "a small GPU, likely slower; \"rlx tune\" compares the two"
                                   : "software, and slower");
}

static gboolean
find_fastest (RlxDevice *device, const RlxTunedModel *tuned, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autoptr (RlxVkInstance) instance = rlx_vk_instance_new (&cause);
  if (cause && cause->code != RLX_ERROR_NOT_FOUND)
    return rlx_fail (error, RLX_ERROR_DEVICE, "Vulkan does not start: %s", cause->message);
  if (tuned && follow_tuning (device, &instance, tuned))
    return TRUE;
  if (!rlx_device_guess_gpu (instance, &device->index)) {
    device->reason = cause ? g_strdup (cause->message) : explain_cpu (instance);
    return TRUE;
  }
  device->reason = g_strdup (find_merit (rlx_vk_gpu_info (instance, device->index, 0)));
  device->instance = g_steal_pointer (&instance);
  return TRUE;
}

static gboolean
find_named_gpu (RlxDevice *device, const char *name, GError **error)
{
  guint64 index = 0;
  gboolean any = g_str_equal (name, "vulkan");
  if (!any && !parse_gpu_index (name, &index))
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
  if (any)
    find_best_gpu (device->instance, FALSE, &device->index);
  return TRUE;
}

gboolean
rlx_device_find_tuned (RlxDevice *device, const char *name, const RlxTunedModel *tuned,
                       GError **error)
{
  *device = (RlxDevice){ 0 };
  if (g_str_equal (name, "auto"))
    return find_fastest (device, tuned, error);
  device->reason = g_strdup ("it was asked for");
  if (g_str_equal (name, "cpu"))
    return TRUE;
  return find_named_gpu (device, name, error);
}

gboolean
rlx_device_find (RlxDevice *device, const char *name, GError **error)
{
  return rlx_device_find_tuned (device, name, NULL, error);
}

void
rlx_device_clear (RlxDevice *device)
{
  g_clear_pointer (&device->instance, rlx_vk_instance_unref);
  g_clear_pointer (&device->reason, g_free);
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
  g_return_val_if_fail (error == NULL || *error == NULL, NULL);
  RlxFeatures allowed = 0;
  if (!rlx_features_allowed (&allowed, error))
    return NULL;
  g_autoptr (RlxVkInstance) instance = rlx_vk_instance_new (NULL);
  guint best = G_MAXUINT;
  gboolean prefers_gpu = rlx_device_guess_gpu (instance, &best);

  GPtrArray *devices = g_ptr_array_new_with_free_func (free_device_info);
  RlxDeviceInfo info = { g_strdup ("cpu"), rlx_cpu_name (), g_strdup ("cpu"),
                         g_strdup (rlx_cpu_kernels_name (allowed, 0)), !prefers_gpu };
  g_ptr_array_add (devices, g_memdup2 (&info, sizeof info));
  for (guint i = 0; instance && i < rlx_vk_gpu_count (instance); i++) {
    RlxGpuInfo gpu = rlx_vk_gpu_info (instance, i, allowed);
    info = (RlxDeviceInfo){ g_strdup_printf ("vulkan:%u", i), g_strdup (gpu.name),
                            g_strdup (gpu.kind), g_strdup (gpu.kernels), i == best };
    g_ptr_array_add (devices, g_memdup2 (&info, sizeof info));
  }
  return devices;
}
