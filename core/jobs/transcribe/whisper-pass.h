/* One pass of Whisper over a window of sound. */
#pragma once

#include "jobs/transcribe/pieces.h"

typedef struct {
  gint64 start, end;
  const guint32 *prefix; /* the tokens of the window's words that are already out */
  guint prefix_length;
  gint64 prefix_end;
  gint64 horizon;   /* the pass stops when the decoder attends to this place or a later one */
  float most_doubt; /* with more, nothing is decoded */
  /* The language found before, or NULL. The pass leaves the one that it took. */
  const RlxWhisperLanguage *language;

  /* What it found. */
  float doubt;    /* the odds that there is no speech */
  gint64 reached; /* the sound from here on is for a later pass */
} RlxWhisperPass;

typedef struct {
  RlxHeardWord heard;
  GArray *tokens;                     /* guint32 */
  const RlxWhisperLanguage *language; /* that was spoken */
} RlxWhisperWord;

/* Returns the RlxWhisperWord from the prefix to the horizon. A loop is cut to one round. */
GArray *rlx_whisper_pass (const RlxRecognizer *recognizer, RlxWhisperPass *pass, GError **error);

/* NULL if the model does not have it. */
const RlxWhisperLanguage *rlx_whisper_language (const RlxWhisper *whisper, const char *code);
