#include "runtime/runners.h"

#include "base/common.h"
#include "cpu/cpu.h"
#include "runtime/device.h"

typedef struct {
  RlxRunner *runner;
  char *key;
  GHashTable *requests; /* each that led here, with why, since finding a GPU takes long */
  guint users;
} Shared;

static GMutex shared_lock;
static GSList *shared_runners;

static Shared *
find_shared (const char *key)
{
  for (GSList *link = shared_runners; link; link = link->next) {
    Shared *shared = link->data;
    if ((g_str_equal (shared->key, key) || g_hash_table_contains (shared->requests, key))
        && !rlx_runner_is_lost (shared->runner))
      return shared;
  }
  return NULL;
}

static Shared *
open_shared (RlxDevice device, RlxFeatures allowed, guint threads, GError **error)
{
  g_autofree char *key = device.instance ? g_strdup_printf ("gpu %u %x", device.index, allowed)
                                         : g_strdup_printf ("threads %u %x", threads, allowed);
  Shared *shared = find_shared (key);
  if (shared)
    return shared;

  RlxVkOptions options = { .index = device.index, .allowed = allowed };
  RlxBackend *backend = device.instance ? rlx_vk_backend_new (device.instance, &options, error)
                                        : rlx_cpu_backend_new (allowed, 0, threads);
  if (!backend) {
    g_prefix_error (error, "vulkan:%u does not start: ", device.index);
    return NULL;
  }
  shared = g_new (Shared, 1);
  *shared = (Shared){ rlx_runner_new (backend), g_steal_pointer (&key),
                      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free), 0 };
  shared_runners = g_slist_prepend (shared_runners, shared);
  return shared;
}

static RlxRunner *
acquire (const char *name, RlxFeatures allowed, guint threads, char **reason, GError **error)
{
  RLX_LOCK (&shared_lock);
  g_autofree char *request = g_strdup_printf ("request %s %u %x", name, threads, allowed);
  Shared *shared = find_shared (request);
  if (!shared) {
    g_auto (RlxDevice) device = { 0 };
    if (!rlx_device_find (&device, name, error)
        || !(shared = open_shared (device, allowed, threads, error)))
      return NULL;
    g_hash_table_insert (shared->requests, g_strdup (request), g_steal_pointer (&device.reason));
  }
  *reason = g_strdup (g_hash_table_lookup (shared->requests, request));
  shared->users++;
  return shared->runner;
}

RlxRunner *
rlx_runners_acquire (const RlxOptions *options, GError **error)
{
  RlxFeatures allowed = 0;
  g_autofree char *reason = NULL;
  RlxRunner *runner = rlx_features_allowed (&allowed, error)
                          ? acquire (options->device ? options->device : "auto", allowed,
                                     MIN (options->threads, RLX_MAX_THREADS), &reason, error)
                          : NULL;
  if (runner && options->notice) {
    g_autofree char *message =
        g_strdup_printf ("chose %s, as %s", rlx_runner_device (runner), reason);
    options->notice (FALSE, message, options->notice_data);
  }
  return runner;
}

void
rlx_runners_release (RlxRunner *runner)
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
  g_hash_table_unref (shared->requests);
  g_free (shared->key);
  g_free (shared);
}
