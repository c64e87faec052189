/* The normalizers of tokenizer.json, as the tokenizers package defines them. */
#pragma once

#include "files/json.h"
#include "tokenizer/traced.h"

typedef struct RlxNormalizer RlxNormalizer;

typedef struct {
  gboolean lower_case; /* first of all */
  gboolean continues;  /* nothing is put before the text at origin 0 */
} RlxNormalizing;

/* With no description, it changes nothing. */
RlxNormalizer *rlx_normalizer_read (const cJSON *description, GError **error);
void rlx_normalizer_free (RlxNormalizer *normalizer);

/* The result lies in the text or in the storage. */
RlxExcerpt rlx_normalize (const RlxNormalizer *normalizer, RlxExcerpt text, RlxNormalizing how,
                          RlxTraced *storage);
