/* A punctuator's parts, for the file that saves and loads them. */
#pragma once

#include "jobs/punctuate/tagger.h"

struct RlxPunctuator {
  RlxPunctuateOptions options;
  RlxTagger tagger;
  RlxSpellings *user_spellings;
  RlxTranscript transcript;
  RlxComposer composer;
  RlxMoment moment;
  gboolean was_loaded; /* and has had no text since, so its times may be another stream's */
};

/* Takes the place of the punctuator's own, which are cleared. */
void rlx_punctuator_adopt (RlxPunctuator *punctuator, const RlxTranscript *transcript,
                           const RlxComposer *composer);
