/* A step's commands, recorded once and replayed, in as many submits as keep each one short. */
#pragma once

#include "vulkan/passes.h"

typedef struct RlxVkRecording RlxVkRecording;

typedef struct {
  RlxVkPipelines *pipelines;
  const GArray *passes;
  const VkDescriptorSet *sets; /* one for each pass */
  gboolean is_timed;
} RlxVkRecordingParameters;

RlxVkRecording *rlx_vk_recording_new (const RlxVkRecordingParameters *parameters, GError **error);
void rlx_vk_recording_free (RlxVkRecording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxVkRecording, rlx_vk_recording_free)

/* Whether it is cut for a speed that the device has turned out not to have. */
gboolean rlx_vk_recording_is_stale (const RlxVkRecording *recording);
/* A timed one appends an RlxDispatchTime for each pass to the profile. */
gboolean rlx_vk_recording_run (RlxVkRecording *recording, GArray *profile, GError **error);
