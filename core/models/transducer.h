/* Greedy decoding with Parakeet's token-and-duration transducer. */
#pragma once

#include "models/model.h"

/* A state is an array of floats: what the LSTM makes of the tokens so far. It never changes, so a
 * caller can keep one and go on from it again. */
GBytes *rlx_transducer_start (const RlxModel *model, RlxStream *stream, GError **error);
GBytes *rlx_transducer_add (const RlxModel *model, RlxStream *stream, GBytes *state, guint32 token,
                            GError **error);

typedef struct {
  guint32 token; /* may be the blank */
  float probability;
  guint duration; /* the frames to go on by */
} RlxTransducerChoice;

/* Takes one of the encoder's rows. */
gboolean rlx_transducer_choose (const RlxModel *model, RlxStream *stream, GBytes *state,
                                const float *frame, RlxTransducerChoice *choice, GError **error);
