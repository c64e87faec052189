#include "base/threads.h"

#include <stdatomic.h>

#include "base/common.h"
#include "base/host.h"

/* Small models gain little from more. */
#define MOST_CHOSEN_THREADS 8
/* Longer than the gap between two ops of a step, so that threads sleep only between steps. */
#define SPIN_MICROSECONDS 100

/* Each thread starts on the same part of every loop, whose rows are then still in its cache. */
typedef struct {
  RlxThreads *threads;
  atomic_int unclaimed;
  char own_cache_line[128];
} Share;

/* While tasks follow each other closely, no lock is taken. */
struct RlxThreads {
  /* The loop in hand, which cannot end while a thread has one of its tasks. */
  RlxTaskFunc task;
  gconstpointer data;
  guint count;
  Share *shares; /* the caller's, and then each helper's */
  guint share_count;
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
  for (guint i = 0; i < threads->share_count; i++)
    if (threads->shares[i].unclaimed > 0)
      return TRUE;
  return threads->quit;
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

static guint
share_start (const RlxThreads *threads, guint share)
{
  return rlx_divide_up ((gsize) threads->count * share, threads->share_count);
}

/* Returns whether this thread finished the loop. */
static gboolean
take_turns (RlxThreads *threads, guint own)
{
  int done = 0;
  for (guint i = 0; i < threads->share_count; i++) {
    guint share = (own + i) % threads->share_count;
    atomic_int *unclaimed = &threads->shares[share].unclaimed;
    for (int left = *unclaimed; left > 0; left = *unclaimed)
      if (atomic_compare_exchange_weak (unclaimed, &left, left - 1)) {
        threads->task (threads->data, share_start (threads, share + 1) - left);
        done++;
      }
  }
  return done && atomic_fetch_sub (&threads->unfinished, done) == done;
}

static gpointer
help (gpointer data)
{
  Share *share = data;
  RlxThreads *threads = share->threads;
  while (!threads->quit) {
    wait_until (threads, has_work);
    if (take_turns (threads, share - threads->shares))
      wake (threads);
  }
  return NULL;
}

guint
rlx_usual_thread_count (void)
{
  guint usable = rlx_usable_processors ("");
  return MIN (usable, MOST_CHOSEN_THREADS);
}

RlxThreads *
rlx_threads_new (guint count)
{
  RlxThreads *threads = g_new0 (RlxThreads, 1);
  g_mutex_init (&threads->lock);
  g_cond_init (&threads->changed);
  threads->helpers = g_ptr_array_new ();
  threads->shares = g_new0 (Share, count);
  threads->share_count = count;
  for (guint i = 1; i < count; i++) {
    threads->shares[i].threads = threads;
    /* With fewer helpers than were asked for, the work still gets done. */
    GThread *helper = g_thread_try_new ("rlx-cpu", help, &threads->shares[i], NULL);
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
  g_free (threads->shares);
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
  for (guint i = 0; i < threads->share_count; i++)
    threads->shares[i].unclaimed = (int) (share_start (threads, i + 1) - share_start (threads, i));
  wake (threads);
  if (!take_turns (threads, 0))
    wait_until (threads, has_finished);
}

void
rlx_threads_run_once (guint threads, RlxTaskFunc task, gconstpointer data, guint count)
{
  guint most = threads ? threads : rlx_usual_thread_count ();
  RlxThreads *own = rlx_threads_new (CLAMP (count, 1, most));
  rlx_threads_run (own, task, data, count);
  rlx_threads_free (own);
}
