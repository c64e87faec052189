/* Chooses the tokens of a Whisper pass, by a narrow beam search. */
#pragma once

#include "jobs/transcribe/whisper-pass.h"

/* Takes the decoder's step after its prompt and the pass's prefix, which are that many tokens in
 * all. Returns the RlxPiece that follow, with their times. They are cut if the last one lies at the
 * horizon. A loop is cut to one round. */
GArray *rlx_whisper_search (const RlxRecognizer *recognizer, const RlxWhisperPass *pass,
                            RlxWhisperStep *step, guint given, gboolean *is_cut, GError **error);
