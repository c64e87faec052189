#include "jobs/parse/hypothesis.h"

#include <string.h>

#include "base/unicode.h"
#include "text/runs.h"

#define LONGEST_LABEL 256
/* For a word that has a neighbour's time on one side only. */
#define USUAL_WORD (300 * RLX_MILLISECOND)

static void
free_word (gpointer data)
{
  RlxHeardWord *word = data;
  g_string_free (word->text, TRUE);
  g_free (word->speaker);
  g_free (word);
}

GPtrArray *
rlx_heard_words_new (void)
{
  return g_ptr_array_new_with_free_func (free_word);
}

RlxHeardWord *
rlx_heard_word_copy (const RlxHeardWord *word)
{
  RlxHeardWord *copy = g_memdup2 (word, sizeof *word);
  copy->text = g_string_new (word->text->str);
  copy->speaker = g_strdup (word->speaker);
  return copy;
}

static void
free_hypothesis (gpointer data)
{
  g_ptr_array_unref (((RlxHypothesis *) data)->words);
  g_free (data);
}

GPtrArray *
rlx_hypotheses_new (void)
{
  return g_ptr_array_new_with_free_func (free_hypothesis);
}

RlxHypothesis *
rlx_hypotheses_add (GPtrArray *hypotheses, RlxHypothesisKind kind)
{
  const RlxHypothesis *last = hypotheses->len ? hypotheses->pdata[hypotheses->len - 1] : NULL;
  RlxHypothesis *hypothesis = g_new (RlxHypothesis, 1);
  *hypothesis = (RlxHypothesis){ .kind = kind,
                                 .words = rlx_heard_words_new (),
                                 .until = RLX_NO_TIME,
                                 .room = last ? last->room : RLX_MOST_HEARD_WORDS,
                                 .is_too_long = last && last->is_too_long };
  g_ptr_array_add (hypotheses, hypothesis);
  return hypothesis;
}

gunichar
rlx_take_character (const char **text)
{
  gunichar c = g_utf8_get_char_validated (*text, -1);
  gboolean is_valid = c < (gunichar) -2;
  *text = is_valid ? g_utf8_next_char (*text) : *text + 1;
  return is_valid ? c : RLX_BAD_CHARACTER;
}

gboolean
rlx_parts_words (gunichar c)
{
  return c < ' ' || rlx_is_space (c);
}

gint64
rlx_share_time (gint64 start, gint64 end, gsize part, gsize whole)
{
  if (part >= whole)
    return end;
  return start + (gint64) ((double) (end - start) * (double) part / (double) whole);
}

void
rlx_hypothesis_add_word (RlxHypothesis *hypothesis, const char *text, gsize length, gint64 start,
                         gint64 end, const char *speaker)
{
  if (!hypothesis->room) {
    hypothesis->is_too_long = TRUE;
    return;
  }
  RlxHeardWord *word = g_new (RlxHeardWord, 1);
  *word = (RlxHeardWord){
    .text = g_string_new_len (text, (gssize) length),
    .start = start,
    .end = start < 0 ? RLX_NO_TIME : MAX (start, end),
    .speaker = speaker ? g_strndup (speaker, strnlen (speaker, LONGEST_LABEL)) : NULL,
  };
  hypothesis->room--;
  g_ptr_array_add (hypothesis->words, word);
}

static void
share_time (GPtrArray *words, guint first, guint stop, gint64 start, gint64 end)
{
  gsize total = 0, done = 0;
  for (guint i = first; i < stop; i++)
    total += rlx_heard_word (words, i)->text->len;
  for (guint i = first; i < stop; i++) {
    RlxHeardWord *word = rlx_heard_word (words, i);
    word->start = rlx_share_time (start, end, done, total);
    done += word->text->len;
    word->end = rlx_share_time (start, end, done, total);
  }
}

void
rlx_hypothesis_add (RlxHypothesis *hypothesis, const char *text, gint64 start, gint64 end,
                    const char *speaker)
{
  guint first = hypothesis->words->len;
  for (const char *word = text, *next = text; !hypothesis->is_too_long;) {
    const char *at = next;
    if (*at && !rlx_parts_words (rlx_take_character (&next)))
      continue;
    if (at > word)
      rlx_hypothesis_add_word (hypothesis, word, at - word, RLX_NO_TIME, RLX_NO_TIME, speaker);
    if (!*at)
      break;
    word = next;
  }
  if (start >= 0)
    share_time (hypothesis->words, first, hypothesis->words->len, start, MAX (start, end));
}

void
rlx_heard_words_fill_times (GPtrArray *words, guint first, gint64 start, gint64 end)
{
  for (guint i = first; i < words->len; i++) {
    guint run = i;
    while (i < words->len && rlx_heard_word (words, i)->start < 0)
      i++;
    gint64 from = run > first ? rlx_heard_word (words, run - 1)->end : start,
           to = i < words->len ? rlx_heard_word (words, i)->start : end,
           usual = (i - run) * USUAL_WORD;
    if (from >= 0 && to >= 0)
      share_time (words, run, i, MIN (from, to), to);
    else if (from >= 0)
      share_time (words, run, i, from, MIN (from + usual, RLX_FOREVER));
    else if (to >= 0)
      share_time (words, run, i, MAX (to - usual, 0), to);
  }
}

static int
compare_starts (gconstpointer a, gconstpointer b)
{
  gint64 first = (*(RlxHeardWord *const *) a)->start, second = (*(RlxHeardWord *const *) b)->start;
  return (first > second) - (first < second);
}

void
rlx_heard_words_sort (GPtrArray *words)
{
  g_ptr_array_sort (words, compare_starts);
}
