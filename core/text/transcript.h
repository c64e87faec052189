/* Text on its way through a punctuator. It is split into words, held until each has its labels,
 * and put back together with all of its white space. */
#pragma once

#include "text/word.h"

typedef struct RlxTranscript RlxTranscript;

/* Borrows the spellings. */
RlxTranscript *rlx_transcript_new (GHashTable *spellings);
void rlx_transcript_free (RlxTranscript *transcript);

/* Adds valid UTF-8. Its last word is not complete until white space or an end follows. */
void rlx_transcript_append (RlxTranscript *transcript, const char *text);
void rlx_transcript_end_word (RlxTranscript *transcript);
/* The text since the last such call comes out as one piece. Without these, it comes out as soon as
 * it is final. */
void rlx_transcript_end_unit (RlxTranscript *transcript);

/* The key of the next spoken word that has not been asked for, or NULL. */
char *rlx_transcript_next_key (RlxTranscript *transcript);
/* How many words have been asked for, but not labelled. */
guint rlx_transcript_waiting (const RlxTranscript *transcript);
/* Labels the oldest of them. */
void rlx_transcript_label (RlxTranscript *transcript, RlxMark mark, RlxCase letter_case);

/* Appends the pieces that are final to a queue, which then owns them. */
void rlx_transcript_take (RlxTranscript *transcript, GQueue *pieces);
