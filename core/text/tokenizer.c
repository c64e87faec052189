#include "text/tokenizer.h"

#include <string.h>

#include "common.h"
#include "files/json.h"
#include "text/normalizer.h"

/* A piece that is matched in the raw text, such as [MASK]. */
typedef struct {
  const char *text;
  guint32 id;
} AddedToken;

struct RlxTokenizer {
  RlxNormalizer normalizer;
  GStringChunk *strings;
  GHashTable *vocabulary; /* piece -> id */
  gsize longest_piece;
  const char *continuation;
  guint32 unknown;
  guint64 most_word_characters;
  GArray *added; /* AddedToken */
  RlxFrame frame;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxTokenizer, rlx_tokenizer_free)

static gboolean
read_id (const cJSON *value, guint vocabulary_size, guint32 *id, GError **error)
{
  guint64 number = 0;
  if (!rlx_json_to_size (value, vocabulary_size - 1, &number))
    return rlx_fail (error, RLX_ERROR_DAMAGED, "it has an id outside the model's vocabulary of %u",
                     vocabulary_size);
  *id = number;
  return TRUE;
}

static gboolean
refuse (const char *part, const char *type, GError **error)
{
  return rlx_fail (error, RLX_ERROR_UNSUPPORTED,
                   "its %s \"%s\" is not supported; choose a model with BERT's WordPiece tokenizer",
                   part, type);
}

/* Early files give their model no type. */
static const char *
model_type (const cJSON *model)
{
  const char *guess = rlx_json_get (model, "merges")                     ? "BPE"
                      : cJSON_IsArray (rlx_json_get (model, "vocab"))    ? "Unigram"
                      : rlx_json_get (model, "max_input_chars_per_word") ? "WordPiece"
                                                                         : "none";
  return rlx_json_string (model, "type", guess);
}

static gboolean
read_model (RlxTokenizer *tokenizer, const cJSON *model, guint vocabulary_size, GError **error)
{
  const cJSON *pieces = rlx_json_get (model, "vocab");
  if (!g_str_equal (model_type (model), "WordPiece"))
    return refuse ("model", model_type (model), error);

  for (const cJSON *piece = cJSON_IsObject (pieces) ? pieces->child : NULL; piece;
       piece = piece->next) {
    guint32 id = 0;
    if (!read_id (piece, vocabulary_size, &id, error))
      return FALSE;
    g_hash_table_insert (tokenizer->vocabulary,
                         g_string_chunk_insert (tokenizer->strings, piece->string),
                         GUINT_TO_POINTER (id));
    tokenizer->longest_piece = MAX (tokenizer->longest_piece, strlen (piece->string));
  }
  tokenizer->continuation = g_string_chunk_insert (
      tokenizer->strings, rlx_json_string (model, "continuing_subword_prefix", "##"));
  tokenizer->most_word_characters = 100;
  rlx_json_to_size (rlx_json_get (model, "max_input_chars_per_word"), G_MAXUINT,
                    &tokenizer->most_word_characters);
  return rlx_tokenizer_find (tokenizer, rlx_json_string (model, "unk_token", "[UNK]"),
                             &tokenizer->unknown)
         || rlx_fail (error, RLX_ERROR_DAMAGED, "its vocabulary lacks its unk_token");
}

static gboolean
read_splitting (RlxTokenizer *tokenizer, const cJSON *root, GError **error)
{
  const cJSON *normalizer = rlx_json_get (root, "normalizer");
  const char *normalizer_type = rlx_json_string (normalizer, "type", "none");
  const char *splitter_type =
      rlx_json_string (rlx_json_get (root, "pre_tokenizer"), "type", "none");
  if (!g_str_equal (normalizer_type, "BertNormalizer"))
    return refuse ("normalizer", normalizer_type, error);
  if (!g_str_equal (splitter_type, "BertPreTokenizer"))
    return refuse ("pre_tokenizer", splitter_type, error);

  gboolean lower_case = rlx_json_boolean (normalizer, "lowercase", TRUE);
  tokenizer->normalizer = (RlxNormalizer){
    .clean_text = rlx_json_boolean (normalizer, "clean_text", TRUE),
    .split_chinese = rlx_json_boolean (normalizer, "handle_chinese_chars", TRUE),
    .strip_accents = rlx_json_boolean (normalizer, "strip_accents", lower_case),
    .lower_case = lower_case,
  };
  return TRUE;
}

