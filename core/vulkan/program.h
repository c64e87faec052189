/* A plan on a GPU: its buffers, and a recording for each size of step that it has met. */
#pragma once

#include "vulkan/pipelines.h"

typedef struct {
  RlxBackend parent;
  RlxVkContext context;
  RlxVkPipelines pipelines;
} RlxVkBackend;

RlxProgram *rlx_vk_program_load (RlxBackend *parent, const RlxPlan *plan, RlxProgram *whole,
                                 const RlxLoading *loading, GError **error);
void rlx_vk_program_warm_up (RlxProgram *parent, guint streams);
void rlx_vk_program_make_room (RlxProgram *parent, guint streams);
const float *rlx_vk_program_run (RlxProgram *parent, const RlxStep *step, GError **error);
gboolean rlx_vk_program_copy_slot (RlxProgram *parent, guint slot, float *host, gboolean to_host,
                                   GError **error);
void rlx_vk_program_unload (RlxProgram *parent);
