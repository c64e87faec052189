/* Times Whisper's tokens by where its alignment heads attend. Frames count from the window's start.
 */
#pragma once

#include "jobs/transcribe/pieces.h"

/* Appends a row to an array of floats: the heads' mean attention to each of the first frames.
 * Returns the frame that has most. */
guint rlx_add_attention_row (GArray *rows, const RlxModel *model, const float *scores,
                             guint frames);

/* Sets the pieces' times, from a row for each. One more row, for what follows them, is optional.
 * They start from the first frame on, if there is room. There are no more rows than frames. */
void rlx_align_pieces (GArray *pieces, const GArray *rows, guint first_frame, guint frames,
                       gint64 window_start);

/* The alignment stretches a word over the pause beside it, or even puts it there. This moves it to
 * its sound, which it looks for between two positions. */
void rlx_trim_word (RlxHeardWord *word, const RlxAudioQueue *queue, gint64 earliest, gint64 latest);
