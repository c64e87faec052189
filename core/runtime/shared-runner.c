/* A runner has two kinds of key in the registry: its device's, and that of each request that led to
 * it. The second kind saves listing the GPUs again, which is slow. */
#include "runtime/shared-runner.h"

#include "base/common.h"
#include "runtime/device.h"
#include "runtime/machine.h"
#include "runtime/variants.h"

typedef struct {
  const char *name;
  RlxFeatures allowed;
  guint threads;
  const RlxTunedModel *tuned;
  const gint *cancelled;
  const char *key;
} Request;

/* What a request has come to. */
typedef struct {
  RlxVariant variant;
  guint threads;
  const char *device, *gpus;
} Start;

static void
free_runner (RlxShared *shared)
{
  RlxSharedRunner *self = (RlxSharedRunner *) shared;
  rlx_runner_free (self->runner);
  g_free (self->device);
  g_free (self->gpus);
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
  const Start *start = data;
  RlxBackend *backend = rlx_variant_start (&start->variant, start->threads, error);
  if (!backend)
    return NULL;
  RlxSharedRunner *self = g_new (RlxSharedRunner, 1);
  *self = (RlxSharedRunner){ .shared = { .free = free_runner, .is_stale = is_lost, .users = 1 },
                             .runner = rlx_runner_new (backend),
                             .device = g_strdup (start->device),
                             .gpus = g_strdup (start->gpus) };
  return &self->shared;
}

static RlxShared *
choose_device (gpointer data, GError **error)
{
  const Request *request = data;
  g_auto (RlxDevice) device = { 0 };
  if (!rlx_device_find_tuned (&device, request->name, request->tuned, error))
    return NULL;

  g_autofree char *id = rlx_device_id (device.instance, device.index);
  g_autofree char *gpus = device.instance ? rlx_describe_gpus (device.instance) : NULL;
  const RlxChoice *choice = rlx_tuned_model_choice (request->tuned, id, gpus);
  Start start = { .variant = rlx_find_variant (device.instance, device.index, request->allowed,
                                               choice ? choice->kernels : NULL),
                  .threads = device.instance ? 0 : request->threads,
                  .device = id,
                  .gpus = gpus };
  g_autofree char *key =
      g_strdup_printf ("%s %u %x %s", id, start.threads, start.variant.allowed, start.variant.name);
  RlxShared *shared = rlx_registry_obtain (key, start_device, &start, request->cancelled, error);
  if (!shared)
    return NULL;
  /* The first reason stays, as other threads may be reading it. */
  if (g_datalist_id_replace_data (&((RlxSharedRunner *) shared)->reasons,
                                  g_quark_from_string (request->key), NULL, device.reason, g_free,
                                  NULL))
    device.reason = NULL;
  return shared;
}

static char *
key_of (const Request *request)
{
  const RlxTunedModel *tuned = request->tuned;
  GString *key = g_string_new ("request");
  for (guint i = 0; tuned && i < tuned->choices->len; i++) {
    const RlxChoice *choice = &g_array_index (tuned->choices, RlxChoice, i);
    g_string_append_printf (key, " %s %s", choice->device, choice->kernels);
  }
  g_string_append_printf (key, " (%s) %u %x %s", tuned ? tuned->gpus : "", request->threads,
                          request->allowed, request->name);
  return g_string_free (key, FALSE);
}

RlxSharedRunner *
rlx_shared_runner_obtain (const RlxOptions *options, const RlxTunedModel *tuned,
                          const gint *cancelled, GError **error)
{
  Request request = { .name = options->device ? options->device : "auto",
                      .threads = MIN (options->threads, RLX_MAX_THREADS),
                      .tuned = tuned,
                      .cancelled = cancelled };
  if (!rlx_features_allowed (&request.allowed, error))
    return NULL;

  g_autofree char *key = key_of (&request);
  request.key = key;
  RlxSharedRunner *self =
      (RlxSharedRunner *) rlx_registry_obtain (key, choose_device, &request, cancelled, error);
  if (self && options->notice) {
    g_autofree char *message =
        g_strdup_printf ("chose %s, as %s", rlx_runner_device (self->runner),
                         (const char *) g_datalist_get_data (&self->reasons, key));
    options->notice (FALSE, message, options->notice_data);
  }
  return self;
}
