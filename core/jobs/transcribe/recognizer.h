/* A recogniser runs one kind of speech model over an utterance, step by step as its sound comes.
 * Positions and lengths count samples of the transcriber's queue. */
#pragma once

#include "audio/queue.h"
#include "models/model.h"
#include "rlx-job.h"

#define RLX_SECOND_OF_SOUND ((gint64) RLX_SAMPLE_RATE)
/* Steps and utterances start and end on these frames of 20 ms. */
#define RLX_FRAME ((gint64) RLX_SAMPLES_A_TOKEN)
/* Real speech often has this much doubt, after a silence or in a short window. */
#define RLX_USUAL_DOUBT 0.4F

typedef struct {
  char *text;
  gint64 start, end;
  float confidence;
  float doubt;              /* the odds that this sound is no speech, if the model shows any */
  gboolean is_mid_sentence; /* FALSE if the model does not say */
  const char *language;     /* interned; NULL if the model does not say */
} RlxHeardWord;

typedef struct RlxRecognizer RlxRecognizer;

typedef struct {
  gsize size;
  /* Starts an utterance, and sets all of the recogniser's progress. */
  void (*begin) (RlxRecognizer *self, gint64 position);
  /* Hears up to the end, adds the words that are now sure, and moves the progress on. The end is
   * from "due" to "limit", but that of an utterance's last step may be earlier. */
  gboolean (*step) (RlxRecognizer *self, gint64 end, gboolean is_last, GError **error);
  void (*forget) (RlxRecognizer *self); /* optional: drops what earlier utterances left */
  void (*clear) (RlxRecognizer *self);  /* optional */
} RlxRecognizerClass;

struct RlxRecognizer {
  const RlxRecognizerClass *klass;
  RlxJob *job; /* whose model and stream these are */
  const RlxModel *model;
  RlxStream *stream;
  const RlxAudioQueue *queue;
  GArray *words;    /* RlxHeardWord, for the transcriber to take */
  guint tentative;  /* the last so many will come again, and are there only to vouch for others */
  float lone_power; /* a word with no neighbours counts as this power of its confidence */
  gboolean echoes;  /* it is sure of whatever it has just said, so a repeat proves nothing */

  const char *language; /* one of the model's, or NULL to find out */
  gboolean translates;
  float least_confidence;
  gint64 latency;      /* from a word's start to its result */
  gboolean may_dawdle; /* nobody waits, so a model may take its longest window */
  gint64 last_sound;   /* where the last frame that may be speech ends */

  /* Its progress. */
  gint64 pause;      /* the silence that ends the utterance; 0 if none does */
  gint64 due, limit; /* the next step's end: on time, and at the latest */
  gint64 settled;    /* no word that is still to come starts earlier */
  gint64 needed;     /* no earlier sample is read again */
};

extern const RlxRecognizerClass rlx_wav2vec2_recognizer, rlx_parakeet_recognizer,
    rlx_whisper_recognizer;
