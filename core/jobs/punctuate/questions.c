#include "jobs/punctuate/questions.h"

#include <string.h>

#define LONGEST_QUESTION 100

static gboolean
is_one_of (const RlxRun *run, const char *const *words)
{
  g_autofree char *key = rlx_word_key (&run->word);
  return g_strv_contains (words, key);
}

/* Whether a question can start at a word: with "qué", "por qué" or their kin, or as a closing "no".
 */
static gboolean
asks (RlxRun *const *words, guint count)
{
  static const char *const asking[] = { "qué",    "quién",   "quiénes", "cuál",   "cuáles",
                                        "cómo",   "cuándo",  "dónde",   "adónde", "cuánto",
                                        "cuánta", "cuántos", "cuántas", "acaso",  NULL };
  static const char *const leading[] = { "a",     "con",  "de",  "desde", "en",
                                         "hasta", "para", "por", NULL };
  static const char *const closing[] = { "no",   "verdad",   "cierto", "sí", "eh",
                                         "vale", "correcto", "okey",   NULL };
  if (count == 1 && is_one_of (words[0], closing))
    return TRUE;
  return is_one_of (words[0], asking)
         || (count > 1 && is_one_of (words[0], leading) && is_one_of (words[1], asking));
}

/* In "Dime, ¿dónde está?" the question starts after the comma. */
static RlxRun *
find_start (RlxRun *const *words, guint count, gboolean has_start)
{
  for (guint i = 0; i < count; i++)
    if (strstr (words[i]->word.text, "¿"))
      return NULL;
  for (guint i = 0; i < count; i++)
    if ((i ? words[i - 1]->word.own_mark != RLX_MARK_NONE : has_start)
        && asks (words + i, count - i))
      return words[i];
  return has_start && count ? words[0] : NULL;
}

void
rlx_question_stage_open (RlxQuestionStage *questions)
{
  g_autoptr (GPtrArray) words = g_ptr_array_new ();
  for (const GList *link = rlx_composer_unsent (questions->composer);
       link && words->len < questions->words_out; link = link->prev)
    if (rlx_word_is_speech (&((RlxRun *) link->data)->word))
      g_ptr_array_insert (words, 0, link->data);
  gboolean has_start = words->len == questions->words_out;
  for (const GList *link = questions->stage.words.head; link; link = link->next)
    g_ptr_array_add (words, link->data);

  RlxRun *start = find_start ((RlxRun **) words->pdata, words->len, has_start);
  if (start && !start->shown)
    rlx_run_insert (start, start->word.core_start, "¿");
}

void
rlx_question_stage_pass_all (RlxQuestionStage *questions)
{
  questions->words_out = MIN (questions->words_out + questions->stage.words.length, G_MAXINT32);
  rlx_stage_pass_all (&questions->stage);
}

static void
add (RlxStage *stage, RlxRun *run)
{
  RlxQuestionStage *questions = (RlxQuestionStage *) stage;
  gboolean is_spanish = run->language == RLX_LANGUAGE_ES && !(run->flags & RLX_RUN_KEPT);
  gboolean ends = (run->flags & (RLX_RUN_ENDS_SENTENCE | RLX_RUN_ENDS_TEXT)) != 0;
  rlx_stage_hold (stage, run);
  if (is_spanish && ends && run->word.own_mark == RLX_MARK_QUESTION)
    rlx_question_stage_open (questions);
  if (!is_spanish || ends || run->flags & (RLX_RUN_PARTIAL | RLX_RUN_BOUNDARY)
      || !stage->words.length || stage->words.length >= LONGEST_QUESTION)
    rlx_question_stage_pass_all (questions);
  if (ends)
    questions->words_out = 0;
}

static gboolean
advance (RlxStage *stage, RlxMoment moment, G_GNUC_UNUSED const RlxRun *coming,
         G_GNUC_UNUSED GError **error)
{
  for (; rlx_stage_is_due (stage, rlx_stage_oldest (stage), moment);
       ((RlxQuestionStage *) stage)->words_out++)
    rlx_stage_pass_word (stage);
  return TRUE;
}

static GVariant *
save (const RlxStage *stage)
{
  return g_variant_new_uint32 (((const RlxQuestionStage *) stage)->words_out);
}

static gboolean
load (RlxStage *stage, GVariant *saved)
{
  if (!g_variant_is_of_type (saved, G_VARIANT_TYPE_UINT32))
    return FALSE;
  ((RlxQuestionStage *) stage)->words_out = g_variant_get_uint32 (saved);
  return TRUE;
}

const RlxStageKind rlx_question_stage_kind = {
  .key = "questions", .add = add, .advance = advance, .save = save, .load = load
};
