#include "gstrlxworker.h"

/* Minutes of sound. Only a downstream that has stalled lets so much gather. */
#define MOST_BYTES (16 << 20)
#define BYTES_AN_ITEM 512

#define LOCK(worker)                                                                               \
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&(worker)->lock)

static gsize
size_of (gpointer item)
{
  return BYTES_AN_ITEM + (GST_IS_BUFFER (item) ? gst_buffer_get_size (item) : 0);
}

static gpointer
run (gpointer data)
{
  GstRlxWorker *worker = data;
  LOCK (worker);
  while (!worker->must_end) {
    if (worker->is_flushing || !worker->items.length) {
      g_cond_wait (&worker->changed, &worker->lock);
      continue;
    }
    gpointer item = g_queue_pop_head (&worker->items);
    gboolean is_buffer = GST_IS_BUFFER (item);
    worker->bytes -= size_of (item);
    if (is_buffer && worker->flow <= GST_FLOW_NOT_NEGOTIATED) {
      gst_buffer_unref (item);
    } else {
      worker->is_busy = TRUE;
      g_mutex_unlock (&worker->lock);
      GstFlowReturn flow = worker->work (worker->element, item);
      g_mutex_lock (&worker->lock);
      worker->is_busy = FALSE;
      worker->flow = is_buffer ? flow : worker->flow;
    }
    g_cond_broadcast (&worker->changed);
  }
  return NULL;
}

gboolean
gst_rlx_worker_is_idle (GstRlxWorker *worker)
{
  LOCK (worker);
  return !worker->is_busy && !worker->items.length;
}

GstFlowReturn
gst_rlx_worker_add (GstRlxWorker *worker, gpointer item, gboolean waits)
{
  /* A source may have only a few buffers, which it needs back. */
  if (GST_IS_BUFFER (item) && !waits) {
    g_autoptr (GstBuffer) original = item;
    item = gst_buffer_copy_deep (original);
  }
  LOCK (worker);
  if (worker->is_flushing || !item) {
    gst_clear_mini_object (&item);
    return worker->is_flushing ? GST_FLOW_FLUSHING : GST_FLOW_ERROR;
  }
  if (!worker->thread)
    worker->thread = g_thread_new ("rlx-worker", run, worker);
  g_queue_push_tail (&worker->items, item);
  worker->bytes += size_of (item);
  g_cond_broadcast (&worker->changed);
  while (!worker->is_flushing
         && (waits ? worker->is_busy || worker->items.length : worker->bytes > MOST_BYTES))
    g_cond_wait (&worker->changed, &worker->lock);
  return worker->is_flushing ? GST_FLOW_FLUSHING : worker->flow;
}

static void
drop_items (GstRlxWorker *worker, gboolean all)
{
  for (guint count = worker->items.length; count; count--) {
    gpointer item = g_queue_pop_head (&worker->items);
    GstEventType type = !all && GST_IS_EVENT (item) ? GST_EVENT_TYPE (item) : GST_EVENT_UNKNOWN;
    if (type == GST_EVENT_STREAM_START || type == GST_EVENT_CAPS) {
      g_queue_push_tail (&worker->items, item);
    } else {
      worker->bytes -= size_of (item);
      gst_mini_object_unref (item);
    }
  }
}

void
gst_rlx_worker_flush (GstRlxWorker *worker)
{
  LOCK (worker);
  worker->is_flushing = TRUE;
  drop_items (worker, FALSE);
  g_cond_broadcast (&worker->changed);
}

void
gst_rlx_worker_wait (GstRlxWorker *worker)
{
  LOCK (worker);
  while (worker->is_busy)
    g_cond_wait (&worker->changed, &worker->lock);
}

void
gst_rlx_worker_resume (GstRlxWorker *worker)
{
  LOCK (worker);
  worker->is_flushing = FALSE;
  worker->flow = GST_FLOW_OK;
  g_cond_broadcast (&worker->changed);
}

void
gst_rlx_worker_stop (GstRlxWorker *worker)
{
  g_mutex_lock (&worker->lock);
  GThread *thread = g_steal_pointer (&worker->thread);
  worker->must_end = TRUE;
  drop_items (worker, TRUE);
  g_cond_broadcast (&worker->changed);
  g_mutex_unlock (&worker->lock);
  if (thread)
    g_thread_join (thread);
  worker->must_end = FALSE;
  gst_rlx_worker_resume (worker);
}