static gboolean
read_added (RlxTokenizer *tokenizer, const cJSON *list, guint vocabulary_size, GError **error)
{
  for (const cJSON *entry = list ? list->child : NULL; entry; entry = entry->next) {
    AddedToken token = {
      g_string_chunk_insert (tokenizer->strings, rlx_json_string (entry, "content", "")), 0
    };
    if (rlx_json_boolean (entry, "normalized", FALSE)
        || rlx_json_boolean (entry, "single_word", FALSE))
      return refuse ("normalized or single-word added token", token.text, error);
    if (!*token.text || !g_utf8_validate (token.text, -1, NULL))
      return rlx_fail (error, RLX_ERROR_DAMAGED, "it has an added token that is not text");
    if (!read_id (rlx_json_get (entry, "id"), vocabulary_size, &token.id, error))
      return FALSE;
    g_array_append_val (tokenizer->added, token);
  }
  return TRUE;
}

static gboolean
append_id (GArray *ids, const cJSON *value, guint vocabulary_size, GError **error)
{
  g_array_set_size (ids, ids->len + 1);
  return read_id (value, vocabulary_size, &g_array_index (ids, guint32, ids->len - 1), error);
}

static gboolean
read_template (RlxFrame *frame, const cJSON *processor, guint vocabulary_size, GError **error)
{
  const cJSON *parts = rlx_json_get (processor, "single");
  GArray *side = frame->before;
  for (const cJSON *part = parts ? parts->child : NULL; part; part = part->next) {
    if (cJSON_GetNumberValue (rlx_json_get (part->child, "type_id")) != 0)
      return refuse ("post_processor with token types", "TemplateProcessing", error);
    if (rlx_json_get (part, "Sequence")) {
      side = frame->after;
      continue;
    }
    const cJSON *special = rlx_json_get (rlx_json_get (processor, "special_tokens"),
                                         rlx_json_string (part->child, "id", ""));
    const cJSON *ids = rlx_json_get (special, "ids");
    if (!ids)
      return rlx_fail (error, RLX_ERROR_DAMAGED,
                       "its template names a special token that it lacks");
    for (const cJSON *id = ids->child; id; id = id->next)
      if (!append_id (side, id, vocabulary_size, error))
        return FALSE;
  }
  return TRUE;
}

static gboolean
read_frame (RlxFrame *frame, const cJSON *processor, guint vocabulary_size, GError **error)
{
  const char *type = rlx_json_string (processor, "type", "");
  if (g_str_equal (type, "TemplateProcessing"))
    return read_template (frame, processor, vocabulary_size, error);
  if (g_str_equal (type, "BertProcessing"))
    return append_id (frame->before, cJSON_GetArrayItem (rlx_json_get (processor, "cls"), 1),
                      vocabulary_size, error)
           && append_id (frame->after, cJSON_GetArrayItem (rlx_json_get (processor, "sep"), 1),
                         vocabulary_size, error);
  return !processor || refuse ("post_processor", type, error);
}

RlxTokenizer *
rlx_tokenizer_load (const char *folder, guint vocabulary_size, GError **error)
{
  g_autoptr (cJSON) root = rlx_json_read (folder, "tokenizer.json", error);
  if (!root)
    return NULL;

  g_autoptr (RlxTokenizer) tokenizer = g_new0 (RlxTokenizer, 1);
  tokenizer->strings = g_string_chunk_new (65536);
  tokenizer->vocabulary = g_hash_table_new (g_str_hash, g_str_equal);
  tokenizer->added = g_array_new (FALSE, TRUE, sizeof (AddedToken));
  tokenizer->frame.before = g_array_new (FALSE, TRUE, sizeof (guint32));
  tokenizer->frame.after = g_array_new (FALSE, TRUE, sizeof (guint32));
  if (read_model (tokenizer, rlx_json_get (root, "model"), vocabulary_size, error)
      && read_splitting (tokenizer, root, error)
      && read_added (tokenizer, rlx_json_get (root, "added_tokens"), vocabulary_size, error)
      && read_frame (&tokenizer->frame, rlx_json_get (root, "post_processor"), vocabulary_size,
                     error))
    return g_steal_pointer (&tokenizer);
  g_autofree char *printable = g_utf8_make_valid (folder, -1);
  g_prefix_error (error, "tokenizer.json in %s: ", printable);
  return NULL;
}

