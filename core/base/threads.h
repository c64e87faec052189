/* A loop whose iterations are shared among threads. One caller at a time. GThreadPool takes too
 * long to wake for ops that last microseconds. */
#pragma once

#include <glib.h>

typedef struct RlxThreads RlxThreads;
typedef void (*RlxTaskFunc) (gconstpointer data, guint index);

/* The count includes the caller. */
RlxThreads *rlx_threads_new (guint count);
void rlx_threads_free (RlxThreads *threads);

/* Calls task for each index below count, and returns when all are done. */
void rlx_threads_run (RlxThreads *threads, RlxTaskFunc task, gconstpointer data, guint count);
