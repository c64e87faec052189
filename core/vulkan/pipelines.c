#include "vulkan/pipelines.h"

#include <string.h>

#include "config.h"

#include "shaders/attention-cached.spv.h"
#include "shaders/attention-direct.spv.h"
#include "shaders/attention-join.spv.h"
#include "shaders/attention.spv.h"
#include "shaders/depthwise.spv.h"
#include "shaders/embed.spv.h"
#include "shaders/features.spv.h"
#include "shaders/gla-gate.spv.h"
#include "shaders/gla.spv.h"
#include "shaders/keep.spv.h"
#include "shaders/linear-direct-f16.spv.h"
#include "shaders/linear-direct.spv.h"
#include "shaders/linear-rows.spv.h"
#include "shaders/linear-tiles.spv.h"
#include "shaders/norm-direct.spv.h"
#include "shaders/norm.spv.h"
#include "shaders/pool.spv.h"
#include "shaders/rope.spv.h"
#include "shaders/rwkv7-direct.spv.h"
#include "shaders/rwkv7-gate.spv.h"
#include "shaders/rwkv7.spv.h"
#include "shaders/sample.spv.h"
#include "shaders/scores.spv.h"
#include "shaders/time-norm.spv.h"
#if RLX_HAS_COOPMAT
#include "shaders/attention-coopmat.spv.h"
#include "shaders/linear-coopmat-int8.spv.h"
#include "shaders/linear-coopmat-large.spv.h"
#include "shaders/linear-coopmat.spv.h"
#include "shaders/linear-direct-dot.spv.h"
#include "shaders/linear-dot.spv.h"
#endif
#if RLX_HAS_COOPMAT2
#include "shaders/attention-coopmat2.spv.h"
#endif

#define CODE(words, name)                                                                          \
  {                                                                                                \
    words, sizeof (words), name                                                                    \
  }

static const struct {
  const guint32 *words;
  gsize size;
  const char *name;
} shader_code[] = {
  [RLX_SHADER_EMBED] = CODE (embed_spv, "embed"),
  [RLX_SHADER_NORM] = CODE (norm_spv, "norm"),
  [RLX_SHADER_LINEAR_ROWS] = CODE (linear_rows_spv, "linear-rows"),
  [RLX_SHADER_LINEAR_TILES] = CODE (linear_tiles_spv, "linear-tiles"),
  [RLX_SHADER_ATTENTION] = CODE (attention_spv, "attention"),
  [RLX_SHADER_RWKV7] = CODE (rwkv7_spv, "rwkv7"),
  [RLX_SHADER_POOL] = CODE (pool_spv, "pool"),
  [RLX_SHADER_FEATURES] = CODE (features_spv, "features"),
  [RLX_SHADER_TIME_NORM] = CODE (time_norm_spv, "time-norm"),
  [RLX_SHADER_ATTENTION_CACHED] = CODE (attention_cached_spv, "attention-cached"),
  [RLX_SHADER_ROPE] = CODE (rope_spv, "rope"),
  [RLX_SHADER_GLA] = CODE (gla_spv, "gla"),
  [RLX_SHADER_GLA_GATE] = CODE (gla_gate_spv, "gla-gate"),
  [RLX_SHADER_SAMPLE] = CODE (sample_spv, "sample"),
  [RLX_SHADER_DEPTHWISE] = CODE (depthwise_spv, "depthwise"),
  [RLX_SHADER_KEEP] = CODE (keep_spv, "keep"),
  [RLX_SHADER_SCORES] = CODE (scores_spv, "scores"),
  [RLX_SHADER_ATTENTION_JOIN] = CODE (attention_join_spv, "attention-join"),
  [RLX_SHADER_ATTENTION_DIRECT] = CODE (attention_direct_spv, "attention-direct"),
  [RLX_SHADER_LINEAR_DIRECT] = CODE (linear_direct_spv, "linear-direct"),
  [RLX_SHADER_LINEAR_DIRECT_F16] = CODE (linear_direct_f16_spv, "linear-direct-f16"),
  [RLX_SHADER_NORM_DIRECT] = CODE (norm_direct_spv, "norm-direct"),
  [RLX_SHADER_RWKV7_DIRECT] = CODE (rwkv7_direct_spv, "rwkv7-direct"),
  [RLX_SHADER_RWKV7_GATE] = CODE (rwkv7_gate_spv, "rwkv7-gate"),
#if RLX_HAS_COOPMAT
  [RLX_SHADER_LINEAR_COOPMAT] = CODE (linear_coopmat_spv, "linear-coopmat"),
  [RLX_SHADER_LINEAR_COOPMAT_LARGE] = CODE (linear_coopmat_large_spv, "linear-coopmat-large"),
  [RLX_SHADER_LINEAR_COOPMAT_INT8] = CODE (linear_coopmat_int8_spv, "linear-coopmat-int8"),
  [RLX_SHADER_LINEAR_DOT] = CODE (linear_dot_spv, "linear-dot"),
  [RLX_SHADER_ATTENTION_COOPMAT] = CODE (attention_coopmat_spv, "attention-coopmat"),
  [RLX_SHADER_LINEAR_DIRECT_DOT] = CODE (linear_direct_dot_spv, "linear-direct-dot"),
#endif
#if RLX_HAS_COOPMAT2
  [RLX_SHADER_ATTENTION_COOPMAT2] = CODE (attention_coopmat2_spv, "attention-coopmat2"),
#endif
};

