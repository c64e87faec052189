/* The line that opens a cue, such as "00:00:01,000 --> 00:00:03,200". */
#pragma once

#include "subtitles.h"

typedef struct {
  gint64 start, end;    /* in milliseconds */
  const char *settings; /* the rest of the line */
} RlxTimes;

/* The line has no white space at either end. Returns what is wrong with it, or NULL. */
const char *rlx_times_parse (const char *line, RlxTimes *times);

/* Whether a line was meant as a cue's times, even if they are damaged. Less proves that at the head
 * of a block than among a cue's words, which may well be "10:30 --> 11:30". */
gboolean rlx_line_is_times (const char *line, gboolean heads_block);

void rlx_times_write (const RlxCue *cue, RlxSubtitleFormat format, GString *text);
