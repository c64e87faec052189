/* Times a recording's dispatches with timestamp queries. */
#pragma once

#include "vulkan/passes.h"

typedef struct RlxVkProfile RlxVkProfile;

/* Records the first timestamp. */
RlxVkProfile *rlx_vk_profile_begin (const RlxVkContext *context, VkCommandBuffer commands,
                                    const GArray *passes, GError **error);
/* Records the one after a pass. */
void rlx_vk_profile_mark (const RlxVkProfile *profile, VkCommandBuffer commands, guint pass);
/* After a run, appends an RlxDispatchTime for each pass. */
gboolean rlx_vk_profile_read (RlxVkProfile *profile, GArray *times, GError **error);
void rlx_vk_profile_free (RlxVkProfile *profile);
