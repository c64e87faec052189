/* Unigram finds the pieces whose scores have the greatest sum, by Viterbi's algorithm. */

#include "base/common.h"
#include "tokenizer/subword-model.h"

/* How far an unknown character scores below the rarest piece. */
#define UNKNOWN_PENALTY 10

typedef struct {
  RlxSubwordModel subword_model;
  GArray *scores; /* double, by id */
  guint32 unknown;
  double unknown_score;
} Unigram;

/* The best way to cut the word up to some place, by its last piece. */
typedef struct {
  double score;
  guint32 id, length; /* 0 bytes: there is none yet */
} Path;

static void
offer (Path *from, guint32 id, gsize length, double score)
{
  Path longer = { from->score + score, id, length };
  if (!from[length].length || longer.score > from[length].score)
    from[length] = longer;
}

static void
add_best_path (const Unigram *self, const Path *best, RlxExcerpt word, RlxEncoding *encoding)
{
  GArray *tokens = encoding->tokens;
  guint first = tokens->len;
  for (gsize end = word.length; end; end -= best[end].length) {
    gsize start = end - best[end].length;
    gboolean extends_unknown =
        best[end].id == self->unknown && start && best[start].id == best[end].id;
    if (!extends_unknown)
      rlx_encoding_add (encoding, best[end].id, word.origins[start]);
  }
  for (guint low = first, high = tokens->len - 1; low < high; low++, high--) {
    RlxToken held = g_array_index (tokens, RlxToken, low);
    g_array_index (tokens, RlxToken, low) = g_array_index (tokens, RlxToken, high);
    g_array_index (tokens, RlxToken, high) = held;
  }
}

static void
cut (const RlxSubwordModel *subword_model, RlxExcerpt word, RlxEncoding *encoding)
{
  const Unigram *self = (const Unigram *) subword_model;
  g_autofree Path *best = g_new0 (Path, word.length + 1);
  for (gsize at = 0; at < word.length; at = rlx_excerpt_next (word, at)) {
    gsize character_length = rlx_excerpt_next (word, at) - at;
    gboolean is_known = FALSE;
    RlxPrefixes pieces =
        rlx_vocabulary_prefixes (subword_model->vocabulary, "", word.bytes + at, word.length - at);
    while (rlx_prefixes_next (&pieces))
      if (rlx_encoding_allows (encoding, pieces.id, word, at, at + pieces.length)) {
        offer (best + at, pieces.id, pieces.length,
               g_array_index (self->scores, double, pieces.id));
        is_known |= pieces.length == character_length;
      }
    if (!is_known)
      offer (best + at, self->unknown, character_length, self->unknown_score);
  }
  add_best_path (self, best, word, encoding);
}

static void
free_unigram (RlxSubwordModel *subword_model)
{
  g_array_unref (((Unigram *) subword_model)->scores);
  g_free (subword_model);
}

static gboolean
check_settings (const cJSON *model, GError **error)
{
  if (rlx_json_boolean (model, "byte_fallback", FALSE))
    return rlx_refuse_part ("Unigram setting", "byte_fallback", error);
  if (!rlx_json_get (model, "unk_id"))
    return rlx_refuse_part ("Unigram without", "unk_id", error);
  return TRUE;
}

RlxSubwordModel *
rlx_unigram_read (const RlxTokenizerFile *file, guint id_limit, RlxVocabulary *vocabulary,
                  GError **error)
{
  const cJSON *model = rlx_json_get (file->root, "model");
  g_autoptr (GArray) scores = g_array_new (FALSE, FALSE, sizeof (double));
  Unigram self = { .subword_model = { cut, free_unigram, vocabulary } };
  if (!check_settings (model, error))
    return NULL;
  if (!rlx_tokenizer_file_read_pieces (file, id_limit, vocabulary, scores, error))
    return NULL;
  if (!rlx_read_id (rlx_json_get (model, "unk_id"), scores->len, &self.unknown, error))
    return NULL;

  double lowest = G_MAXDOUBLE;
  for (guint id = 0; id < scores->len; id++)
    lowest = MIN (lowest, g_array_index (scores, double, id));
  self.unknown_score = lowest - UNKNOWN_PENALTY;
  self.scores = g_steal_pointer (&scores);
  return g_memdup2 (&self, sizeof self);
}
