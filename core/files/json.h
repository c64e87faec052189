/* JSON files of a model's folder, and lookups in them. Every lookup accepts a NULL object. */
#pragma once

#include <cJSON.h>
#include <glib.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (cJSON, cJSON_Delete)

/* Maps a file of a folder. A missing one is RLX_ERROR_NOT_FOUND. */
GMappedFile *rlx_map_file (const char *folder, const char *name, GError **error);
gboolean rlx_file_exists (const char *folder, const char *name);

cJSON *rlx_json_read (const char *folder, const char *name, GError **error);
/* The same, but a missing file reads as an empty object. */
cJSON *rlx_json_read_optional (const char *folder, const char *name, GError **error);

/* NULL for a key that is absent or null. */
const cJSON *rlx_json_get (const cJSON *object, const char *key);
const char *rlx_json_string (const cJSON *object, const char *key, const char *fallback);
gboolean rlx_json_boolean (const cJSON *object, const char *key, gboolean fallback);
/* Whether a value is a whole number from 0 to limit. */
gboolean rlx_json_to_size (const cJSON *value, guint64 limit, guint64 *size);
