/* A matcher's examples: a table of labels and phrases, or a folder of label/sound-file. */
#pragma once

#include "rlx.h"

/* As rlx_examples_read (). If the table is ambiguous, *warning is set to a message for the user,
 * which the caller frees. Warning may be NULL. */
GPtrArray *rlx_examples_read_with_warning (const char *path, char **warning, GError **error);
