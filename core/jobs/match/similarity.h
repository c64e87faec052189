/* How alike two sounds are, from an encoder's frames. */
#pragma once

#include <glib.h>

typedef struct {
  guint frames, width;
  gboolean is_whole;
  float rows[]; /* each frame, and then their mean; all of length 1 */
} RlxSoundPrint;

/* The background is one row, of what all sounds share. */
RlxSoundPrint *rlx_sound_print_new (const float *rows, const float *background, guint frames,
                                    guint width, gboolean is_whole);

/* 0.5 at the limit. It halves with each further "1 - limit" of distance, so that scores far below
 * that keep their order. */
double rlx_cosine_score (double cosine_value, double limit);

/* From 0 to 1. Unrelated sounds stay below 0.5. */
double rlx_sound_similarity (const RlxSoundPrint *a, const RlxSoundPrint *b);
