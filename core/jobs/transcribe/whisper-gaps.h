/* Whisper often ends its text early, or passes over a sentence, above all where the speaker
 * changes. This finds the gaps between a pass's words that have a voice in them, and hears each one
 * alone, which leaves the decoder nothing to skip to. */
#pragma once

#include "jobs/transcribe/whisper-pass.h"

/* Adds the words that a pass left out to those that it gave. The gap after the last word is heard
 * only if that is asked for. */
gboolean rlx_whisper_fill_gaps (const RlxRecognizer *recognizer, const RlxWhisperPass *pass,
                                gboolean hears_last_gap, GArray *words, GError **error);

/* Where the voice starts that a pass left out after a position, less a margin; -1 if there is none.
 */
gint64 rlx_whisper_find_rest (const RlxRecognizer *recognizer, const RlxWhisperPass *pass,
                              gint64 position);
