/* Cuts a punctuator's input into runs for its first stage, and protects what is not speech. */
#pragma once

#include "text/runs.h"

/* A bracket that is never closed mutes no more words than this. */
#define RLX_LONGEST_ANNOTATION 6

typedef struct {
  RlxPartialWord partial;
  guint32 bracket_words; /* that may still belong to an open annotation */
} RlxReader;

/* Mutes the words of an annotation such as "[door slams]". Each run must go through it once. */
void rlx_reader_protect (RlxReader *reader, RlxRun *run);
/* Whether the partial word is, or may be the start of, such an annotation. */
gboolean rlx_reader_is_in_annotation (const RlxReader *reader);
