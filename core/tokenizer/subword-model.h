/* What tokenizer.json calls the model: it cuts one word into the pieces of a vocabulary. */
#pragma once

#include "tokenizer/file.h"
#include "tokenizer/tokenizer.h"
#include "tokenizer/traced.h"

/* The tokens of one text, as they gather. */
typedef struct {
  GArray *tokens;           /* RlxToken */
  const guint8 *is_special; /* by id */
  const guint8 *is_plain;   /* by byte of the caller's text; NULL if none is */
} RlxEncoding;

static inline void
rlx_encoding_add (RlxEncoding *encoding, guint32 id, gsize origin)
{
  RlxToken token = { .id = id, .offset = origin };
  g_array_append_val (encoding->tokens, token);
}

/* Whether a token may stand for these bytes of a text. Vocabularies list special tokens among their
 * pieces, so a model has to ask too. */
static inline gboolean
rlx_encoding_allows (const RlxEncoding *encoding, guint32 id, RlxExcerpt text, gsize start,
                     gsize end)
{
  if (encoding->is_plain && encoding->is_special[id])
    for (gsize at = start; at < end; at = rlx_excerpt_next (text, at))
      if (encoding->is_plain[text.origins[at]])
        return FALSE;
  return TRUE;
}

/* Each kind's struct starts with this. */
typedef struct RlxSubwordModel RlxSubwordModel;
struct RlxSubwordModel {
  void (*cut) (const RlxSubwordModel *subword_model, RlxExcerpt word,
               RlxEncoding *encoding); /* never empty */
  void (*free) (RlxSubwordModel *subword_model);
  const RlxVocabulary *vocabulary;
};

/* Each fills the vocabulary, which must outlive the model. */
RlxSubwordModel *rlx_wordpiece_read (const RlxTokenizerFile *file, guint id_limit,
                                     RlxVocabulary *vocabulary, GError **error);
RlxSubwordModel *rlx_bpe_read (const RlxTokenizerFile *file, guint id_limit,
                               RlxVocabulary *vocabulary, GError **error);
RlxSubwordModel *rlx_unigram_read (const RlxTokenizerFile *file, guint id_limit,
                                   RlxVocabulary *vocabulary, GError **error);

#define RLX_WORLD_FILE "rwkv_vocab_v20230424.txt"
RlxSubwordModel *rlx_world_read (GMappedFile *file, guint id_limit, RlxVocabulary *vocabulary,
                                 GError **error);
