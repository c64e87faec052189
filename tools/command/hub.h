/* HTTP requests to a Hugging Face hub, as HF_ENDPOINT and HF_TOKEN set it up. The token goes to the
 * hub alone, never to a host that it redirects to. */
#pragma once

#include <stdio.h>

#include "rlx.h"

typedef struct RlxHub RlxHub;

typedef struct {
  gboolean exists;
  char *commit;
  char *checksum; /* SHA-256 of the bytes, or Git's SHA-1 of the blob */
  guint64 size;
} RlxHubFile;

void rlx_hub_file_clear (RlxHubFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RlxHubFile, rlx_hub_file_clear)

/* Fails if HF_HUB_OFFLINE forbids requests. The id has no revision. */
RlxHub *rlx_hub_new (const char *id, GError **error);
void rlx_hub_free (RlxHub *hub);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxHub, rlx_hub_free)

/* A file that is not there is no error. The commit and the checksum are hexadecimal. */
gboolean rlx_hub_describe (RlxHub *hub, const char *revision, const char *name, RlxHubFile *file,
                           GError **error);

typedef void (*RlxProgressFunc) (const char *name, guint64 done, guint64 size);

/* Appends what the target, which is open for appending, still lacks. If it cannot be written,
 * the error is a G_FILE_ERROR with the system's reason alone. */
gboolean rlx_hub_download (RlxHub *hub, const char *name, const RlxHubFile *file, FILE *target,
                           RlxProgressFunc progress, GError **error);
