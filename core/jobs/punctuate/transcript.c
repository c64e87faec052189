#include "jobs/punctuate/transcript.h"

#include <math.h>
#include <string.h>

/* Capitals are the writer's choice if a small letter stands at most this many words before. */
#define CASE_MEMORY 12
/* A bracket that is never closed mutes no more than this. */
#define LONGEST_ANNOTATION 6
#define LONGEST_TERM 8
/* What follows a word that is held must wait too, so this much with no spoken word ends a text. */
#define MOST_UNSPOKEN_BYTES 65536

#define SAVED_FORMAT "(su@" RLX_RUNS_TYPE "uuubbdu)"

void
rlx_transcript_init (RlxTranscript *transcript)
{
  *transcript = (RlxTranscript){ .partial.text = g_string_new (NULL) };
}

void
rlx_transcript_clear (RlxTranscript *transcript)
{
  g_queue_clear (&transcript->words);
  rlx_runs_clear (&transcript->runs);
  g_string_free (transcript->partial.text, TRUE);
}

/* Finds the words of an annotation such as "[door slams]". */
static void
follow_brackets (RlxTranscript *transcript, RlxRun *run)
{
  const char *text = run->word.text;
  if (text[0] == '[')
    transcript->bracket_words = LONGEST_ANNOTATION;
  if (run->kind == RLX_RUN_WORD && transcript->bracket_words) {
    run->flags |= RLX_RUN_ANNOTATION;
    rlx_word_mute (&run->word);
    transcript->bracket_words--;
  }
  if (strchr (text, ']'))
    transcript->bracket_words = 0;
}

void
rlx_transcript_add (RlxTranscript *transcript, RlxRun *run)
{
  follow_brackets (transcript, run);
  g_queue_push_tail (&transcript->runs, run);
  if (rlx_word_is_speech (&run->word)) {
    g_queue_push_tail (&transcript->words, run);
    transcript->unspoken_bytes = 0;
    return;
  }
  RlxRun *newest = g_queue_peek_tail (&transcript->words);
  transcript->unspoken_bytes += MAX (strlen (run->word.text), 1);
  if (newest && transcript->unspoken_bytes > MOST_UNSPOKEN_BYTES)
    newest->flags |= RLX_RUN_ENDS_TEXT;
}

RlxMark
rlx_likeliest_mark (const RlxLabels *labels, RlxMark least)
{
  RlxMark best = least;
  for (RlxMark mark = least + 1; mark < RLX_MARKS; mark++)
    best = labels->marks[mark] > labels->marks[best] ? mark : best;
  return best;
}

static void
send (RlxTranscript *transcript, RlxRun *run, RlxMark mark, RlxComposer *composer)
{
  gboolean is_speech = rlx_word_is_speech (&run->word);
  if (mark >= RLX_MARK_STOP || is_speech)
    transcript->mid_sentence = mark < RLX_MARK_STOP;
  run->flags |= mark >= RLX_MARK_STOP ? RLX_RUN_ENDS_SENTENCE
                : !mark && is_speech  ? RLX_RUN_UNMARKED
                                      : 0;
  rlx_composer_add (composer, run);
}

void
rlx_transcript_pass (RlxTranscript *transcript, RlxComposer *composer)
{
  while (g_queue_peek_head (&transcript->runs) != g_queue_peek_head (&transcript->words)) {
    RlxRun *run = g_queue_pop_head (&transcript->runs);
    /* The input's own mark came after a deadline had made us choose one. */
    gboolean is_double = transcript->added_mark && strlen (run->word.text) == 1
                         && strchr (",.?!", run->word.text[0]);
    transcript->added_mark &= run->kind != RLX_RUN_WORD && !(run->flags & RLX_RUN_BOUNDARY);
    if (is_double)
      rlx_run_free (run);
    else
      send (transcript, run, run->word.own_mark, composer);
  }
}

