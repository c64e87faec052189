/* Fills the Hugging Face cache as the hub's own client does: blobs named by checksum, a snapshot of
 * links to them, and last the reference that makes the snapshot the current one. */
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "command.h"
#include "hub.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FILE, fclose)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (cJSON, cJSON_Delete)

typedef struct {
  const char *id;
  const char *revision;
  const char *repository;
  RlxHub *hub;
  char *commit; /* of the first file, so that all come from one */
} Fetch;

/* Adds the place and the remedy to an error that the file system gave. */
static gboolean
explain_file_error (const char *path, GError **error)
{
  if (error && (*error)->domain == G_FILE_ERROR) {
    g_autofree char *reason = (*error)->message;
    gboolean is_denied = (*error)->code == G_FILE_ERROR_ACCES || (*error)->code == G_FILE_ERROR_ROFS
                         || (*error)->code == G_FILE_ERROR_PERM
                         || (*error)->code == G_FILE_ERROR_NOTDIR;
    (*error)->message =
        g_strdup_printf ("cannot write %s: %s; %sset HF_HUB_CACHE to another folder", path, reason,
                         is_denied ? "" : "make room and run this again to resume, or ");
  }
  return FALSE;
}

static gboolean
fail_on_file (const char *path, GError **error)
{
  int code = errno;
  g_set_error_literal (error, G_FILE_ERROR, g_file_error_from_errno (code), g_strerror (code));
  return explain_file_error (path, error);
}

static gboolean
make_parent (const char *path, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);
  if (g_mkdir_with_parents (folder, 0777) != 0)
    return fail_on_file (folder, error);
  return TRUE;
}

static FILE *
open_to_append (const char *path, GError **error)
{
  if (!make_parent (path, error))
    return NULL;
  FILE *file = g_fopen (path, "abe");
  if (!file)
    fail_on_file (path, error);
  return file;
}

/* A terminal gets one line that changes; a log gets one for each quarter of a large file. */
static void
show_progress (const char *name, guint64 done, guint64 size)
{
  static guint64 shown;
  gboolean terminal = isatty (STDERR_FILENO);
  guint64 stage = done * (terminal ? 100 : size > 8000000 ? 4 : 1) / size;
  if (stage != shown) {
    g_autofree char *total = size < 100000 ? g_strdup_printf ("%d bytes", (int) size)
                                           : g_strdup_printf ("%.1f MB", (double) size / 1e6);
    g_printerr ("%s%-36s %3d%% of %s%s", terminal ? "\r" : "", name, (int) (done * 100 / size),
                total, terminal && done < size ? "" : "\n");
  }
  shown = done < size ? stage : 0;
}

static gboolean
is_intact (const char *path, const RlxHubFile *file)
{
  g_autoptr (FILE) stored = g_fopen (path, "rbe");
  if (!stored)
    return FALSE;
  gboolean is_git_blob = strlen (file->checksum) == 40;
  g_autoptr (GChecksum) checksum =
      g_checksum_new (is_git_blob ? G_CHECKSUM_SHA1 : G_CHECKSUM_SHA256);
  if (is_git_blob) {
    g_autofree char *header = g_strdup_printf ("blob %" G_GUINT64_FORMAT, file->size);
    g_checksum_update (checksum, (const guchar *) header, (gssize) strlen (header) + 1);
  }
  guchar block[65536];
  for (gsize count = 0; (count = fread (block, 1, sizeof block, stored));)
    g_checksum_update (checksum, block, (gssize) count);
  return g_str_equal (g_checksum_get_string (checksum), file->checksum);
}

static gboolean
keep_blob (FILE *file, const char *partial, const char *blob, GError **error)
{
  if (fsync (fileno (file)) != 0)
    return fail_on_file (blob, error);
  if (g_rename (partial, blob) != 0)
    return fail_on_file (blob, error);
  return TRUE;
}

static gboolean
download_blob (const Fetch *fetch, const char *name, const RlxHubFile *file, const char *blob,
               GError **error)
{
  g_autofree char *partial = g_strconcat (blob, ".incomplete", NULL);
  /* What an earlier run left may be what is wrong, so a bad result gets one try from the start. */
  for (guint attempt = 0; attempt < 2; attempt++) {
    g_autoptr (FILE) target = open_to_append (partial, error);
    if (!target)
      return FALSE;
    if (!rlx_hub_download (fetch->hub, name, file, target, show_progress, error))
      return explain_file_error (partial, error);
    if (is_intact (partial, file))
      return keep_blob (target, partial, blob, error);
    g_unlink (partial);
  }
  g_set_error (
      error, RLX_ERROR, RLX_ERROR_DAMAGED,
      "%s came with the wrong checksum twice; try again later, or from another HF_ENDPOINT", name);
  return FALSE;
}

