/* What this machine and its cgroups leave to the process. The root is "" but in tests. */
#pragma once

#include <glib.h>

/* Within the process's affinity, and the quota of each group that it is in. */
guint rlx_usable_processors (const char *root);

/* The bytes that the process can still take without swapping, or going over a group's limit.
 * G_MAXUINT64 if nothing says. */
guint64 rlx_free_memory (const char *root);
