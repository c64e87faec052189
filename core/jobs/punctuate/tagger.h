/* A stream of words through a punctuation model. */
#pragma once

#include "jobs/punctuate/pauses.h"
#include "runtime/model.h"

/* A step's words follow one another through the recurrence, so longer steps gain little and hold
 * up other streams. */
#define RLX_TAGGER_STEP_WORDS 256

#define RLX_MARKS 4
/* With no model, words still wait for those that a term of the spellings may need. */
#define RLX_BLANK_LOOKAHEAD 7

/* What the tagger says of a word. */
typedef struct {
  float marks[RLX_MARKS]; /* logits */
  RlxCase letter_case;
} RlxLabels;

typedef struct {
  const RlxModel *model; /* borrowed, as is the stream */
  RlxStream *stream;
  guint most_lookahead;
  gsize row_width; /* logits a word */
  guint32 end_id;
  RlxPauseWeights pause_weights;
  GArray *tokens;  /* of one word */
  GArray *ids;     /* of the next step */
  float *logits;   /* of the last step */
  float *last_row; /* of the last step that counted */
} RlxTagger;

/* With no model, every row is zeros. Clear it even if this fails. */
gboolean rlx_tagger_init (RlxTagger *tagger, const RlxModel *model, RlxStream *stream,
                          GError **error);
void rlx_tagger_reset (RlxTagger *tagger);
void rlx_tagger_clear (RlxTagger *tagger);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RlxTagger, rlx_tagger_clear)

/* Adds a word to the next step. NULL says that the utterance ends. */
void rlx_tagger_add (RlxTagger *tagger, const RlxWord *word);
/* Returns a row for each word. A trial leaves the stream as it was. */
const float *rlx_tagger_run (RlxTagger *tagger, gboolean is_trial, GError **error);

/* What a word's row says of the word that many back. */
RlxLabels rlx_tagger_labels (const float *row, gsize back);

RlxMark rlx_likeliest_mark (const RlxLabels *labels, RlxMark least);

gboolean rlx_tagger_save (const RlxTagger *tagger, GVariantDict *state, GError **error);
/* If the stream is still on a model from before, it moves to this one once the state is known to
 * fit. */
gboolean rlx_tagger_load (RlxTagger *tagger, GVariant *state, const RlxModel *before,
                          GError **error);
