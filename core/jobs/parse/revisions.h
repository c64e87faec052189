/* Follows one channel's hypotheses as they are revised, so that each word goes out once. */
#pragma once

#include "jobs/parse/hypothesis.h"

typedef struct {
  GPtrArray *words; /* those that are out, as they went; then the rest of the last hypothesis */
  guint sent;
  gboolean is_carried; /* they went out, but lay beyond the final result that followed */
} RlxRevisions;

void rlx_revisions_init (RlxRevisions *revisions);
void rlx_revisions_clear (RlxRevisions *revisions);
void rlx_revisions_forget (RlxRevisions *revisions);

/* How many of the next hypothesis's words, from the first, are out already, or stand in place of
 * words that are. */
guint rlx_revisions_count_sent (RlxRevisions *revisions, const GPtrArray *words);
/* Whether they look like another utterance's, rather than a revision. */
gboolean rlx_revisions_are_unrelated (const RlxRevisions *revisions, const GPtrArray *words);

/* Keeps a partial result's words from the first new one on. Returns how many of these are steady.
 */
guint rlx_revisions_take_partial (RlxRevisions *revisions, const GPtrArray *words, guint first_new);
/* A final result's new words that have no times get those of the partial results. */
void rlx_revisions_take_final (RlxRevisions *revisions, GPtrArray *words, guint first_new);
