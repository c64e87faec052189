/* JSON files of a model's folder, and lookups in them. Every lookup accepts a NULL object. */
#pragma once

#include <cJSON.h>
#include <glib.h>

#define RLX_MAX_JSON_BYTES (16 << 20)

G_DEFINE_AUTOPTR_CLEANUP_FUNC (cJSON, cJSON_Delete)

/* Maps a file of a folder, unless it is larger than the limit. A missing one is
 * RLX_ERROR_NOT_FOUND. */
GMappedFile *rlx_map_file (const char *folder, const char *name, gsize limit, GError **error);
gboolean rlx_file_exists (const char *folder, const char *name);

/* Fails unless a file's size, in bytes, is within a limit that is a whole number of MiB. */
gboolean rlx_check_size (const char *what, guint64 size, gsize limit, GError **error);

/* Checks the limits before it builds a tree. Errors call the text "what". One that is not JSON
 * sets no error, but the place near which it goes wrong; any other result sets that to -1. */
cJSON *rlx_json_parse (const char *text, gsize length, const char *what, gssize *wrong_place,
                       GError **error);
cJSON *rlx_json_read (const char *folder, const char *name, GError **error);
/* The same, but a missing file reads as an empty object. */
cJSON *rlx_json_read_optional (const char *folder, const char *name, GError **error);

/* NULL for a key that is absent or null. */
const cJSON *rlx_json_get (const cJSON *object, const char *key);
const char *rlx_json_string (const cJSON *object, const char *key, const char *fallback);
gboolean rlx_json_boolean (const cJSON *object, const char *key, gboolean fallback);
/* Whether a value is a whole number from 0 to limit. */
gboolean rlx_json_to_size (const cJSON *value, guint64 limit, guint64 *size);
