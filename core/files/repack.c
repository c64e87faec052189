#include "files/repack.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#include "files/locate.h"
#include "files/safetensors-writer.h"

typedef struct {
  const char *source, *target;
  GPtrArray *made; /* paths, in the order that they were made */
} Copy;

static gboolean
make_folder (Copy *copy, const char *path, GError **error)
{
  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    return TRUE;
  if (g_mkdir_with_parents (path, 0777) != 0)
    return rlx_fail (error, RLX_ERROR_SETTING, "cannot make the folder %s: %s; name another", path,
                     g_strerror (errno));
  g_ptr_array_add (copy->made, g_strdup (path));
  return TRUE;
}

static gboolean
make_target (Copy *copy, GError **error)
{
  if (!make_folder (copy, copy->target, error))
    return FALSE;
  g_autoptr (GDir) folder = g_dir_open (copy->target, 0, error);
  if (!folder)
    return FALSE;
  if (g_dir_read_name (folder))
    return rlx_fail (error, RLX_ERROR_SETTING, "%s is not empty; name a new or an empty folder",
                     copy->target);
  return TRUE;
}

static const char *
new_path (Copy *copy, const char *module, const char *name)
{
  char *path = g_build_filename (copy->target, module, name, NULL);
  g_ptr_array_add (copy->made, path);
  return path;
}

static gboolean
copy_file (Copy *copy, const char *module, const char *name, GError **error)
{
  g_autofree char *below = g_build_filename (module, name, NULL);
  if (!rlx_file_exists (copy->source, below))
    return TRUE;
  /* The copy is made to be handed on, so it must not take in the user's own files. */
  if (!rlx_stays_in_folder (copy->source, *module ? module : name, *module ? name : NULL))
    return rlx_fail (error, RLX_ERROR_SETTING,
                     "%s in %s links out of that folder; put the file itself there", below,
                     copy->source);
  g_autoptr (GMappedFile) file = rlx_map_file (copy->source, below, G_MAXSSIZE, error);
  if (!file)
    return FALSE;
  return g_file_set_contents (new_path (copy, module, name), g_mapped_file_get_contents (file),
                              (gssize) g_mapped_file_get_length (file), error);
}

/* Settings, vocabularies and the licence. A module's weights are small, and are copied too. */
static gboolean
is_wanted (const char *module, const char *name)
{
  if (*module && strstr (name, ".safetensors"))
    return TRUE;
  if (!*module && (g_str_equal (name, "config.json") || g_str_has_suffix (name, ".index.json")))
    return FALSE;
  return g_regex_match_simple ("^(LICEN[CS]E|NOTICE|COPYING)|^[^.].*\\.(json|txt|tsv|md)$", name,
                               G_REGEX_RAW, 0);
}

static gboolean
copy_files (Copy *copy, const char *module, GError **error)
{
  g_autofree char *path = g_build_filename (copy->source, module, NULL);
  g_autoptr (GDir) folder = g_dir_open (path, 0, error);
  if (!folder)
    return FALSE;
  for (const char *name = NULL; (name = g_dir_read_name (folder));) {
    if (!is_wanted (module, name))
      continue;
    if (!copy_file (copy, module, name, error))
      return FALSE;
  }
  return TRUE;
}

/* Those of sentence-transformers. */
static gboolean
copy_modules (Copy *copy, GError **error)
{
  g_autoptr (cJSON) modules = rlx_json_read_optional (copy->source, "modules.json", error);
  if (!modules)
    return FALSE;
  for (const cJSON *module = modules->child; module; module = module->next) {
    const char *name = rlx_json_string (module, "path", "");
    g_autofree char *source = g_build_filename (copy->source, name, NULL);
    g_autofree char *target = g_build_filename (copy->target, name, NULL);
    if (!rlx_stays_in_folder (copy->source, name, NULL) || !g_file_test (source, G_FILE_TEST_IS_DIR)
        || g_file_test (target, G_FILE_TEST_EXISTS))
      continue;
    if (!make_folder (copy, target, error))
      return FALSE;
    if (!copy_files (copy, name, error))
      return FALSE;
  }
  return TRUE;
}

