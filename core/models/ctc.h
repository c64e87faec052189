/* A CTC model's letters, and the words in its frames. Read-only once loaded. */
#pragma once

#include <glib.h>

typedef struct RlxCtc RlxCtc;

typedef struct {
  char *text; /* in lower case */
  guint first_frame, end_frame;
  float confidence; /* the probability of three of its letters, at their geometric mean */
} RlxCtcWord;

/* Reads vocab.json and tokenizer_config.json, for a model with that many logits. */
RlxCtc *rlx_ctc_load (const char *folder, guint size, GError **error);
void rlx_ctc_free (RlxCtc *ctc);

/* Takes each frame's likeliest letter, from the first frame on. Returns an array of RlxCtcWord. */
GArray *rlx_ctc_decode (const RlxCtc *ctc, const float *logits, guint first_frame, guint frames);
