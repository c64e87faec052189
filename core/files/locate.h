/* Finding a model's folder. The rest is public, in rlx.h. */
#pragma once

#include "rlx.h"

/* Puts the model's name before an error met in its folder, and after it what to do. */
void rlx_explain_model_error (const char *name, GError **error);
