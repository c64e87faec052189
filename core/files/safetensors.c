#include "files/safetensors.h"

#include <string.h>
#include <sys/mman.h>

#include "base/common.h"
#include "base/int4.h"
#include "files/json.h"
#include "files/locate.h"
#include "files/state.h"
#include "rlx.h"

#define HASHED_AT_ONCE (2 << 20)
#define LONGEST_POSSIBLE_HEADER 100000000 /* the format's own limit */
#define MAX_OFFSET (G_GUINT64_CONSTANT (1) << 52)
#define MOST_SHARDS 1024

typedef struct {
  char *path;
  GMappedFile *mapping;
} Shard;

struct RlxSafetensors {
  GArray *shards;       /* in the order of their names */
  GTree *tensors;       /* by name; unlike a hash table, no choice of names makes it slow */
  guint64 header_bytes; /* of all shards */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxSafetensors, rlx_safetensors_free)

static gboolean
read_span (const cJSON *entry, guint64 *begin, guint64 *end)
{
  const cJSON *offsets = rlx_json_get (entry, "data_offsets");
  return rlx_json_to_size (cJSON_GetArrayItem (offsets, 0), MAX_OFFSET, begin)
         && rlx_json_to_size (cJSON_GetArrayItem (offsets, 1), MAX_OFFSET, end) && *begin <= *end;
}

static void
add_tensor (RlxSafetensors *weights, const cJSON *entry, RlxStoredTensor tensor)
{
  const cJSON *shape = rlx_json_get (entry, "shape");
  tensor.rows = shape ? cJSON_GetNumberValue (shape->child) : 0;
  tensor.values = 1;
  for (const cJSON *size = shape ? shape->child : NULL; size; size = size->next)
    tensor.values *= cJSON_GetNumberValue (size);
  g_strlcpy (tensor.type, rlx_json_string (entry, "dtype", "untyped"), sizeof tensor.type);
  tensor.is_int4 &= g_str_equal (tensor.type, rlx_safetensors_type_name (RLX_ELEMENT_I4));
  tensor.name = g_strdup (entry->string);
  char *text = shape ? cJSON_PrintUnformatted (shape) : NULL;
  tensor.shape = g_strdup (text ? text : "null");
  cJSON_free (text);
  g_tree_replace (weights->tensors, tensor.name, g_memdup2 (&tensor, sizeof tensor));
}

static void
free_tensor (gpointer data)
{
  RlxStoredTensor *tensor = data;
  g_free (tensor->name);
  g_free (tensor->shape);
  g_free (tensor);
}

static gboolean
add_tensors (RlxSafetensors *weights, const Shard *file, const cJSON *header, guint64 data_start,
             GError **error)
{
  const guint8 *data = (const guint8 *) g_mapped_file_get_contents (file->mapping) + data_start;
  guint64 size = g_mapped_file_get_length (file->mapping), needed = data_start, total = data_start;
  const char *version = rlx_json_string (rlx_json_get (header, "__metadata__"), RLX_INT4_KEY, "");
  if (*version && !g_str_equal (version, RLX_INT4_VERSION))
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED,
                     "%s was packed by a newer rlx; pack it again with this one", file->path);
  for (const cJSON *entry = header->child; entry; entry = entry->next) {
    guint64 begin = 0, end = 0;
    if (g_str_equal (entry->string, "__metadata__"))
      continue;
    if (!read_span (entry, &begin, &end))
      return rlx_fail (error, RLX_ERROR_DAMAGED, "%s: tensor \"%.200s\" has no valid offsets",
                       file->path, entry->string);
    needed = MAX (needed, data_start + end);
    total = MIN (total + (end - begin), size + 1);
    if (needed <= size)
      add_tensor (weights, entry,
                  (RlxStoredTensor){ .path = file->path,
                                     .file = file->mapping,
                                     .data = data + begin,
                                     .size = end - begin,
                                     .is_int4 = *version != '\0' });
  }
  if (needed > size)
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     "%s is cut off: it has %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " bytes",
                     file->path, size, needed);
  /* Each gets memory of its own, so tensors that share bytes could fill it from a small file. */
  if (total > size)
    return rlx_fail (error, RLX_ERROR_DAMAGED, "%s has tensors that overlap", file->path);
  return TRUE;
}

