#include "files/locate.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"
#include "config.h"
#include "rlx.h"

static gboolean
is_folder (const char *path)
{
  return g_file_test (path, G_FILE_TEST_IS_DIR);
}

static gboolean
is_hub_id (const char *name)
{
  return g_regex_match_simple ("^(?!.*(--|\\.\\.))(\\w[\\w.-]*/)?\\w[\\w.-]*\\z", name, G_REGEX_RAW,
                               0)
         && g_str_is_ascii (name);
}

static gboolean
is_built_in (const char *name)
{
  static const char *const names[] = { RLX_DEFAULT_PUNCTUATION_MODEL, RLX_SMALL_PUNCTUATION_MODEL,
                                       RLX_EUROPEAN_PUNCTUATION_MODEL, NULL };
  return g_strv_contains (names, name);
}

static char *
find_built_in (const char *name)
{
  if (!is_built_in (name))
    return NULL;

  /* Relative to the library, so that a build tree and a moved installation both work. */
  static const char anchor = 0;
  Dl_info library = { 0 };
  dladdr (&anchor, &library);
  g_autofree char *beside = g_path_get_dirname (library.dli_fname ? library.dli_fname : ".");
  const char *const places[][2] = { { beside, "../weights" },
                                    { beside, RLX_MODELS_FROM_LIBDIR },
                                    { "/", RLX_MODELS_DIR } };
  for (gsize i = 0; i < G_N_ELEMENTS (places); i++) {
    g_autofree char *folder = g_build_filename (places[i][0], places[i][1], name, NULL);
    if (is_folder (folder))
      return g_steal_pointer (&folder);
  }
  return NULL;
}

/* A variable's folder, with "~" expanded as the hub's own client does; or NULL. */
static char *
folder_from_environment (const char *variable, const char *below)
{
  const char *value = g_getenv (variable);
  if (!value || !*value)
    return NULL;
  if (value[0] == '~' && (value[1] == '/' || !value[1]))
    return g_build_filename (g_get_home_dir (), value + 1, below, NULL);
  return g_build_filename (value, below, NULL);
}

static char *
hub_cache (void)
{
  const char *const places[][2] = { { "HF_HUB_CACHE", NULL },
                                    { "HUGGINGFACE_HUB_CACHE", NULL },
                                    { "HF_HOME", "hub" } };
  for (gsize i = 0; i < G_N_ELEMENTS (places); i++) {
    char *folder = folder_from_environment (places[i][0], places[i][1]);
    if (folder)
      return folder;
  }
  return g_build_filename (g_get_user_cache_dir (), "huggingface", "hub", NULL);
}

char *
rlx_hub_repository (const char *id, GError **error)
{
  g_return_val_if_fail (id != NULL, NULL);
  if (!is_hub_id (id)) {
    rlx_fail (error, RLX_ERROR_SETTING, "\"%s\" is not a hub id such as %s", id,
              RLX_DEFAULT_TEXT_EMBEDDING_MODEL);
    return NULL;
  }
  g_autofree char *cache = hub_cache ();
  g_autoptr (GString) name = g_string_new (id);
  g_string_replace (name, "/", "--", 0);
  return g_strdup_printf ("%s/models--%s", cache, name->str);
}

static char *
find_snapshot (const char *repository)
{
  g_autofree char *reference = g_build_filename (repository, "refs", "main", NULL);
  g_autofree char *commit = rlx_read_text_file (reference, NULL);
  if (!commit || !g_regex_match_simple ("^[0-9a-f]+$", g_strstrip (commit), G_REGEX_RAW, 0))
    return NULL;
  g_autofree char *snapshot = g_build_filename (repository, "snapshots", commit, NULL);
  return is_folder (snapshot) ? g_steal_pointer (&snapshot) : NULL;
}

char *
rlx_model_locate (const char *name, GError **error)
{
  g_return_val_if_fail (name != NULL, NULL);
  char *folder = is_folder (name) ? g_strdup (name) : find_built_in (name);
  if (folder)
    return folder;

  g_autofree char *repository = rlx_hub_repository (name, NULL);
  if (g_file_test (name, G_FILE_TEST_IS_REGULAR))
    rlx_fail (error, RLX_ERROR_NOT_FOUND,
              "model \"%s\" is a file; name the folder that holds config.json", name);
  else if (is_built_in (name))
    rlx_fail (error, RLX_ERROR_NOT_FOUND,
              "the built-in model \"%s\" is missing from %s; install rlx again, built with "
              "it in -Dmodels",
              name, RLX_MODELS_DIR);
  else if (!repository)
    rlx_fail (error, RLX_ERROR_NOT_FOUND,
              "model \"%s\": no such folder; name a model's folder or a hub id", name);
  else if (!(folder = find_snapshot (repository)))
    rlx_fail (error, RLX_ERROR_NOT_FOUND,
              "model \"%s\" is not a folder, and is not cached in %s; run \"rlx fetch %s\"", name,
              repository, name);
  return folder;
}

/* Both paths are resolved. */
static gboolean
lies_in (const char *path, const char *folder)
{
  gsize length = g_str_equal (folder, "/") ? 0 : strlen (folder);
  return !strncmp (path, folder, length) && (path[length] == '/' || !path[length]);
}

/* The cache keeps files in REPOSITORY/blobs, and links to them from REPOSITORY/snapshots. */
static gboolean
is_link_to_blob (const char *real_folder, const char *path)
{
  const char *snapshots = g_strrstr (real_folder, "/snapshots/");
  g_autofree char *link = g_file_read_link (path, NULL);
  if (!snapshots || !link || !g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return FALSE;
  g_autofree char *blobs =
      g_strdup_printf ("%.*s/blobs", (int) (snapshots - real_folder), real_folder);
  g_autofree char *beside = g_path_get_dirname (path);
  g_autofree char *target = g_build_filename (g_path_is_absolute (link) ? "/" : beside, link, NULL);
  g_autofree char *parent = g_path_get_dirname (target);
  g_autofree char *real_blobs = realpath (blobs, NULL);
  g_autofree char *real_parent = realpath (parent, NULL);
  return real_blobs && g_strcmp0 (real_parent, real_blobs) == 0;
}

static gboolean
leads_into (const char *path, const char *folder)
{
  g_autofree char *real_folder = realpath (folder, NULL);
  g_autofree char *real_path = realpath (path, NULL);
  if (!real_folder || !real_path)
    return !g_file_test (path, G_FILE_TEST_EXISTS);
  return lies_in (real_path, real_folder) || is_link_to_blob (real_folder, path);
}

gboolean
rlx_stays_in_folder (const char *folder, const char *name, const char *file)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autofree char *below = g_build_filename (path, file, NULL);
  return !strchr (name, '/') && !g_str_equal (name, "..") && leads_into (path, folder)
         && leads_into (below, folder);
}

void
rlx_explain_model_error (const char *name, GError **error)
{
  if (!error || !*error)
    return;
  g_autofree char *advice = NULL;
  if (!g_error_matches (*error, RLX_ERROR, RLX_ERROR_NOT_FOUND)
      && !g_error_matches (*error, RLX_ERROR, RLX_ERROR_DAMAGED))
    advice = g_strdup ("");
  else if (is_folder (name))
    advice = g_strdup ("; copy or download the model again");
  else if (is_built_in (name))
    advice = g_strdup ("; install rlx again");
  else
    advice = g_strdup_printf ("; run \"rlx fetch %s\"", name);

  g_autofree char *message = (*error)->message;
  g_autofree char *printable = g_utf8_make_valid (name, -1);
  (*error)->message = g_strdup_printf ("model \"%s\": %s%s", printable, message, advice);
}
