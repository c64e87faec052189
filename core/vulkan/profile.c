#include "vulkan/profile.h"

struct RlxVkProfile {
  const RlxVkContext *context;
  VkQueryPool pool;
  guint count;
  RlxDispatchTime times[];
};

RlxVkProfile *
rlx_vk_profile_begin (const RlxVkContext *context, VkCommandBuffer commands, const GArray *passes,
                      GError **error)
{
  const RlxVkApi *vk = context->vk;
  VkQueryPoolCreateInfo info = { RLX_VK_TYPE (QUERY_POOL_CREATE_INFO),
                                 .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                 .queryCount = passes->len + 1 };
  VkQueryPool pool = VK_NULL_HANDLE;
  if (!context->gpu->timestamp_bits) {
    rlx_fail (error, RLX_ERROR_DEVICE, "this GPU has no timestamps to profile with");
    return NULL;
  }
  if (!RLX_VK_TRY (CreateQueryPool, context->device, &info, NULL, &pool))
    return NULL;

  RlxVkProfile *profile =
      g_malloc0 (sizeof (RlxVkProfile) + passes->len * sizeof (RlxDispatchTime));
  *profile = (RlxVkProfile){ context, pool, passes->len };
  for (guint i = 0; i < passes->len; i++) {
    const RlxVkPass *pass = &g_array_index (passes, RlxVkPass, i);
    char op[32];
    rlx_op_describe (pass->op, op, sizeof op);
    g_snprintf (profile->times[i].name, sizeof profile->times[i].name, "%s: %s %ux%ux%u", op,
                rlx_vk_shader_name (pass->variant.shader), pass->groups[0], pass->groups[1],
                pass->groups[2]);
  }
  vk->CmdResetQueryPool (commands, pool, 0, info.queryCount);
  vk->CmdWriteTimestamp (commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, pool, 0);
  return profile;
}

void
rlx_vk_profile_mark (const RlxVkProfile *profile, VkCommandBuffer commands, guint pass)
{
  profile->context->vk->CmdWriteTimestamp (commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                           profile->pool, pass + 1);
}

gboolean
rlx_vk_profile_read (RlxVkProfile *profile, GArray *times, GError **error)
{
  const RlxVkApi *vk = profile->context->vk;
  const RlxVkGpu *gpu = profile->context->gpu;
  g_autofree guint64 *stamps = g_new0 (guint64, profile->count + 1);
  if (!RLX_VK_TRY (GetQueryPoolResults, profile->context->device, profile->pool, 0,
                   profile->count + 1, (profile->count + 1) * sizeof *stamps, stamps,
                   sizeof *stamps, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT))
    return FALSE;
  for (guint i = 0; i < profile->count; i++) {
    guint64 ticks = (stamps[i + 1] - stamps[i]) & G_MAXUINT64 >> (64 - gpu->timestamp_bits);
    profile->times[i].ms = (double) ticks * gpu->properties.limits.timestampPeriod / 1e6;
  }
  g_array_append_vals (times, profile->times, profile->count);
  return TRUE;
}

void
rlx_vk_profile_free (RlxVkProfile *profile)
{
  if (!profile->context->queue->is_hung)
    profile->context->vk->DestroyQueryPool (profile->context->device, profile->pool, NULL);
  g_free (profile);
}
