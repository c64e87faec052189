/* Puts final runs together as the texts that the options ask for: units, words or captions. */
#pragma once

#include "jobs/punctuate/caption-timer.h"

typedef struct {
  RlxPunctuateOptions options;
  GQueue runs;         /* those of the text that is gathering */
  gboolean takes_mark; /* whether the last word has none, and nothing is out after it */
  gboolean from_units;
  RlxCaptionTimer timer;
  GQueue texts; /* RlxText that are ready, without their separators */
} RlxComposer;

void rlx_composer_init (RlxComposer *composer, const RlxPunctuateOptions *options);
void rlx_composer_clear (RlxComposer *composer);

/* Takes the run. */
void rlx_composer_add (RlxComposer *composer, RlxRun *run);
/* Gives a mark to a last word that became final without one, if there is still a way. */
void rlx_composer_add_late_mark (RlxComposer *composer, RlxMark mark);
/* Whether a word may come out in two texts. */
gboolean rlx_composer_takes_partial_words (const RlxComposer *composer);

/* Makes ready what is complete or due. Next is the oldest word that is not final, or NULL. */
void rlx_composer_advance (RlxComposer *composer, RlxMoment moment, const RlxRun *next);
/* Makes everything ready. */
void rlx_composer_drain (RlxComposer *composer, gint64 heard);

RlxText *rlx_composer_pop (RlxComposer *composer);
void rlx_composer_put_back (RlxComposer *composer, const RlxText *text);
void rlx_composer_include_held (const RlxComposer *composer, RlxHeld *held);
/* Moves what lies later than a time back to it. */
void rlx_composer_clamp (RlxComposer *composer, gint64 time, gboolean is_timed);

GVariant *rlx_composer_save (const RlxComposer *composer);
/* Fills a new composer, whose options may differ from the saved one's. */
gboolean rlx_composer_load (RlxComposer *composer, GVariant *state, gint64 now);