void
rlx_tokenizer_free (RlxTokenizer *tokenizer)
{
  g_string_chunk_free (tokenizer->strings);
  g_hash_table_unref (tokenizer->vocabulary);
  g_array_unref (tokenizer->added);
  g_array_unref (tokenizer->frame.before);
  g_array_unref (tokenizer->frame.after);
  g_free (tokenizer);
}

const RlxFrame *
rlx_tokenizer_frame (const RlxTokenizer *tokenizer)
{
  return &tokenizer->frame;
}

gboolean
rlx_tokenizer_find (const RlxTokenizer *tokenizer, const char *piece, guint32 *id)
{
  gpointer value = NULL;
  gboolean found = g_hash_table_lookup_extended (tokenizer->vocabulary, piece, NULL, &value);
  *id = GPOINTER_TO_UINT (value);
  return found;
}

/* How many of the characters the longest piece that they start with takes; 0 if there is none. */
static guint
match_piece (const RlxTokenizer *tokenizer, const RlxCharacter *characters, guint count,
             GString *piece, guint32 *id)
{
  guint taken = 0;
  g_string_assign (piece, characters->opens_word ? "" : tokenizer->continuation);
  while (taken < count && piece->len < tokenizer->longest_piece)
    g_string_append_unichar (piece, characters[taken++].c);
  for (; taken && !rlx_tokenizer_find (tokenizer, piece->str, id); taken--)
    g_string_truncate (piece, piece->len - g_unichar_to_utf8 (characters[taken - 1].c, NULL));
  return taken;
}

static void
encode_word (const RlxTokenizer *tokenizer, const RlxCharacter *word, guint length, GString *piece,
             GArray *tokens)
{
  guint first_token = tokens->len;
  for (guint done = 0, taken = 0; done < length; done += taken) {
    RlxToken token = { .opens_word = done == 0, .offset = word[done].offset };
    taken = length <= tokenizer->most_word_characters
                ? match_piece (tokenizer, word + done, length - done, piece, &token.id)
                : 0;
    if (!taken) {
      g_array_set_size (tokens, first_token);
      token = (RlxToken){ tokenizer->unknown, TRUE, word->offset };
      taken = length;
    }
    g_array_append_val (tokens, token);
  }
}

static void
encode_span (const RlxTokenizer *tokenizer, const RlxNormalizer *normalizer, const char *text,
             gsize start, gsize end, GArray *tokens)
{
  g_autoptr (GArray) characters =
      g_array_sized_new (FALSE, FALSE, sizeof (RlxCharacter), MIN (end - start, 4096));
  g_autoptr (GString) piece = g_string_new (NULL);
  rlx_normalize (normalizer, text, start, end, characters);

  const RlxCharacter *all = &g_array_index (characters, RlxCharacter, 0);
  for (guint first = 0, i = 1; i <= characters->len; i++)
    if (i == characters->len || all[i].opens_word) {
      encode_word (tokenizer, all + first, i - first, piece, tokens);
      first = i;
    }
}

static const AddedToken *
match_added (const RlxTokenizer *tokenizer, const char *text)
{
  const AddedToken *longest = NULL;
  for (guint i = 0; i < tokenizer->added->len; i++) {
    const AddedToken *token = &g_array_index (tokenizer->added, AddedToken, i);
    if (*text == *token->text && !strncmp (text, token->text, strlen (token->text))
        && (!longest || strlen (token->text) > strlen (longest->text)))
      longest = token;
  }
  return longest;
}

void
rlx_tokenizer_encode (const RlxTokenizer *tokenizer, const char *text, gboolean lower_case,
                      GArray *tokens)
{
  RlxNormalizer normalizer = tokenizer->normalizer;
  normalizer.lower_case |= lower_case;
  gsize start = 0, at = 0;
  while (text[at]) {
    const AddedToken *added = match_added (tokenizer, text + at);
    if (!added) {
      at++;
      continue;
    }
    encode_span (tokenizer, &normalizer, text, start, at, tokens);
    RlxToken token = { added->id, TRUE, at };
    g_array_append_val (tokens, token);
    start = at += strlen (added->text);
  }
  encode_span (tokenizer, &normalizer, text, start, at, tokens);
}
