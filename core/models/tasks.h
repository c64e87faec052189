/* What each task adds to the plan that a family built, and what else it reads of a model's folder.
 */
#pragma once

#include "models/model.h"

typedef gboolean (*RlxTaskStepFunc) (RlxModel *model, const RlxOptions *options, GError **error);

typedef struct {
  const char *work;          /* for errors, such as "embeds text" */
  const char *example;       /* a model that does it */
  RlxTaskStepFunc end_plan;  /* optional: adds the last ops */
  RlxTaskStepFunc read_rest; /* once the plan is finished */
} RlxTaskInfo;

const RlxTaskInfo *rlx_task_info (RlxTask task);