static gboolean
read_header (RlxSafetensors *weights, const Shard *file, GError **error)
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
  if (length > LONGEST_POSSIBLE_HEADER)
    return rlx_fail (error, RLX_ERROR_DAMAGED, "%s is not a safetensors file", file->path);
  if (size < sizeof length + length)
    return rlx_fail (error, RLX_ERROR_DAMAGED, "%s is cut off inside its header", file->path);

  g_autofree char *what = g_strdup_printf ("the header of %s%s", file->path,
                                           weights->header_bytes ? ", with those before it," : "");
  weights->header_bytes += length;
  if (!rlx_check_size (what, weights->header_bytes, RLX_MAX_JSON_BYTES, error))
    return FALSE;
  gssize wrong_place = 0;
  g_autoptr (cJSON) header =
      rlx_json_parse (bytes + sizeof length, length, what, &wrong_place, error);
  if (!header && wrong_place < 0)
    return FALSE;
  if (!header || !cJSON_IsObject (header))
    return rlx_fail (error, RLX_ERROR_DAMAGED, "%s has no valid safetensors header", file->path);
  return add_tensors (weights, file, header, sizeof length + length, error);
}

static void
clear_shard (gpointer data)
{
  Shard *shard = data;
  g_clear_pointer (&shard->mapping, g_mapped_file_unref);
  g_free (shard->path);
}

static gboolean
add_shard (RlxSafetensors *weights, const char *folder, const char *name, GError **error)
{
  Shard shard = { g_build_filename (folder, name, NULL),
                  rlx_map_file (folder, name, G_MAXSIZE, error) };
  g_array_append_val (weights->shards, shard);
  if (!shard.mapping)
    return FALSE;
  return read_header (weights, &shard, error);
}

static int
compare_names (gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
  return strcmp (a, b);
}

static gboolean
add_indexed_shards (RlxSafetensors *weights, const char *folder, GError **error)
{
  g_autoptr (cJSON) index = rlx_json_read (folder, RLX_SHARD_INDEX, error);
  g_autoptr (GTree) names = g_tree_new_with_data (compare_names, NULL);
  const cJSON *map = rlx_json_get (index, "weight_map");
  if (!index)
    return FALSE;
  for (const cJSON *entry = map ? map->child : NULL; entry; entry = entry->next) {
    if (!cJSON_IsString (entry))
      return rlx_fail (error, RLX_ERROR_DAMAGED,
                       RLX_SHARD_INDEX " in %s names something other than a file beside it",
                       folder);
    g_tree_insert (names, entry->valuestring, NULL);
    if (g_tree_nnodes (names) > MOST_SHARDS)
      return rlx_fail (error, RLX_ERROR_UNSUPPORTED,
                       RLX_SHARD_INDEX " in %s names more than the limit of %d shards", folder,
                       MOST_SHARDS);
  }
  for (GTreeNode *node = g_tree_node_first (names); node; node = g_tree_node_next (node)) {
    const char *name = g_tree_node_key (node);
    if (!rlx_stays_in_folder (folder, name, NULL))
      return rlx_fail (
          error, RLX_ERROR_DAMAGED,
          RLX_SHARD_INDEX
          " in %s names \"%.200s\", which is not a file beside it, or links out of the folder",
          folder, name);
    if (!add_shard (weights, folder, name, error))
      return FALSE;
  }
  if (!weights->shards->len)
    return rlx_fail (error, RLX_ERROR_DAMAGED, RLX_SHARD_INDEX " in %s names no weights", folder);
  return TRUE;
}

RlxSafetensors *
rlx_safetensors_open (const char *folder, GError **error)
{
  g_autoptr (RlxSafetensors) weights = g_new0 (RlxSafetensors, 1);
  weights->shards = g_array_new (FALSE, FALSE, sizeof (Shard));
  g_array_set_clear_func (weights->shards, clear_shard);
  weights->tensors = g_tree_new_full (compare_names, NULL, NULL, free_tensor);
  gboolean is_sharded =
      !rlx_file_exists (folder, RLX_WEIGHTS_FILE) && rlx_file_exists (folder, RLX_SHARD_INDEX);
  gboolean done = is_sharded ? add_indexed_shards (weights, folder, error)
                             : add_shard (weights, folder, RLX_WEIGHTS_FILE, error);
  return done ? g_steal_pointer (&weights) : NULL;
}

void
rlx_safetensors_free (RlxSafetensors *weights)
{
  g_tree_unref (weights->tensors);
  g_array_unref (weights->shards);
  g_free (weights);
}

