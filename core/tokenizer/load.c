/* Puts a tokenizer together from the files of a model's folder. */

#include <string.h>

#include "base/common.h"
#include "rlx.h"
#include "tokenizer/frame.h"
#include "tokenizer/parts.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxTokenizer, rlx_tokenizer_free)

static gboolean
blame (const char *name, const char *folder, GError **error)
{
  g_autofree char *printable = g_utf8_make_valid (folder, -1);
  g_prefix_error (error, "%s in %s: ", name, printable);
  return FALSE;
}

/* Early files give their model no type. */
static const char *
model_type (const RlxTokenizerFile *file)
{
  const cJSON *model = rlx_json_get (file->root, "model");
  const char *guess = file->merges.at                                    ? "BPE"
                      : file->vocab.at && *file->vocab.at == '['         ? "Unigram"
                      : rlx_json_get (model, "max_input_chars_per_word") ? "WordPiece"
                                                                         : "none";
  return rlx_json_string (model, "type", guess);
}

static gboolean
read_model (RlxTokenizer *tokenizer, const RlxTokenizerFile *file, guint id_limit, GError **error)
{
  const char *type = model_type (file);
  if (g_str_equal (type, "WordPiece"))
    tokenizer->subword_model = rlx_wordpiece_read (file, id_limit, tokenizer->vocabulary, error);
  else if (g_str_equal (type, "BPE"))
    tokenizer->subword_model = rlx_bpe_read (file, id_limit, tokenizer->vocabulary, error);
  else if (g_str_equal (type, "Unigram"))
    tokenizer->subword_model = rlx_unigram_read (file, id_limit, tokenizer->vocabulary, error);
  else
    rlx_refuse_part ("model", type, error);
  return tokenizer->subword_model != NULL;
}

static gboolean
read_added (RlxTokenizer *tokenizer, const cJSON *list, GError **error)
{
  for (const cJSON *entry = list ? list->child : NULL; entry; entry = entry->next)
    if (!rlx_added_tokens_read (tokenizer->added, rlx_json_string (entry, "content", ""),
                                rlx_json_get (entry, "id"), entry, tokenizer->vocabulary,
                                tokenizer->normalizer, error))
      return FALSE;
  rlx_added_tokens_index (tokenizer->added);
  return TRUE;
}

static gboolean
read_parts (RlxTokenizer *tokenizer, const RlxTokenizerFile *file, guint id_limit, GError **error)
{
  const cJSON *root = file->root;
  if (!read_model (tokenizer, file, id_limit, error))
    return FALSE;
  tokenizer->normalizer = rlx_normalizer_read (rlx_json_get (root, "normalizer"), error);
  if (!tokenizer->normalizer)
    return FALSE;
  tokenizer->pre_tokenizer = rlx_pre_tokenizer_read (rlx_json_get (root, "pre_tokenizer"), error);
  if (!tokenizer->pre_tokenizer)
    return FALSE;
  if (!read_added (tokenizer, rlx_json_get (root, "added_tokens"), error))
    return FALSE;
  if (!rlx_frame_read (&tokenizer->frame, rlx_json_get (root, "post_processor"), id_limit, error))
    return FALSE;
  return rlx_detokenizer_read (&tokenizer->detokenizer, rlx_json_get (root, "decoder"), error);
}

static gboolean
load_json (RlxTokenizer *tokenizer, const char *folder, guint id_limit, GError **error)
{
  g_auto (RlxTokenizerFile) file = { 0 };
  if (!rlx_tokenizer_file_open (&file, folder, error))
    return FALSE;
  if (!read_parts (tokenizer, &file, id_limit, error))
    return blame ("tokenizer.json", folder, error);
  return TRUE;
}

/* A folder may add "\n\n" to stop generation at it, but the model only knows the file's piece. */
static gboolean
add_to_world (RlxTokenizer *tokenizer, const char *content, const cJSON *id, const cJSON *flags,
              GError **error)
{
  guint32 piece = 0;
  gsize length = 0;
  if (rlx_vocabulary_find (tokenizer->vocabulary, content, strlen (content), &piece))
    return TRUE;
  if (rlx_check_id (cJSON_GetNumberValue (id), G_MAXUINT, &piece, NULL)
      && rlx_vocabulary_piece (tokenizer->vocabulary, piece, &length))
    return rlx_fail (error, RLX_ERROR_DAMAGED, "its token \"%s\" has the id of a piece", content);
  return rlx_added_tokens_read (tokenizer->added, content, id, flags, tokenizer->vocabulary,
                                tokenizer->normalizer, error);
}

