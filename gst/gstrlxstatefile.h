/* The file that keeps an element's job from one run to the next. */
#pragma once

#include "gstrlxfilter.h"

typedef struct GstRlxStateFile GstRlxStateFile;

/* Loads the file into the job, if it exists. With an interval, in milliseconds, a thread then saves
 * the element's job that often. Call it under the job lock. */
GstRlxStateFile *gst_rlx_state_file_open (gpointer element, RlxJob *job, const char *path,
                                          guint interval, GError **error);
/* Saves the element's job, if it has one. Call it without the job lock. */
void gst_rlx_state_file_close (GstRlxStateFile *file);
