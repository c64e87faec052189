/* Cuts a punctuator's input into runs for its first stage. It protects what is not speech, and sets
 * aside the lines that a rolling caption repeats. */
#pragma once

#include "text/runs.h"

/* A bracket that is never closed mutes no more words than this. */
#define RLX_LONGEST_ANNOTATION 6

typedef struct {
  RlxPartialWord partial;
  guint32 bracket_words; /* that may still belong to an open annotation */
  guint32 line_words;    /* so far */
  gboolean mid_sentence; /* by the input's own marks and line ends */
  char *last_cue;
  gint64 last_end;
} RlxReader;

void rlx_reader_init (RlxReader *reader);
void rlx_reader_clear (RlxReader *reader);

/* Adds a unit's runs. As for rlx_runs_add_unit (), but it may be markup, whose styles they get. */
void rlx_reader_add_unit (RlxReader *reader, GQueue *runs, const RlxText *unit, gboolean is_markup,
                          gint64 now, gboolean as_one);
/* Mutes the words of an annotation such as "[door slams]", and finds speakers' names. Each run must
 * go through it once. */
void rlx_reader_protect (RlxReader *reader, RlxRun *run);
/* Whether the partial word is, or may be the start of, such an annotation. */
gboolean rlx_reader_is_in_annotation (const RlxReader *reader);

/* These are for what the first format's "transcript" lacks. */
void rlx_reader_save (const RlxReader *reader, GVariantDict *state);
void rlx_reader_load (RlxReader *reader, GVariant *state);
