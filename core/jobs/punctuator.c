/* Feeds a transcript's words to a tagger, and its labels back to the transcript. */
#include <math.h>

#include "common.h"
#include "files/locate.h"
#include "model.h"
#include "text/transcript.h"

/* A step's words follow one another through the recurrence, so longer steps gain little and hold
 * up other streams. */
#define STEP_WORDS 256

struct RlxPunctuator {
  RlxModel *model;
  RlxStream *stream;
  guint lookahead;
  guint32 end_id;
  GHashTable *spellings;
  RlxTranscript *transcript;
  GQueue pieces;
  GArray *tokens; /* of one word */
  GArray *ids;    /* of the next step */
  float *logits;
};

static guint
ids_per_word (const RlxPunctuator *punctuator)
{
  return rlx_plan_input (punctuator->model->plan)->ids_per_token;
}

static gsize
logits_per_word (const RlxModel *model)
{
  return rlx_plan_result (model->plan).width;
}

static GHashTable *
read_spellings (const char *folder, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  if (rlx_file_exists (folder, "spellings.txt")) {
    g_autoptr (GMappedFile) file = rlx_map_file (folder, "spellings.txt", error);
    g_autoptr (RlxDecoder) decoder = rlx_decoder_new ();
    if (!file
        || !rlx_decoder_push (decoder, (const guint8 *) g_mapped_file_get_contents (file),
                              g_mapped_file_get_length (file), text, error)
        || !rlx_decoder_finish (decoder, text, error)) {
      g_prefix_error (error, "spellings.txt: ");
      return NULL;
    }
  }
  return rlx_spellings_parse (text->str);
}

static gboolean
read_settings (RlxPunctuator *punctuator, GError **error)
{
  const RlxModel *model = punctuator->model;
  guint most_lookahead = logits_per_word (model) / RLX_TAGGING_LOGITS - 1;
  const char *end =
      rlx_json_string (rlx_checkpoint_config (model->checkpoint), "punctuation_end_token", "");
  if (punctuator->lookahead > most_lookahead)
    return rlx_fail (error, RLX_ERROR_SETTING,
                     "it looks at most %u words ahead, not %u; lower the lookahead", most_lookahead,
                     punctuator->lookahead);
  if (!rlx_tokenizer_find (model->tokenizer, end, &punctuator->end_id))
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     "tokenizer.json lacks config.json's punctuation_end_token");
  punctuator->spellings = read_spellings (model->folder, error);
  return punctuator->spellings != NULL;
}

RlxPunctuator *
rlx_punctuator_new (RlxModel *model, guint lookahead, GError **error)
{
  if (!rlx_model_require (model, RLX_TASK_PUNCTUATE, error))
    return NULL;
  g_autoptr (RlxPunctuator) punctuator = g_new (RlxPunctuator, 1);
  *punctuator = (RlxPunctuator){
    .model = rlx_model_ref (model),
    .stream = rlx_stream_new (model->lane),
    .lookahead = lookahead,
    .tokens = g_array_new (FALSE, FALSE, sizeof (RlxToken)),
    .ids = g_array_new (FALSE, FALSE, sizeof (guint32)),
    .logits = g_new (float, logits_per_word (model) * STEP_WORDS),
  };
  if (!read_settings (punctuator, error)) {
    rlx_explain_model_error (model->name, error);
    return NULL;
  }
  punctuator->transcript = rlx_transcript_new (punctuator->spellings);
  return g_steal_pointer (&punctuator);
}

void
rlx_punctuator_free (RlxPunctuator *punctuator)
{
  g_queue_clear_full (&punctuator->pieces, g_free);
  g_clear_pointer (&punctuator->transcript, rlx_transcript_free);
  g_clear_pointer (&punctuator->spellings, g_hash_table_unref);
  g_array_unref (punctuator->tokens);
  g_array_unref (punctuator->ids);
  g_free (punctuator->logits);
  rlx_stream_free (punctuator->stream);
  rlx_model_unref (punctuator->model);
  g_free (punctuator);
}

RlxStream *
rlx_punctuator_get_stream (RlxPunctuator *punctuator)
{
  return punctuator->stream;
}

/* A word of too many pieces keeps its first ones and its last, which carries the inflection. */
static void
add_tokens (RlxPunctuator *punctuator, const RlxToken *tokens, guint count)
{
  guint places = ids_per_word (punctuator);
  for (guint place = 0; place < places; place++) {
    guint32 id = place >= count ? RLX_NO_ID : tokens[place == places - 1 ? count - 1 : place].id;
    g_array_append_val (punctuator->ids, id);
  }
}

