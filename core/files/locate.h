/* Finding a model's folder. The rest is public, in rlx.h. */
#pragma once

#include "rlx.h"

/* The built-in models beside the default. */
#define RLX_SMALL_PUNCTUATION_MODEL "punctuate-en-small"
#define RLX_EUROPEAN_PUNCTUATION_MODEL "punctuate-de-es-fr"

/* Whether a name from one of a model's files stays in its folder: it is one step of a path, and if
 * it is a link, that leads into the folder or is the hub cache's own link to a blob. It need not
 * exist. With a file, which may be NULL, the same must hold of that file below the name. */
gboolean rlx_stays_in_folder (const char *folder, const char *name, const char *file);

/* Puts the model's name before an error met in its folder, and after it what to do. */
void rlx_explain_model_error (const char *name, GError **error);
