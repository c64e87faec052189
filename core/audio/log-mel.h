/* The mel spectrograms of Whisper and of Parakeet. Read-only once made. */
#pragma once

#include <glib.h>

#define RLX_MEL_WINDOW 400
#define RLX_MEL_HOP 160
#define RLX_PARAKEET_FFT 512

typedef enum {
  RLX_MEL_WHISPER,
  RLX_MEL_PARAKEET, /* with pre-emphasis, a symmetric window and a longer transform */
} RlxMelKind;

typedef struct RlxLogMel RlxLogMel;

RlxLogMel *rlx_log_mel_new (RlxMelKind kind, guint bins);
void rlx_log_mel_free (RlxLogMel *log_mel);

/* Writes the powers of the frames from first to end, as [frame][bin]. Frame F is centred on sample
 * F * RLX_MEL_HOP. Outside the samples Whisper finds their mirror image, and Parakeet silence. */
void rlx_mel_powers (const RlxLogMel *log_mel, const float *samples, gsize count, gsize first,
                     gsize end, float *powers);

/* Turns powers into what Whisper reads. The floor is 80 dB below their own peak. */
void rlx_mel_scale_for_whisper (float *values, gsize count);
