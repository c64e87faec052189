#include "files/safetensors.h"

#include <string.h>

#include "common.h"
#include "files/json.h"
#include "files/state.h"

#define MAX_HEADER_BYTES 100000000 /* the format's own limit */
#define MAX_OFFSET (G_GUINT64_CONSTANT (1) << 52)

#define INDEX "model.safetensors.index.json"

typedef struct {
  char *path;
  GMappedFile *mapping;
  cJSON *header;
  GHashTable *entries; /* name -> cJSON */
  const guint8 *data;
} Shard;

struct RlxSafetensors {
  GArray *shards; /* in the order of their names */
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
index_entries (Shard *file, guint64 data_start, GError **error)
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
read_header (Shard *file, GError **error)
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

static void
clear_shard (gpointer data)
{
  Shard *shard = data;
  g_hash_table_unref (shard->entries);
  cJSON_Delete (shard->header);
  g_clear_pointer (&shard->mapping, g_mapped_file_unref);
  g_free (shard->path);
}

static gboolean
add_shard (RlxSafetensors *weights, const char *folder, const char *name, GError **error)
{
  Shard shard = { .path = g_build_filename (folder, name, NULL),
                  .mapping = rlx_map_file (folder, name, error),
                  .entries = g_hash_table_new (g_str_hash, g_str_equal) };
  gboolean is_sound = shard.mapping && read_header (&shard, error);
  g_array_append_val (weights->shards, shard);
  return is_sound;
}

static gboolean
add_indexed_shards (RlxSafetensors *weights, const char *folder, GError **error)
{
  g_autoptr (cJSON) index = rlx_json_read (folder, INDEX, error);
  g_autoptr (GList) names = NULL;
  const cJSON *map = rlx_json_get (index, "weight_map");
  if (!index)
    return FALSE;
  for (const cJSON *entry = map ? map->child : NULL; entry; entry = entry->next) {
    if (!cJSON_IsString (entry) || strchr (entry->valuestring, '/'))
      return rlx_fail (error, RLX_ERROR_DAMAGED,
                       INDEX " in %s names something other than a file beside it", folder);
    if (!g_list_find_custom (names, entry->valuestring, (GCompareFunc) strcmp))
      names = g_list_insert_sorted (names, entry->valuestring, (GCompareFunc) strcmp);
  }
  for (const GList *name = names; name; name = name->next)
    if (!add_shard (weights, folder, name->data, error))
      return FALSE;
  return names || rlx_fail (error, RLX_ERROR_DAMAGED, INDEX " in %s names no weights", folder);
}

RlxSafetensors *
rlx_safetensors_open (const char *folder, GError **error)
{
  g_autoptr (RlxSafetensors) weights = g_new0 (RlxSafetensors, 1);
  weights->shards = g_array_new (FALSE, FALSE, sizeof (Shard));
  g_array_set_clear_func (weights->shards, clear_shard);
  gboolean is_sharded =
      !rlx_file_exists (folder, "model.safetensors") && rlx_file_exists (folder, INDEX);
  return (is_sharded ? add_indexed_shards (weights, folder, error)
                     : add_shard (weights, folder, "model.safetensors", error))
             ? g_steal_pointer (&weights)
             : NULL;
}

void
rlx_safetensors_free (RlxSafetensors *weights)
{
  g_array_unref (weights->shards);
  g_free (weights);
}

/* The first, if none has the tensor. */
static const Shard *
find_shard (const RlxSafetensors *weights, const char *name)
{
  guint index = weights->shards->len - 1;
  while (index
         && !g_hash_table_contains (g_array_index (weights->shards, Shard, index).entries, name))
    index--;
  return &g_array_index (weights->shards, Shard, index);
}

gboolean
rlx_safetensors_has (const RlxSafetensors *weights, const char *name)
{
  return g_hash_table_contains (find_shard (weights, name)->entries, name);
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
rlx_safetensors_get (const RlxSafetensors *weights, const char *name, RlxMatrix *matrix,
                     GError **error)
{
  const Shard *file = find_shard (weights, name);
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
  matrix->is_mapped = TRUE;
  return TRUE;
}

void
rlx_safetensors_hash (const RlxSafetensors *weights, guint8 *digest)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  for (guint i = 0; i < weights->shards->len; i++) {
    GMappedFile *mapping = g_array_index (weights->shards, Shard, i).mapping;
    g_checksum_update (checksum, (const guchar *) g_mapped_file_get_contents (mapping),
                       (gssize) g_mapped_file_get_length (mapping));
  }
  g_checksum_get_digest (checksum, digest, &(gsize){ RLX_FINGERPRINT_BYTES });
}
