/* The last stage. It puts written runs together as the texts that the options ask for: units, words
 * or captions. */
#pragma once

#include "jobs/punctuate/caption-timer.h"
#include "jobs/punctuate/layout.h"
#include "text/stage.h"

/* Bounds a caption that nothing else cuts, such as one of marks alone; and waiting white space. */
#define RLX_MOST_CAPTION_RUNS 500

/* The settings that RlxPunctuateOptions has no room for. */
typedef struct {
  RlxLayout layout;
  guint min_duration;
  gboolean is_markup;
} RlxCaptionStyle;

typedef struct {
  RlxStage stage; /* its runs are those of the text that is gathering */
  RlxPunctuateOptions options;
  RlxCaptionStyle style;
  gboolean takes_mark; /* whether the last word has none, and nothing is out after it */
  gboolean from_units;
  RlxLanguage language; /* of the last word */
  char space[8];        /* that came after it, if a mark after that keeps it */
  char *last_unit;      /* as it was written, for a rolling caption that repeats its lines */
  RlxCaptionTimer timer;
  GQueue texts; /* RlxText that are ready, without their separators */
} RlxComposer;

void rlx_composer_init (RlxComposer *composer, const RlxPunctuateOptions *options,
                        const RlxCaptionStyle *style);

/* Gives a mark to a last word that became final without one, if there is still a way. */
void rlx_composer_add_late_mark (RlxComposer *composer, RlxMark mark);
/* The last of the runs that may still change, or NULL. */
const GList *rlx_composer_unsent (const RlxComposer *composer);
/* Whether a word may come out in two texts. */
gboolean rlx_composer_takes_partial_words (const RlxComposer *composer);

/* Makes everything ready. */
void rlx_composer_drain (RlxComposer *composer, gint64 heard);

/* Exchanges all that two composers hold. */
void rlx_composer_swap (RlxComposer *first, RlxComposer *second);

RlxText *rlx_composer_pop (RlxComposer *composer);
void rlx_composer_put_back (RlxComposer *composer, const RlxText *text);
/* Moves ready texts that start later than a time back to it. */
void rlx_composer_clamp (RlxComposer *composer, gint64 time);

void rlx_composer_save (const RlxComposer *composer, GVariantDict *state);
/* Fills a new composer, whose options may differ from the saved one's. */
gboolean rlx_composer_load (RlxComposer *composer, GVariant *state, gint64 now);
