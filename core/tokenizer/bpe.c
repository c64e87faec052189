/* Byte pair encoding starts from single characters, and again and again joins the two neighbours
 * that come first in its list of merges. A heap keeps that at n log n: to a SentencePiece model, a
 * whole text is one word. */

#include <string.h>

#include "base/common.h"
#include "rlx.h"
#include "tokenizer/subword-model.h"

#define NONE G_MAXUINT32

typedef struct {
  guint32 left, right, joined;
} Merge;

typedef struct {
  RlxSubwordModel subword_model;
  GArray *merges;   /* by rank */
  guint32 *by_pair; /* a hash table of ranks */
  guint slot_bits;
  guint64 seed;
  guint32 unknown, byte_ids[256]; /* each may be NONE */
  gboolean fuses_unknown, prefers_whole_words;
} Bpe;

typedef struct {
  guint32 id;   /* NONE once it has joined the one before */
  guint32 rank; /* of its merge with the next, or NONE */
  guint32 start, previous, next;
} Symbol;

typedef struct {
  const Bpe *bpe;
  RlxExcerpt text;
  RlxEncoding *encoding;
  Symbol *symbols;
  guint32 count;
  guint64 *heap; /* rank << 32 | symbol; stale entries are dropped as they come up */
  gsize heap_size;
} Word;

static const Merge *
merge_ranked (const Bpe *bpe, guint32 rank)
{
  return &g_array_index (bpe->merges, Merge, rank);
}

static guint32 *
find_rank (const Bpe *bpe, guint32 left, guint32 right)
{
  guint64 hash =
      (((guint64) left << 32 | right) ^ bpe->seed) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
  hash = (hash ^ hash >> 32) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
  gsize mask = ((gsize) 1 << bpe->slot_bits) - 1;
  for (gsize i = hash >> (64 - bpe->slot_bits);; i = (i + 1) & mask) {
    guint32 *rank = &bpe->by_pair[i];
    if (*rank == NONE
        || (merge_ranked (bpe, *rank)->left == left && merge_ranked (bpe, *rank)->right == right))
      return rank;
  }
}

static void
push (Word *word, guint64 entry)
{
  gsize at = word->heap_size++;
  for (; at && entry < word->heap[(at - 1) / 2]; at = (at - 1) / 2)
    word->heap[at] = word->heap[(at - 1) / 2];
  word->heap[at] = entry;
}

static guint64
pop (Word *word)
{
  guint64 *heap = word->heap, least = heap[0], last = heap[--word->heap_size];
  gsize at = 0;
  for (gsize child = 1; child < word->heap_size; at = child, child = 2 * at + 1) {
    child += child + 1 < word->heap_size && heap[child + 1] < heap[child];
    if (last <= heap[child])
      break;
    heap[at] = heap[child];
  }
  heap[at] = last;
  return least;
}

static void
add_symbol (Word *word, guint32 id, gsize start)
{
  word->symbols[word->count] = (Symbol){ id, NONE, start, word->count - 1, word->count + 1 };
  word->count++;
}

static gboolean
add_bytes (Word *word, gsize start, gsize end)
{
  for (gsize at = start; at < end; at++)
    if (word->bpe->byte_ids[(guchar) word->text.bytes[at]] == NONE)
      return FALSE;
  for (gsize at = start; at < end; at++)
    add_symbol (word, word->bpe->byte_ids[(guchar) word->text.bytes[at]], at);
  return TRUE;
}

/* With no unknown token, a character that has no piece is dropped. */
static void
add_characters (Word *word)
{
  const Bpe *bpe = word->bpe;
  gboolean after_unknown = FALSE;
  for (gsize at = 0, end = 0; at < word->text.length; at = end) {
    end = rlx_excerpt_next (word->text, at);
    guint32 id = NONE;
    if (rlx_vocabulary_find (bpe->subword_model.vocabulary, word->text.bytes + at, end - at, &id))
      add_symbol (word, id, at);
    gboolean is_unknown = id == NONE && !add_bytes (word, at, end);
    if (is_unknown && bpe->unknown != NONE && !(after_unknown && bpe->fuses_unknown))
      add_symbol (word, bpe->unknown, at);
    after_unknown = is_unknown;
  }
}

/* Queues the merge of a symbol with the next, if they have one. */
static void
consider (Word *word, guint32 index)
{
  Symbol *left = &word->symbols[index];
  left->rank = NONE;
  if (left->next == word->count)
    return;
  const Symbol *right = &word->symbols[left->next];
  guint32 rank = *find_rank (word->bpe, left->id, right->id);
  gsize end = right->next == word->count ? word->text.length : word->symbols[right->next].start;
  if (rank == NONE
      || !rlx_encoding_allows (word->encoding, merge_ranked (word->bpe, rank)->joined, word->text,
                               left->start, end))
    return;
  left->rank = rank;
  push (word, (guint64) rank << 32 | index);
}

static void
merge_all (Word *word)
{
  for (guint32 index = 0; index < word->count; index++)
    consider (word, index);
  while (word->heap_size) {
    guint64 entry = pop (word);
    guint32 rank = entry >> 32, index = (guint32) entry;
    Symbol *left = &word->symbols[index];
    if (left->id == NONE || left->rank != rank)
      continue;
    Symbol *right = &word->symbols[left->next];
    left->id = merge_ranked (word->bpe, rank)->joined;
    left->next = right->next;
    right->id = NONE;
    if (left->next < word->count)
      word->symbols[left->next].previous = index;
    consider (word, index);
    if (index)
      consider (word, left->previous);
  }
}