const char *
rlx_vk_shader_name (RlxShader shader)
{
  return shader_code[shader].name;
}

char *
rlx_vk_variant_describe (const RlxVkVariant *variant)
{
  GString *text = g_string_new (rlx_vk_shader_name (variant->shader));
  for (guint i = 0; i < RLX_VK_SPECS; i++)
    g_string_append_printf (text, " %d", (int) variant->constants[i]);
  return g_string_free (text, FALSE);
}

typedef struct {
  RlxVkVariant variant;
  VkPipeline pipeline;
} Compiled;

static char *
cache_path (const RlxVkContext *context)
{
  const VkPhysicalDeviceProperties *properties = &context->gpu->properties;
  g_autofree char *driver =
      g_compute_checksum_for_data (G_CHECKSUM_MD5, properties->pipelineCacheUUID, VK_UUID_SIZE);
  return g_strdup_printf ("%s/rlx/pipelines-%x-%s", g_get_user_cache_dir (), properties->deviceID,
                          driver);
}

/* Drivers trust their cache's contents, so the file opens with a checksum of the rest. */
#define CHECKSUM_LENGTH 32

static gboolean
open_cache (RlxVkPipelines *pipelines, GError **error)
{
  const RlxVkApi *vk = pipelines->context->vk;
  g_autofree char *path = cache_path (pipelines->context);
  g_autofree char *contents = NULL;
  gsize size = 0;
  VkPipelineCacheCreateInfo info = { RLX_VK_TYPE (PIPELINE_CACHE_CREATE_INFO) };

  if (g_file_get_contents (path, &contents, &size, NULL) && size > CHECKSUM_LENGTH) {
    g_autofree char *checksum = g_compute_checksum_for_data (
        G_CHECKSUM_MD5, (guchar *) contents + CHECKSUM_LENGTH, size - CHECKSUM_LENGTH);
    if (!memcmp (contents, checksum, CHECKSUM_LENGTH)) {
      info.pInitialData = contents + CHECKSUM_LENGTH;
      info.initialDataSize = pipelines->saved_size = size - CHECKSUM_LENGTH;
    }
  }
  return RLX_VK_TRY (CreatePipelineCache, pipelines->context->device, &info, NULL,
                     &pipelines->cache);
}

/* A cache that cannot be written costs only time, so nothing here is an error. */
static void
save_cache (const RlxVkPipelines *pipelines)
{
  const RlxVkContext *context = pipelines->context;
  size_t size = 0;
  if (context->vk->GetPipelineCacheData (context->device, pipelines->cache, &size, NULL)
          != VK_SUCCESS
      || size == pipelines->saved_size)
    return;
  g_autofree char *contents = g_malloc (CHECKSUM_LENGTH + size);
  if (context->vk->GetPipelineCacheData (context->device, pipelines->cache, &size,
                                         contents + CHECKSUM_LENGTH)
      != VK_SUCCESS)
    return;

  g_autofree char *checksum =
      g_compute_checksum_for_data (G_CHECKSUM_MD5, (guchar *) contents + CHECKSUM_LENGTH, size);
  g_autofree char *path = cache_path (context);
  g_autofree char *folder = g_path_get_dirname (path);
  memcpy (contents, checksum, CHECKSUM_LENGTH);
  g_mkdir_with_parents (folder, 0700);
  g_file_set_contents (path, contents, (gssize) (CHECKSUM_LENGTH + size), NULL);
}

