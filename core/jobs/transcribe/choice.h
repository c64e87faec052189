/* Which speech model a transcriber takes, and which languages each one knows. */
#pragma once

#include "models/model.h"

typedef struct {
  const char *language; /* as rlx_language_code () gives it; NULL to find out */
  gboolean translates;
} RlxSpeechWish;

/* The first model for the wish that is cached and fits in memory, or else the smallest that is
 * cached. The reason says which. With none cached, the error names the best. */
const char *rlx_choose_speech_model (const RlxSpeechWish *wish, const RlxOptions *options,
                                     const char **reason, GError **error);

/* Fails if the model is known not to be able to do that. */
gboolean rlx_require_speech_wish (const RlxModel *model, const RlxSpeechWish *wish, GError **error);
/* Whether it is one of the hub's models that know only English. */
gboolean rlx_knows_only_english (const RlxModel *model);