/* The whole of a tensor, as a use of some of its rows sees it. */
static RlxMatrix
widen (RlxMatrix matrix, const RlxStoredTensor *tensor)
{
  gsize row_bytes = rlx_element_row_bytes (matrix.type, matrix.columns);
  if (matrix.scales)
    matrix.scales -= ((const guint8 *) matrix.data - tensor->data) / row_bytes;
  matrix.data = tensor->data;
  matrix.rows = tensor->size / row_bytes;
  return matrix;
}

static RlxMatrixUse
find_agreed_use (const RlxStoredTensor *tensor, const GArray *uses)
{
  RlxMatrixUse agreed = { 0 };
  for (guint i = 0; i < uses->len; i++) {
    const RlxMatrixUse *use = &g_array_index (uses, RlxMatrixUse, i);
    if (GPOINTER_TO_SIZE (use->matrix.data) - GPOINTER_TO_SIZE (tensor->data) >= tensor->size)
      continue;
    if (!use->format
        || (agreed.format
            && (use->format != agreed.format || use->matrix.columns != agreed.matrix.columns)))
      return (RlxMatrixUse){ 0 };
    agreed = (RlxMatrixUse){ widen (use->matrix, tensor), use->format };
  }
  return agreed;
}

static gboolean
write_weights (Copy *copy, const RlxSafetensors *weights, const GArray *uses, GError **error)
{
  g_autoptr (GPtrArray) tensors = rlx_safetensors_list (weights);
  g_autoptr (GArray) entries = g_array_new (FALSE, FALSE, sizeof (RlxTensorToWrite));
  for (guint i = 0; i < tensors->len; i++) {
    RlxTensorToWrite entry = { .stored = tensors->pdata[i] };
    RlxMatrixUse use = find_agreed_use (entry.stored, uses);
    if (use.format
        && use.matrix.rows * rlx_format_bytes (use.format, use.matrix.columns)
               < entry.stored->size) {
      entry.matrix = use.matrix;
      entry.format = use.format;
    }
    g_array_append_val (entries, entry);
  }
  return rlx_safetensors_write (entries, new_path (copy, "", RLX_WEIGHTS_FILE), error);
}

static gboolean
write_config (Copy *copy, const cJSON *original, const RlxFormat *format, GError **error)
{
  g_autoptr (cJSON) config = cJSON_Duplicate (original, TRUE);
  cJSON_DeleteItemFromObjectCaseSensitive (config, RLX_PACKED_KEY);
  cJSON_AddStringToObject (config, RLX_PACKED_KEY, format->name);
  char *text = cJSON_Print (config);
  gboolean done = g_file_set_contents (new_path (copy, "", "config.json"), text, -1, error);
  cJSON_free (text);
  return done;
}

/* config.json comes last, so a copy that was cut short is never taken for a model. */
static gboolean
write_folder (Copy *copy, const RlxCheckpoint *checkpoint, const GArray *uses,
              const RlxFormat *format, GError **error)
{
  if (!make_target (copy, error))
    return FALSE;
  if (!copy_files (copy, "", error))
    return FALSE;
  if (!copy_modules (copy, error))
    return FALSE;
  if (!write_weights (copy, rlx_checkpoint_weights (checkpoint), uses, error))
    return FALSE;
  return write_config (copy, rlx_checkpoint_config (checkpoint), format, error);
}

gboolean
rlx_repack (const RlxCheckpoint *checkpoint, const GArray *uses, const RlxFormat *format,
            const char *target, GError **error)
{
  g_autoptr (GPtrArray) made = g_ptr_array_new_with_free_func (g_free);
  Copy copy = { rlx_checkpoint_folder (checkpoint), target, made };
  if (write_folder (&copy, checkpoint, uses, format, error))
    return TRUE;
  for (guint i = made->len; i--;)
    g_remove (made->pdata[i]);
  return FALSE;
}
