#include "cpu/threads.h"

#include <stdatomic.h>

/* Longer than the gap between two ops of a step, so that helpers sleep only between steps. */
#define SPIN_MICROSECONDS 50

struct RlxThreads {
  GPtrArray *helpers;
  GMutex lock;
  GCond started;
  GCond finished;
  gboolean quit;

  /* The loop in hand. Helpers join it under the lock, while it has a task. */
  RlxTaskFunc task;
  gconstpointer data;
  guint count;
  atomic_uint next;
  atomic_uint generation;
  atomic_uint working;
};

static void
take_turns (RlxThreads *threads, RlxTaskFunc task)
{
  for (guint index = 0; (index = atomic_fetch_add (&threads->next, 1)) < threads->count;)
    task (threads->data, index);
}

static void
spin_until (const atomic_uint *value, guint wanted)
{
  gint64 deadline = g_get_monotonic_time () + SPIN_MICROSECONDS;
  while (atomic_load (value) != wanted && g_get_monotonic_time () < deadline)
    continue;
}

static gpointer
help (gpointer data)
{
  RlxThreads *threads = data;
  guint seen = 0;

  for (gboolean quit = FALSE; !quit;) {
    spin_until (&threads->generation, seen + 1);
    g_mutex_lock (&threads->lock);
    while (threads->generation == seen && !threads->quit)
      g_cond_wait (&threads->started, &threads->lock);
    seen = threads->generation;
    quit = threads->quit;
    RlxTaskFunc task = threads->task;
    if (task) {
      threads->working++;
      g_mutex_unlock (&threads->lock);
      take_turns (threads, task);
      g_mutex_lock (&threads->lock);
      if (--threads->working == 0)
        g_cond_signal (&threads->finished);
    }
    g_mutex_unlock (&threads->lock);
  }
  return NULL;
}

RlxThreads *
rlx_threads_new (guint count)
{
  RlxThreads *threads = g_new0 (RlxThreads, 1);
  g_mutex_init (&threads->lock);
  g_cond_init (&threads->started);
  g_cond_init (&threads->finished);
  threads->helpers = g_ptr_array_new ();
  for (guint i = 1; i < count; i++) {
    /* With fewer helpers than were asked for, the work still gets done. */
    GThread *helper = g_thread_try_new ("rlx-cpu", help, threads, NULL);
    if (helper)
      g_ptr_array_add (threads->helpers, helper);
  }
  return threads;
}

void
rlx_threads_free (RlxThreads *threads)
{
  g_mutex_lock (&threads->lock);
  threads->quit = TRUE;
  g_cond_broadcast (&threads->started);
  g_mutex_unlock (&threads->lock);
  for (guint i = 0; i < threads->helpers->len; i++)
    g_thread_join (threads->helpers->pdata[i]);
  g_ptr_array_unref (threads->helpers);
  g_mutex_clear (&threads->lock);
  g_cond_clear (&threads->started);
  g_cond_clear (&threads->finished);
  g_free (threads);
}

void
rlx_threads_run (RlxThreads *threads, RlxTaskFunc task, gconstpointer data, guint count)
{
  if (count == 1 || !threads->helpers->len) {
    for (guint index = 0; index < count; index++)
      task (data, index);
    return;
  }

  g_mutex_lock (&threads->lock);
  threads->task = task;
  threads->data = data;
  threads->count = count;
  threads->next = 0;
  threads->generation++;
  g_cond_broadcast (&threads->started);
  g_mutex_unlock (&threads->lock);

  take_turns (threads, task);

  spin_until (&threads->working, 0);
  g_mutex_lock (&threads->lock);
  threads->task = NULL;
  while (threads->working)
    g_cond_wait (&threads->finished, &threads->lock);
  g_mutex_unlock (&threads->lock);
}
