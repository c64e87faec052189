/* A runner has two kinds of key in the registry: its device's, and that of each request that led to
 * it. The second kind saves listing the GPUs again, which is slow. */
#include "runtime/shared-runner.h"

#include "base/common.h"
#include "cpu/cpu.h"
#include "runtime/device.h"

typedef struct {
  const char *name;
  RlxFeatures allowed;
  guint threads;
  const gint *cancelled;
  const RlxDevice *device; /* once it is found */
} Request;

static void
free_runner (RlxShared *shared)
{
  RlxSharedRunner *self = (RlxSharedRunner *) shared;
  rlx_runner_free (self->runner);
  g_datalist_clear (&self->reasons);
  g_free (self);
}

static gboolean
is_lost (const RlxShared *shared)
{
  return rlx_runner_is_lost (((const RlxSharedRunner *) shared)->runner);
}

static RlxShared *
start_device (gpointer data, GError **error)
{
  const Request *request = data;
  const RlxDevice *device = request->device;
  RlxVkOptions options = { .index = device->index, .allowed = request->allowed };
  RlxBackend *backend = device->instance
                            ? rlx_vk_backend_new (device->instance, &options, error)
                            : rlx_cpu_backend_new (request->allowed, 0, request->threads);
  if (!backend) {
    g_prefix_error (error, "vulkan:%u does not start: ", device->index);
    return NULL;
  }
  RlxSharedRunner *self = g_new (RlxSharedRunner, 1);
  *self = (RlxSharedRunner){ .shared = { .free = free_runner, .is_stale = is_lost, .users = 1 },
                             .runner = rlx_runner_new (backend) };
  return &self->shared;
}

static RlxShared *
choose_device (gpointer data, GError **error)
{
  Request request = *(const Request *) data;
  g_auto (RlxDevice) device = { 0 };
  if (!rlx_device_find (&device, request.name, error))
    return NULL;

  request.device = &device;
  g_autofree char *key = device.instance
                             ? g_strdup_printf ("gpu %u %x", device.index, request.allowed)
                             : g_strdup_printf ("cpu %u %x", request.threads, request.allowed);
  RlxShared *shared = rlx_registry_obtain (key, start_device, &request, request.cancelled, error);
  if (!shared)
    return NULL;
  /* The first reason stays, as other threads may be reading it. */
  if (g_datalist_id_replace_data (&((RlxSharedRunner *) shared)->reasons,
                                  g_quark_from_string (request.name), NULL, device.reason, g_free,
                                  NULL))
    device.reason = NULL;
  return shared;
}

RlxSharedRunner *
rlx_shared_runner_obtain (const RlxOptions *options, const gint *cancelled, GError **error)
{
  Request request = { .name = options->device ? options->device : "auto",
                      .threads = MIN (options->threads, RLX_MAX_THREADS),
                      .cancelled = cancelled };
  if (!rlx_features_allowed (&request.allowed, error))
    return NULL;

  g_autofree char *key =
      g_strdup_printf ("request %u %x %s", request.threads, request.allowed, request.name);
  RlxSharedRunner *self =
      (RlxSharedRunner *) rlx_registry_obtain (key, choose_device, &request, cancelled, error);
  if (self && options->notice) {
    g_autofree char *message =
        g_strdup_printf ("chose %s, as %s", rlx_runner_device (self->runner),
                         (const char *) g_datalist_get_data (&self->reasons, request.name));
    options->notice (FALSE, message, options->notice_data);
  }
  return self;
}
