#include "files/state-file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>

#define MOST_LINKS 40

struct RlxStateFile {
  char *path;
  char *new_path; /* always the same, so that what a kill leaves behind is found again */
  char *lock_path;
  int lock; /* or -1 */
  GBytes *saved;
};

/* The last link may lead to a file that is not there yet, so realpath () will not do. */
static char *
follow_links (const char *start)
{
  char *path = g_strdup (start), *target = NULL;
  for (guint i = 0; i < MOST_LINKS && (target = g_file_read_link (path, NULL)); i++) {
    g_autofree char *link = path, *folder = g_path_get_dirname (link), *relative = target;
    path =
        g_path_is_absolute (target) ? g_strdup (target) : g_build_filename (folder, relative, NULL);
  }
  return path;
}

/* A file system that has no locks is used without one. */
gboolean
rlx_state_file_lock (RlxStateFile *file)
{
  while (file->lock < 0) {
    struct stat opened, named;
    int lock = g_open (file->lock_path, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (lock < 0)
      return TRUE;
    gboolean is_taken = flock (lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    /* Its last owner may have removed it meanwhile. */
    if (!is_taken && !fstat (lock, &opened) && !stat (file->lock_path, &named)
        && opened.st_ino == named.st_ino)
      file->lock = lock;
    else
      close (lock);
    if (is_taken)
      return FALSE;
  }
  g_unlink (file->new_path);
  return TRUE;
}

static gboolean
replace (const RlxStateFile *file, GBytes *state, GError **error)
{
  gboolean is_written = g_file_set_contents_full (file->new_path, g_bytes_get_data (state, NULL),
                                                  (gssize) g_bytes_get_size (state),
                                                  G_FILE_SET_CONTENTS_DURABLE, 0600, error);
  if (is_written && g_rename (file->new_path, file->path) == 0) {
    g_autofree char *folder = g_path_get_dirname (file->path);
    int entries = g_open (folder, O_RDONLY | O_CLOEXEC, 0);
    if (entries >= 0) {
      fsync (entries);
      close (entries);
    }
    return TRUE;
  }
  if (is_written)
    g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (errno), "%s: %s", file->path,
                 g_strerror (errno));
  g_unlink (file->new_path);
  return FALSE;
}

gboolean
rlx_state_file_write (RlxStateFile *file, GBytes *state, GError **error)
{
  gboolean is_there =
      file->saved && g_bytes_equal (state, file->saved) && !g_access (file->path, F_OK);
  if (is_there || !rlx_state_file_lock (file))
    return TRUE;
  if (!replace (file, state, error))
    return FALSE;
  g_clear_pointer (&file->saved, g_bytes_unref);
  file->saved = g_bytes_ref (state);
  return TRUE;
}

RlxStateFile *
rlx_state_file_new (const char *path, GError **error)
{
  g_autofree char *target = follow_links (path);
  g_autofree char *folder = g_path_get_dirname (target);
  if (g_access (folder, W_OK) != 0) {
    g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_ROFS,
                 "state-file %s could not be saved: its folder is missing or read-only", target);
    return NULL;
  }
  RlxStateFile *file = g_new (RlxStateFile, 1);
  *file = (RlxStateFile){ g_strdup (target), g_strconcat (target, ".rlx-new", NULL),
                          g_strconcat (target, ".rlx-lock", NULL), -1, NULL };
  return file;
}

void
rlx_state_file_free (RlxStateFile *file)
{
  if (file->lock >= 0) {
    g_unlink (file->lock_path);
    close (file->lock);
  }
  g_clear_pointer (&file->saved, g_bytes_unref);
  g_free (file->path);
  g_free (file->new_path);
  g_free (file->lock_path);
  g_free (file);
}
