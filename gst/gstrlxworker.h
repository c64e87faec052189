/* A thread that takes buffers and events in order, so that whoever sends them need not wait. It
 * starts with the first one. */
#pragma once

#include <gst/gst.h>

/* Takes the buffer or event. */
typedef GstFlowReturn (*GstRlxWorkFunc) (gpointer element, gpointer item);

typedef struct {
  GstRlxWorkFunc work;
  gpointer element;

  GMutex lock;
  GCond changed;
  GThread *thread;
  GQueue items;
  gsize bytes;
  gboolean is_busy, is_flushing, must_end;
  GstFlowReturn flow;
} GstRlxWorker;

gboolean gst_rlx_worker_is_idle (GstRlxWorker *worker);
/* Takes the item. It waits for the work to be done if asked to, and otherwise only if much is
 * waiting. Returns the flow of the last buffer that is done. */
GstFlowReturn gst_rlx_worker_add (GstRlxWorker *worker, gpointer item, gboolean waits);

/* Drops what waits, but for the events that outlast a flush. Nothing more is done until a resume.
 */
void gst_rlx_worker_flush (GstRlxWorker *worker);
/* Waits for the item in hand, after a flush. */
void gst_rlx_worker_wait (GstRlxWorker *worker);
void gst_rlx_worker_resume (GstRlxWorker *worker);
/* Ends the thread and drops everything. The worker can then be used again. */
void gst_rlx_worker_stop (GstRlxWorker *worker);
