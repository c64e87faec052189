#include "jobs/punctuate/tagger.h"

#include <string.h>

#include "base/common.h"
#include "rlx.h"

G_STATIC_ASSERT (RLX_MARKS == RLX_TAGGING_MARKS);

gboolean
rlx_tagger_init (RlxTagger *tagger, RlxModel *model, GError **error)
{
  gsize width = rlx_plan_result (model->plan).width;
  *tagger = (RlxTagger){
    .model = rlx_model_ref (model),
    .stream = rlx_stream_new (model->loaded),
    .most_lookahead = width / RLX_TAGGING_LOGITS - 1,
    .row_width = width,
    .tokens = g_array_new (FALSE, FALSE, sizeof (RlxToken)),
    .ids = g_array_new (FALSE, FALSE, sizeof (guint32)),
    .logits = g_new (float, RLX_TAGGER_STEP_WORDS *width),
    .last_row = g_new0 (float, width),
  };
  rlx_stream_warm_up (tagger->stream);
  const char *end =
      rlx_json_string (rlx_checkpoint_config (model->checkpoint), "punctuation_end_token", "");
  return rlx_tokenizer_find (model->tokenizer, end, &tagger->end_id)
         || rlx_fail (error, RLX_ERROR_DAMAGED,
                      "tokenizer.json lacks config.json's punctuation_end_token");
}

void
rlx_tagger_clear (RlxTagger *tagger)
{
  g_array_unref (tagger->tokens);
  g_array_unref (tagger->ids);
  g_free (tagger->logits);
  g_free (tagger->last_row);
  rlx_stream_free (tagger->stream);
  rlx_model_unref (tagger->model);
}

static guint
ids_per_word (const RlxTagger *tagger)
{
  return rlx_plan_input (tagger->model->plan)->ids_per_token;
}

void
rlx_tagger_add (RlxTagger *tagger, const RlxWord *word)
{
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
  guint words = tagger->ids->len / ids_per_word (tagger);
  RlxWork work = { .input = &g_array_index (tagger->ids, guint32, 0),
                   .lengths = &words,
                   .sequence_count = 1,
                   .no_commit = is_trial,
                   .result = tagger->logits };
  gboolean done = rlx_stream_run (tagger->stream, &work, error);
  g_array_set_size (tagger->ids, 0);
  if (!done
      || !rlx_model_require_numbers (tagger->model, tagger->logits, words * tagger->row_width,
                                     error))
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
