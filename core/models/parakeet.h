/* Parakeet: a FastConformer encoder, with a CTC head or a token-and-duration transducer (TDT).
 *
 * The stem turns 8 mel frames into one token of 80 ms. The encoder takes such tokens a chunk at a
 * time. It sees the earlier chunks through rings, which keep each layer's keys, values and
 * convolution rows on the device. */
#pragma once

#include "plan/runner.h"

#define RLX_PARAKEET_FRAMES_A_TOKEN 8
#define RLX_PARAKEET_SAMPLES_A_TOKEN 1280
/* 30 seconds in one step, or 20 after a full ring. */
#define RLX_PARAKEET_MOST_TOKENS 384
#define RLX_PARAKEET_RING 128
#define RLX_PARAKEET_REACH (RLX_PARAKEET_MOST_TOKENS - 1)
/* The stem's first convolution reads rows of 3 frames by 3 bins, padded to this width. */
#define RLX_PARAKEET_PATCH 12
#define RLX_MAX_DURATIONS 16

/* The parts of its plan. From the joint layer on, only a transducer has them. */
enum {
  RLX_PARAKEET_ENCODER, /* gives CTC logits, or the joint layer's input */
  RLX_PARAKEET_STEM,
  RLX_PARAKEET_JOINT,
  RLX_PARAKEET_EMBEDDING, /* a token -> its share of the first LSTM layer's gates */
  RLX_PARAKEET_LSTM, /* one a layer: its output -> its share of its own gates, then what follows */
};

typedef struct {
  guint vocabulary, blank;
  guint lstm_layers; /* 0 with a CTC head */
  guint duration_count, durations[RLX_MAX_DURATIONS];
  guint most_symbols; /* in one frame */
} RlxParakeet;

RlxParakeet rlx_parakeet_read_head (RlxModel *model);

/* Works out each layer's keys of relative positions, and gives them to the plan. They are needed
 * until the plan is loaded. */
gpointer rlx_parakeet_fill_positions (RlxModel *model, GError **error);

/* Turns the last frames of some mel powers into features, each bin standardised over all frames. */
void rlx_parakeet_standardize (const float *powers, gsize frames, gsize bins, gsize wanted,
                               float *features);

typedef struct {
  const float *features;
  gboolean has_lead; /* they open with one more token's frames, from before the chunk */
  guint tokens;
  guint kept; /* how many of them go into the rings; the next chunk starts after those */
  GArray *profile;
} RlxParakeetChunk;

/* Returns a row for each token. */
float *rlx_parakeet_encode (const RlxModel *model, RlxStream *stream, const RlxParakeetChunk *chunk,
                            GError **error);
