/* The command's input and output files. */
#pragma once

#include <glib.h>

/* A file's text, as UTF-8 whose lines end in "\n". The encoding may be NULL. A warning, which the
 * caller frees, tells what had to be guessed. */
char *rlx_load_text (const char *path, const char *encoding, char **warning, GError **error);

/* A plain file is replaced whole or not at all, and keeps its permissions. */
gboolean rlx_save_text (const char *path, const char *text, GError **error);
