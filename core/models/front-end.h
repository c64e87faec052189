/* Samples -> the rows that an audio encoder reads, 50 tokens a second. Read-only once made. */
#pragma once

#include "audio/log-mel.h"
#include "rlx.h"

#define RLX_SAMPLES_A_TOKEN 320
/* A shorter sound is padded to this with silence. */
#define RLX_LEAST_SAMPLES 400

/* A waveform's rows are the windows of wav2vec2's first convolution. The later ones read past a
 * sequence's last token, so two more tokens' rows follow it. */
#define RLX_WAVE_KERNEL 10
#define RLX_WAVE_STRIDE 5
#define RLX_WAVE_WIDTH 12
#define RLX_WAVE_ROWS_A_TOKEN (RLX_SAMPLES_A_TOKEN / RLX_WAVE_STRIDE)
#define RLX_WAVE_MARGIN 2

typedef struct {
  guint mel_bins;        /* 0 for a waveform */
  gboolean standardizes; /* a waveform, to mean 0 and variance 1 */
  RlxLogMel *log_mel;
} RlxFrontEnd;

/* Checks the folder's preprocessor_config.json, if there is a folder and it has one. Clear the
 * front end even if this fails. */
gboolean rlx_front_end_init (RlxFrontEnd *front_end, const char *folder, RlxMelKind kind,
                             guint mel_bins, GError **error);
void rlx_front_end_clear (RlxFrontEnd *front_end);

/* These two are for Whisper and wav2vec2; parakeet.h has Parakeet's. */
guint rlx_front_end_tokens (const RlxFrontEnd *front_end, gsize samples);
/* Appends a sound's rows to an array of floats, and returns how many of them hold sound. */
guint rlx_front_end_run (const RlxFrontEnd *front_end, const float *samples, gsize count,
                         GArray *rows);