/* From {"id": {"content": ..., flags}}. */
static gboolean
read_described_tokens (RlxTokenizer *tokenizer, const cJSON *tokens, GError **error)
{
  for (const cJSON *entry = tokens->child; entry; entry = entry->next) {
    g_autoptr (cJSON) id = g_ascii_isdigit (*entry->string) ? cJSON_Parse (entry->string) : NULL;
    if (!add_to_world (tokenizer, rlx_json_string (entry, "content", ""), id, entry, error))
      return FALSE;
  }
  return TRUE;
}

/* From {"content": id}. That has no flags, and in these folders lists only special tokens. */
static gboolean
read_listed_tokens (RlxTokenizer *tokenizer, const cJSON *tokens, GError **error)
{
  g_autoptr (cJSON) flags = cJSON_Parse ("{\"special\": true}");
  if (!cJSON_IsObject (tokens))
    return rlx_fail (error, RLX_ERROR_DAMAGED, "it is not an object of tokens and their ids");
  for (const cJSON *entry = tokens->child; entry; entry = entry->next)
    if (!add_to_world (tokenizer, entry->string, entry, flags, error))
      return FALSE;
  return TRUE;
}

static gboolean
read_start_token (RlxTokenizer *tokenizer, const cJSON *config, GError **error)
{
  const char *start = rlx_json_string (
      config, "bos_token", rlx_json_string (rlx_json_get (config, "bos_token"), "content", ""));
  guint32 id = 0;
  if (!rlx_json_boolean (config, "add_bos_token", FALSE))
    return TRUE;
  if (!rlx_tokenizer_find (tokenizer, start, &id))
    return rlx_fail (error, RLX_ERROR_DAMAGED, "its bos_token \"%s\" has no id", start);
  g_array_append_val (tokenizer->frame.before, id);
  return TRUE;
}

static gboolean
load_world (RlxTokenizer *tokenizer, const char *folder, guint id_limit, GError **error)
{
  g_autoptr (GMappedFile) file =
      rlx_map_file (folder, RLX_WORLD_FILE, RLX_MAX_TOKENIZER_BYTES, error);
  if (!file)
    return FALSE;
  g_autoptr (cJSON) config = rlx_json_read_optional (folder, "tokenizer_config.json", error);
  if (!config)
    return FALSE;
  g_autoptr (cJSON) listed = rlx_json_read_optional (folder, "added_tokens.json", error);
  if (!listed)
    return FALSE;

  tokenizer->normalizer = rlx_normalizer_read (NULL, NULL);
  tokenizer->pre_tokenizer = rlx_pre_tokenizer_read (NULL, NULL);
  tokenizer->subword_model = rlx_world_read (file, id_limit, tokenizer->vocabulary, error);
  if (!tokenizer->subword_model)
    return blame (RLX_WORLD_FILE, folder, error);

  /* As in transformers, added_tokens.json only counts where the newer description is missing. */
  const cJSON *described = rlx_json_get (config, "added_tokens_decoder");
  if (cJSON_IsObject (described)) {
    if (!read_described_tokens (tokenizer, described, error))
      return blame ("tokenizer_config.json", folder, error);
  } else if (!read_listed_tokens (tokenizer, listed, error)) {
    return blame ("added_tokens.json", folder, error);
  }
  rlx_added_tokens_index (tokenizer->added);
  if (!read_start_token (tokenizer, config, error))
    return blame ("tokenizer_config.json", folder, error);
  return TRUE;
}

RlxTokenizer *
rlx_tokenizer_load (const char *folder, guint vocabulary_size, GError **error)
{
  g_autoptr (RlxTokenizer) tokenizer = g_new0 (RlxTokenizer, 1);
  tokenizer->added = rlx_added_tokens_new (vocabulary_size);
  tokenizer->vocabulary = rlx_vocabulary_new ();
  tokenizer->frame.before = g_array_new (FALSE, TRUE, sizeof (guint32));
  tokenizer->frame.after = g_array_new (FALSE, TRUE, sizeof (guint32));
  gboolean is_world =
      !rlx_file_exists (folder, "tokenizer.json") && rlx_file_exists (folder, RLX_WORLD_FILE);
  gboolean done = is_world ? load_world (tokenizer, folder, vocabulary_size, error)
                           : load_json (tokenizer, folder, vocabulary_size, error);
  return done ? g_steal_pointer (&tokenizer) : NULL;
}

void
rlx_tokenizer_free (RlxTokenizer *tokenizer)
{
  if (tokenizer->subword_model)
    tokenizer->subword_model->free (tokenizer->subword_model);
  g_clear_pointer (&tokenizer->normalizer, rlx_normalizer_free);
  g_clear_pointer (&tokenizer->pre_tokenizer, rlx_pre_tokenizer_free);
  rlx_added_tokens_free (tokenizer->added);
  rlx_vocabulary_free (tokenizer->vocabulary);
  rlx_detokenizer_clear (&tokenizer->detokenizer);
  g_array_unref (tokenizer->frame.before);
  g_array_unref (tokenizer->frame.after);
  g_free (tokenizer);
}
