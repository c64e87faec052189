/* Text that opens in lower case is bare, and waits for nothing. Text that opens with a capital
 * waits, within the latency, until it shows a mark or clearly lacks one. Later, text loses its
 * standing only after many words, as finished text has long sentences and cues that end with no
 * mark. */
#include "jobs/punctuate/restore-stage.h"

#include <string.h>

/* So many words with no mark, or no capital, are rare in finished text. */
#define LONG_STRETCH 24
#define LONGER_STRETCH 30
#define LONGEST_STRETCH 60

#define SAVED_FORMAT "(yyuuuubbbb)"

static void
apply (const RlxRestoreStage *restorer, RlxRun *run)
{
  const RlxSurvey *survey = &restorer->survey;
  gboolean is_judged = restorer->restore == RLX_RESTORE_AUTO;
  gboolean has_marks = is_judged && survey->marks != RLX_ABSENT;
  gboolean is_finished =
      has_marks && survey->letter_case != RLX_ABSENT && !(run->flags & RLX_RUN_SHOUTED);
  gboolean is_foreign = is_judged && run->flags & RLX_RUN_FOREIGN;
  if (is_finished || is_foreign || restorer->restore == RLX_RESTORE_NEVER) {
    run->flags |= RLX_RUN_KEPT;
    run->mark = RLX_MARK_NONE;
  } else if (has_marks && !(run->flags & (RLX_RUN_SURE | RLX_RUN_ENDS_TEXT))) {
    run->mark = RLX_MARK_NONE;
  }
}

static void
pass_all (RlxRestoreStage *restorer)
{
  if (!restorer->stage.runs.length)
    return;
  for (GList *link = restorer->stage.runs.head; link; link = link->next)
    apply (restorer, link->data);
  rlx_stage_pass_all (&restorer->stage);
}

void
rlx_restore_stage_end (RlxRestoreStage *restorer)
{
  if (restorer->stage.words.length && restorer->survey.marks == RLX_UNKNOWN)
    restorer->survey.marks = RLX_ABSENT;
  pass_all (restorer);
  if (restorer->texts_are_apart)
    restorer->survey = (RlxSurvey){ 0 };
}

static void
survey_case (RlxSurvey *survey, const RlxRun *run)
{
  const RlxWord *word = &run->word;
  gunichar first = g_utf8_get_char (word->text + word->core_start);
  gboolean opens = !survey->mid_sentence;
  if (run->flags & RLX_RUN_SHOUTED) {
    survey->letter_case = RLX_ABSENT;
  } else if (word->has_upper) {
    survey->uncapitalized = survey->missed_capitals = 0;
    if (opens || survey->letter_case == RLX_UNKNOWN)
      survey->letter_case = RLX_PRESENT;
  } else if (g_unichar_islower (first)) {
    survey->uncapitalized++;
    survey->missed_capitals += opens || (first == 'i' && run->letter_case != RLX_CASE_LOWER);
    if (survey->letter_case == RLX_UNKNOWN || survey->missed_capitals >= 2
        || (survey->missed_capitals && survey->uncapitalized >= LONG_STRETCH))
      survey->letter_case = RLX_ABSENT;
  }
}

/* Dashes and the dots of "Mr." come in bare text too. */
static gboolean
has_real_mark (const RlxWord *word)
{
  return word->own_mark >= RLX_MARK_STOP
         || (word->own_mark && strpbrk (word->text + word->core_end, ",;:"));
}

/* A mark that the tagger wants is no proof, as it may be wrong. But text with only case shows a
 * capital after such a stop, and bare text shows none for long. */
static gboolean
lacks_marks (const RlxSurvey *survey)
{
  if (survey->has_missed_stop && survey->unmarked >= LONG_STRETCH)
    return TRUE;
  if (survey->missed_marks >= 2
      && MIN (survey->unmarked, survey->uncapitalized + 1) >= LONGER_STRETCH)
    return TRUE;
  return survey->unmarked >= LONGEST_STRETCH;
}

