#include "files/locate.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"
#include "config.h"
#include "files/hub-cache.h"
#include "files/json.h"
#include "files/safetensors.h"
#include "rlx.h"

static gboolean
is_folder (const char *path)
{
  return g_file_test (path, G_FILE_TEST_IS_DIR);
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
  else if (!(folder = rlx_hub_find_snapshot (name)))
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

/* Whether the file that an error misses is in the folder in an older format. */
static gboolean
needs_conversion (const char *folder, const GError *error)
{
  static const struct {
    const char *complaint, *older_file;
  } formats[] = {
    { "no " RLX_WEIGHTS_FILE " ", "pytorch_model.bin" },
    { "no " RLX_WEIGHTS_FILE " ", "pytorch_model.bin.index.json" },
    { "no tokenizer.json ", "vocab.txt" },
    { "no tokenizer.json ", "vocab.json" },
    { "no tokenizer.json ", "tokenizer.model" },
    { "no tokenizer.json ", "spiece.model" },
    { "no tokenizer.json ", "sentencepiece.bpe.model" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    if (g_str_has_prefix (error->message, formats[i].complaint)
        && rlx_file_exists (folder, formats[i].older_file))
      return TRUE;
  return FALSE;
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
  else if (needs_conversion (name, *error))
    advice = g_strdup ("; to convert it, load the model and its tokenizer with transformers, and "
                       "call save_pretrained on both with this folder");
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
