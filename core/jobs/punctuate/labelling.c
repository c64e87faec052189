/* What a word gets from the tagger's labels, the pause after it, and the user's spellings. */
#include <math.h>
#include <string.h>

#include "jobs/punctuate/tag-stage.h"

#define LONGEST_TERM 8
/* By how much a mark must lead, in log odds, to be added to text that has marks of its own. */
#define SURE 2
/* So many words in capitals are no row of acronyms, unless the text has long been in ordinary case.
 */
#define LEAST_SHOUT 3
#define SETTLED_CASE 6
#define NEAR 24

/* Whether the input has a mark for the oldest word, as a word of its own, or a sign that
 * joins it to the next. */
static gboolean
mark_follows (const RlxTagStage *tags)
{
  gboolean opens_line = FALSE;
  for (const GList *link = tags->stage.runs.head->next; link; link = link->next) {
    const RlxRun *run = link->data;
    const char *text = run->word.text;
    /* Dots or a dash that open a line or a cue lead into it. */
    gboolean leads_in = opens_line
                        && (!rlx_word_is_mark (&run->word) || g_str_has_prefix (text, "..")
                            || g_str_has_prefix (text, "…"));
    if (run->kind == RLX_RUN_WORD && rlx_is_listed (text, " & &amp; + = / × "))
      return !opens_line;
    if (run->kind == RLX_RUN_WORD)
      return !rlx_word_is_speech (&run->word) && run->word.own_mark
             && !(run->flags & RLX_RUN_ANNOTATION) && !leads_in;
    if (run->flags & RLX_RUN_BOUNDARY)
      break;
    opens_line |= run->kind == RLX_RUN_UNIT_END || strchr (text, '\n');
  }
  return FALSE;
}

/* Whether the input has a mark among the words read, or in the cues that have come whole. */
static gboolean
mark_is_near (const RlxTagStage *tags)
{
  guint count = 0;
  for (const GList *link = tags->stage.words.head; link && count < NEAR;
       link = link->next, count++) {
    const RlxRun *run = link->data;
    if (count >= tags->read && !(run->flags & RLX_RUN_IN_UNIT))
      break;
    if (run->word.own_mark)
      return TRUE;
  }
  return FALSE;
}

/* A term may follow an elided word, whose letters then go before its spelling. */
static void
spell (const RlxSpellings *spellings, const GList *words, guint count, RlxRunFlags flags)
{
  const RlxWord *plain[LONGEST_TERM];
  const char *spelled[LONGEST_TERM];
  const RlxRun *first = words->data;
  count = MIN (count, LONGEST_TERM);
  const GList *link = words;
  for (guint i = 0; i < count; i++, link = link->next)
    plain[i] = &((RlxRun *) link->data)->word;

  RlxWord rest = first->word;
  guint length = rlx_spellings_match (spellings, plain, count, spelled);
  if (!length && first->language == RLX_LANGUAGE_FR) {
    rest = rlx_word_after_elision (&first->word);
    plain[0] = &rest;
    length = rlx_spellings_match (spellings, plain, count, spelled);
  }
  g_autofree char *elided = g_ascii_strdown (rest.text + first->word.core_start,
                                             (gssize) (rest.core_start - first->word.core_start));
  for (guint i = 0; i < length && words; i++, words = words->next) {
    RlxRun *run = words->data;
    g_free (run->spelling);
    run->spelling = g_strconcat (i ? "" : elided, spelled[i], NULL);
    run->flags |= flags | (i + 1 < length ? RLX_RUN_IN_TERM : 0);
  }
}

/* Whether a word is in a stretch of capitals, in which they mean nothing. */
static gboolean
is_shouted (const RlxTagStage *tags, const RlxRun *run, const GList *later, guint count)
{
  guint length = tags->shouted_words + 1;
  gboolean has_ordinary = tags->case_memory > 0;
  if (!run->word.has_upper || run->word.has_lower || tags->case_memory > SETTLED_CASE)
    return FALSE;
  for (; count-- && length < LEAST_SHOUT; later = later->next) {
    const RlxWord *word = &((RlxRun *) later->data)->word;
    if (rlx_word_has_ordinary_case (word)) {
      has_ordinary = TRUE;
      break;
    }
    length += word->has_upper;
  }
  return length >= LEAST_SHOUT || !has_ordinary;
}

