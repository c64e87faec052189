/* Added tokens, such as [MASK]: found in a text before it is split into words. */
#pragma once

#include "tokenizer/normalizer.h"
#include "tokenizer/subword-model.h"

typedef struct {
  RlxVocabulary *contents; /* an id gives the form that is looked for */
  guint8 *is_special;      /* by id */
  guint id_limit;
  GArray *rules;
  gsize sought_bytes;              /* of all, once normalized */
  RlxVocabulary *raw, *normalized; /* what to look for -> the index of its rule */
} RlxAddedTokens;

RlxAddedTokens *rlx_added_tokens_new (guint id_limit);
void rlx_added_tokens_free (RlxAddedTokens *added);

/* Adds one from its content, id and flags. Once all are in, index them. */
gboolean rlx_added_tokens_read (RlxAddedTokens *added, const char *content, const cJSON *id,
                                const cJSON *flags, const RlxVocabulary *vocabulary,
                                const RlxNormalizer *normalizer, GError **error);
void rlx_added_tokens_index (RlxAddedTokens *added);

/* Encodes the tokens of one set, raw or normalized, and has the text between them encoded. */
typedef void (*RlxBetweenFunc) (gpointer data, RlxExcerpt text);
void rlx_added_tokens_split (const RlxAddedTokens *added, const RlxVocabulary *set, RlxExcerpt text,
                             RlxEncoding *encoding, RlxBetweenFunc encode, gpointer data);