gboolean
rlx_vk_pipelines_init (RlxVkPipelines *pipelines, const RlxVkContext *context, GError **error)
{
  const RlxVkApi *vk = context->vk;
  *pipelines = (RlxVkPipelines){ .context = context,
                                 .compiled = g_array_new (FALSE, FALSE, sizeof (Compiled)) };
  g_mutex_init (&pipelines->lock);

  VkDescriptorSetLayoutBinding bindings[RLX_VK_BINDINGS];
  for (guint i = 0; i < RLX_VK_BINDINGS; i++)
    bindings[i] = (VkDescriptorSetLayoutBinding){ i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                  VK_SHADER_STAGE_COMPUTE_BIT, NULL };
  VkDescriptorSetLayoutCreateInfo set = { RLX_VK_TYPE (DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
                                          .bindingCount = RLX_VK_BINDINGS, .pBindings = bindings };
  VkPushConstantRange push = { VK_SHADER_STAGE_COMPUTE_BIT, 0, RLX_VK_PUSH_BYTES };
  VkPipelineLayoutCreateInfo layout = { RLX_VK_TYPE (PIPELINE_LAYOUT_CREATE_INFO),
                                        .setLayoutCount = 1, .pSetLayouts = &pipelines->set_layout,
                                        .pushConstantRangeCount = 1, .pPushConstantRanges = &push };
  if (!RLX_VK_TRY (CreateDescriptorSetLayout, context->device, &set, NULL, &pipelines->set_layout))
    return FALSE;
  if (!RLX_VK_TRY (CreatePipelineLayout, context->device, &layout, NULL, &pipelines->layout))
    return FALSE;
  return open_cache (pipelines, error);
}

static void
destroy_objects (const RlxVkPipelines *pipelines)
{
  const RlxVkContext *context = pipelines->context;
  for (guint i = 0; i < pipelines->compiled->len; i++)
    context->vk->DestroyPipeline (context->device,
                                  g_array_index (pipelines->compiled, Compiled, i).pipeline, NULL);
  context->vk->DestroyPipelineCache (context->device, pipelines->cache, NULL);
  context->vk->DestroyPipelineLayout (context->device, pipelines->layout, NULL);
  context->vk->DestroyDescriptorSetLayout (context->device, pipelines->set_layout, NULL);
}

void
rlx_vk_pipelines_clear (RlxVkPipelines *pipelines)
{
  const RlxVkContext *context = pipelines->context;
  if (!context)
    return;
  if (pipelines->compiled->len && !context->queue->is_lost)
    save_cache (pipelines);
  if (!context->queue->is_hung)
    destroy_objects (pipelines);
  g_array_unref (pipelines->compiled);
  g_mutex_clear (&pipelines->lock);
}

static gboolean
compile (const RlxVkPipelines *pipelines, Compiled *compiled, GError **error)
{
  const RlxVkContext *context = pipelines->context;
  const RlxVkApi *vk = context->vk;
  const RlxVkVariant *variant = &compiled->variant;
  g_autofree char *description = rlx_vk_variant_describe (variant);
  g_debug ("compiling %s", description);

  VkSpecializationMapEntry entries[RLX_VK_SPECS];
  for (guint i = 0; i < RLX_VK_SPECS; i++)
    entries[i] = (VkSpecializationMapEntry){ i, i * sizeof (guint32), sizeof (guint32) };
  VkSpecializationInfo constants = { RLX_VK_SPECS, entries, sizeof variant->constants,
                                     variant->constants };
  VkComputePipelineCreateInfo info = {
    RLX_VK_TYPE (COMPUTE_PIPELINE_CREATE_INFO),
    .flags = VK_PIPELINE_CREATE_DISPATCH_BASE,
    .stage = { RLX_VK_TYPE (PIPELINE_SHADER_STAGE_CREATE_INFO),
               .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main",
               .pSpecializationInfo = &constants },
    .layout = pipelines->layout,
  };
#if RLX_HAS_COOPMAT
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups = {
    RLX_VK_TYPE (PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO),
    .requiredSubgroupSize = context->gpu->matrix.subgroup_size
  };
  if (variant->constants[RLX_VK_SPEC_LANES]) {
    info.stage.pNext = &subgroups;
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
#endif

  VkShaderModuleCreateInfo code = { RLX_VK_TYPE (SHADER_MODULE_CREATE_INFO),
                                    .codeSize = shader_code[variant->shader].size,
                                    .pCode = shader_code[variant->shader].words };
  if (!RLX_VK_TRY (CreateShaderModule, context->device, &code, NULL, &info.stage.module))
    return FALSE;
  gboolean done = RLX_VK_TRY (CreateComputePipelines, context->device, pipelines->cache, 1, &info,
                              NULL, &compiled->pipeline);
  vk->DestroyShaderModule (context->device, info.stage.module, NULL);
  return done;
}

static VkPipeline
find_compiled (RlxVkPipelines *pipelines, const RlxVkVariant *variant)
{
  RLX_LOCK (&pipelines->lock);
  for (guint i = 0; i < pipelines->compiled->len; i++) {
    const Compiled *known = &g_array_index (pipelines->compiled, Compiled, i);
    if (!memcmp (&known->variant, variant, sizeof *variant))
      return known->pipeline;
  }
  return VK_NULL_HANDLE;
}

VkPipeline
rlx_vk_pipelines_get (RlxVkPipelines *pipelines, const RlxVkVariant *variant, GError **error)
{
  Compiled compiled = { *variant, find_compiled (pipelines, variant) };
  if (compiled.pipeline)
    return compiled.pipeline;
  if (!compile (pipelines, &compiled, error))
    return VK_NULL_HANDLE;
  RLX_LOCK (&pipelines->lock);
  g_array_append_val (pipelines->compiled, compiled);
  return compiled.pipeline;
}
