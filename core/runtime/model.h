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

/* Whether free memory has room for a model, or it is open already. With precision "auto", int4 will
 * do. This reads only the headers of its files. One that cannot be read counts as fitting, so that
 * opening it reports the fault. */
gboolean rlx_model_fits (const char *name, const RlxOptions *options);

/* Whether a folder's model has RLX_TASK_GENERATE when it is opened with "generate". This reads only
 * config.json, and gives FALSE if it cannot. */
gboolean rlx_folder_generates (const char *folder);