gboolean
rlx_safetensors_has (const RlxSafetensors *weights, const char *name)
{
  return g_tree_lookup (weights->tensors, name) != NULL;
}

GPtrArray *
rlx_safetensors_list (const RlxSafetensors *weights)
{
  GPtrArray *tensors = g_ptr_array_new ();
  for (GTreeNode *node = g_tree_node_first (weights->tensors); node; node = g_tree_node_next (node))
    g_ptr_array_add (tensors, g_tree_node_value (node));
  return tensors;
}

const char *
rlx_safetensors_type_name (RlxElementType type)
{
  static const char *const names[] = { [RLX_ELEMENT_F32] = "F32",
                                       [RLX_ELEMENT_F16] = "F16",
                                       [RLX_ELEMENT_BF16] = "BF16",
                                       [RLX_ELEMENT_I8] = "I8",
                                       [RLX_ELEMENT_I4] = "U8" };
  return names[type];
}

static gboolean
parse_type (const RlxStoredTensor *tensor, RlxElementType *type)
{
  for (*type = 0; *type < RLX_ELEMENT_I4; (*type)++)
    if (g_str_equal (tensor->type, rlx_safetensors_type_name (*type)))
      return TRUE;
  return tensor->is_int4;
}

guint64
rlx_safetensors_count_values (const RlxSafetensors *weights)
{
  const gsize span = 1024; /* whole blocks of every type */
  guint64 count = 0;
  for (GTreeNode *node = g_tree_node_first (weights->tensors); node;
       node = g_tree_node_next (node)) {
    const RlxStoredTensor *tensor = g_tree_node_value (node);
    RlxElementType type = RLX_ELEMENT_F32;
    if (parse_type (tensor, &type))
      count += tensor->size * span / rlx_element_row_bytes (type, span);
  }
  return count;
}

gboolean
rlx_safetensors_get (const RlxSafetensors *weights, const char *name, RlxMatrix *matrix,
                     GError **error)
{
  const RlxStoredTensor *tensor = g_tree_lookup (weights->tensors, name);
  if (!tensor)
    return rlx_fail (error, RLX_ERROR_DAMAGED, "%s has no tensor \"%s\"",
                     g_array_index (weights->shards, Shard, 0).path, name);
  if (!parse_type (tensor, &matrix->type))
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED,
                     "%s: tensor \"%s\" is %s; save the model as F32, F16 or BF16", tensor->path,
                     name, tensor->type);
  gsize columns = tensor->is_int4 ? rlx_int4_row_bytes (matrix->columns) : matrix->columns;
  if (tensor->values != (double) matrix->rows * (double) columns
      || (matrix->rows != 1 && tensor->rows != matrix->rows))
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     "%s: tensor \"%s\" is not the %u x %u that config.json implies", tensor->path,
                     name, matrix->rows, matrix->columns);
  if (tensor->size
      != (guint64) matrix->rows * rlx_element_row_bytes (matrix->type, matrix->columns))
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     "%s: the bytes of tensor \"%s\" do not fit its shape", tensor->path, name);
  matrix->data = tensor->data;
  matrix->file = tensor->file;
  return TRUE;
}

/* Gives back the memory of a mapping's start. */
static void
release (GMappedFile *mapping, gsize length)
{
  madvise (g_mapped_file_get_contents (mapping), length, MADV_DONTNEED);
}

void
rlx_safetensors_release (const RlxSafetensors *weights)
{
  for (guint i = 0; i < weights->shards->len; i++) {
    GMappedFile *mapping = g_array_index (weights->shards, Shard, i).mapping;
    release (mapping, g_mapped_file_get_length (mapping));
  }
}

void
rlx_safetensors_hash (const RlxSafetensors *weights, guint8 *digest)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  for (guint i = 0; i < weights->shards->len; i++) {
    GMappedFile *mapping = g_array_index (weights->shards, Shard, i).mapping;
    const guchar *bytes = (const guchar *) g_mapped_file_get_contents (mapping);
    for (gsize done = 0, size = g_mapped_file_get_length (mapping), step = 0; done < size;
         done += step) {
      step = MIN (size - done, HASHED_AT_ONCE);
      g_checksum_update (checksum, bytes + done, (gssize) step);
      release (mapping, done + step);
    }
  }
  g_checksum_get_digest (checksum, digest, &(gsize){ RLX_FINGERPRINT_BYTES });
}
