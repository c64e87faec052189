#include "runtime/tuning.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "base/common.h"
#include "files/json.h"
#include "runtime/machine.h"

#define MOST_BYTES (1 << 20)
#define MACHINE_GROUP "machine"

typedef enum {
  FACT_LIBRARY,
  FACT_CPU,
  FACT_FEATURES,
  FACT_GPUS,
  FACT_COUNT,
} Fact;

static const struct {
  const char *key, *change;
} facts[FACT_COUNT] = {
  [FACT_LIBRARY] = { "rlx", "another build of rlx" },
  [FACT_CPU] = { "cpu", "another CPU, or another number of cores" },
  [FACT_FEATURES] = { "features", "another RLX_DISABLE" },
  [FACT_GPUS] = { "gpus", "other GPUs or drivers" },
};

struct RlxTuning {
  char *facts[FACT_COUNT];
  GTree *models; /* RlxTunedModel by key */
};

static void
clear_choice (gpointer data)
{
  RlxChoice *choice = data;
  g_free (choice->device);
  g_free (choice->kernels);
}

static void
free_model (gpointer data)
{
  RlxTunedModel *model = data;
  g_free (model->name);
  g_array_unref (model->choices);
  g_free (model);
}

static int
compare_keys (gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
  return g_strcmp0 (a, b);
}

RlxTuning *
rlx_tuning_new (const char *gpus, RlxFeatures allowed)
{
  RlxTuning *tuning = g_new (RlxTuning, 1);
  *tuning = (RlxTuning){
    .facts = { [FACT_LIBRARY] = rlx_describe_library (),
               [FACT_CPU] = rlx_describe_cpu (),
               [FACT_FEATURES] = g_strdup_printf ("%x", allowed),
               [FACT_GPUS] = g_strdup (gpus) },
    .models = g_tree_new_full (compare_keys, NULL, g_free, free_model),
  };
  return tuning;
}

void
rlx_tuning_free (RlxTuning *tuning)
{
  for (Fact fact = 0; fact < FACT_COUNT; fact++)
    g_free (tuning->facts[fact]);
  g_tree_unref (tuning->models);
  g_free (tuning);
}

char *
rlx_tuning_key (const char *folder, GError **error)
{
  g_autoptr (GMappedFile) config = rlx_map_file (folder, "config.json", RLX_MAX_JSON_BYTES, error);
  g_autoptr (GBytes) bytes = config ? g_mapped_file_get_bytes (config) : NULL;
  return bytes ? g_compute_checksum_for_bytes (G_CHECKSUM_MD5, bytes) : NULL;
}

const RlxTunedModel *
rlx_tuning_find (const RlxTuning *tuning, const char *key)
{
  return tuning && key ? g_tree_lookup (tuning->models, key) : NULL;
}

RlxTunedModel *
rlx_tuning_replace (RlxTuning *tuning, const char *key, const char *name)
{
  RlxTunedModel *model = g_new (RlxTunedModel, 1);
  *model =
      (RlxTunedModel){ g_utf8_make_valid (name, -1), g_array_new (FALSE, FALSE, sizeof (RlxChoice)),
                       tuning->facts[FACT_GPUS] };
  g_array_set_clear_func (model->choices, clear_choice);
  g_tree_replace (tuning->models, g_strdup (key), model);
  return model;
}

void
rlx_tuned_model_add (RlxTunedModel *model, const char *device, const char *kernels,
                     const RlxFormat *format)
{
  RlxChoice choice = { g_strdup (device), g_strdup (kernels), format };
  g_array_append_val (model->choices, choice);
}

const RlxChoice *
rlx_tuned_model_choice (const RlxTunedModel *model, const char *device, const char *gpus)
{
  if (!model || (gpus && !g_str_equal (gpus, model->gpus)))
    return NULL;
  for (guint i = 0; i < model->choices->len; i++)
    if (g_str_equal (g_array_index (model->choices, RlxChoice, i).device, device))
      return &g_array_index (model->choices, RlxChoice, i);
  return NULL;
}

