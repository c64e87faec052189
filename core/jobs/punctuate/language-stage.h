/* The first stage. It finds which of the model's languages the text is in, or that it is in none.
 * Only a stream's first words wait for that. */
#pragma once

#include "text/lexicon.h"
#include "text/stage.h"
#include "tokenizer/tokenizer.h"

typedef struct {
  RlxStage stage;
  const RlxLexicon *lexicon;     /* borrowed; with NULL, all text is in the stated language */
  const char *stated;            /* a borrowed code, or NULL */
  gboolean is_refused;           /* the user has named a language that the model does not know */
  gboolean is_vouched_for;       /* the user has named one that it knows */
  const RlxTokenizer *tokenizer; /* borrowed, and there if the lexicon is */
  guint lookahead;               /* so many words wait for the tagger anyway */

  double doubts[RLX_MOST_LANGUAGES];
  guint likeliest;
  gboolean is_decided, is_foreign, has_script;
  gboolean was_foreign; /* at any time */
} RlxLanguageStage;

extern const RlxStageKind rlx_language_stage_kind;

/* Gives a run the language of the text so far. */
void rlx_language_stage_label (const RlxLanguageStage *languages, RlxRun *run);
/* Passes on what waits, as at the end of a text. */
void rlx_language_stage_decide (RlxLanguageStage *languages);
