#include "jobs/punctuate/tagger.h"

#include <math.h>
#include <string.h>

#include "base/common.h"
#include "files/state.h"
#include "rlx.h"

#define BLANK_WIDTH ((RLX_BLANK_LOOKAHEAD + 1) * (gsize) RLX_TAGGING_LOGITS)

G_STATIC_ASSERT (RLX_MARKS == RLX_TAGGING_MARKS);

#define MOST_PAUSE_WEIGHT 100

static gboolean
read_pause_weights (const cJSON *list, RlxPauseWeights *weights, GError **error)
{
  double *fields[] = { &weights->comma_slope, &weights->stop_slope, &weights->stop_offset };
  for (int i = 0; list && i < (int) G_N_ELEMENTS (fields); i++) {
    *fields[i] = cJSON_GetNumberValue (cJSON_GetArrayItem (list, i));
    if (!cJSON_IsArray (list) || !(fabs (*fields[i]) <= MOST_PAUSE_WEIGHT))
      return rlx_fail (error, RLX_ERROR_DAMAGED,
                       "config.json's punctuation_pauses is not three numbers from -%d to %d",
                       MOST_PAUSE_WEIGHT, MOST_PAUSE_WEIGHT);
  }
  return TRUE;
}

gboolean
rlx_tagger_init (RlxTagger *tagger, const RlxModel *model, RlxStream *stream, GError **error)
{
  gsize width = model ? rlx_plan_result (model->plan).width : BLANK_WIDTH;
  *tagger = (RlxTagger){
    .model = model,
    .stream = stream,
    .most_lookahead = width / RLX_TAGGING_LOGITS - 1,
    .row_width = width,
    .pause_weights = RLX_USUAL_PAUSE_WEIGHTS,
    .tokens = g_array_new (FALSE, FALSE, sizeof (RlxToken)),
    .ids = g_array_new (FALSE, FALSE, sizeof (guint32)),
    .logits = g_new0 (float, RLX_TAGGER_STEP_WORDS *width),
    .last_row = g_new0 (float, width),
  };
  if (!model)
    return TRUE;
  const cJSON *config = rlx_checkpoint_config (model->checkpoint);
  const char *end = rlx_json_string (config, "punctuation_end_token", "");
  if (!rlx_tokenizer_find (model->tokenizer, end, &tagger->end_id))
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     "tokenizer.json lacks config.json's punctuation_end_token");
  return read_pause_weights (rlx_json_get (config, "punctuation_pauses"), &tagger->pause_weights,
                             error);
}

void
rlx_tagger_reset (RlxTagger *tagger)
{
  if (tagger->model)
    rlx_stream_reset (tagger->stream);
}

void
rlx_tagger_clear (RlxTagger *tagger)
{
  g_clear_pointer (&tagger->tokens, g_array_unref);
  g_clear_pointer (&tagger->ids, g_array_unref);
  g_clear_pointer (&tagger->logits, g_free);
  g_clear_pointer (&tagger->last_row, g_free);
}

static guint
ids_per_word (const RlxTagger *tagger)
{
  return rlx_plan_input (tagger->model->plan)->ids_per_token;
}

void
rlx_tagger_add (RlxTagger *tagger, const RlxWord *word)
{
  if (!tagger->model)
    return;
  GArray *tokens = g_array_set_size (tagger->tokens, 0);
  g_autofree char *key = word ? rlx_word_key (word) : NULL;
  if (key)
    rlx_tokenizer_encode (tagger->model->tokenizer, key, FALSE, tokens);
  else
    g_array_append_vals (tokens, &(RlxToken){ .id = tagger->end_id }, 1);

  /* A word of too many pieces keeps its first ones and its last, which carries the inflection. */
  for (guint place = 0, places = ids_per_word (tagger); place < places; place++) {
    guint index = place == places - 1 ? tokens->len - 1 : place;
    guint32 id = place < tokens->len ? g_array_index (tokens, RlxToken, index).id : RLX_NO_ID;
    g_array_append_val (tagger->ids, id);
  }
}

const float *
rlx_tagger_run (RlxTagger *tagger, gboolean is_trial, GError **error)
{
  if (!tagger->model)
    return tagger->logits;
  guint words = tagger->ids->len / ids_per_word (tagger);
  RlxWork work = { .input = &g_array_index (tagger->ids, guint32, 0),
                   .lengths = &words,
                   .sequence_count = 1,
                   .no_commit = is_trial,
                   .result = tagger->logits };
  gboolean done = rlx_stream_run (tagger->stream, &work, error);
  g_array_set_size (tagger->ids, 0);
  if (!done)
    return NULL;
  if (!rlx_model_require_numbers (tagger->model, tagger->logits, words * tagger->row_width, error))
    return NULL;
  if (!is_trial)
    memcpy (tagger->last_row, tagger->logits + (words - 1) * tagger->row_width,
            tagger->row_width * sizeof (float));
  return tagger->logits;
}

RlxLabels
rlx_tagger_labels (const float *row, gsize back)
{
  const float *logits = row + back * RLX_TAGGING_LOGITS, *cases = logits + RLX_TAGGING_MARKS;
  RlxLabels labels = { .letter_case = RLX_CASE_LOWER };
  memcpy (labels.marks, logits, sizeof labels.marks);
  for (RlxCase other = RLX_CASE_CAPITAL; other <= RLX_CASE_UPPER; other++)
    if (cases[other] > cases[labels.letter_case])
      labels.letter_case = other;
  return labels;
}

RlxMark
rlx_likeliest_mark (const RlxLabels *labels, RlxMark least)
{
  RlxMark best = least;
  for (RlxMark mark = least + 1; mark < RLX_MARKS; mark++)
    best = labels->marks[mark] > labels->marks[best] ? mark : best;
  return best;
}

gboolean
rlx_tagger_save (const RlxTagger *tagger, GVariantDict *state, GError **error)
{
  if (!tagger->model)
    return TRUE;
  gsize size = rlx_plan_state_size (tagger->model->plan);
  g_autofree float *recurrent = g_new (float, size);
  if (!rlx_stream_read_state (tagger->stream, recurrent, error))
    return FALSE;
  g_variant_dict_insert_value (state, "recurrent", rlx_state_save_floats (recurrent, size));
  g_variant_dict_insert_value (state, "logits",
                               rlx_state_save_floats (tagger->last_row, tagger->row_width));
  return TRUE;
}

gboolean
rlx_tagger_load (RlxTagger *tagger, GVariant *state, const RlxModel *before, GError **error)
{
  g_autoptr (GBytes) recurrent =
      rlx_state_load_floats (state, "recurrent", rlx_plan_state_size (tagger->model->plan));
  g_autoptr (GBytes) row = rlx_state_load_floats (state, "logits", tagger->row_width);
  if (!recurrent || !row)
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     "the state is not a punctuator's, or contradicts itself");
  if (before)
    rlx_stream_rebind (tagger->stream, tagger->model->loaded);
  if (!rlx_stream_write_state (tagger->stream, g_bytes_get_data (recurrent, NULL), error)) {
    if (before)
      rlx_stream_rebind (tagger->stream, before->loaded);
    return FALSE;
  }
  memcpy (tagger->last_row, g_bytes_get_data (row, NULL), g_bytes_get_size (row));
  return TRUE;
}
