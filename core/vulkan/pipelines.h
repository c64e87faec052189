/* A device's compute pipelines, compiled on first use and cached on disk. They share one layout.
 * Any thread may get one. */
#pragma once

#include "shaders/interface.h"
#include "vulkan/context.h"

#define RLX_VK_PUSH_BYTES 128

typedef enum {
  RLX_SHADER_EMBED,
  RLX_SHADER_NORM,
  RLX_SHADER_LINEAR_ROWS,
  RLX_SHADER_LINEAR_TILES,
  RLX_SHADER_ATTENTION,
  RLX_SHADER_RWKV7,
  RLX_SHADER_POOL,
  RLX_SHADER_FEATURES,
  RLX_SHADER_TIME_NORM,
  RLX_SHADER_ATTENTION_CACHED,
  RLX_SHADER_ROPE,
  RLX_SHADER_GLA,
  RLX_SHADER_GLA_GATE,
  RLX_SHADER_SAMPLE,
  RLX_SHADER_DEPTHWISE,
  RLX_SHADER_KEEP,
  RLX_SHADER_SCORES,
  RLX_SHADER_ATTENTION_JOIN,
  RLX_SHADER_ATTENTION_DIRECT,
  RLX_SHADER_LINEAR_DIRECT,
  RLX_SHADER_LINEAR_DIRECT_F16,
  RLX_SHADER_NORM_DIRECT,
  RLX_SHADER_RWKV7_DIRECT,
  RLX_SHADER_RWKV7_GATE,
  RLX_SHADER_LINEAR_COOPMAT,
  RLX_SHADER_LINEAR_COOPMAT_LARGE,
  RLX_SHADER_LINEAR_COOPMAT_INT8,
  RLX_SHADER_LINEAR_DOT,
  RLX_SHADER_ATTENTION_COOPMAT,
  RLX_SHADER_LINEAR_DIRECT_DOT,
  RLX_SHADER_ATTENTION_COOPMAT2,
} RlxShader;

/* A shader and its specialisation constants. */
typedef struct {
  RlxShader shader;
  guint32 constants[RLX_VK_SPECS];
} RlxVkVariant;

typedef struct {
  const RlxVkContext *context;
  VkDescriptorSetLayout set_layout;
  VkPipelineLayout layout;
  VkPipelineCache cache;
  gsize saved_size;
  GMutex lock; /* of the array, and not held while compiling */
  GArray *compiled;
} RlxVkPipelines;

const char *rlx_vk_shader_name (RlxShader shader);
/* Its shader's name, and then its constants in the order of RLX_VK_SPEC_*. */
char *rlx_vk_variant_describe (const RlxVkVariant *variant);

/* Clear them even if this fails. */
gboolean rlx_vk_pipelines_init (RlxVkPipelines *pipelines, const RlxVkContext *context,
                                GError **error);
/* Also saves the cache. */
void rlx_vk_pipelines_clear (RlxVkPipelines *pipelines);

VkPipeline rlx_vk_pipelines_get (RlxVkPipelines *pipelines, const RlxVkVariant *variant,
                                 GError **error);
