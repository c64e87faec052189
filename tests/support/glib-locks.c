/* Tells ThreadSanitizer of the order that GLib gives, as it cannot see futexes or the atomics of a
 * library built without it. These definitions go before GLib's own. */
#include <dlfcn.h>
#include <fcntl.h>
#include <gst/gst.h>
#include <pthread.h>
#include <sanitizer/tsan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#define REAL(name) ((__typeof__ (name) *) dlsym (RTLD_NEXT, #name))

void
g_mutex_lock (GMutex *mutex)
{
  REAL (g_mutex_lock) (mutex);
  __tsan_acquire (mutex);
}

void
g_mutex_unlock (GMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_mutex_unlock) (mutex);
}

gboolean
g_mutex_trylock (GMutex *mutex)
{
  gboolean is_taken = REAL (g_mutex_trylock) (mutex);
  if (is_taken)
    __tsan_acquire (mutex);
  return is_taken;
}

void
g_rec_mutex_lock (GRecMutex *mutex)
{
  REAL (g_rec_mutex_lock) (mutex);
  __tsan_acquire (mutex);
}

void
g_rec_mutex_unlock (GRecMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_rec_mutex_unlock) (mutex);
}

gboolean
g_rec_mutex_trylock (GRecMutex *mutex)
{
  /* From within GLib this call would go unseen, while the unlock after it is seen. */
  gboolean is_taken =
      mutex->p ? pthread_mutex_trylock (mutex->p) == 0 : REAL (g_rec_mutex_trylock) (mutex);
  if (is_taken)
    __tsan_acquire (mutex);
  return is_taken;
}

void
g_cond_wait (GCond *condition, GMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_cond_wait) (condition, mutex);
  __tsan_acquire (mutex);
}

gboolean
g_cond_wait_until (GCond *condition, GMutex *mutex, gint64 end)
{
  __tsan_release (mutex);
  gboolean was_signalled = REAL (g_cond_wait_until) (condition, mutex, end);
  __tsan_acquire (mutex);
  return was_signalled;
}

void (g_once_init_leave) (volatile void *location, gsize result)
{
  __tsan_release ((void *) location);
  REAL (g_once_init_leave) (location, result);
}

void AnnotateIgnoreWritesBegin (const char *file, int line);
void AnnotateIgnoreWritesEnd (const char *file, int line);

/* The last reference frees a buffer in a tail call, which escapes GStreamer's suppression. It would
 * seem to race with whatever the holders of the other references had read. */
void
gst_mini_object_unref (GstMiniObject *mini_object)
{
  AnnotateIgnoreWritesBegin (__FILE__, __LINE__);
  REAL (gst_mini_object_unref) (mini_object);
  AnnotateIgnoreWritesEnd (__FILE__, __LINE__);
}

/* ThreadSanitizer misses this call, and so takes the next user of the old pages for a racer. */
void *
mremap (void *addr, size_t old_len, size_t new_len, G_GNUC_UNUSED int flags, ...)
{
  void *moved = mmap (NULL, new_len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy (moved, addr, MIN (old_len, new_len));
  munmap (addr, old_len);
  return moved;
}

/* Likewise when GLib maps a file onto such pages, so it is mapped again where that is seen. */
GMappedFile *
g_mapped_file_new (const gchar *filename, gboolean writable, GError **error)
{
  GMappedFile *file = REAL (g_mapped_file_new) (filename, writable, error);
  int descriptor = file && g_mapped_file_get_length (file) ? open (filename, O_RDONLY) : -1;
  if (descriptor >= 0) {
    g_assert_true (mmap (g_mapped_file_get_contents (file), g_mapped_file_get_length (file),
                         PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0)
                   != MAP_FAILED);
    close (descriptor);
  }
  return file;
}
