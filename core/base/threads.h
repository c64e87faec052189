/* A loop whose iterations are shared among threads. One caller at a time. GThreadPool takes too
 * long to wake for ops that last microseconds. */
#pragma once

#include <glib.h>

typedef struct RlxThreads RlxThreads;
typedef void (*RlxTaskFunc) (gconstpointer data, guint index);

/* How many to use where the user does not say. */
guint rlx_usual_thread_count (void);

/* The count includes the caller. */
RlxThreads *rlx_threads_new (guint count);
void rlx_threads_free (RlxThreads *threads);

/* Calls task for each index below count, and returns when all are done. */
void rlx_threads_run (RlxThreads *threads, RlxTaskFunc task, gconstpointer data, guint count);
/* The same on threads that last only for this loop. With 0 of them, it takes the usual number. */
void rlx_threads_run_once (guint threads, RlxTaskFunc task, gconstpointer data, guint count);
