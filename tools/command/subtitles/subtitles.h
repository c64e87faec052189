/* A subtitle file in memory. It keeps all of its text, so that what is not a cue's words can be
 * written back as it came. */
#pragma once

#include "rlx-job.h"

typedef enum {
  RLX_SUBTITLES_SRT,
  RLX_SUBTITLES_WEBVTT,
} RlxSubtitleFormat;

typedef struct {
  gint64 start, end;    /* in milliseconds */
  char *settings;       /* what follows the times on their line */
  char *text;           /* with its markup, and with no line end after it */
  gsize offset, length; /* of the text as it was read, in the source */
  guint line;           /* of the times, from 1 */
} RlxCue;

typedef struct {
  const char *path; /* for messages; not owned */
  char *source;
  RlxSubtitleFormat format;
  char *language;  /* from a WebVTT header, or NULL */
  GPtrArray *cues; /* RlxCue, in the file's order */
} RlxSubtitles;

/* Takes the source, which is UTF-8 whose lines end in "\n". */
RlxSubtitles *rlx_subtitles_parse (const char *path, char *source, GError **error);
void rlx_subtitles_free (RlxSubtitles *subtitles);

/* Puts each cue's words through a started punctuator that has unit=buffer. */
gboolean rlx_subtitles_restore (RlxSubtitles *subtitles, RlxJob *punctuator, GError **error);

/* The text of a file in that format. */
char *rlx_subtitles_write (const RlxSubtitles *subtitles, RlxSubtitleFormat format);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxSubtitles, rlx_subtitles_free)
