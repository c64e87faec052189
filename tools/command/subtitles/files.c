#include "files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rlx.h"

/* As in rlx_read_text_file (). */
#define LARGEST_FILE (8 << 20)
#define BLOCK 4096

static gboolean
fail (const char *path, const char *action, GError **error)
{
  int code = errno;
  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code), "%s cannot be %s: %s", path,
               action, g_strerror (code));
  return FALSE;
}

/* In blocks, as a pipe has no size to check first. */
static gboolean
read_bytes (const char *path, GString *bytes, GError **error)
{
  FILE *file = fopen (path, "rbe");
  if (!file)
    return fail (path, "opened", error);
  char block[BLOCK];
  for (gsize count = 0; bytes->len <= LARGEST_FILE && (count = fread (block, 1, BLOCK, file));)
    g_string_append_len (bytes, block, (gssize) count);
  gboolean is_read = !ferror (file) && bytes->len <= LARGEST_FILE;
  if (ferror (file))
    fail (path, "read", error);
  else if (!is_read)
    g_set_error (error, RLX_ERROR, RLX_ERROR_INPUT, "%s: it is larger than the limit of %d MiB",
                 path, LARGEST_FILE >> 20);
  fclose (file);
  return is_read;
}

static gboolean
decode (RlxDecoder *decoder, const GString *bytes, GString *text, GError **error)
{
  for (gsize done = 0; done < bytes->len; done += BLOCK)
    if (!rlx_decoder_push (decoder, (const guint8 *) bytes->str + done,
                           MIN (BLOCK, bytes->len - done), text, error))
      return FALSE;
  return rlx_decoder_finish (decoder, text, error);
}

char *
rlx_load_text (const char *path, const char *encoding, char **warning, GError **error)
{
  g_autoptr (RlxDecoder) decoder = rlx_decoder_new ();
  g_autoptr (GString) bytes = g_string_new (NULL);
  g_autoptr (GString) text = g_string_new (NULL);
  encoding = encoding && *encoding ? encoding : NULL;
  if (!rlx_decoder_set_encoding (decoder, encoding, error) || !read_bytes (path, bytes, error))
    return NULL;
  if (!decode (decoder, bytes, text, error)) {
    g_prefix_error (error, "%s: ", path);
    return NULL;
  }
  *warning = rlx_decoder_take_warning (decoder);
  /* The output may take the input's place, so no letter may be lost. */
  if (*warning && encoding && strstr (text->str, "\ufffd")) {
    g_set_error (error, RLX_ERROR, RLX_ERROR_INPUT, "%s cannot be read as %s", path, encoding);
    return NULL;
  }
  return g_string_free (g_steal_pointer (&text), FALSE);
}

static gboolean
write_through (const char *path, const char *text, GError **error)
{
  FILE *file = fopen (path, "wbe");
  if (!file)
    return fail (path, "written", error);
  gboolean is_written = fputs (text, file) >= 0;
  is_written &= fclose (file) == 0;
  return is_written ? TRUE : fail (path, "written", error);
}

gboolean
rlx_save_text (const char *path, const char *text, GError **error)
{
  struct stat old;
  gboolean exists = lstat (path, &old) == 0;
  /* A new file must not take the place of a link, a pipe or /dev/stdout. */
  if (exists && !S_ISREG (old.st_mode))
    return write_through (path, text, error);
  if (exists && access (path, W_OK) != 0)
    return fail (path, "written", error);
  int mode = exists ? (int) (old.st_mode & 0777) : 0666;
  if (!g_file_set_contents_full (path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, mode, error)) {
    g_prefix_error (error, "%s cannot be written: ", path);
    return FALSE;
  }
  /* The umask may have taken some away. A file system that has none refuses, which is no fault. */
  if (exists)
    chmod (path, mode);
  return TRUE;
}