static gboolean
link_blob (const char *link, const char *name, const RlxHubFile *file, GError **error)
{
  g_autofree char *target =
      g_strconcat (strchr (name, '/') ? "../" : "", "../../blobs/", file->checksum, NULL);
  g_autofree char *existing = g_file_read_link (link, NULL);
  if (g_strcmp0 (existing, target) == 0)
    return TRUE;
  g_unlink (link);
  if (!make_parent (link, error))
    return FALSE;
  if (symlink (target, link) != 0)
    return fail_on_file (link, error);
  return TRUE;
}

static char *
snapshot_path (const Fetch *fetch, const char *name)
{
  return g_build_filename (fetch->repository, "snapshots", fetch->commit, name, NULL);
}

static gboolean
store_file (const Fetch *fetch, const char *name, const RlxHubFile *file, GError **error)
{
  g_autofree char *cache = g_path_get_dirname (fetch->repository);
  g_autofree char *lock_path = g_strdup_printf ("%s/.locks%s/%s.lock", cache,
                                                strrchr (fetch->repository, '/'), file->checksum);
  g_autofree char *blob = g_build_filename (fetch->repository, "blobs", file->checksum, NULL);
  g_autofree char *link = snapshot_path (fetch, name);
  g_autoptr (FILE) lock = open_to_append (lock_path, error);
  if (!lock)
    return FALSE;
  /* Where the file system has no locks, the checksum still catches a clash. */
  if (flock (fileno (lock), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    g_printerr ("%-36s waiting for another fetch\n", name);
    flock (fileno (lock), LOCK_EX);
  }

  if (is_intact (link, file)) {
    g_printerr ("%-36s cached\n", name);
    return TRUE;
  }
  if (!is_intact (blob, file)) {
    if (!download_blob (fetch, name, file, blob, error))
      return FALSE;
  }
  return link_blob (link, name, file, error);
}

/* A mark tells a file that the model does not have from one that was never fetched. */
static gboolean
mark_absence (const Fetch *fetch, const char *name, gboolean is_absent, GError **error)
{
  g_autofree char *path =
      g_build_filename (fetch->repository, ".no_exist", fetch->commit, name, NULL);
  if (!is_absent) {
    g_unlink (path);
    return TRUE;
  }
  g_autoptr (FILE) mark = open_to_append (path, error);
  return mark != NULL;
}

static gboolean
refuse_without (const Fetch *fetch, const char *name, GError **error)
{
  static const char conversion[] =
      "to convert the model, load it and its tokenizer with transformers (or with "
      "sentence-transformers, if it is one of theirs), call save_pretrained on both with one "
      "folder, and name that folder as the model";
  gboolean is_weights = g_str_has_suffix (name, "model.safetensors");
  const char *remedy = is_weights || g_str_equal (name, "tokenizer.json") ? conversion
                       : fetch->commit                         ? "choose another model or revision"
                       : g_str_equal (fetch->revision, "main") ? "check the id"
                                                               : "check the id and the revision";
  g_set_error (
      error, RLX_ERROR, RLX_ERROR_NOT_FOUND, "the hub has no %s for \"%s\"; %s%s", name, fetch->id,
      remedy, is_weights ? ". If a pull request on the hub adds the file, fetch ID@refs/pr/N" : "");
  return FALSE;
}

static gboolean
fetch_file (Fetch *fetch, const char *name, gboolean required, GError **error)
{
  g_auto (RlxHubFile) file = { 0 };
  if (!rlx_hub_describe (fetch->hub, fetch->commit ? fetch->commit : fetch->revision, name, &file,
                         error))
    return FALSE;
  if (!file.exists && required)
    return refuse_without (fetch, name, error);
  if (!fetch->commit)
    fetch->commit = g_strdup (file.commit);
  if (!mark_absence (fetch, name, !file.exists, error))
    return FALSE;
  return file.exists ? store_file (fetch, name, &file, error) : TRUE;
}

static cJSON *
read_json (const Fetch *fetch, const char *name)
{
  g_autofree char *path = snapshot_path (fetch, name);
  g_autofree char *text = NULL;
  return g_file_get_contents (path, &text, NULL, NULL) ? cJSON_Parse (text) : NULL;
}

static gboolean
has_file (const Fetch *fetch, const char *name)
{
  g_autofree char *path = snapshot_path (fetch, name);
  return g_file_test (path, G_FILE_TEST_EXISTS);
}

/* A name from a downloaded file must not lead out of the snapshot. */
static gboolean
require_plain_name (const char *name, const char *source, const char *kind, GError **error)
{
  if (g_regex_match_simple ("^\\w[\\w.-]*\\z", name, G_REGEX_RAW, 0))
    return TRUE;
  g_autofree char *printable = g_strescape (name, NULL);
  g_set_error (error, RLX_ERROR, RLX_ERROR_DAMAGED,
               "%s names \"%s\", which is not one of the model's %s; choose another model", source,
               printable, kind);
  return FALSE;
}

static gboolean
fetch_weights (Fetch *fetch, GError **error)
{
  static const char whole[] = "model.safetensors", index_name[] = "model.safetensors.index.json";
  if (!fetch_file (fetch, whole, FALSE, error))
    return FALSE;
  if (has_file (fetch, whole))
    return TRUE;
  if (!fetch_file (fetch, index_name, FALSE, error))
    return FALSE;
  g_autoptr (cJSON) index = read_json (fetch, index_name);
  const cJSON *map = cJSON_GetObjectItem (index, "weight_map");
  /* With neither file, asking for the usual one as required gives the error. */
  if (!map)
    return fetch_file (fetch, whole, TRUE, error);

  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  for (const cJSON *entry = map->child; entry; entry = entry->next) {
    if (!cJSON_IsString (entry) || !g_hash_table_add (seen, entry->valuestring))
      continue;
    if (!require_plain_name (entry->valuestring, index_name, "files", error))
      return FALSE;
    if (!fetch_file (fetch, entry->valuestring, TRUE, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
fetch_module (Fetch *fetch, const cJSON *module, GError **error)
{
  const char *type = cJSON_GetStringValue (cJSON_GetObjectItem (module, "type"));
  const char *folder = cJSON_GetStringValue (cJSON_GetObjectItem (module, "path"));
  gboolean is_dense = type && g_str_has_suffix (type, ".Dense");
  if (!type || !folder || !(is_dense || g_str_has_suffix (type, ".Pooling")))
    return TRUE;
  if (!require_plain_name (folder, "modules.json", "folders", error))
    return FALSE;

  g_autofree char *config = g_strconcat (folder, "/config.json", NULL);
  g_autofree char *weights = g_strconcat (folder, "/model.safetensors", NULL);
  if (!fetch_file (fetch, config, TRUE, error))
    return FALSE;
  if (!is_dense)
    return TRUE;
  return fetch_file (fetch, weights, TRUE, error);
}

static gboolean
fetch_modules (Fetch *fetch, GError **error)
{
  g_autoptr (cJSON) modules = read_json (fetch, "modules.json");
  for (const cJSON *module = modules ? modules->child : NULL; module; module = module->next)
    if (!fetch_module (fetch, module, error))
      return FALSE;
  return TRUE;
}

/* All that the model's family reads but for config.json and the weights. */
static gboolean
fetch_settings (Fetch *fetch, GError **error)
{
  g_autoptr (cJSON) config = read_json (fetch, "config.json");
  const char *type = cJSON_GetStringValue (cJSON_GetObjectItem (config, "model_type"));
  gboolean is_whisper = !g_strcmp0 (type, "whisper"), is_wav2vec2 = !g_strcmp0 (type, "wav2vec2"),
           is_text = !is_whisper && !is_wav2vec2 && !(type && g_str_has_prefix (type, "parakeet"));
  gboolean is_tagger = cJSON_HasObjectItem (config, "punctuation_format"),
           may_be_world = !g_strcmp0 (type, "rwkv7") && !is_tagger;
  const struct {
    const char *name;
    gboolean wanted, required;
  } files[] = {
    /* Whisper embeds sound without one. */
    { "tokenizer.json", !is_wav2vec2, !may_be_world && !is_whisper },
    { "rwkv_vocab_v20230424.txt", may_be_world, FALSE },
    { "added_tokens.json", may_be_world, FALSE },
    { "generation_config.json", !is_wav2vec2, FALSE },
    { "modules.json", is_text, FALSE },
    { "sentence_bert_config.json", is_text, FALSE },
    { "config_sentence_transformers.json", is_text, FALSE },
    { "tokenizer_config.json", is_text || is_wav2vec2, FALSE },
    { "spellings.txt", is_tagger, FALSE },
    { "frequencies.tsv", is_tagger, FALSE },
    { "processor_config.json", !is_text, FALSE },
    { "preprocessor_config.json", !is_text, FALSE },
    { "vocab.json", is_wav2vec2, FALSE },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (files); i++) {
    if (!files[i].wanted)
      continue;
    if (!fetch_file (fetch, files[i].name, files[i].required, error))
      return FALSE;
  }
  return fetch_modules (fetch, error);
}

static gboolean
require_support (const Fetch *fetch, GError **error)
{
  g_autofree char *folder = snapshot_path (fetch, NULL);
  if (rlx_model_check_support (folder, error))
    return TRUE;
  g_prefix_error (error, "rlx cannot run \"%s\", so its weights were not fetched: ", fetch->id);
  return FALSE;
}

static gboolean
write_reference (const Fetch *fetch, GError **error)
{
  if (g_str_equal (fetch->revision, fetch->commit))
    return TRUE;
  g_autofree char *path = g_build_filename (fetch->repository, "refs", fetch->revision, NULL);
  if (!make_parent (path, error))
    return FALSE;
  if (!g_file_set_contents (path, fetch->commit, -1, error))
    return explain_file_error (path, error);
  return TRUE;
}

static gboolean
fetch_model (Fetch *fetch, GError **error)
{
  if (!fetch_file (fetch, "config.json", TRUE, error))
    return FALSE;
  if (!require_support (fetch, error))
    return FALSE;
  if (!fetch_settings (fetch, error))
    return FALSE;
  /* Now with the tokenizer and the pooling, too. */
  if (!require_support (fetch, error))
    return FALSE;
  if (!fetch_weights (fetch, error))
    return FALSE;
  return write_reference (fetch, error);
}

gboolean
rlx_command_fetch (char ***arguments, GError **error)
{
  gboolean json = FALSE;
  g_autofree char *revision = NULL;
  const GOptionEntry options[] = {
    { "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print the id, the commit and the folder as JSON",
      NULL },
    { "revision", 0, 0, G_OPTION_ARG_STRING, &revision,
      "A branch, a tag, a commit or refs/pr/N; the same as ID@REVISION", "REVISION" },
    { 0 },
  };
  RlxUsage usage = {
    "ID[@REVISION]",
    1,
    1,
    "Downloads the files that rlx reads of a model, such as\n" RLX_DEFAULT_TEXT_EMBEDDING_MODEL
    ", and prints its folder. It resumes, checks\nevery file, and mends a damaged cache. It "
    "stops before the weights if rlx cannot\nrun the model. \"rlx --help\" lists the variables "
    "that it honours.",
    options,
  };
  if (!rlx_parse_arguments (&usage, arguments, error))
    return FALSE;
  const char *operand = (*arguments)[1];
  g_autofree char *name = g_strjoin ("@", operand, revision, NULL);
  if (g_str_has_prefix (name, "punctuate-") && !strchr (name, '/')) {
    g_set_error (error, RLX_ERROR, RLX_ERROR_SETTING,
                 "the punctuation models are built in, and need no fetching");
    return FALSE;
  }
  g_autofree char *repository = rlx_hub_repository (name, error);
  if (!repository)
    return FALSE;

  /* A limit on file size then fails a write, as a full disk does, and does not kill. */
  signal (SIGXFSZ, SIG_IGN);
  g_auto (GStrv) parts = g_strsplit (name, "@", 2);
  const char *id = parts[0];
  g_autoptr (RlxHub) hub = rlx_hub_new (id, error);
  if (!hub)
    return FALSE;
  Fetch fetch = { id, parts[1] ? parts[1] : "main", repository, hub, NULL };
  gboolean done = fetch_model (&fetch, error);
  g_autofree char *folder = snapshot_path (&fetch, NULL);
  if (done && json) {
    cJSON *line = cJSON_CreateObject ();
    cJSON_AddStringToObject (line, "id", id);
    cJSON_AddStringToObject (line, "commit", fetch.commit);
    cJSON_AddStringToObject (line, "folder", folder);
    rlx_print_json (line);
  } else if (done) {
    puts (folder);
  }
  if (done && revision)
    g_printerr ("To use this revision, name the model %s\n", name);
  g_free (fetch.commit);
  return done;
}
