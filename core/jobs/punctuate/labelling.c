/* What a word gets from the tagger's labels, the pause after it, and the user's spellings. */
#include <math.h>
#include <string.h>

#include "jobs/punctuate/tag-stage.h"

#define LONGEST_TERM 8

/* Whether the input has a mark for the oldest word, as a word of its own. */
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
    if (run->kind == RLX_RUN_WORD)
      return !rlx_word_is_speech (&run->word) && run->word.own_mark
             && !(run->flags & RLX_RUN_ANNOTATION) && !leads_in;
    if (run->flags & RLX_RUN_BOUNDARY)
      break;
    opens_line |= run->kind == RLX_RUN_UNIT_END || strchr (text, '\n');
  }
  return FALSE;
}

/* Whether it shows that the text is not all in capitals, as "1990s" and "McDONALD" do not. */
static gboolean
is_ordinary_case (const RlxWord *word)
{
  const char *at = word->text + word->core_start;
  gboolean is_ordinary = word->has_lower && g_unichar_isalpha (g_utf8_get_char (at));
  while (is_ordinary && *(at = g_utf8_next_char (at)))
    is_ordinary = !g_unichar_isupper (g_utf8_get_char (at));
  return is_ordinary;
}

static void
match_term (RlxTagStage *tags)
{
  const RlxWord *words[LONGEST_TERM];
  const char *spelled[LONGEST_TERM];
  guint count = 0;
  for (const GList *link = tags->stage.words.head; count < MIN (tags->read, LONGEST_TERM);
       link = link->next)
    words[count++] = &((RlxRun *) link->data)->word;

  count = rlx_spellings_match (*tags->user_spellings, words, count, spelled);
  const GList *link = tags->stage.words.head;
  for (guint i = 0; i < count; i++, link = link->next) {
    RlxRun *run = link->data;
    g_free (run->spelling);
    run->spelling = g_strdup (spelled[i]);
    run->flags |= i + 1 < count ? RLX_RUN_IN_TERM : 0;
  }
}

static void
set_case (const RlxTagStage *tags, RlxRun *run, RlxCase letter_case)
{
  const char *usual = NULL;
  run->letter_case = letter_case;
  run->flags |= tags->case_memory ? 0 : RLX_RUN_SHOUTED;
  if (!run->spelling && letter_case != RLX_CASE_LOWER && rlx_word_is_speech (&run->word)) {
    rlx_spellings_match (tags->tagger->model->spellings, (const RlxWord *[]){ &run->word }, 1,
                         &usual);
    run->spelling = g_strdup (usual);
  }
}

void
rlx_tag_stage_decide (RlxTagStage *tags, RlxLabels labels)
{
  rlx_stage_pass_unspoken (&tags->stage);
  RlxRun *run = rlx_stage_oldest (&tags->stage);
  /* Only what the tagger has read is there however the text was cut. */
  const RlxRun *next = tags->read > 1 ? g_queue_peek_nth (&tags->stage.words, 1) : NULL;
  if (next)
    rlx_pauses_weigh_gap (&tags->pauses, run, next, labels.marks);
  if (!run->spelling)
    match_term (tags);
  if (is_ordinary_case (&run->word) || (next && is_ordinary_case (&next->word)))
    tags->case_memory = RLX_CASE_MEMORY;

  RlxMark own = run->word.own_mark;
  gboolean takes_mark = !own && !(run->flags & RLX_RUN_IN_TERM) && !mark_follows (tags);
  run->mark = takes_mark ? rlx_likeliest_mark (&labels, RLX_MARK_NONE) : RLX_MARK_NONE;
  float margin =
      labels.marks[rlx_likeliest_mark (&labels, RLX_MARK_COMMA)] - labels.marks[RLX_MARK_NONE];
  run->cut_score = run->flags & RLX_RUN_IN_TERM ? -INFINITY : own ? INFINITY : margin;
  run->cut_score = CLAMP (run->cut_score, -12, 1) + (own || run->mark ? 3 : 0);
  set_case (tags, run, labels.letter_case);

  tags->case_memory -= tags->case_memory > 0;
  tags->read--;
  rlx_stage_pass_word (&tags->stage);
}

void
rlx_tag_stage_show_partial (RlxTagStage *tags, RlxCase letter_case)
{
  RlxPartialWord *partial = &tags->reader->partial;
  RlxRun *run = g_new (RlxRun, 1);
  const char *spelling = NULL;
  *run = (RlxRun){
    .flags = RLX_RUN_PARTIAL, .start = RLX_NO_TIME, .end = RLX_NO_TIME, .shown = partial->shown
  };
  rlx_word_init (&run->word, g_strdup (partial->text->str));
  if (rlx_reader_is_in_annotation (tags->reader))
    rlx_word_mute (&run->word);
  else if (rlx_word_is_speech (&run->word))
    rlx_spellings_match (*tags->user_spellings, (const RlxWord *[]){ &run->word }, 1, &spelling);
  run->spelling = g_strdup (spelling);
  set_case (tags, run, letter_case);
  partial->shown = g_utf8_strlen (partial->text->str, -1);
  rlx_stage_add (tags->stage.next, run);
}
