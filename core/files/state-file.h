/* A file that holds a saved state. It is replaced in one step, and only by whoever has its lock. */
#pragma once

#include <glib.h>

typedef struct RlxStateFile RlxStateFile;

/* Fails if the file could not be written. A symbolic link stands for its target. */
RlxStateFile *rlx_state_file_new (const char *path, GError **error);
void rlx_state_file_free (RlxStateFile *file);

/* FALSE while another has the file, in this process or any other. */
gboolean rlx_state_file_lock (RlxStateFile *file);
/* Does nothing if the file already has this state, or if another has the lock. */
gboolean rlx_state_file_write (RlxStateFile *file, GBytes *state, GError **error);
