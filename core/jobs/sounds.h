/* Sounds through an audio model. */
#pragma once

#include "runtime/model.h"

/* Runs them in as few steps as fit, and returns their results' rows end to end, as floats. */
GArray *rlx_encode_sounds (const RlxModel *model, RlxStream *stream, const RlxSound *const *sounds,
                           guint count, GError **error);
