#include "vulkan/program.h"

#define BATCH_TOKENS 2048

static gboolean
is_lost (const RlxBackend *parent)
{
  return ((const RlxVkBackend *) parent)->context.queue->is_lost;
}

static void
free_backend (RlxBackend *parent)
{
  RlxVkBackend *backend = (RlxVkBackend *) parent;
  rlx_vk_pipelines_clear (&backend->pipelines);
  rlx_vk_context_close (&backend->context);
  g_free (parent->name);
  g_free (backend);
}

static gboolean
start (RlxVkBackend *backend, RlxVkInstance *instance, const RlxVkOptions *options, GError **error)
{
  if (!rlx_vk_context_open (&backend->context, instance, options, error))
    return FALSE;
  return rlx_vk_pipelines_init (&backend->pipelines, &backend->context, error);
}

RlxBackend *
rlx_vk_backend_new (RlxVkInstance *instance, const RlxVkOptions *options, GError **error)
{
  RlxVkBackend *backend = g_new0 (RlxVkBackend, 1);
  RlxGpuInfo gpu = rlx_vk_gpu_info (instance, options->index, options->allowed);
  backend->parent = (RlxBackend){
    .name = g_strdup_printf ("vulkan:%u (%s)", options->index, gpu.name),
    .best_format = RLX_F16,
    .has_own_memory = g_str_equal (gpu.kind, "discrete"),
    .batch_tokens = BATCH_TOKENS,
    .load = rlx_vk_program_load,
    .warm_up = rlx_vk_program_warm_up,
    .make_room = rlx_vk_program_make_room,
    .run = rlx_vk_program_run,
    .copy_slot = rlx_vk_program_copy_slot,
    .is_lost = is_lost,
    .unload = rlx_vk_program_unload,
    .free = free_backend,
  };
  if (!start (backend, instance, options, error)) {
    free_backend (&backend->parent);
    return NULL;
  }
  return &backend->parent;
}
