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
