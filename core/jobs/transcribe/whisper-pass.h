/* One pass of Whisper over a window of sound. */
#pragma once

#include "jobs/transcribe/pieces.h"

typedef struct {
  gint64 start, end;
  const GArray *prefix; /* guint32: the tokens of the window's words that are already out */
  gint64 prefix_end;
  gint64 horizon;   /* the pass stops when the decoder attends to this place or a later one */
  float most_doubt; /* with more, nothing is decoded */
  /* The language found before, or NULL. The pass leaves the one that it took. */
  const RlxWhisperLanguage *language;

  /* What it found. */
  float doubt;              /* the odds that there is no speech */
  gboolean reached_horizon; /* then the last piece lies there */
} RlxWhisperPass;

/* Returns the RlxPiece that follow the prefix, with their times. A loop is cut to one round. */
GArray *rlx_whisper_pass (const RlxRecognizer *recognizer, RlxWhisperPass *pass, GError **error);

/* NULL if the model does not have it. */
const RlxWhisperLanguage *rlx_whisper_language (const RlxWhisper *whisper, const char *code);
