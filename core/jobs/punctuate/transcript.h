/* Text on its way through a punctuator. Its words are held until each has its labels, which change
 * marks and letter case only; then they go to a composer, with all that stands between them. */
#pragma once

#include "jobs/punctuate/composer.h"
#include "jobs/punctuate/pauses.h"
#include "text/spellings.h"

#define RLX_MARKS 4

/* What the tagger says of a word. */
typedef struct {
  float marks[RLX_MARKS]; /* logits */
  RlxCase letter_case;
} RlxLabels;

typedef struct {
  /* Borrowed, or NULL. The first applies only where the tagger asks for a capital. */
  const RlxSpellings *usual_spellings, *user_spellings;

  RlxPartialWord partial;
  GQueue runs;
  GQueue words;          /* the spoken ones among the runs */
  guint read;            /* how many of those the tagger has read */
  guint32 bracket_words; /* that may still belong to an open annotation */
  gsize unspoken_bytes;  /* since the last spoken word */

  /* Of what is already out. */
  guint32 case_memory;
  gboolean mid_sentence;
  gboolean added_mark; /* to the last word */
  RlxPauses pauses;
} RlxTranscript;

void rlx_transcript_init (RlxTranscript *transcript);
void rlx_transcript_clear (RlxTranscript *transcript);

/* Takes the run. */
void rlx_transcript_add (RlxTranscript *transcript, RlxRun *run);

RlxMark rlx_likeliest_mark (const RlxLabels *labels, RlxMark least);
/* Makes the oldest word final. It may look at the other words that the tagger has read. */
void rlx_transcript_decide (RlxTranscript *transcript, RlxLabels labels, RlxComposer *composer);
/* Passes on what stands before the oldest word. */
void rlx_transcript_pass (RlxTranscript *transcript, RlxComposer *composer);
/* Sends what is new of the partial word, with no mark. Its rest follows when it is complete. */
void rlx_transcript_show_partial (RlxTranscript *transcript, RlxCase letter_case,
                                  RlxComposer *composer);

GVariant *rlx_transcript_save (const RlxTranscript *transcript);
/* Fills a new transcript. FALSE if the state lacks it, or contradicts itself. */
gboolean rlx_transcript_load (RlxTranscript *transcript, GVariant *state, gint64 now);
