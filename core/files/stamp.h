/* Noticing that a user's file has changed. */
#pragma once

#include <glib.h>

/* Whether the path, which may be NULL, or its file differs from what the stamp says. The stamp
 * starts as NULL, is brought up to date, and is the caller's to free. */
gboolean rlx_file_has_changed (const char *path, char **stamp);
