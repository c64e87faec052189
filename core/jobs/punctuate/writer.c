#include "jobs/punctuate/writer.h"

#include <string.h>

#include "text/sentences.h"

static void
write_word (const RlxWriter *writer, RlxRun *run)
{
  RlxCasing casing = {
    .language = run->language,
    .letter_case = run->letter_case,
    .opens_sentence = !writer->mid_sentence && !rlx_opens_with_dots (&run->word),
    .capitals_mean_nothing = (run->flags & RLX_RUN_SHOUTED) != 0,
    .spelling = run->spelling,
  };
  /* The user's spellings hold in any text. */
  if ((run->flags & (RLX_RUN_KEPT | RLX_RUN_SPELLED)) == RLX_RUN_KEPT
      || rlx_word_stays (&run->word, &casing))
    return;
  GString *text = g_string_new (NULL);
  rlx_word_write (&run->word, &casing, text);
  g_free (run->word.text);
  rlx_word_init (&run->word, g_string_free (text, FALSE));
}

/* Whether it is the input's own mark, which came after a deadline had made us choose one. */
static gboolean
is_second_mark (const RlxWriter *writer, const RlxRun *run)
{
  return writer->added_mark && strlen (run->word.text) == 1 && strchr (",.?!", run->word.text[0]);
}

/* One that was spoken ends its sentence, even after what looks like an abbreviation. */
static gboolean
has_dictated_stop (const RlxRun *run)
{
  const char *tail = run->word.text + run->word.core_end;
  return run->flags & RLX_RUN_DICTATED && g_str_equal (tail, ".");
}

static void
add (RlxStage *stage, RlxRun *run)
{
  RlxWriter *writer = (RlxWriter *) stage;
  gboolean is_speech = rlx_word_is_speech (&run->word),
           is_dropped = !(run->flags & RLX_RUN_PARTIAL) && is_second_mark (writer, run);
  gboolean is_stopped = has_dictated_stop (run);
  RlxMark mark = is_stopped ? RLX_MARK_STOP : MAX (run->word.own_mark, run->mark);
  if (is_stopped)
    run->flags &= ~RLX_RUN_GOES_ON;
  if (run->kind == RLX_RUN_WORD || run->flags & RLX_RUN_BOUNDARY)
    writer->added_mark = run->mark != RLX_MARK_NONE;
  if (is_dropped) {
    rlx_run_free (run);
    return;
  }

  if (is_speech)
    write_word (writer, run);
  gboolean is_open =
      run->word.may_go_on && !is_stopped && !run->mark && !(run->flags & RLX_RUN_ENDS_TEXT);
  if (run->mark)
    rlx_run_insert (run, rlx_word_mark_place (&run->word),
                    rlx_mark_text (run->mark, run->language));
  if (!(run->flags & RLX_RUN_PARTIAL) && (is_speech || mark >= RLX_MARK_STOP)) {
    writer->mid_sentence = (mark < RLX_MARK_STOP || run->flags & RLX_RUN_GOES_ON)
                           && !(run->flags & (RLX_RUN_ENDS_TEXT | RLX_RUN_LABEL));
    if (mark >= RLX_MARK_STOP && !is_open)
      run->flags |= RLX_RUN_ENDS_SENTENCE;
    else if (!mark && !(run->flags & RLX_RUN_KEPT))
      run->flags |= RLX_RUN_UNMARKED;
  }
  rlx_stage_add (stage->next, run);
}

const RlxStageKind rlx_writer_kind = { .add = add };