char *
rlx_tuning_path (void)
{
  const char *path = g_getenv ("RLX_TUNING");
  if (!path)
    return g_build_filename (g_get_user_cache_dir (), "rlx", "tuning.ini", NULL);
  return *path ? g_strdup (path) : NULL;
}

static GKeyFile *
load_file (const char *path, GError **error)
{
  GStatBuf status = { 0 };
  if (!path || g_stat (path, &status) != 0) {
    rlx_fail (error, RLX_ERROR_NOT_FOUND, "this machine is not tuned");
    return NULL;
  }
  g_autoptr (GError) cause = NULL;
  g_autoptr (GKeyFile) file = g_key_file_new ();
  if (!S_ISREG (status.st_mode) || status.st_size > MOST_BYTES)
    rlx_fail (error, RLX_ERROR_DAMAGED, "%s is not a file of at most 1 MiB", path);
  else if (g_key_file_load_from_file (file, path, G_KEY_FILE_NONE, &cause))
    return g_steal_pointer (&file);
  else if (cause->domain == G_FILE_ERROR)
    rlx_fail (error, RLX_ERROR_DAMAGED, "%s cannot be read: %s", path, cause->message);
  else
    rlx_fail (error, RLX_ERROR_DAMAGED, "%s is damaged: it is not a key file", path);
  return NULL;
}

static gboolean
read_facts (RlxTuning *tuning, GKeyFile *file, const char *path, GError **error)
{
  for (Fact fact = 0; fact < FACT_COUNT; fact++) {
    g_autofree char *then = g_key_file_get_string (file, MACHINE_GROUP, facts[fact].key, NULL);
    if (!then)
      return rlx_fail (error, RLX_ERROR_DAMAGED, "%s is damaged: [" MACHINE_GROUP "] lacks \"%s\"",
                       path, facts[fact].key);
    if (!tuning->facts[fact])
      tuning->facts[fact] = g_strdup (then);
    if (!g_str_equal (then, tuning->facts[fact]))
      return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "%s is stale: it was made with %s", path,
                       facts[fact].change);
  }
  return TRUE;
}

static const RlxFormat *
find_format (const char *name)
{
  for (const RlxFormat *format = rlx_formats; format < rlx_formats + RLX_FORMAT_COUNT; format++)
    if (g_str_equal (name, format->name))
      return format;
  return NULL;
}

static gboolean
read_model (RlxTuning *tuning, GKeyFile *file, const char *key)
{
  g_autofree char *name = g_key_file_get_string (file, key, "name", NULL);
  g_auto (GStrv) choices = g_key_file_get_string_list (file, key, "choices", NULL, NULL);
  if (!name || !choices || !*choices)
    return FALSE;
  RlxTunedModel *model = rlx_tuning_replace (tuning, key, name);
  for (char **choice = choices; *choice; choice++) {
    g_auto (GStrv) words = g_strsplit (*choice, " ", 3);
    if (g_strv_length (words) != 3 || !find_format (words[1]))
      return FALSE;
    rlx_tuned_model_add (model, words[0], words[2], find_format (words[1]));
  }
  return TRUE;
}

RlxTuning *
rlx_tuning_read (const char *gpus, RlxFeatures allowed, GError **error)
{
  g_autofree char *path = rlx_tuning_path ();
  g_autoptr (GKeyFile) file = load_file (path, error);
  if (!file)
    return NULL;
  g_autoptr (RlxTuning) tuning = rlx_tuning_new (gpus, allowed);
  if (!read_facts (tuning, file, path, error))
    return NULL;
  g_auto (GStrv) groups = g_key_file_get_groups (file, NULL);
  for (char **group = groups; *group; group++) {
    if (g_str_equal (*group, MACHINE_GROUP))
      continue;
    if (!read_model (tuning, file, *group)) {
      rlx_fail (error, RLX_ERROR_DAMAGED, "%s is damaged: a model lacks its name or choices", path);
      return NULL;
    }
  }
  return g_steal_pointer (&tuning);
}

static gboolean
refuse_path (const char *path, const char *cause, GError **error)
{
  return rlx_fail (error, RLX_ERROR_SETTING,
                   "cannot write %s: %s; set RLX_TUNING to a file that can be written, both here "
                   "and wherever models run",
                   path, cause);
}

