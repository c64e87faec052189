#include "vulkan/recording.h"

#include "vulkan/profile.h"

struct RlxVkRecording {
  const RlxVkContext *context;
  GArray *submits;       /* VkCommandBuffer */
  guint64 most_work;     /* the queue's limit for a submit when this was recorded */
  guint64 last_work;     /* the work in the last submit so far */
  VkDescriptorSet bound; /* in the last submit */
  RlxVkProfile *profile; /* NULL unless its dispatches are timed */
};

static VkCommandBuffer *
last_submit (const RlxVkRecording *recording)
{
  return &g_array_index (recording->submits, VkCommandBuffer, recording->submits->len - 1);
}

static gboolean
begin_submit (RlxVkRecording *recording, GError **error)
{
  if (recording->submits->len) {
    if (!rlx_vk_commands_end (recording->context, *last_submit (recording), error))
      return FALSE;
  }
  g_array_set_size (recording->submits, recording->submits->len + 1);
  recording->last_work = 0;
  recording->bound = VK_NULL_HANDLE;
  return rlx_vk_commands_begin (recording->context, last_submit (recording), error);
}

/* Some of a pass's workgroups. */
typedef struct {
  guint first[3], count[3];
} Slice;

static gboolean
add_slice (RlxVkRecording *recording, const RlxVkRecordingParameters *parameters, guint index,
           const Slice *slice, guint64 work, GError **error)
{
  const RlxVkApi *vk = recording->context->vk;
  const RlxVkPass *pass = &g_array_index (parameters->passes, RlxVkPass, index);
  VkPipelineLayout layout = parameters->pipelines->layout;
  VkPipeline pipeline = rlx_vk_pipelines_get (parameters->pipelines, &pass->variant, error);
  if (!pipeline)
    return FALSE;
  if (recording->last_work && recording->last_work + work > recording->most_work) {
    if (!begin_submit (recording, error))
      return FALSE;
  }

  VkCommandBuffer commands = *last_submit (recording);
  if (recording->bound)
    rlx_vk_commands_barrier (recording->context, commands);
  vk->CmdBindPipeline (commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  if (recording->bound != parameters->sets[index])
    vk->CmdBindDescriptorSets (commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1,
                               &parameters->sets[index], 0, NULL);
  vk->CmdPushConstants (commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof pass->push,
                        &pass->push);
  vk->CmdDispatchBase (commands, slice->first[0], slice->first[1], slice->first[2], slice->count[0],
                       slice->count[1], slice->count[2]);
  recording->bound = parameters->sets[index];
  recording->last_work += work;
  return TRUE;
}

/* A pass too long for any submit is cut along its grid's longest side. */
static gboolean
add_pass (RlxVkRecording *recording, const RlxVkRecordingParameters *parameters, guint index,
          GError **error)
{
  const RlxVkPass *pass = &g_array_index (parameters->passes, RlxVkPass, index);
  const guint *groups = pass->groups;
  /* With the size of shared memory that a driver reports, this gives what a recording needs. */
  g_autofree char *description = rlx_vk_variant_describe (&pass->variant);
  g_debug ("dispatching %u workgroups of %s", groups[0] * groups[1] * groups[2], description);

  guint side = groups[1] > groups[0];
  if (groups[2] > groups[side])
    side = 2;
  guint64 layer_work = pass->work / groups[side] + 1;
  guint length = CLAMP (recording->most_work / layer_work, 1, groups[side]);

  for (Slice slice = { { 0 }, { groups[0], groups[1], groups[2] } };
       slice.first[side] < groups[side]; slice.first[side] += length) {
    slice.count[side] = MIN (length, groups[side] - slice.first[side]);
    if (!add_slice (recording, parameters, index, &slice, layer_work * slice.count[side], error))
      return FALSE;
  }
  if (recording->profile)
    rlx_vk_profile_mark (recording->profile, *last_submit (recording), index);
  return TRUE;
}

RlxVkRecording *
rlx_vk_recording_new (const RlxVkRecordingParameters *parameters, GError **error)
{
  const RlxVkContext *context = parameters->pipelines->context;
  g_autoptr (RlxVkRecording) recording = g_new (RlxVkRecording, 1);
  *recording = (RlxVkRecording){ .context = context,
                                 .submits = g_array_new (FALSE, TRUE, sizeof (VkCommandBuffer)),
                                 .most_work = context->queue->submit_work };
  if (!begin_submit (recording, error))
    return NULL;
  if (parameters->is_timed) {
    recording->profile =
        rlx_vk_profile_begin (context, *last_submit (recording), parameters->passes, error);
    if (!recording->profile)
      return NULL;
  }
  for (guint i = 0; i < parameters->passes->len; i++)
    if (!add_pass (recording, parameters, i, error))
      return NULL;
  if (!rlx_vk_commands_end (context, *last_submit (recording), error))
    return NULL;
  g_debug ("recorded %u dispatches", parameters->passes->len);
  return g_steal_pointer (&recording);
}

void
rlx_vk_recording_free (RlxVkRecording *recording)
{
  for (guint i = 0; i < recording->submits->len; i++)
    rlx_vk_commands_free (recording->context,
                          g_array_index (recording->submits, VkCommandBuffer, i));
  g_array_unref (recording->submits);
  g_clear_pointer (&recording->profile, rlx_vk_profile_free);
  g_free (recording);
}

gboolean
rlx_vk_recording_is_stale (const RlxVkRecording *recording)
{
  guint64 most_work = recording->context->queue->submit_work;
  return most_work != recording->most_work
         && (recording->submits->len > 1 || recording->last_work > most_work);
}

gboolean
rlx_vk_recording_run (RlxVkRecording *recording, GArray *profile, GError **error)
{
  if (!rlx_vk_queue_run_paced (recording->context->queue,
                               &g_array_index (recording->submits, VkCommandBuffer, 0),
                               recording->submits->len, error))
    return FALSE;
  if (!recording->profile)
    return TRUE;
  return rlx_vk_profile_read (recording->profile, profile, error);
}
