#include "cpu/threads.h"

#include <stdatomic.h>

#include "common.h"

/* Longer than the gap between two ops of a step, so that threads sleep only between steps. */
#define SPIN_MICROSECONDS 100

/* While tasks follow each other closely, no lock is taken. */
struct RlxThreads {
  /* The loop in hand, which cannot end while a thread has one of its tasks. */
  RlxTaskFunc task;
  gconstpointer data;
  guint count;
  atomic_int unclaimed;
  atomic_int unfinished;
  atomic_int sleepers;
  atomic_bool quit;

  GPtrArray *helpers;
  GMutex lock;
  GCond changed;
};

typedef gboolean (*Condition) (RlxThreads *threads);

static gboolean
has_work (RlxThreads *threads)
{
  return threads->unclaimed > 0 || threads->quit;
}

static gboolean
has_finished (RlxThreads *threads)
{
  return threads->unfinished == 0;
}

static void
wait_until (RlxThreads *threads, Condition holds)
{
  for (gint64 end = g_get_monotonic_time () + SPIN_MICROSECONDS; g_get_monotonic_time () < end;)
    if (holds (threads))
      return;
  RLX_LOCK (&threads->lock);
  threads->sleepers++;
  while (!holds (threads))
    g_cond_wait (&threads->changed, &threads->lock);
  threads->sleepers--;
}

static void
wake (RlxThreads *threads)
{
  if (!threads->sleepers)
    return;
  RLX_LOCK (&threads->lock);
  g_cond_broadcast (&threads->changed);
}

/* Returns whether this thread finished the loop. */
static gboolean
take_turns (RlxThreads *threads)
{
  for (int left = threads->unclaimed; left > 0; left = threads->unclaimed) {
    if (!atomic_compare_exchange_weak (&threads->unclaimed, &left, left - 1))
      continue;
    threads->task (threads->data, threads->count - left);
    if (--threads->unfinished == 0)
      return TRUE;
  }
  return FALSE;
}

static gpointer
help (gpointer data)
{
  RlxThreads *threads = data;
  while (!threads->quit) {
    wait_until (threads, has_work);
    if (take_turns (threads))
      wake (threads);
  }
  return NULL;
}

RlxThreads *
rlx_threads_new (guint count)
{
  RlxThreads *threads = g_new0 (RlxThreads, 1);
  g_mutex_init (&threads->lock);
  g_cond_init (&threads->changed);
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
  threads->quit = TRUE;
  wake (threads);
  for (guint i = 0; i < threads->helpers->len; i++)
    g_thread_join (threads->helpers->pdata[i]);
  g_ptr_array_unref (threads->helpers);
  g_mutex_clear (&threads->lock);
  g_cond_clear (&threads->changed);
  g_free (threads);
}

void
rlx_threads_run (RlxThreads *threads, RlxTaskFunc task, gconstpointer data, guint count)
{
  if (count <= 1 || !threads->helpers->len) {
    for (guint index = 0; index < count; index++)
      task (data, index);
    return;
  }
  threads->task = task;
  threads->data = data;
  threads->count = count;
  threads->unfinished = (int) count;
  threads->unclaimed = (int) count;
  wake (threads);
  if (!take_turns (threads))
    wait_until (threads, has_finished);
}
