#include "jobs/punctuate/reader.h"

#include <string.h>

void
rlx_reader_protect (RlxReader *reader, RlxRun *run)
{
  const char *text = run->word.text;
  if (text[0] == '[')
    reader->bracket_words = RLX_LONGEST_ANNOTATION;
  if (run->kind == RLX_RUN_WORD && reader->bracket_words) {
    run->flags |= RLX_RUN_ANNOTATION;
    rlx_word_mute (&run->word);
    reader->bracket_words--;
  }
  if (strchr (text, ']'))
    reader->bracket_words = 0;
}

gboolean
rlx_reader_is_in_annotation (const RlxReader *reader)
{
  char first = reader->partial.text->str[0];
  return reader->bracket_words || first == '[' || first == '<';
}

void
rlx_reader_survey_unit (GQueue *runs)
{
  gboolean has_capital = FALSE, has_end = FALSE, opens = TRUE, has_small_opening = FALSE;
  for (const GList *link = runs->head; link; link = link->next) {
    const RlxWord *word = &((RlxRun *) link->data)->word;
    if (rlx_word_is_speech (word)) {
      gboolean is_capitalized = word->has_upper && rlx_word_has_ordinary_case (word);
      has_capital |= is_capitalized && opens;
      has_small_opening |= has_end && opens && !word->has_upper;
      opens = FALSE;
    }
    opens |= word->own_mark >= RLX_MARK_STOP;
    has_end |= word->own_mark >= RLX_MARK_STOP;
  }
  for (const GList *link = runs->head; link && has_capital && has_end && !has_small_opening;
       link = link->next)
    ((RlxRun *) link->data)->flags |= RLX_RUN_IN_FINISHED_UNIT;
}
