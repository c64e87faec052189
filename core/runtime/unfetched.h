/* Finds out whether a model was cached only in part, as Python's loaders often leave one. */
#pragma once

#include "models/model.h"

/* A warning that names the files which would change the model's results, if the hub has them and
 * they were never fetched; or NULL. The name is the one that the user gave. */
char *rlx_describe_unfetched (const RlxModel *model, const char *name);
