/* Whisper's log-mel spectrogram. Read-only once made. */
#pragma once

#include <glib.h>

#define RLX_MEL_WINDOW 400
#define RLX_MEL_HOP 160

typedef struct RlxLogMel RlxLogMel;

RlxLogMel *rlx_log_mel_new (guint bins);
void rlx_log_mel_free (RlxLogMel *log_mel);

/* Writes count / RLX_MEL_HOP frames, as [frame][bin], for at least RLX_MEL_WINDOW samples. The
 * edges are mirrored, and the floor is 80 dB below these samples' own peak. */
void rlx_log_mel_run (const RlxLogMel *log_mel, const float *samples, gsize count, float *frames);
