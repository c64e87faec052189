/* What of a word counts when it is looked up in a list of terms. */
#pragma once

#include "text/terms.h"

/* The bytes before and after a core that tell "C++" from "c", and "$5" from "5". */
typedef struct {
  gsize before, after;
} RlxSigns;

RlxSigns rlx_signs_of (const RlxWord *word, RlxTermsKind kind);

/* Appends text in NFC and lower case, with plain apostrophes. */
void rlx_append_term_key (GString *key, const char *text, gsize length);

/* Into NFC or NFD. NULL where the text can stay as it is, as ASCII can. */
char *rlx_normalize_core (const char *text, gsize length, GNormalizeMode form);
gboolean rlx_has_combining_marks (const RlxWord *word);
