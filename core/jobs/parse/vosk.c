/* Vosk. The lists of words are there only if the program has asked for them.
 *
 *   { "partial": TEXT, "partial_result": [WORD...] }
 *   { "text": TEXT, "result": [WORD...] }
 *   { "alternatives": [{ "text": TEXT, "result": [WORD...] }...] }
 *   WORD = { "word", "start", "end" }
 */
#include "jobs/parse/formats.h"

static void
add (GPtrArray *hypotheses, RlxHypothesisKind kind, const char *text, const cJSON *words)
{
  RlxHypothesis *hypothesis = rlx_hypotheses_add (hypotheses, kind);
  for (const cJSON *word = rlx_json_items (words); word; word = word->next)
    rlx_hypothesis_add (hypothesis, rlx_json_string (word, "word", ""),
                        rlx_json_seconds (word, "start"), rlx_json_seconds (word, "end"), NULL);
  if (!hypothesis->words->len)
    rlx_hypothesis_add (hypothesis, text, RLX_NO_TIME, RLX_NO_TIME, NULL);
  rlx_heard_words_fill_times (hypothesis->words, 0, RLX_NO_TIME, RLX_NO_TIME);
}

/* Much other JSON has a "text", so that alone is not enough. */
static gboolean
is_final_result (const cJSON *result)
{
  static const char *const keys[] = { "text", "result", "confidence", "spk", "spk_frames", NULL };
  if (rlx_json_string (rlx_json_first (result, "result"), "word", NULL))
    return TRUE;
  return rlx_json_string (result, "text", NULL) && rlx_json_has_only (result, keys);
}

gboolean
rlx_read_vosk (const cJSON *root, GPtrArray *hypotheses)
{
  const char *partial = rlx_json_string (root, "partial", NULL);
  if (partial) {
    add (hypotheses, RLX_HYPOTHESIS_PARTIAL, partial, rlx_json_get (root, "partial_result"));
    return TRUE;
  }
  const cJSON *best = rlx_json_first (root, "alternatives"), *result = best ? best : root;
  if (!is_final_result (result))
    return FALSE;
  add (hypotheses, RLX_HYPOTHESIS_UTTERANCE, rlx_json_string (result, "text", ""),
       rlx_json_get (result, "result"));
  return TRUE;
}
