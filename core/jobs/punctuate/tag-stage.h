/* The stage that has the tagger read each word, and then gives the word its mark and its case.
 * tag-stage.c decides when a word is final, and labelling.c what it gets. */
#pragma once

#include "jobs/punctuate/language-stage.h"
#include "jobs/punctuate/pauses.h"
#include "jobs/punctuate/reader.h"
#include "jobs/punctuate/tagger.h"
#include "text/stage.h"

/* The most that words in ordinary case count for, against the capitals that follow them. */
#define RLX_CASE_MEMORY 24

typedef struct {
  RlxStage stage;

  /* Borrowed */
  RlxTagger *tagger; /* with restore=never it has no model, and each word is read as a blank */
  const RlxLanguageStage *languages;
  RlxReader *reader;
  const RlxPunctuateOptions *options;
  RlxSpellings *const *user_spellings;
  gboolean shows_partial_words;

  guint read; /* how many of the stage's words the tagger has read */
  guint32 case_memory, shouted_words;
  RlxPauses pauses;
} RlxTagStage;

extern const RlxStageKind rlx_tag_stage_kind;

/* The mark for a last word that is out already, now that the text is known to end there. */
gboolean rlx_tag_stage_close (RlxTagStage *tags, RlxMark *mark, GError **error);

/* Makes the oldest word final. It may look at the other words that the tagger has read. */
void rlx_tag_stage_decide (RlxTagStage *tags, RlxLabels labels);
/* Sends what is new of the partial word, with no mark. Its rest follows when it is complete. */
void rlx_tag_stage_show_partial (RlxTagStage *tags, RlxCase letter_case);
