#include "gstrlxstatefile.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>

#define MOST_LINKS 40

struct GstRlxStateFile {
  gpointer element;
  char *path;
  char *new_path; /* always the same, so that what a kill leaves behind is found again */
  char *lock_path;
  int lock; /* or -1 */
  GBytes *saved;

  guint interval;
  GThread *saver;
  GAsyncQueue *stops;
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

/* FALSE only if another has the file. A file system that has no locks is used without one. */
static gboolean
take_lock (GstRlxStateFile *file)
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
  return TRUE;
}

static gboolean
replace (const GstRlxStateFile *file, GBytes *state, GError **error)
{
  g_unlink (file->new_path);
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

/* The stream waits while the state is copied, but not for the disk. */
static gboolean
save (GstRlxStateFile *file, GError **error)
{
  g_autoptr (GBytes) state = NULL;
  {
    GST_RLX_LOCK_JOB (file->element);
    RlxJob *job = gst_rlx_element_get_job (file->element);
    if (!job || !take_lock (file))
      return TRUE;
    state = rlx_job_save (job, error);
  }
  if (!state)
    return FALSE;
  if (file->saved && g_bytes_equal (state, file->saved) && !g_access (file->path, F_OK))
    return TRUE;
  if (!replace (file, state, error))
    return FALSE;
  g_clear_pointer (&file->saved, g_bytes_unref);
  file->saved = g_steal_pointer (&state);
  return TRUE;
}

static gpointer
save_often (gpointer data)
{
  GstRlxStateFile *file = data;
  gboolean has_warned = FALSE;
  while (!g_async_queue_timeout_pop (file->stops, file->interval * G_TIME_SPAN_MILLISECOND)) {
    g_autoptr (GError) error = NULL;
    if (!save (file, &error) && !has_warned)
      GST_ELEMENT_WARNING (file->element, RESOURCE, WRITE,
                           ("state-file was not saved: %s", error->message), (NULL));
    has_warned = error != NULL;
  }
  return NULL;
}

static gboolean
load (const char *path, gpointer element, RlxJob *job, GError **error)
{
  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return TRUE;
  g_autoptr (GMappedFile) mapped = g_mapped_file_new (path, FALSE, error);
  g_autoptr (GBytes) state = mapped ? g_mapped_file_get_bytes (mapped) : NULL;
  if (!state || !rlx_job_load (job, state, error)) {
    g_prefix_error (error, "state-file %s is left as it is; move it away to start afresh: ", path);
    return FALSE;
  }
  gst_rlx_filter_set_resumed (element, TRUE);
  return TRUE;
}

GstRlxStateFile *
gst_rlx_state_file_open (gpointer element, RlxJob *job, const char *path, guint interval,
                         GError **error)
{
  g_autofree char *target = follow_links (path);
  g_autofree char *folder = g_path_get_dirname (target);
  if (g_access (folder, W_OK) != 0) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_WRITE,
                 "state-file %s could not be saved: its folder is missing or read-only", target);
    return NULL;
  }
  if (!load (path, element, job, error))
    return NULL;

  GstRlxStateFile *file = g_new (GstRlxStateFile, 1);
  *file = (GstRlxStateFile){ element,
                             g_strdup (target),
                             g_strconcat (target, ".rlx-new", NULL),
                             g_strconcat (target, ".rlx-lock", NULL),
                             .lock = -1,
                             .interval = interval,
                             .stops = g_async_queue_new () };
  if (take_lock (file))
    g_unlink (file->new_path);
  else
    GST_ELEMENT_WARNING (element, RESOURCE, BUSY,
                         ("another element or process has state-file %s, and this one does not "
                          "save while it does; give each its own file",
                          path),
                         (NULL));
  if (interval)
    file->saver = g_thread_new ("rlx-saver", save_often, file);
  return file;
}

void
gst_rlx_state_file_close (GstRlxStateFile *file)
{
  g_autoptr (GError) error = NULL;
  g_async_queue_push (file->stops, file);
  g_clear_pointer (&file->saver, g_thread_join);
  if (!save (file, &error))
    GST_ELEMENT_ERROR (file->element, RESOURCE, WRITE,
                       ("state-file was not saved: %s", error->message), (NULL));
  if (file->lock >= 0) {
    g_unlink (file->lock_path);
    close (file->lock);
  }
  g_async_queue_unref (file->stops);
  g_clear_pointer (&file->saved, g_bytes_unref);
  g_free (file->path);
  g_free (file->new_path);
  g_free (file->lock_path);
  g_free (file);
}
