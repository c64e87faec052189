/* One example of a keyword, which follows a stream's frames and finds where it fits them best. */
#pragma once

#include <glib.h>

typedef struct RlxTemplate RlxTemplate;

/* The stretch of the stream that fits best, of those that end about now. */
typedef struct {
  double score; /* from 0 to 1; unrelated talk stays below 0.5 */
  gint64 start; /* its first frame */
} RlxFit;

/* Takes from each row the mean of all, which holds the voice and the room, and scales it to length
 * 1. Both an example's frames and a stream's need this. */
void rlx_center_frames (float *rows, gsize count, gsize width);

RlxTemplate *rlx_template_new (const float *rows, guint count, guint width);
void rlx_template_free (RlxTemplate *template);
/* Forgets the stream so far. */
void rlx_template_reset (RlxTemplate *template);
/* Takes the stream's next frame, which has that number. */
RlxFit rlx_template_follow (RlxTemplate *template, const float *frame, gint64 number);