static void
cut (const RlxSubwordModel *subword_model, RlxExcerpt text, RlxEncoding *encoding)
{
  const Bpe *bpe = (const Bpe *) subword_model;
  guint32 id = 0;
  if (bpe->prefers_whole_words
      && rlx_vocabulary_find (subword_model->vocabulary, text.bytes, text.length, &id)
      && rlx_encoding_allows (encoding, id, text, 0, text.length)) {
    rlx_encoding_add (encoding, id, text.origins[0]);
    return;
  }
  /* A merge takes one entry from the heap and adds two at most. */
  g_autofree guint64 *heap = g_new (guint64, 2 * text.length);
  g_autofree Symbol *symbols = g_new (Symbol, text.length);
  Word word = { .bpe = bpe, .text = text, .encoding = encoding, .symbols = symbols, .heap = heap };
  add_characters (&word);
  merge_all (&word);
  for (guint32 index = 0; index < word.count; index = symbols[index].next)
    rlx_encoding_add (encoding, symbols[index].id, text.origins[symbols[index].start]);
}

static void
free_bpe (RlxSubwordModel *subword_model)
{
  g_array_unref (((Bpe *) subword_model)->merges);
  g_free (((Bpe *) subword_model)->by_pair);
  g_free (subword_model);
}

static gboolean
add_merge (gpointer data, const GString *joined, gsize left_length, GError **error)
{
  Bpe *bpe = data;
  const RlxVocabulary *vocabulary = bpe->subword_model.vocabulary;
  Merge merge = { 0 };
  if (bpe->merges->len == RLX_MAX_PIECES)
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "it has more than the limit of %d merges",
                     RLX_MAX_PIECES);
  if (!rlx_vocabulary_find (vocabulary, joined->str, left_length, &merge.left)
      || !rlx_vocabulary_find (vocabulary, joined->str + left_length, joined->len - left_length,
                               &merge.right)
      || !rlx_vocabulary_find (vocabulary, joined->str, joined->len, &merge.joined))
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     "its merge into \"%.80s\" has a piece that its vocabulary lacks", joined->str);
  g_array_append_val (bpe->merges, merge);
  return TRUE;
}

static void
index_merges (Bpe *bpe)
{
  bpe->seed = rlx_hash_seed ();
  bpe->slot_bits = g_bit_storage (2 * (gulong) bpe->merges->len);
  bpe->by_pair = g_new (guint32, (gsize) 1 << bpe->slot_bits);
  memset (bpe->by_pair, 0xff, sizeof (guint32) << bpe->slot_bits);
  for (guint32 rank = 0; rank < bpe->merges->len; rank++)
    *find_rank (bpe, merge_ranked (bpe, rank)->left, merge_ranked (bpe, rank)->right) = rank;
}

static gboolean
read_settings (Bpe *bpe, const cJSON *model, GError **error)
{
  static const char *const affixes[] = { "continuing_subword_prefix", "end_of_word_suffix" };
  for (gsize i = 0; i < G_N_ELEMENTS (affixes); i++)
    if (*rlx_json_string (model, affixes[i], ""))
      return rlx_refuse_part ("BPE setting", affixes[i], error);
  if (cJSON_GetNumberValue (rlx_json_get (model, "dropout")) > 0)
    return rlx_refuse_part ("BPE setting", "dropout", error);

  bpe->fuses_unknown = rlx_json_boolean (model, "fuse_unk", FALSE);
  bpe->prefers_whole_words = rlx_json_boolean (model, "ignore_merges", FALSE);
  for (guint byte = 0; byte < G_N_ELEMENTS (bpe->byte_ids); byte++) {
    char piece[8];
    int length = g_snprintf (piece, sizeof piece, "<0x%02X>", byte);
    bpe->byte_ids[byte] = NONE;
    if (rlx_json_boolean (model, "byte_fallback", FALSE))
      rlx_vocabulary_find (bpe->subword_model.vocabulary, piece, length, &bpe->byte_ids[byte]);
  }
  const char *unknown = rlx_json_string (model, "unk_token", NULL);
  bpe->unknown = NONE;
  if (unknown
      && !rlx_vocabulary_find (bpe->subword_model.vocabulary, unknown, strlen (unknown),
                               &bpe->unknown))
    return rlx_fail (error, RLX_ERROR_DAMAGED, "its vocabulary lacks its unk_token");
  return TRUE;
}

static gboolean
read_model (Bpe *bpe, const RlxTokenizerFile *file, guint id_limit, RlxVocabulary *vocabulary,
            GError **error)
{
  if (!rlx_tokenizer_file_read_pieces (file, id_limit, vocabulary, NULL, error))
    return FALSE;
  if (!read_settings (bpe, rlx_json_get (file->root, "model"), error))
    return FALSE;
  return rlx_tokenizer_file_read_merges (file, add_merge, bpe, error);
}

RlxSubwordModel *
rlx_bpe_read (const RlxTokenizerFile *file, guint id_limit, RlxVocabulary *vocabulary,
              GError **error)
{
  Bpe *bpe = g_new0 (Bpe, 1);
  bpe->subword_model = (RlxSubwordModel){ cut, free_bpe, vocabulary };
  bpe->merges = g_array_new (FALSE, FALSE, sizeof (Merge));
  if (!read_model (bpe, file, id_limit, vocabulary, error)) {
    free_bpe (&bpe->subword_model);
    return NULL;
  }
  index_merges (bpe);
  return &bpe->subword_model;
}
