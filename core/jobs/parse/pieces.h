/* Times the words of a text by a list of its pieces. Whisper's lists hold parts of words, or words
 * without their marks, so the text says what to write, and the pieces only say when. */
#pragma once

#include "jobs/parse/hypothesis.h"

/* The text of one passage takes 8 bytes a letter here. */
#define RLX_MOST_PASSAGE_BYTES (8 << 20)

typedef struct {
  GString *text, *piece_texts;
  GArray *pieces;
} RlxPassage;

void rlx_passage_init (RlxPassage *passage);
void rlx_passage_clear (RlxPassage *passage);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RlxPassage, rlx_passage_clear)

/* The speaker, which may be NULL, is not copied. */
void rlx_passage_add_piece (RlxPassage *passage, const char *text, gint64 start, gint64 end,
                            const char *speaker);
/* Adds the text's words, and empties the passage. A word that no piece covers is untimed. */
void rlx_passage_take_words (RlxPassage *passage, RlxHypothesis *hypothesis, const char *speaker);
