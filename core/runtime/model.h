/* Opening models, which the whole process shares. Any thread may call these. */
#pragma once

#include "models/model.h"

/* As rlx_model_open (), but it fails with RLX_ERROR_CANCELLED soon after another thread sets the
 * flag, whether it is loading or waiting for another thread's load. The flag may be NULL. */
RlxModel *rlx_model_open_cancellable (const char *name, const RlxOptions *options,
                                      const gint *cancelled, GError **error);

/* Opens another model on the same runner, so that a stream can be rebound from one to the other. It
 * gets the options that loaded the first, and never falls back to another device. */
RlxModel *rlx_model_open_beside (const RlxModel *model, const char *name, const gint *cancelled,
                                 GError **error);

/* Whether a folder's model has RLX_TASK_GENERATE when it is opened with "generate". This reads only
 * config.json, and gives FALSE if it cannot. */
gboolean rlx_folder_generates (const char *folder);
