/* Reads Whisper's special tokens, and the heads that time its words. */
#include <stdio.h>

#include "models/model.h"

#define FILE_NAME "generation_config.json"
#define MOST_HEADS 32

typedef struct {
  guint vocabulary, layers, heads;
  const char *wrong_key; /* the first */
} Reader;

static guint32
read_number (Reader *reader, const cJSON *value, guint count, const char *key)
{
  guint64 number = 0;
  if (!rlx_json_to_size (value, count - 1, &number) && !reader->wrong_key)
    reader->wrong_key = key;
  return MIN (number, count - 1);
}

static guint32
read_token (Reader *reader, const cJSON *object, const char *key)
{
  return read_number (reader, rlx_json_get (object, key), reader->vocabulary, key);
}

static const cJSON *
first_in (const cJSON *config, const char *key)
{
  const cJSON *list = rlx_json_get (config, key);
  return list ? list->child : NULL;
}

static void
read_tokens (Reader *reader, const cJSON *config, const char *key, GArray *tokens)
{
  for (const cJSON *item = first_in (config, key); item; item = item->next)
    g_array_append_vals (tokens, &(guint32){ read_number (reader, item, reader->vocabulary, key) },
                         1);
}

/* Each is named like "<|de|>". */
static void
read_languages (Reader *reader, const cJSON *config, RlxWhisper *whisper)
{
  for (const cJSON *item = first_in (config, "lang_to_id"); item; item = item->next) {
    RlxWhisperLanguage language = { .token = read_number (reader, item, reader->vocabulary,
                                                          "lang_to_id") };
    if (item->string && sscanf (item->string, "<|%7[a-z]|>", language.code) == 1)
      g_array_append_val (whisper->languages, language);
  }
  if (!whisper->languages->len)
    return;
  whisper->transcribe = read_token (reader, rlx_json_get (config, "task_to_id"), "transcribe");
  whisper->translate = read_token (reader, rlx_json_get (config, "task_to_id"), "translate");
}

/* With no list, those of the last layer serve. */
static void
read_alignment_heads (Reader *reader, const cJSON *config, RlxWhisper *whisper)
{
  const char *key = "alignment_heads";
  guint heads = MIN (reader->heads, MOST_HEADS);
  if (!first_in (config, key))
    whisper->aligning[reader->layers - 1] = G_MAXUINT32 >> (MOST_HEADS - heads);
  for (const cJSON *pair = first_in (config, key); pair; pair = pair->next) {
    guint layer = read_number (reader, cJSON_GetArrayItem (pair, 0), reader->layers, key);
    whisper->aligning[layer] |= 1U
                                << read_number (reader, cJSON_GetArrayItem (pair, 1), heads, key);
  }
  for (guint layer = 0; layer < reader->layers; layer++)
    whisper->alignment_heads += __builtin_popcount (whisper->aligning[layer]);
}

gboolean
rlx_whisper_read_tokens (RlxModel *model, GError **error)
{
  RlxCheckpoint *checkpoint = model->checkpoint;
  Reader reader = { .vocabulary =
                        rlx_checkpoint_size (checkpoint, "vocab_size", 4, RLX_MAX_TABLE_ROWS) };
  reader.layers = rlx_checkpoint_size (checkpoint, "decoder_layers", 1, RLX_MAX_LAYERS);
  reader.heads = rlx_checkpoint_size (checkpoint, "decoder_attention_heads", 1, MOST_HEADS);
  RlxWhisper *whisper = &model->whisper;
  *whisper = (RlxWhisper){ .transcribe = RLX_NO_TOKEN,
                           .translate = RLX_NO_TOKEN,
                           .languages = g_array_new (FALSE, FALSE, sizeof (RlxWhisperLanguage)),
                           .suppressed = g_array_new (FALSE, FALSE, sizeof (guint32)),
                           .not_at_first = g_array_new (FALSE, FALSE, sizeof (guint32)),
                           .aligning = g_new0 (guint32, reader.layers) };
  if (!rlx_checkpoint_verify (checkpoint, error))
    return FALSE;
  g_autoptr (cJSON) config = model->has_random_weights
                                 ? rlx_json_read_optional (model->folder, FILE_NAME, error)
                                 : rlx_json_read (model->folder, FILE_NAME, error);
  if (!config)
    return FALSE;

  read_alignment_heads (&reader, config, whisper);
  if (model->has_random_weights)
    return TRUE;
  whisper->start = read_token (&reader, config, "decoder_start_token_id");
  whisper->end = read_token (&reader, config, "eos_token_id");
  whisper->no_timestamps = read_token (&reader, config, "no_timestamps_token_id");
  /* No setting names it, but every Whisper has it there. */
  whisper->no_speech = MAX (whisper->no_timestamps, 1) - 1;
  read_tokens (&reader, config, "suppress_tokens", whisper->suppressed);
  read_tokens (&reader, config, "begin_suppress_tokens", whisper->not_at_first);
  read_languages (&reader, config, whisper);
  if (reader.wrong_key)
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     FILE_NAME
                     " in %s: \"%s\" is missing, or does not fit the model; copy the file "
                     "from the Whisper that this model was made from",
                     model->folder, reader.wrong_key);
  return TRUE;
}

void
rlx_whisper_clear (RlxWhisper *whisper)
{
  g_clear_pointer (&whisper->languages, g_array_unref);
  g_clear_pointer (&whisper->suppressed, g_array_unref);
  g_clear_pointer (&whisper->not_at_first, g_array_unref);
  g_clear_pointer (&whisper->aligning, g_free);
}