static void
remember_case (RlxTagStage *tags, const RlxWord *word)
{
  if (rlx_word_has_ordinary_case (word)) {
    tags->case_memory = MIN (tags->case_memory + 2, RLX_CASE_MEMORY);
    tags->shouted_words = 0;
  } else if (word->has_upper && !word->has_lower) {
    tags->case_memory -= tags->case_memory > 0;
    tags->shouted_words = MIN (tags->shouted_words + 1, LEAST_SHOUT);
  }
}

/* Only the words that the tagger has read are there however the text was cut. */
static void
set_case (const RlxTagStage *tags, const GList *words, guint read, RlxCase letter_case)
{
  RlxRun *run = words->data;
  run->letter_case = letter_case;
  run->flags |= is_shouted (tags, run, words->next, read - 1) ? RLX_RUN_SHOUTED : 0;
  if (!run->spelling)
    spell (*tags->user_spellings, words, read, RLX_RUN_SPELLED);
  if (!run->spelling && letter_case != RLX_CASE_LOWER)
    spell (tags->tagger->model->spellings, words, 1, 0);
}

void
rlx_tag_stage_decide (RlxTagStage *tags, RlxLabels labels)
{
  rlx_stage_pass_unspoken (&tags->stage);
  RlxRun *run = rlx_stage_oldest (&tags->stage);
  if (tags->read > 1)
    rlx_pauses_weigh_gap (&tags->pauses, &tags->tagger->pause_weights, run,
                          g_queue_peek_nth (&tags->stage.words, 1), labels.marks);
  set_case (tags, tags->stage.words.head, tags->read, labels.letter_case);
  remember_case (tags, &run->word);

  RlxMark own = run->word.own_mark;
  gboolean takes_mark = !own && !(run->flags & RLX_RUN_IN_TERM) && !mark_follows (tags);
  run->mark = takes_mark ? rlx_likeliest_mark (&labels, RLX_MARK_NONE) : RLX_MARK_NONE;
  if (run->word.may_go_on && rlx_likeliest_mark (&labels, RLX_MARK_NONE) < RLX_MARK_STOP)
    run->flags |= RLX_RUN_GOES_ON;
  float margin =
      labels.marks[rlx_likeliest_mark (&labels, RLX_MARK_COMMA)] - labels.marks[RLX_MARK_NONE];
  run->flags |=
      (margin > SURE ? RLX_RUN_SURE : 0) | (mark_is_near (tags) ? RLX_RUN_BEFORE_MARK : 0);
  run->cut_score = run->flags & RLX_RUN_IN_TERM ? -INFINITY : own ? INFINITY : margin;
  run->cut_score = CLAMP (run->cut_score, -12, 1) + (own || run->mark ? 3 : 0);
  tags->read--;
  rlx_stage_pass_word (&tags->stage);
}

void
rlx_tag_stage_show_partial (RlxTagStage *tags, RlxCase letter_case)
{
  RlxPartialWord *partial = &tags->reader->partial;
  RlxRun *run = g_new (RlxRun, 1);
  *run = (RlxRun){
    .flags = RLX_RUN_PARTIAL, .start = RLX_NO_TIME, .end = RLX_NO_TIME, .shown = partial->shown
  };
  rlx_word_init (&run->word, g_strdup (partial->text->str));
  rlx_language_stage_label (tags->languages, run);
  if (rlx_reader_is_in_annotation (tags->reader))
    rlx_word_mute (&run->word);
  else if (rlx_word_is_speech (&run->word))
    set_case (tags, &(GList){ .data = run }, 1, letter_case);
  partial->shown = g_utf8_strlen (partial->text->str, -1);
  rlx_stage_add (tags->stage.next, run);
}
