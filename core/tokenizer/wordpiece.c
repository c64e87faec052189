/* WordPiece takes the longest piece again and again. If that fails, the whole word is unknown. */

#include <string.h>

#include "base/common.h"
#include "base/unicode.h"
#include "rlx.h"
#include "tokenizer/subword-model.h"

typedef struct {
  RlxSubwordModel subword_model;
  char *continuation;
  guint32 unknown;
  guint64 most_characters;
} WordPiece;

static gboolean
add_pieces (const WordPiece *self, RlxExcerpt word, RlxEncoding *encoding)
{
  for (gsize at = 0, taken = 0; at < word.length; at += taken) {
    RlxPrefixes pieces =
        rlx_vocabulary_prefixes (self->subword_model.vocabulary, at ? self->continuation : "",
                                 word.bytes + at, word.length - at);
    guint32 id = 0;
    for (taken = 0; rlx_prefixes_next (&pieces);)
      if (rlx_encoding_allows (encoding, pieces.id, word, at, at + pieces.length)) {
        taken = pieces.length;
        id = pieces.id;
      }
    if (!taken)
      return FALSE;
    rlx_encoding_add (encoding, id, word.origins[at]);
  }
  return TRUE;
}

static void
cut (const RlxSubwordModel *subword_model, RlxExcerpt word, RlxEncoding *encoding)
{
  const WordPiece *self = (const WordPiece *) subword_model;
  guint first_token = encoding->tokens->len;
  gsize characters = 0;
  for (gsize i = 0; i < word.length; i++)
    characters += !rlx_is_inside_character (word.bytes[i]);
  if (characters <= self->most_characters && add_pieces (self, word, encoding))
    return;
  g_array_set_size (encoding->tokens, first_token);
  rlx_encoding_add (encoding, self->unknown, word.origins[0]);
}

static void
free_wordpiece (RlxSubwordModel *subword_model)
{
  g_free (((WordPiece *) subword_model)->continuation);
  g_free (subword_model);
}

RlxSubwordModel *
rlx_wordpiece_read (const RlxTokenizerFile *file, guint id_limit, RlxVocabulary *vocabulary,
                    GError **error)
{
  const cJSON *model = rlx_json_get (file->root, "model");
  const char *unknown = rlx_json_string (model, "unk_token", "[UNK]");
  WordPiece self = { .subword_model = { cut, free_wordpiece, vocabulary }, .most_characters = 100 };
  const char *continuation = rlx_json_string (model, "continuing_subword_prefix", "##");
  if (!rlx_check_piece (strlen (continuation), error))
    return NULL;
  if (!rlx_tokenizer_file_read_pieces (file, id_limit, vocabulary, NULL, error))
    return NULL;
  if (!rlx_vocabulary_find (vocabulary, unknown, strlen (unknown), &self.unknown)) {
    rlx_fail (error, RLX_ERROR_DAMAGED, "its vocabulary lacks its unk_token");
    return NULL;
  }
  rlx_json_to_size (rlx_json_get (model, "max_input_chars_per_word"), G_MAXUINT,
                    &self.most_characters);
  self.continuation = g_strdup (continuation);
  return g_memdup2 (&self, sizeof self);
}
