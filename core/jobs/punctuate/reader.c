#include "jobs/punctuate/reader.h"

#include <string.h>

#include "base/unicode.h"

#define LONGEST_LABEL 2 /* words */
#define LONGEST_ROLLING_CUE 1024
/* A cue that starts this soon after the last one ends carries straight on from it. */
#define SEAM (50 * RLX_MILLISECOND)

void
rlx_reader_init (RlxReader *reader)
{
  *reader = (RlxReader){ .partial.text = g_string_new (NULL), .last_end = RLX_NO_TIME };
}

void
rlx_reader_clear (RlxReader *reader)
{
  g_string_free (reader->partial.text, TRUE);
  g_free (reader->last_cue);
}

/* Round brackets in mid-sentence hold an aside, which is speech, unless it is one word. */
static gboolean
opens_annotation (const RlxReader *reader, const char *text)
{
  while (rlx_skip_protected (text))
    text = rlx_skip_protected (text);
  return *text == '[' || (*text == '(' && (!reader->mid_sentence || strchr (text, ')')));
}

void
rlx_reader_protect (RlxReader *reader, RlxRun *run)
{
  const char *text = run->word.text;
  if (run->kind != RLX_RUN_WORD) {
    if (strchr (text, '\n') || (run->kind == RLX_RUN_UNIT_END && !(run->flags & RLX_RUN_ALONE)))
      reader->line_words = reader->mid_sentence = 0;
    return;
  }
  if (opens_annotation (reader, text))
    reader->bracket_words = RLX_LONGEST_ANNOTATION;
  if (reader->bracket_words) {
    run->flags |= RLX_RUN_ANNOTATION;
    rlx_word_mute (&run->word);
    reader->bracket_words = strpbrk (text, "])") ? 0 : reader->bracket_words - 1;
  }
  if (!rlx_word_is_speech (&run->word))
    return;
  gboolean is_name =
      rlx_word_is_capitalized (&run->word) || (reader->line_words && g_ascii_isdigit (*text));
  reader->line_words =
      is_name ? MIN (reader->line_words + 1, LONGEST_LABEL + 1) : LONGEST_LABEL + 1;
  if (reader->line_words <= LONGEST_LABEL && g_str_has_suffix (text, ":"))
    run->flags |= RLX_RUN_LABEL;
  reader->mid_sentence = run->word.own_mark < RLX_MARK_STOP;
}

gboolean
rlx_reader_is_in_annotation (const RlxReader *reader)
{
  const char *text = reader->partial.text->str;
  return reader->bracket_words || opens_annotation (reader, text) || strchr ("<{&", *text);
}

static void
survey_unit (GQueue *runs)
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

/* The length of the lines that a cue opens with and the last one ended with, line end included. */
static gsize
count_repeated_bytes (const RlxReader *reader, const RlxText *unit)
{
  const char *text = rlx_skip_space (unit->text);
  gboolean is_seamless = unit->start >= 0 && ABS (unit->start - reader->last_end) <= SEAM;
  for (const char *line = reader->last_cue; line; line = strchr (line, '\n')) {
    line = rlx_skip_space (line);
    gsize length = strlen (line);
    if (!length || strncmp (text, line, length) != 0)
      continue;
    const char *end = text + length + strspn (text + length, " \t");
    /* One word alone may well be said twice. */
    if (*end == '\n' && (is_seamless || strpbrk (line, " \n")))
      return end + 1 - unit->text;
  }
  return 0;
}

void
rlx_reader_add_unit (RlxReader *reader, GQueue *runs, const RlxText *unit, gboolean is_markup,
                     gint64 now, gboolean as_one)
{
  g_autoptr (GArray) styles = NULL;
  g_autofree char *text = is_markup ? rlx_markup_read (unit->text, &styles) : g_strdup (unit->text);
  RlxText fresh = { text, unit->start, unit->end, unit->source };
  gsize repeated = count_repeated_bytes (reader, &fresh),
        length = rlx_trimmed_length (text, strlen (text));
  g_free (reader->last_cue);
  reader->last_cue = length <= LONGEST_ROLLING_CUE ? g_strndup (text, length) : NULL;
  reader->last_end = unit->end;

  fresh.text += repeated;
  rlx_runs_add_unit (runs, &fresh, now, as_one);
  if (repeated) {
    RlxRun *repeat = g_memdup2 (runs->head->data, sizeof (RlxRun));
    repeat->word = (RlxWord){ .text = g_strndup (text, repeated) };
    repeat->kind = RLX_RUN_SPACE;
    repeat->flags |= RLX_RUN_REPEAT;
    g_queue_push_head (runs, repeat);
  }
  if (styles)
    rlx_runs_set_styles (runs, styles);
  survey_unit (runs);
}

void
rlx_reader_save (const RlxReader *reader, GVariantDict *state)
{
  g_variant_dict_insert (state, "reader", "(ubsx)", reader->line_words, reader->mid_sentence,
                         reader->last_cue ? reader->last_cue : "", reader->last_end);
}

void
rlx_reader_load (RlxReader *reader, GVariant *state)
{
  g_variant_lookup (state, "reader", "(ubsx)", &reader->line_words, &reader->mid_sentence,
                    &reader->last_cue, &reader->last_end);
  reader->line_words = MIN (reader->line_words, LONGEST_LABEL + 1);
  reader->last_end = CLAMP (reader->last_end, RLX_NO_TIME, RLX_FOREVER);
}
