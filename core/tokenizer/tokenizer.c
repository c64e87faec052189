/* Passes a text through a tokenizer's parts. */

#include <string.h>

#include "base/unicode.h"
#include "tokenizer/parts.h"

typedef struct {
  const RlxTokenizer *tokenizer;
  RlxNormalizing how;
  RlxEncoding encoding;
} Job;

static void
encode_word (gpointer data, RlxExcerpt word)
{
  Job *job = data;
  const RlxSubwordModel *subword_model = job->tokenizer->subword_model;
  GArray *tokens = job->encoding.tokens;
  guint first = tokens->len;
  subword_model->cut (subword_model, word, &job->encoding);
  if (tokens->len > first)
    g_array_index (tokens, RlxToken, first).opens_word = TRUE;
}

static void
encode_normalized (gpointer data, RlxExcerpt text)
{
  Job *job = data;
  rlx_pre_tokenizer_run (job->tokenizer->pre_tokenizer, text, job->how.continues, encode_word, job);
}

static void
encode_raw (gpointer data, RlxExcerpt text)
{
  Job *job = data;
  const RlxAddedTokens *added = job->tokenizer->added;
  g_auto (RlxTraced) storage = { 0 };
  RlxExcerpt normalized = rlx_normalize (job->tokenizer->normalizer, text, job->how, &storage);
  rlx_added_tokens_split (added, added->normalized, normalized, &job->encoding, encode_normalized,
                          job);
}

static void
encode (const RlxTokenizer *tokenizer, const char *text, RlxNormalizing how, const guint8 *is_plain,
        GArray *tokens)
{
  const RlxAddedTokens *added = tokenizer->added;
  Job job = { tokenizer, how, { tokens, added->is_special, is_plain } };
  g_auto (RlxTraced) traced = { 0 };
  rlx_traced_assign (&traced, text);
  rlx_added_tokens_split (added, added->raw, rlx_traced_all (&traced), &job.encoding, encode_raw,
                          &job);
}

/* Turns origins into the offsets that RlxToken promises. */
static void
settle_offsets (const char *text, GArray *tokens, guint first)
{
  RlxToken *all = &g_array_index (tokens, RlxToken, first);
  gsize count = tokens->len - first, length = strlen (text), offset = 0;
  for (gsize i = 0; i < count; i++) {
    offset = CLAMP (all[i].offset, offset, length);
    while (rlx_is_inside_character (text[offset]))
      offset++;
    all[i].offset = offset;
  }
  for (gsize i = 0; i < count; i++) {
    gsize end = i + 1 < count ? all[i + 1].offset : length;
    RlxExcerpt before_next = { .bytes = text, .length = end };
    gsize visible = rlx_excerpt_skip (before_next, all[i].offset, rlx_is_space);
    if (visible < end)
      all[i].offset = visible;
  }
}

void
rlx_tokenizer_encode (const RlxTokenizer *tokenizer, const char *text, gboolean lower_case,
                      GArray *tokens)
{
  guint first = tokens->len;
  encode (tokenizer, text, (RlxNormalizing){ .lower_case = lower_case }, NULL, tokens);
  if (tokens->len > first)
    settle_offsets (text, tokens, first);
}

void
rlx_tokenizer_encode_prompt (const RlxTokenizer *tokenizer, const char *text, const RlxSpan *plain,
                             guint plain_count, gboolean continues, GArray *tokens)
{
  gsize length = strlen (text);
  g_autofree guint8 *is_plain = plain_count ? g_malloc0 (length + 1) : NULL;
  for (guint i = 0; i < plain_count; i++)
    if (plain[i].start < MIN (plain[i].end, length))
      memset (is_plain + plain[i].start, TRUE, MIN (plain[i].end, length) - plain[i].start);

  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (RlxToken));
  encode (tokenizer, text, (RlxNormalizing){ .continues = continues }, is_plain, found);
  if (!continues)
    g_array_append_vals (tokens, tokenizer->frame.before->data, tokenizer->frame.before->len);
  for (guint i = 0; i < found->len; i++)
    g_array_append_vals (tokens, &g_array_index (found, RlxToken, i).id, 1);
}

gboolean
rlx_tokenizer_decode (const RlxTokenizer *tokenizer, guint32 id, GString *bytes)
{
  const RlxAddedTokens *added = tokenizer->added;
  if (id >= added->id_limit || added->is_special[id])
    return FALSE;
  gsize length = 0;
  RlxDetokenizer detokenizer = tokenizer->detokenizer;
  const char *piece = rlx_vocabulary_piece (tokenizer->vocabulary, id, &length),
             *content = rlx_vocabulary_piece (added->contents, id, &length);
  /* Added tokens are found before bytes are spelled, so an é in one is just that. */
  detokenizer.is_byte_level &= piece != NULL;
  if (content || piece)
    rlx_detokenize (&detokenizer, content ? content : piece, length, bytes);
  return content || piece;
}

const RlxFrame *
rlx_tokenizer_frame (const RlxTokenizer *tokenizer)
{
  return &tokenizer->frame;
}

gboolean
rlx_tokenizer_find (const RlxTokenizer *tokenizer, const char *piece, guint32 *id)
{
  *id = 0;
  return rlx_vocabulary_find (tokenizer->vocabulary, piece, strlen (piece), id)
         || rlx_vocabulary_find (tokenizer->added->contents, piece, strlen (piece), id);
}
