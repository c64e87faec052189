/* The last stage. It puts written runs together as the texts that the options ask for: units, words
 * or captions. */
#pragma once

#include "jobs/punctuate/caption-timer.h"
#include "text/stage.h"

typedef struct {
  RlxStage stage; /* its runs are those of the text that is gathering */
  RlxPunctuateOptions options;
  gboolean takes_mark; /* whether the last word has none, and nothing is out after it */
  gboolean from_units;
  RlxCaptionTimer timer;
  GQueue texts; /* RlxText that are ready, without their separators */
} RlxComposer;

void rlx_composer_init (RlxComposer *composer, const RlxPunctuateOptions *options);

/* Gives a mark to a last word that became final without one, if there is still a way. */
void rlx_composer_add_late_mark (RlxComposer *composer, RlxMark mark);
/* Whether a word may come out in two texts. */
gboolean rlx_composer_takes_partial_words (const RlxComposer *composer);

/* Makes everything ready. */
void rlx_composer_drain (RlxComposer *composer, gint64 heard);

RlxText *rlx_composer_pop (RlxComposer *composer);
void rlx_composer_put_back (RlxComposer *composer, const RlxText *text);
/* Moves ready texts that start later than a time back to it. */
void rlx_composer_clamp (RlxComposer *composer, gint64 time);

GVariant *rlx_composer_save (const RlxComposer *composer);
/* Fills a new composer, whose options may differ from the saved one's. */
gboolean rlx_composer_load (RlxComposer *composer, GVariant *state, gint64 now);
