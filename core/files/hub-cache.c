#include "files/hub-cache.h"

#include <string.h>

#include "base/common.h"
#include "files/json.h"

#define TREE_FORMAT 1

static gboolean
matches (const char *pattern, const char *text)
{
  return g_str_is_ascii (text) && g_regex_match_simple (pattern, text, G_REGEX_RAW, 0);
}

/* A variable that is not set stays as it is written. */
static gboolean
expand_variable (const GMatchInfo *match, GString *result, G_GNUC_UNUSED gpointer data)
{
  g_autofree char *written = g_match_info_fetch (match, 0);
  g_autofree char *name = g_match_info_fetch (match, 1);
  g_string_append (result, g_getenv (name) ? g_getenv (name) : written);
  return FALSE;
}

/* A variable's path, with "~" and then $NAME and ${NAME} expanded; or NULL. */
static char *
path_from_environment (const char *variable)
{
  const char *value = g_getenv (variable);
  if (!value || !*value)
    return NULL;
  gboolean is_home = value[0] == '~' && (value[1] == '/' || !value[1]);
  g_autofree char *path = g_strconcat (is_home ? g_get_home_dir () : "", value + is_home, NULL);
  g_autoptr (GRegex) reference = g_regex_new ("\\$(?|(\\w+)|\\{([^}]+)\\})", G_REGEX_RAW, 0, NULL);
  return g_regex_replace_eval (reference, path, -1, 0, 0, expand_variable, NULL, NULL);
}

static char *
path_in_hub_home (const char *name)
{
  g_autofree char *home = path_from_environment ("HF_HOME");
  if (home)
    return g_build_filename (home, name, NULL);
  g_autofree char *caches = path_from_environment ("XDG_CACHE_HOME");
  return g_build_filename (caches ? caches : g_get_user_cache_dir (), "huggingface", name, NULL);
}

static char *
hub_cache (void)
{
  char *folder = path_from_environment ("HF_HUB_CACHE");
  if (!folder)
    folder = path_from_environment ("HUGGINGFACE_HUB_CACHE");
  return folder ? folder : path_in_hub_home ("hub");
}

char *
rlx_hub_token_path (void)
{
  char *path = path_from_environment ("HF_TOKEN_PATH");
  return path ? path : path_in_hub_home ("token");
}

char *
rlx_hub_repository (const char *id, GError **error)
{
  g_return_val_if_fail (id != NULL, NULL);
  g_auto (GStrv) parts = g_strsplit (id, "@", 2);
  if (!parts[0] || !matches ("^(?!.*(--|\\.\\.))(\\w[\\w.-]*/)?\\w[\\w.-]*\\z", parts[0])) {
    rlx_fail (error, RLX_ERROR_SETTING, "\"%s\" is not a hub id such as %s", id,
              RLX_DEFAULT_TEXT_EMBEDDING_MODEL);
    return NULL;
  }
  /* A revision becomes a path below "refs". */
  if (parts[1] && !matches ("^\\w[\\w.+-]*(/\\w[\\w.+-]*)*\\z", parts[1])) {
    rlx_fail (error, RLX_ERROR_SETTING,
              "\"%s\" is not a revision; name a branch, a tag, a commit or refs/pr/N", parts[1]);
    return NULL;
  }
  g_autofree char *cache = hub_cache ();
  g_autoptr (GString) name = g_string_new (parts[0]);
  g_string_replace (name, "/", "--", 0);
  return g_strdup_printf ("%s/models--%s", cache, name->str);
}

char *
rlx_hub_find_snapshot (const char *name)
{
  g_autofree char *repository = rlx_hub_repository (name, NULL);
  if (!repository)
    return NULL;
  const char *revision = strchr (name, '@') ? strchr (name, '@') + 1 : "main";
  g_autofree char *reference = g_build_filename (repository, "refs", revision, NULL);
  g_autofree char *stored = rlx_read_text_file (reference, NULL);
  const char *commit = stored ? g_strstrip (stored) : revision;
  if (!matches ("^[0-9a-f]+\\z", commit))
    return NULL;
  g_autofree char *snapshot = g_build_filename (repository, "snapshots", commit, NULL);
  return g_file_test (snapshot, G_FILE_TEST_IS_DIR) ? g_steal_pointer (&snapshot) : NULL;
}

static int
compare_ids (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

GPtrArray *
rlx_hub_list_cached (void)
{
  GPtrArray *ids = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *cache = hub_cache ();
  g_autoptr (GDir) folder = g_dir_open (cache, 0, NULL);
  for (const char *name = NULL; folder && (name = g_dir_read_name (folder));) {
    if (!g_str_has_prefix (name, "models--"))
      continue;
    GString *id = g_string_new (name + strlen ("models--"));
    g_string_replace (id, "--", "/", 0);
    g_ptr_array_add (ids, g_string_free (id, FALSE));
  }
  g_ptr_array_sort (ids, compare_ids);
  return ids;
}

enum {
  PART_REPOSITORY = 1,
  PART_ID,
  PART_COMMIT
};

/* The parts of a snapshot's path, or NULL for another folder. */
static GStrv
split_snapshot (const char *folder)
{
  g_autofree char *path = g_canonicalize_filename (folder, NULL);
  g_auto (GStrv) parts =
      g_regex_split_simple ("^(.*/models--([^/]+))/snapshots/([0-9a-f]+)\\z", path, G_REGEX_RAW, 0);
  return g_strv_length (parts) > PART_COMMIT ? g_steal_pointer (&parts) : NULL;
}

char *
rlx_hub_name_snapshot (const char *folder)
{
  g_auto (GStrv) parts = split_snapshot (folder);
  if (!parts)
    return NULL;
  GString *name = g_string_new (parts[PART_ID]);
  g_string_replace (name, "--", "/", 0);
  g_string_append_printf (name, "@%s", parts[PART_COMMIT]);
  return g_string_free (name, FALSE);
}

/* Newer clients store the list of a commit's files. */
static gboolean
is_left_out_of_tree (const char *repository, const char *commit, const char *file)
{
  g_autofree char *name = g_strdup_printf ("trees/%s.json", commit);
  g_autoptr (cJSON) tree = rlx_json_read (repository, name, NULL);
  const cJSON *files = rlx_json_get (tree, "files");
  return cJSON_GetNumberValue (rlx_json_get (tree, "format_version")) == TREE_FORMAT
         && cJSON_IsObject (files) && !rlx_json_get (files, file);
}

gboolean
rlx_hub_may_lack (const char *folder, const char *file)
{
  g_auto (GStrv) parts = split_snapshot (folder);
  if (!parts || rlx_file_exists (folder, file))
    return FALSE;
  g_autofree char *marks =
      g_build_filename (parts[PART_REPOSITORY], ".no_exist", parts[PART_COMMIT], NULL);
  return !rlx_file_exists (marks, file)
         && !is_left_out_of_tree (parts[PART_REPOSITORY], parts[PART_COMMIT], file);
}