static void
survey_marks (RlxSurvey *survey, const RlxRun *run)
{
  gboolean is_speech = rlx_word_is_speech (&run->word), ends = run->word.own_mark >= RLX_MARK_STOP;
  if (has_real_mark (&run->word) && !(run->flags & RLX_RUN_DICTATED)
      && (is_speech || rlx_word_is_mark (&run->word))) {
    gboolean is_cased = survey->letter_case != RLX_ABSENT;
    if (survey->has_lone_mark || survey->marks == RLX_UNKNOWN || (ends && is_cased))
      survey->marks = RLX_PRESENT;
    survey->has_lone_mark = TRUE;
    survey->unmarked = survey->missed_marks = 0;
    survey->has_missed_stop = survey->wanted_stop = FALSE;
  } else if (is_speech) {
    survey->unmarked++;
    survey->missed_marks += (run->mark != RLX_MARK_NONE) + !!(run->flags & RLX_RUN_SURE);
    survey->has_missed_stop |=
        (survey->wanted_stop && run->word.has_upper) || g_str_equal (run->word.text, "i");
    survey->wanted_stop = run->mark >= RLX_MARK_STOP;
    survey->has_lone_mark &= survey->unmarked < LONG_STRETCH;
    if ((survey->marks == RLX_UNKNOWN && survey->letter_case == RLX_ABSENT)
        || (lacks_marks (survey) && !(run->flags & RLX_RUN_BEFORE_MARK)))
      survey->marks = RLX_ABSENT;
    /* It was one long sentence after all, whose end is now in sight. */
    else if (run->flags & RLX_RUN_BEFORE_MARK && survey->letter_case == RLX_PRESENT
             && survey->unmarked > LONG_STRETCH && survey->unmarked < LONGEST_STRETCH)
      survey->marks = RLX_PRESENT;
  }
  /* After a quotation, "etc." or three dots, a sentence may well go on. */
  if (is_speech || ends)
    survey->mid_sentence =
        ends ? !strchr (".?!", run->word.text[strlen (run->word.text) - 1]) || run->word.may_go_on
             : survey->marks != RLX_ABSENT || run->mark < RLX_MARK_STOP;
}

static void
add (RlxStage *stage, RlxRun *run)
{
  RlxRestoreStage *restorer = (RlxRestoreStage *) stage;
  RlxSurvey *survey = &restorer->survey;
  gboolean is_partial = (run->flags & RLX_RUN_PARTIAL) != 0,
           is_speech = rlx_word_is_speech (&run->word);
  /* A silence ends a spoken text, but a subtitle may well have no mark before one. */
  gboolean is_cue = (run->flags & (RLX_RUN_IN_UNIT | RLX_RUN_ALONE)) == RLX_RUN_IN_UNIT;
  gboolean ends = run->flags & RLX_RUN_BOUNDARY
                  || (run->flags & RLX_RUN_ENDS_TEXT && !is_cue && !restorer->texts_are_apart);
  if (is_speech && (!is_partial || survey->letter_case == RLX_UNKNOWN))
    survey_case (survey, run);
  if (run->kind == RLX_RUN_WORD && !is_partial && !(run->flags & RLX_RUN_ANNOTATION))
    survey_marks (survey, run);
  if (run->flags & RLX_RUN_IN_FINISHED_UNIT && !(run->flags & RLX_RUN_SHOUTED))
    survey->marks = survey->letter_case = RLX_PRESENT;

  gboolean waits = survey->marks == RLX_UNKNOWN && restorer->restore == RLX_RESTORE_AUTO
                   && !is_partial && !(run->flags & RLX_RUN_FOREIGN)
                   && (is_speech || stage->words.length);
  if (ends || waits) {
    rlx_stage_hold (stage, run);
    if (ends)
      rlx_restore_stage_end (restorer);
    return;
  }
  pass_all (restorer);
  apply (restorer, run);
  rlx_stage_add (stage->next, run);
}

static gboolean
advance (RlxStage *stage, RlxMoment moment, G_GNUC_UNUSED const RlxRun *coming,
         G_GNUC_UNUSED GError **error)
{
  if (rlx_stage_is_due (stage, rlx_stage_oldest (stage), moment))
    pass_all ((RlxRestoreStage *) stage);
  return TRUE;
}

static GVariant *
save (const RlxStage *stage)
{
  const RlxSurvey *survey = &((const RlxRestoreStage *) stage)->survey;
  return g_variant_new (SAVED_FORMAT, survey->marks, survey->letter_case, survey->unmarked,
                        survey->uncapitalized, survey->missed_marks, survey->missed_capitals,
                        survey->wanted_stop, survey->has_missed_stop, survey->has_lone_mark,
                        survey->mid_sentence);
}

static gboolean
load (RlxStage *stage, GVariant *saved)
{
  RlxSurvey *survey = &((RlxRestoreStage *) stage)->survey;
  guint8 marks = 0, letter_case = 0;
  if (!g_variant_is_of_type (saved, G_VARIANT_TYPE (SAVED_FORMAT)))
    return FALSE;
  g_variant_get (saved, SAVED_FORMAT, &marks, &letter_case, &survey->unmarked,
                 &survey->uncapitalized, &survey->missed_marks, &survey->missed_capitals,
                 &survey->wanted_stop, &survey->has_missed_stop, &survey->has_lone_mark,
                 &survey->mid_sentence);
  survey->marks = marks;
  survey->letter_case = letter_case;
  return marks <= RLX_PRESENT && letter_case <= RLX_PRESENT;
}

const RlxStageKind rlx_restore_stage_kind = {
  .key = "restore", .add = add, .advance = advance, .save = save, .load = load
};
