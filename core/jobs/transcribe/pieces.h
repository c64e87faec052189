/* Joins a speech model's tokens into words. */
#pragma once

#include "jobs/transcribe/recognizer.h"

typedef struct {
  guint32 token;
  gint64 start, end; /* in samples */
  float probability;
} RlxPiece;

typedef struct {
  RlxHeardWord heard; /* its times and confidence leave its marks out */
  guint end_piece;
  gboolean lacks_space; /* it may be the rest of a word that came before these pieces */
} RlxJoinedWord;

/* Returns an array of RlxJoinedWord. Marks stay with their word, and are dropped if there is none.
 */
GArray *rlx_join_pieces (const RlxTokenizer *tokenizer, const GArray *pieces);
