/* The Hugging Face cache, as the hub's own client lays it out. The rest is public, in rlx.h. */
#pragma once

#include "rlx.h"

/* The snapshot of ID or ID@REVISION, or NULL if it is not cached. */
char *rlx_hub_find_snapshot (const char *name);

/* The ids that the cache has folders for, in order, as an array that owns them. */
GPtrArray *rlx_hub_list_cached (void);

/* A file that a snapshot lacks may be one that the model does not have, or one that was never
 * fetched. This is TRUE unless the file is there, the cache says that the model has none, or the
 * folder is no snapshot. */
gboolean rlx_hub_may_lack (const char *folder, const char *file);

/* ID@COMMIT for a snapshot's folder, or NULL for any other. */
char *rlx_hub_name_snapshot (const char *folder);
