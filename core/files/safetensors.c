#include "files/safetensors.h"

#include <string.h>

#include "common.h"
#include "files/json.h"
#include "files/state.h"

#define MAX_HEADER_BYTES 100000000 /* the format's own limit */
#define MAX_OFFSET (G_GUINT64_CONSTANT (1) << 52)

struct RlxSafetensors {
  char *path;
  GMappedFile *mapping;
  cJSON *header;
  GHashTable *entries; /* name -> cJSON */
  const guint8 *data;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxSafetensors, rlx_safetensors_free)

static gboolean
read_span (const cJSON *entry, guint64 *begin, guint64 *end)
{
  const cJSON *offsets = rlx_json_get (entry, "data_offsets");
  return rlx_json_to_size (cJSON_GetArrayItem (offsets, 0), MAX_OFFSET, begin)
         && rlx_json_to_size (cJSON_GetArrayItem (offsets, 1), MAX_OFFSET, end) && *begin <= *end;
}

static gboolean
index_entries (RlxSafetensors *file, guint64 data_start, GError **error)
{
  guint64 needed = data_start, size = g_mapped_file_get_length (file->mapping);
  for (cJSON *entry = file->header->child; entry; entry = entry->next) {
    guint64 begin = 0, end = 0;
    if (g_str_equal (entry->string, "__metadata__"))
      continue;
    if (!read_span (entry, &begin, &end))
      return rlx_fail (error, RLX_ERROR_DAMAGED, "%s: tensor \"%s\" has no valid offsets",
                       file->path, entry->string);
    needed = MAX (needed, data_start + end);
    g_hash_table_insert (file->entries, entry->string, entry);
  }
  if (needed > size)
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     "%s is cut off: it has %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " bytes",
                     file->path, size, needed);
  return TRUE;
}

static gboolean
read_header (RlxSafetensors *file, GError **error)
{
  const char *bytes = g_mapped_file_get_contents (file->mapping);
  gsize size = g_mapped_file_get_length (file->mapping);
  guint64 length = 0;
  static const char lfs_pointer[] = "version https://git-lfs";

  if (size >= sizeof lfs_pointer && !memcmp (bytes, lfs_pointer, sizeof lfs_pointer - 1))
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     "%s is a Git LFS pointer, not the weights: \"git lfs pull\" gets them",
                     file->path);
  if (size >= sizeof length)
    memcpy (&length, bytes, sizeof length);
  if (length > MAX_HEADER_BYTES)
    return rlx_fail (error, RLX_ERROR_DAMAGED, "%s is not a safetensors file", file->path);
  if (size < sizeof length + length)
    return rlx_fail (error, RLX_ERROR_DAMAGED, "%s is cut off inside its header", file->path);

  file->header = cJSON_ParseWithLength (bytes + sizeof length, length);
  if (!cJSON_IsObject (file->header))
    return rlx_fail (error, RLX_ERROR_DAMAGED, "%s has no valid safetensors header", file->path);
  file->data = (const guint8 *) bytes + sizeof length + length;
  return index_entries (file, sizeof length + length, error);
}

RlxSafetensors *
rlx_safetensors_open (const char *folder, const char *name, GError **error)
{
  g_autoptr (RlxSafetensors) file = g_new0 (RlxSafetensors, 1);
  file->path = g_build_filename (folder, name, NULL);
  file->entries = g_hash_table_new (g_str_hash, g_str_equal);
  file->mapping = rlx_map_file (folder, name, error);
  return file->mapping && read_header (file, error) ? g_steal_pointer (&file) : NULL;
}

void
rlx_safetensors_free (RlxSafetensors *file)
{
  g_hash_table_unref (file->entries);
  cJSON_Delete (file->header);
  g_clear_pointer (&file->mapping, g_mapped_file_unref);
  g_free (file->path);
  g_free (file);
}

gboolean
rlx_safetensors_has (const RlxSafetensors *file, const char *name)
{
  return g_hash_table_contains (file->entries, name);
}

static gboolean
parse_type (const char *name, RlxElementType *type)
{
  static const char *const names[] = { [RLX_ELEMENT_F32] = "F32",
                                       [RLX_ELEMENT_F16] = "F16",
                                       [RLX_ELEMENT_BF16] = "BF16",
                                       [RLX_ELEMENT_I8] = "I8" };
  for (*type = 0; *type < G_N_ELEMENTS (names); (*type)++)
    if (g_str_equal (name, names[*type]))
      return TRUE;
  return FALSE;
}

static gboolean
shape_matches (const cJSON *shape, const RlxMatrix *matrix)
{
  double count = 1, first = shape ? cJSON_GetNumberValue (shape->child) : 0;
  for (const cJSON *size = shape ? shape->child : NULL; size; size = size->next)
    count *= cJSON_GetNumberValue (size);
  return count == (double) matrix->rows * matrix->columns
         && (matrix->rows == 1 || first == matrix->rows);
}

gboolean
rlx_safetensors_get (const RlxSafetensors *file, const char *name, RlxMatrix *matrix,
                     GError **error)
{
  const cJSON *entry = g_hash_table_lookup (file->entries, name);
  if (!entry)
    return rlx_fail (error, RLX_ERROR_DAMAGED, "%s has no tensor \"%s\"", file->path, name);

  const char *type = rlx_json_string (entry, "dtype", "untyped");
  if (!parse_type (type, &matrix->type))
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED,
                     "%s: tensor \"%s\" is %s; save the model as F32, F16 or BF16", file->path,
                     name, type);
  if (!shape_matches (rlx_json_get (entry, "shape"), matrix))
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     "%s: tensor \"%s\" is not the %u x %u that config.json implies", file->path,
                     name, matrix->rows, matrix->columns);

  guint64 begin = 0, end = 0;
  read_span (entry, &begin, &end);
  if (end - begin != (guint64) matrix->rows * matrix->columns * rlx_element_size (matrix->type))
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     "%s: the bytes of tensor \"%s\" do not fit its shape", file->path, name);
  matrix->data = file->data + begin;
  return TRUE;
}

void
rlx_safetensors_hash (const RlxSafetensors *file, guint8 *digest)
{
  rlx_sha256 (g_mapped_file_get_contents (file->mapping), g_mapped_file_get_length (file->mapping),
              digest);
}
