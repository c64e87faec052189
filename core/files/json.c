#include "files/json.h"

#include <glib/gstdio.h>
#include <locale.h>
#include <math.h>

#include "base/common.h"
#include "rlx.h"

#define MOST_DEPTH 64
/* A value takes up to 150 bytes in a tree, and as few as two in a file. */
#define MOST_VALUES 500000

gboolean
rlx_file_exists (const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  return g_file_test (path, G_FILE_TEST_IS_REGULAR);
}

GMappedFile *
rlx_map_file (const char *folder, const char *name, gsize limit, GError **error)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autofree char *what = g_strdup_printf ("%s in %s", name, folder);
  GStatBuf status = { 0 };
  if (g_stat (path, &status) != 0 || !S_ISREG (status.st_mode)) {
    rlx_fail (error, RLX_ERROR_NOT_FOUND, "no %s", what);
    return NULL;
  }
  if (!rlx_check_size (what, status.st_size, limit, error))
    return NULL;
  return g_mapped_file_new (path, FALSE, error);
}

gboolean
rlx_check_size (const char *what, guint64 size, gsize limit, GError **error)
{
  if (size > limit)
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "%s is larger than the limit of %zu MiB", what,
                     limit >> 20);
  return TRUE;
}

static gboolean
check_shape (const char *text, gsize length, const char *what, GError **error)
{
  gboolean in_string = FALSE;
  for (gsize at = 0, depth = 0, values = 0; at < length; at++) {
    char c = text[at];
    in_string ^= c == '"';
    if (in_string) {
      at += c == '\\';
      continue;
    }
    gboolean opens = c == '{' || c == '[';
    depth += opens;
    depth -= depth && (c == '}' || c == ']');
    values += opens || c == ',';
    if (depth > MOST_DEPTH)
      return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "%s nests deeper than the limit of %d levels",
                       what, MOST_DEPTH);
    if (values > MOST_VALUES)
      return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "%s has more than the limit of %d values",
                       what, MOST_VALUES);
  }
  return TRUE;
}

cJSON *
rlx_json_parse (const char *text, gsize length, const char *what, gssize *wrong_place,
                GError **error)
{
  *wrong_place = -1;
  if (!rlx_check_size (what, length, RLX_MAX_JSON_BYTES, error))
    return NULL;
  if (!check_shape (text, length, what, error))
    return NULL;
  /* Before 1.7.18, cJSON may read one byte past a text that is cut off. */
  g_autofree char *ended = g_strndup (length ? text : "", length);
  const char *stop = ended;
  /* cJSON reads numbers by the thread's locale, and fails where the point is not one byte. */
  locale_t plain = newlocale (LC_ALL_MASK, "C", NULL), previous = uselocale (plain);
  cJSON *root = cJSON_ParseWithLengthOpts (ended, length + 1, &stop, FALSE);
  uselocale (previous);
  if (plain)
    freelocale (plain);
  if (!root)
    *wrong_place = stop - ended;
  return root;
}

cJSON *
rlx_json_read (const char *folder, const char *name, GError **error)
{
  g_autoptr (GMappedFile) file = rlx_map_file (folder, name, RLX_MAX_JSON_BYTES, error);
  if (!file)
    return NULL;

  g_autofree char *what = g_strdup_printf ("%s in %s", name, folder);
  gssize place = 0;
  cJSON *root = rlx_json_parse (g_mapped_file_get_contents (file), g_mapped_file_get_length (file),
                                what, &place, error);
  if (place >= 0)
    rlx_fail (error, RLX_ERROR_DAMAGED, "%s is cut off or is not JSON, near byte %zd", what, place);
  return root;
}

cJSON *
rlx_json_read_optional (const char *folder, const char *name, GError **error)
{
  if (!rlx_file_exists (folder, name))
    return cJSON_CreateObject ();
  return rlx_json_read (folder, name, error);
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
