#include "files/json.h"

#include <math.h>

#include "common.h"

gboolean
rlx_file_exists (const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  return g_file_test (path, G_FILE_TEST_IS_REGULAR);
}

GMappedFile *
rlx_map_file (const char *folder, const char *name, GError **error)
{
  if (!rlx_file_exists (folder, name)) {
    rlx_fail (error, RLX_ERROR_NOT_FOUND, "no %s in %s", name, folder);
    return NULL;
  }
  g_autofree char *path = g_build_filename (folder, name, NULL);
  return g_mapped_file_new (path, FALSE, error);
}

cJSON *
rlx_json_read (const char *folder, const char *name, GError **error)
{
  g_autoptr (GMappedFile) file = rlx_map_file (folder, name, error);
  if (!file)
    return NULL;

  const char *text = g_mapped_file_get_contents (file), *end = text;
  cJSON *root = cJSON_ParseWithLengthOpts (text, g_mapped_file_get_length (file), &end, FALSE);
  if (!root)
    rlx_fail (error, RLX_ERROR_DAMAGED, "%s in %s is cut off or is not JSON, near byte %td", name,
              folder, end - text);
  return root;
}

cJSON *
rlx_json_read_optional (const char *folder, const char *name, GError **error)
{
  return rlx_file_exists (folder, name) ? rlx_json_read (folder, name, error)
                                        : cJSON_CreateObject ();
}

const cJSON *
rlx_json_get (const cJSON *object, const char *key)
{
  const cJSON *value =
      cJSON_IsObject (object) ? cJSON_GetObjectItemCaseSensitive (object, key) : NULL;
  return cJSON_IsNull (value) ? NULL : value;
}

const char *
rlx_json_string (const cJSON *object, const char *key, const char *fallback)
{
  const cJSON *value = rlx_json_get (object, key);
  return cJSON_IsString (value) ? value->valuestring : fallback;
}

gboolean
rlx_json_boolean (const cJSON *object, const char *key, gboolean fallback)
{
  const cJSON *value = rlx_json_get (object, key);
  return cJSON_IsBool (value) ? cJSON_IsTrue (value) : fallback;
}

gboolean
rlx_json_to_size (const cJSON *value, guint64 limit, guint64 *size)
{
  double number = cJSON_IsNumber (value) ? value->valuedouble : -1;
  if (number < 0 || number > (double) limit || number != floor (number))
    return FALSE;
  *size = (guint64) number;
  return TRUE;
}
