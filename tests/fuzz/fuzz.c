#include "fuzz.h"

#include <glib/gstdio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *folder;
static GPtrArray *written; /* paths, with each folder before its files */

static void
remove_folder (void)
{
  g_rmdir (folder);
}

int
LLVMFuzzerInitialize (G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
  g_log_set_always_fatal (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  folder = g_dir_make_tmp ("rlx-fuzz-XXXXXX", NULL);
  g_assert_nonnull (folder);
  atexit (remove_folder);
  written = g_ptr_array_new_with_free_func (g_free);
  fuzz_start ();
  return 0;
}

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  fuzz_one (data, size);
  for (guint i = written->len; i--;)
    g_remove (written->pdata[i]);
  g_ptr_array_set_size (written, 0);
  return 0;
}

char *
fuzz_path (const char *first, const char *second)
{
  g_assert_nonnull (g_getenv ("RLX_FUZZ_DIR"));
  return g_build_filename (g_getenv ("RLX_FUZZ_DIR"), first, second, NULL);
}

RlxModel *
fuzz_open_model (const char *name)
{
  g_autofree char *path = fuzz_path ("models", name);
  g_autoptr (GError) error = NULL;
  RlxOptions options = { "cpu", RLX_PRECISION_F32, .threads = 1, .generate = TRUE, .context = 64 };
  RlxModel *model = rlx_model_open (path, &options, &error);
  g_assert_no_error (error);
  return model;
}

const char *
fuzz_folder (void)
{
  return folder;
}

const char *
fuzz_write (const char *name, const void *bytes, gsize size)
{
  char *path = g_build_filename (folder, name, NULL);
  g_autofree char *parent = g_path_get_dirname (path);
  if (g_mkdir (parent, 0700) == 0)
    g_ptr_array_add (written, g_steal_pointer (&parent));
  g_assert_true (
      g_file_set_contents_full (path, bytes, (gssize) size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  g_ptr_array_add (written, path);
  return path;
}

static const char *
find (const char *at, const char *end, const char *text)
{
  const char *found = memmem (at, end - at, text, strlen (text));
  return found ? found : end;
}

char *
fuzz_unpack (const guint8 *data, gsize size, const char *const *names)
{
  static const char divider[] = "\n@@";
  const char *start = (const char *) data, *end = start + size, *first = find (start, end, divider);
  for (const char *at = first; at < end;) {
    const char *name = at + strlen (divider), *name_end = find (name, end, "\n");
    const char *bytes = name_end + (name_end < end);
    g_autofree char *own_name = g_strndup (name, name_end - name);
    at = find (bytes, end, divider);
    if (g_strv_contains (names, own_name))
      fuzz_write (own_name, bytes, at - bytes);
  }
  return g_utf8_make_valid (start, first - start);
}