static guint
add_next_words (RlxPunctuator *punctuator)
{
  guint count = 0;
  for (; count < STEP_WORDS; count++) {
    g_autofree char *key = rlx_transcript_next_key (punctuator->transcript);
    if (!key)
      break;
    GArray *tokens = g_array_set_size (punctuator->tokens, 0);
    rlx_tokenizer_encode (punctuator->model->tokenizer, key, FALSE, tokens);
    add_tokens (punctuator, (const RlxToken *) (gpointer) tokens->data, tokens->len);
  }
  return count;
}

static gboolean
run_step (RlxPunctuator *punctuator, guint words, GError **error)
{
  RlxWork work = { .ids = &g_array_index (punctuator->ids, guint32, 0),
                   .lengths = &words,
                   .sequence_count = 1,
                   .result = punctuator->logits };
  gboolean done = rlx_stream_run (punctuator->stream, &work, error);
  g_array_set_size (punctuator->ids, 0);
  for (gsize i = 0; done && i < words * logits_per_word (punctuator->model); i++)
    if (!isfinite (punctuator->logits[i]))
      return rlx_fail (
          error, RLX_ERROR_DAMAGED,
          "model \"%s\" gave a value that is not a number; check its weights, or try precision f32",
          punctuator->model->name);
  return done;
}

static guint
likeliest (const float *logits, guint first, guint end)
{
  guint best = first;
  for (guint i = first + 1; i < end; i++)
    best = logits[i] > logits[best] ? i : best;
  return best;
}

/* Labels the oldest waiting word, which lies some words back from one of the step's. */
static void
label (RlxPunctuator *punctuator, guint word, gsize back, RlxMark least_mark)
{
  const float *logits =
      punctuator->logits + word * logits_per_word (punctuator->model) + back * RLX_TAGGING_LOGITS;
  rlx_transcript_label (punctuator->transcript, likeliest (logits, least_mark, RLX_TAGGING_MARKS),
                        likeliest (logits + RLX_TAGGING_MARKS, 0, RLX_TAGGING_CASES));
}

static gboolean
tag_new_words (RlxPunctuator *punctuator, GError **error)
{
  for (guint count = 0; (count = add_next_words (punctuator));) {
    guint earlier = rlx_transcript_waiting (punctuator->transcript) - count;
    if (!run_step (punctuator, count, error))
      return FALSE;
    for (guint word = punctuator->lookahead - earlier; word < count; word++)
      label (punctuator, word, punctuator->lookahead, RLX_MARK_NONE);
  }
  rlx_transcript_take (punctuator->transcript, &punctuator->pieces);
  return TRUE;
}

gboolean
rlx_punctuator_push (RlxPunctuator *punctuator, const char *text, GError **error)
{
  if (!rlx_require_utf8 (text, error))
    return FALSE;
  rlx_transcript_append (punctuator->transcript, text);
  return tag_new_words (punctuator, error);
}

gboolean
rlx_punctuator_push_unit (RlxPunctuator *punctuator, const char *text, GError **error)
{
  if (!rlx_require_utf8 (text, error))
    return FALSE;
  rlx_transcript_append (punctuator->transcript, text);
  rlx_transcript_end_unit (punctuator->transcript);
  return tag_new_words (punctuator, error);
}

static void
start_afresh (RlxPunctuator *punctuator)
{
  rlx_transcript_free (punctuator->transcript);
  punctuator->transcript = rlx_transcript_new (punctuator->spellings);
  rlx_stream_reset (punctuator->stream);
}

gboolean
rlx_punctuator_finish (RlxPunctuator *punctuator, GError **error)
{
  rlx_transcript_end_word (punctuator->transcript);
  if (!tag_new_words (punctuator, error))
    return FALSE;

  guint waiting = rlx_transcript_waiting (punctuator->transcript);
  if (waiting) {
    add_tokens (punctuator, &(RlxToken){ .id = punctuator->end_id }, 1);
    if (!run_step (punctuator, 1, error))
      return FALSE;
    for (guint back = waiting; back > 0; back--)
      label (punctuator, 0, back, back == 1 ? RLX_MARK_STOP : RLX_MARK_NONE);
    rlx_transcript_take (punctuator->transcript, &punctuator->pieces);
  }
  start_afresh (punctuator);
  return TRUE;
}

char *
rlx_punctuator_pop (RlxPunctuator *punctuator)
{
  return g_queue_pop_head (&punctuator->pieces);
}

void
rlx_punctuator_reset (RlxPunctuator *punctuator)
{
  g_queue_clear_full (&punctuator->pieces, g_free);
  start_afresh (punctuator);
}
