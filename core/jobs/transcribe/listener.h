/* Cuts an endless stream of sound into utterances, has a recogniser hear them, and gives the words
 * that it is sure enough of, with the pauses between them. */
#pragma once

#include "jobs/transcribe/gate.h"
#include "jobs/transcribe/recognizer.h"
#include "rlx-job.h"

/* The words on each side that a word's sureness takes in. */
#define RLX_NEIGHBOURS 4

typedef struct {
  RlxRecognizer *recognizer; /* its owner fills in the model, the stream and the settings */
  gboolean is_behind;        /* of live sound, so that steps wait and grow longer */
  GQueue results;            /* RlxResult; a word's label is its language, if the model says */

  RlxGate gate;
  RlxAudioQueue queue;
  gint64 position; /* up to which the gate has heard */
  gint64 last_step;
  gboolean is_in_utterance;
  GArray *recent;       /* RlxHeardWord: the last few, kept or not */
  gint64 last_word_end; /* of those kept */
  gboolean owes_pause;
} RlxListener;

void rlx_listener_init (RlxListener *listener, const RlxRecognizerClass *klass);
void rlx_listener_clear (RlxListener *listener);

gboolean rlx_listener_push (RlxListener *listener, const RlxSound *sound, GError **error);
/* Hears all that is held. The next sound starts a new stream. */
gboolean rlx_listener_finish (RlxListener *listener, GError **error);
/* Drops all that is held. */
void rlx_listener_reset (RlxListener *listener);
/* No word that is still to come starts before this time. */
gint64 rlx_listener_held (const RlxListener *listener);