gboolean
rlx_tuning_prepare_file (GError **error)
{
  g_autofree char *path = rlx_tuning_path ();
  if (!path)
    return rlx_fail (error, RLX_ERROR_SETTING,
                     "RLX_TUNING is empty, which turns tuning off; unset it, or name a file");
  g_autofree char *folder = g_path_get_dirname (path);
  if (g_mkdir_with_parents (folder, 0700) != 0)
    return refuse_path (path, g_strerror (errno), error);
  if (g_access (folder, W_OK) != 0)
    return refuse_path (path, g_strerror (errno), error);
  /* Renaming would replace even a device. */
  if (g_file_test (path, G_FILE_TEST_EXISTS) && !g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return refuse_path (path, "it is not a regular file", error);
  return TRUE;
}

static gboolean
write_model (gpointer key, gpointer value, gpointer file)
{
  const RlxTunedModel *model = value;
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < model->choices->len; i++) {
    const RlxChoice *choice = &g_array_index (model->choices, RlxChoice, i);
    g_ptr_array_add (lines,
                     g_strjoin (" ", choice->device, choice->format->name, choice->kernels, NULL));
  }
  g_key_file_set_string (file, key, "name", model->name);
  g_key_file_set_string_list (file, key, "choices", (const char *const *) lines->pdata, lines->len);
  return FALSE;
}

gboolean
rlx_tuning_write (const RlxTuning *tuning, GError **error)
{
  if (!rlx_tuning_prepare_file (error))
    return FALSE;
  g_autoptr (GKeyFile) file = g_key_file_new ();
  for (Fact fact = 0; fact < FACT_COUNT; fact++)
    g_key_file_set_string (file, MACHINE_GROUP, facts[fact].key, tuning->facts[fact]);
  g_tree_foreach (tuning->models, write_model, file);

  g_autofree char *path = rlx_tuning_path ();
  g_autoptr (GError) cause = NULL;
  if (!g_key_file_save_to_file (file, path, &cause))
    return refuse_path (path, cause->message, error);
  return TRUE;
}

static void
free_info (gpointer data)
{
  RlxTunedInfo *info = data;
  g_free (info->model);
  g_free (info->device);
  g_free (info->kernels);
  g_free (info->precision);
  g_free (info);
}

static gboolean
list_winner (G_GNUC_UNUSED gpointer key, gpointer value, gpointer list)
{
  const RlxTunedModel *model = value;
  const RlxChoice *winner = &g_array_index (model->choices, RlxChoice, 0);
  RlxTunedInfo info = { g_strdup (model->name), g_strdup (winner->device),
                        g_strdup (winner->kernels), g_strdup (winner->format->name) };
  g_ptr_array_add (list, g_memdup2 (&info, sizeof info));
  return FALSE;
}

static int
by_name (gconstpointer a, gconstpointer b)
{
  return g_strcmp0 ((*(RlxTunedInfo *const *) a)->model, (*(RlxTunedInfo *const *) b)->model);
}

GPtrArray *
rlx_list_tuned (GError **error)
{
  g_return_val_if_fail (error == NULL || *error == NULL, NULL);
  RlxFeatures allowed = 0;
  if (!rlx_features_allowed (&allowed, error))
    return NULL;
  /* Listing the GPUs is slow, so it waits until there is a record to compare them with. */
  g_autoptr (RlxTuning) unchecked = rlx_tuning_read (NULL, allowed, error);
  if (!unchecked)
    return NULL;
  g_autoptr (RlxVkInstance) instance = rlx_vk_instance_new (NULL);
  g_autofree char *gpus = rlx_describe_gpus (instance);
  g_autoptr (RlxTuning) tuning = rlx_tuning_read (gpus, allowed, error);
  if (!tuning)
    return NULL;
  GPtrArray *list = g_ptr_array_new_with_free_func (free_info);
  g_tree_foreach (tuning->models, list_winner, list);
  g_ptr_array_sort (list, by_name);
  return list;
}
