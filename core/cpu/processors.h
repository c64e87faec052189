#pragma once

#include <glib.h>

/* How many processors this process may use, by its affinity and its cgroups' quotas. The root is
 * put before /proc and /sys. */
guint rlx_usable_processors (const char *root);
