/* Decides from a stream's frames where a keyword was said, and tells each once. It knows no model
 * and no time but the frames' numbers. */
#pragma once

#include "jobs/match/template.h"

/* A match waits this many frames for a better one. */
#define RLX_KEYWORD_WAIT 10

typedef struct RlxKeywords RlxKeywords;

typedef struct {
  const char *label; /* NULL for none; it lasts until the examples are cleared */
  double score;
  gint64 start, end;
} RlxSpot;

RlxKeywords *rlx_keywords_new (void);
void rlx_keywords_free (RlxKeywords *keywords);
/* Takes the template. */
void rlx_keywords_add (RlxKeywords *keywords, const char *label, RlxTemplate *template);
void rlx_keywords_clear (RlxKeywords *keywords);
gboolean rlx_keywords_are_empty (const RlxKeywords *keywords);

/* Takes the next frame, and gives the match that has now waited long enough. */
RlxSpot rlx_keywords_follow (RlxKeywords *keywords, const float *frame, gint64 number,
                             double threshold);
/* Gives the match that is still waiting, and forgets the stream. */
RlxSpot rlx_keywords_finish (RlxKeywords *keywords);
