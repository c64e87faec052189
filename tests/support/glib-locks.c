/* Tells ThreadSanitizer of the order that GLib gives, as it cannot see futexes or the atomics of a
 * library built without it. These definitions go before GLib's own. */
#include <dlfcn.h>
#include <gst/gst.h>
#include <sanitizer/tsan_interface.h>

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