/* Whether the input has a mark for the oldest word, as a word of its own. */
static gboolean
mark_follows (const RlxTranscript *transcript)
{
  gboolean opens_line = FALSE;
  for (const GList *link = transcript->runs.head->next; link; link = link->next) {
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
match_term (RlxTranscript *transcript)
{
  const RlxWord *words[LONGEST_TERM];
  const char *spelled[LONGEST_TERM];
  guint count = 0;
  for (const GList *link = transcript->words.head; count < MIN (transcript->read, LONGEST_TERM);
       link = link->next)
    words[count++] = &((RlxRun *) link->data)->word;

  count = rlx_spellings_match (transcript->user_spellings, words, count, spelled);
  const GList *link = transcript->words.head;
  for (guint i = 0; i < count; i++, link = link->next) {
    RlxRun *run = link->data;
    g_free (run->spelling);
    run->spelling = g_strdup (spelled[i]);
    run->flags |= i + 1 < count ? RLX_RUN_IN_TERM : 0;
  }
}

static void
recase (const RlxTranscript *transcript, RlxRun *run, RlxCase letter_case, const char *mark)
{
  RlxCasing casing = {
    .letter_case = letter_case,
    .opens_sentence = !transcript->mid_sentence,
    .capitals_mean_nothing = !transcript->case_memory,
    .spelling = run->spelling,
  };
  if (!casing.spelling && letter_case != RLX_CASE_LOWER && rlx_word_is_speech (&run->word))
    rlx_spellings_match (transcript->usual_spellings, (const RlxWord *[]){ &run->word }, 1,
                         &casing.spelling);
  GString *text = g_string_new (NULL);
  rlx_word_write (&run->word, &casing, text);
  g_free (run->word.text);
  rlx_word_init (&run->word, g_string_free (g_string_append (text, mark), FALSE));
}

void
rlx_transcript_decide (RlxTranscript *transcript, RlxLabels labels, RlxComposer *composer)
{
  rlx_transcript_pass (transcript, composer);
  RlxRun *run = g_queue_peek_head (&transcript->words);
  /* Only what the tagger has read is there however the text was cut. */
  const RlxRun *next = transcript->read > 1 ? g_queue_peek_nth (&transcript->words, 1) : NULL;
  if (next)
    rlx_pauses_weigh_gap (&transcript->pauses, run, next, labels.marks);
  if (!run->spelling)
    match_term (transcript);
  if (is_ordinary_case (&run->word) || (next && is_ordinary_case (&next->word)))
    transcript->case_memory = CASE_MEMORY;

  RlxMark own = run->word.own_mark;
  gboolean takes_mark = !own && !(run->flags & RLX_RUN_IN_TERM) && !mark_follows (transcript);
  RlxMark added = takes_mark ? rlx_likeliest_mark (&labels, RLX_MARK_NONE) : RLX_MARK_NONE;
  float margin =
      labels.marks[rlx_likeliest_mark (&labels, RLX_MARK_COMMA)] - labels.marks[RLX_MARK_NONE];
  run->cut_score = run->flags & RLX_RUN_IN_TERM ? -INFINITY : own ? INFINITY : margin;
  run->cut_score = CLAMP (run->cut_score, -12, 1) + (own || added ? 3 : 0);
  recase (transcript, run, labels.letter_case, rlx_mark_text (added));

  transcript->case_memory -= transcript->case_memory > 0;
  transcript->added_mark = added != RLX_MARK_NONE;
  transcript->read--;
  g_queue_pop_head (&transcript->words);
  send (transcript, g_queue_pop_head (&transcript->runs), MAX (own, added), composer);
  rlx_transcript_pass (transcript, composer);
}

void
rlx_transcript_show_partial (RlxTranscript *transcript, RlxCase letter_case, RlxComposer *composer)
{
  RlxPartialWord *partial = &transcript->partial;
  RlxRun *run = g_new (RlxRun, 1);
  const char *spelling = NULL;
  *run = (RlxRun){ .start = RLX_NO_TIME, .end = RLX_NO_TIME, .shown = partial->shown };
  rlx_word_init (&run->word, g_strdup (partial->text->str));
  if (transcript->bracket_words || run->word.text[0] == '[' || run->word.text[0] == '<')
    rlx_word_mute (&run->word);
  else if (rlx_word_is_speech (&run->word))
    rlx_spellings_match (transcript->user_spellings, (const RlxWord *[]){ &run->word }, 1,
                         &spelling);
  run->spelling = g_strdup (spelling);
  recase (transcript, run, letter_case, "");
  partial->shown = g_utf8_strlen (partial->text->str, -1);
  transcript->added_mark = FALSE;
  rlx_composer_add (composer, run);
}

GVariant *
rlx_transcript_save (const RlxTranscript *transcript)
{
  return g_variant_new (SAVED_FORMAT, transcript->partial.text->str, transcript->partial.shown,
                        rlx_runs_save (&transcript->runs), transcript->read,
                        transcript->bracket_words, transcript->case_memory,
                        transcript->mid_sentence, transcript->added_mark,
                        transcript->pauses.tightness, transcript->pauses.words_trusted);
}

gboolean
rlx_transcript_load (RlxTranscript *transcript, GVariant *state, gint64 now)
{
  g_autofree char *partial = NULL;
  g_autoptr (GVariant) runs = NULL;
  if (!g_variant_lookup (state, "transcript", SAVED_FORMAT, &partial, &transcript->partial.shown,
                         &runs, &transcript->read, &transcript->bracket_words,
                         &transcript->case_memory, &transcript->mid_sentence,
                         &transcript->added_mark, &transcript->pauses.tightness,
                         &transcript->pauses.words_trusted))
    return FALSE;
  g_string_assign (transcript->partial.text, partial);
  transcript->partial.arrival = now;
  rlx_runs_load (&transcript->runs, runs, now);
  for (const GList *link = transcript->runs.head; link; link = link->next)
    if (rlx_word_is_speech (&((RlxRun *) link->data)->word))
      g_queue_push_tail (&transcript->words, link->data);
  return transcript->read <= transcript->words.length
         && transcript->partial.shown <= g_utf8_strlen (partial, -1)
         && transcript->bracket_words <= LONGEST_ANNOTATION
         && transcript->case_memory <= CASE_MEMORY && isfinite (transcript->pauses.tightness);
}
