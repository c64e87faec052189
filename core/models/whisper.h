/* Whisper's decoder. The encoder leaves each decoder layer's keys and values in the stream's
 * caches, where the decoder finds them. */
#pragma once

#include "plan/runner.h"

/* The parts of its plan. */
enum {
  RLX_WHISPER_ENCODER,
  RLX_WHISPER_DECODER, /* gives each alignment head's scores, and then the next token's logits */
};

#define RLX_NO_TOKEN G_MAXUINT32

typedef struct {
  char code[8];
  guint32 token;
} RlxWhisperLanguage;

/* What generation_config.json says. */
typedef struct {
  guint32 start, end, no_timestamps, no_speech;
  guint32 transcribe, translate;     /* RLX_NO_TOKEN if it knows only English */
  GArray *languages;                 /* RlxWhisperLanguage; empty if it knows only English */
  GArray *suppressed, *not_at_first; /* guint32 */
  guint32 *aligning; /* for each layer, a bit for each head that follows the sound */
  guint alignment_heads;
} RlxWhisper;

gboolean rlx_whisper_read_tokens (RlxModel *model, GError **error);
void rlx_whisper_clear (RlxWhisper *whisper);
/* Adds to the encoder's plan, once the tokens are read. */
gboolean rlx_whisper_add_decoder (RlxModel *model, GError **error);

/* Takes up to the model's window of sound, which is filled up with silence, and empties the
 * decoder. */
gboolean rlx_whisper_encode (const RlxModel *model, RlxStream *stream, const float *samples,
                             gsize count, GError **error);

/* What the decoder makes of its tokens so far. */
typedef struct {
  float *row;
  const float *scores; /* [alignment head][frame of 20 ms] */
  float *logits;
} RlxWhisperStep;

void rlx_whisper_step_clear (RlxWhisperStep *step);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RlxWhisperStep, rlx_whisper_step_clear)

/* Gives the decoder more tokens. The step starts as all zeros, and may be used again. */
gboolean rlx_whisper_decode (const RlxModel *model, RlxStream *stream, const guint32 *tokens,
                             guint count, RlxWhisperStep *step, GError **error);
/* The likeliest token that is text or its end. This changes the logits. */
guint32 rlx_whisper_choose (const RlxWhisper *whisper, float *logits, gboolean is_first,
                            float *probability);
