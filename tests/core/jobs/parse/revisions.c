/* Partial results that are revised. */
#include "support/word-parser.h"

#define SEEDS 400
#define WORD_MILLISECONDS 300

/* Each word of the text is TEXT, or TEXT:START:END in tenths of a second. */
static char *
vosk (const char *text, gboolean is_final)
{
  if (!strchr (text, ':'))
    return g_strdup_printf ("{'%s': '%s'}\n", is_final ? "text" : "partial", text);
  GString *json = g_string_new (is_final ? "{'result': [" : "{'partial': '', 'partial_result': [");
  g_auto (GStrv) parts = g_strsplit_set (text, " :", -1);
  for (char **part = parts; *part; part += 3)
    g_string_append_printf (json, "%s{'word': '%s', 'start': %se-1, 'end': %se-1}",
                            part == parts ? "" : ", ", part[0], part[1], part[2]);
  return g_string_free (g_string_append (json, "]}\n"), FALSE);
}

static void
partial (Parser *parser, const char *text, const char *expected)
{
  g_autofree char *json = vosk (text, FALSE);
  parser_step (parser, json, expected);
}

static void
final (Parser *parser, const char *text, const char *expected)
{
  g_autofree char *json = vosk (text, TRUE);
  parser_step (parser, json, expected);
}

/* One that has seen that the final results have no times. */
static Parser *
untimed_parser (void)
{
  Parser *parser = parser_new (RLX_SOURCE_LIVE);
  final (parser, "hello", "hello |");
  return parser;
}

static void
a_word_goes_out_when_it_has_held_and_two_follow_it (void)
{
  g_autoptr (Parser) parser = untimed_parser ();
  partial (parser, "it is the law", "");
  partial (parser, "it is the largest", "it is");
  partial (parser, "it is the largest rain for", "the largest");
  partial (parser, "", "");
  partial (parser, "it is the largest rainforest on", "");
  final (parser, "it is the largest rainforest on earth", "rainforest on earth |");
}

static void
without_partials_words_wait_for_the_final_result (void)
{
  g_autoptr (Parser) parser = parser_new (RLX_SOURCE_LIVE);
  g_object_set (parser->job, "partials", FALSE, NULL);
  for (guint i = 0; i < 3; i++)
    partial (parser, "a:0:1 b:1:2 c:2:3", "");
  final (parser, "x:0:3", "x@0-300 |");
  partial (parser, "d:4:5", "");
  parser_step (parser, NULL, "");
}

static void
a_final_result_may_differ_from_what_is_out (void)
{
  static const char *const cases[][4] = {
    { "we can not go now", "we can not", "we cannot go now", "go now |" },
    { "an ice cream is it", "an ice cream", "and I scream is it", "is it |" },
    { "a b c d e", "a b c", "x a b c d e", "d e |" },
    { "a b c d e", "a b c", "a b d e f", "d e f |" },
    { "a b c d e", "a b c", "A, b c. x d e", "x d e |" },
    { "a b c d e", "a b c", "v w x y z", "y z |" },
    { "a b c d e", "a b c", "a", "|" },
    { "a b c d e", "a b c", "", "|" },
    { "no no no no no", "no no no", "no no no no no no", "no no no |" },
    { "pay:0:2 twenty:2:5 five:5:8 doll:8:10 ours:10:12", "pay twenty five",
      "pay:0:2 25:2:8 dollars:8:12", "dollars |" },
    { "a:0:1 b:1:2 c:2:3 d:3:4", "a b", "a:2:3 b:3:4 c:4:5 d:5:6", "c d |" },
    { "a:0:3 uh:3:6 c:9:12 d:12:15", "a uh", "a:0:3 x:7:9 y:9:12 z:12:15", "x y z |" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Parser) parser = untimed_parser ();
    parser->hides_times = TRUE;
    partial (parser, cases[i][0], "");
    partial (parser, cases[i][0], cases[i][1]);
    final (parser, cases[i][2], cases[i][3]);
    final (parser, "a b", "a b |");
  }
}

static void
untimed_partials_wait_for_a_final_result_that_may_have_times (void)
{
  g_autoptr (Parser) parser = parser_new (RLX_SOURCE_LIVE);
  for (guint i = 0; i < 3; i++)
    partial (parser, "a b c", "");
  final (parser, "a:0:1 b:1:2", "a@0-100 b@100-200 |");
  for (guint i = 0; i < 3; i++)
    partial (parser, "d e f", "");
  parser_step (parser, NULL, "d@200-500 e@500-800 f@800-1100 |");
}

static void
an_untimed_final_result_takes_the_times_of_the_partials (void)
{
  g_autoptr (Parser) parser = parser_new (RLX_SOURCE_LIVE);
  partial (parser, "a:0:1 b:1:2 c:4:5", "");
  partial (parser, "a:0:1 b:1:2 c:4:5", "a@0-100");
  final (parser, "a x c d", "x@100-400 c@400-500 d@500-800 |");
}

static void
a_lost_final_result_costs_no_words (void)
{
  static const char *const cases[][2] = { { "a b c d", "x" },
                                          { "a:0:1 b:1:2 c:2:3 d:3:4", "x:9:10" } };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Parser) parser = untimed_parser ();
    parser->hides_times = TRUE;
    partial (parser, cases[i][0], "");
    parser_step (parser, "{'partial': 'a b\n", "");
    partial (parser, cases[i][0], "a b");
    parser_step (parser, "{'text': 'a b c\n", "");
    final (parser, cases[i][1], "c d | x |");
  }
}

/* A made-up recogniser. The true words are w0, w1 and so on, and each has a slot of time. */
typedef enum {
  VOSK_UNTIMED,
  VOSK,
  DEEPGRAM,
  AMAZON,
  STYLES
} Style;

typedef struct {
  GRand *random;
  Style style;
  guint vocabulary; /* a small one gives many repeats */
  GString *json;
} Recogniser;

static void
write_word (Recogniser *recogniser, guint slot, const char *prefix, gboolean is_first)
{
  static const char *const keys[][3] = { { "word", "start", "end" },
                                         { "Content", "StartTime", "EndTime" } };
  const char *const *key = keys[recogniser->style == AMAZON];
  guint number = (slot * 2654435761U >> 8) % recogniser->vocabulary;
  int start = (int) (slot + 1) * WORD_MILLISECONDS + g_rand_int_range (recogniser->random, -40, 40);
  if (recogniser->style == VOSK_UNTIMED)
    g_string_append_printf (recogniser->json, " %s%u", prefix, number);
  else
    g_string_append_printf (recogniser->json, "%s{'%s': '%s%u', '%s': %de-3, '%s': %de-3}",
                            is_first ? "" : ",", key[0], prefix, number, key[1], start, key[2],
                            start + WORD_MILLISECONDS);
}

/* A partial result often has its last two words wrong, and any result may mishear another. */
static void
write_result (Recogniser *recogniser, guint first, guint stop, gboolean is_final, gboolean is_last)
{
  static const char *const frames[STYLES][2][2] = {
    { { "{'partial': '", "'}" }, { "{'text': '", "'}" } },
    { { "{'partial': '', 'partial_result': [", "]}" }, { "{'text': '', 'result': [", "]}" } },
    { { "{'channel': {'alternatives': [{'words': [", "]}]}, 'is_final': false}" },
      { "{'channel': {'alternatives': [{'words': [", "]}]}, 'is_final': true}" } },
    { { "{'Results': [{'Alternatives': [{'Items': [", "]}], 'IsPartial': true}]}" },
      { "{'Results': [{'Alternatives': [{'Items': [", "]}], 'IsPartial': false}]}" } },
  };
  GRand *random = recogniser->random;
  g_string_append (recogniser->json, frames[recogniser->style][is_final][0]);
  for (guint slot = first; slot < stop; slot++) {
    gboolean is_wrong = g_rand_int_range (random, 0, !is_final && slot + 2 >= stop ? 2 : 15) == 0;
    write_word (recogniser, slot, is_wrong ? "x" : "w", slot == first);
  }
  g_string_append (recogniser->json, frames[recogniser->style][is_final][1]);
  if (is_last && recogniser->style == DEEPGRAM)
    g_string_append (recogniser->json, "{'type': 'UtteranceEnd'}");
  g_string_append (recogniser->json, g_rand_boolean (random) ? "\n" : "");
}

static void
write_utterance (Recogniser *recogniser, guint first, guint stop)
{
  GRand *random = recogniser->random;
  for (guint heard = first; heard < stop;) {
    guint more = g_rand_int_range (random, 0, 3);
    heard = MIN (heard + more, stop);
    write_result (recogniser, first, heard, FALSE, FALSE);
    /* Deepgram makes a part final, which may be less than is out. */
    if (recogniser->style == DEEPGRAM && heard > first + 1 && !g_rand_int_range (random, 0, 4)) {
      guint cut = g_rand_int_range (random, (int) first + 1, (int) heard);
      write_result (recogniser, first, cut, TRUE, FALSE);
      first = cut;
    }
  }
  write_result (recogniser, first, stop, TRUE, TRUE);
}

/* However it was heard, each slot gives one word, and each utterance one pause. */
static void
no_word_is_lost_or_doubled_for_any_revisions_and_cuts (void)
{
  for (guint seed = 0; seed < SEEDS; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    g_autoptr (GString) json = g_string_new (NULL);
    g_autoptr (GString) expected = g_string_new (NULL);
    Recogniser recogniser = { random, seed % STYLES, 1000000, json };
    if (recogniser.style != VOSK_UNTIMED && g_rand_boolean (random))
      recogniser.vocabulary = 3;
    for (guint utterance = 0, slot = 0; utterance < 4; utterance++) {
      guint first = slot, stop = slot + g_rand_int_range (random, 1, seed % 7 ? 15 : 90);
      for (; slot < stop; slot++)
        g_string_append_printf (expected, " w%u",
                                (slot * 2654435761U >> 8) % recogniser.vocabulary);
      g_string_append (expected, " |");
      write_utterance (&recogniser, first, stop);
    }

    g_autoptr (Parser) parser = parser_new (RLX_SOURCE_LIVE);
    parser->hides_times = TRUE;
    g_test_message ("seed %u", seed);
    parser_push (parser, json->str, g_rand_int_range (random, 1, 500));
    g_strdelimit (parser->results->str, "x", 'w');
    parser_expect (parser, expected->str + 1);
    parser_step (parser, NULL, "");
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (a_word_goes_out_when_it_has_held_and_two_follow_it);
  ADD_TEST (without_partials_words_wait_for_the_final_result);
  ADD_TEST (a_final_result_may_differ_from_what_is_out);
  ADD_TEST (untimed_partials_wait_for_a_final_result_that_may_have_times);
  ADD_TEST (an_untimed_final_result_takes_the_times_of_the_partials);
  ADD_TEST (a_lost_final_result_costs_no_words);
  ADD_TEST (no_word_is_lost_or_doubled_for_any_revisions_and_cuts);
  return g_test_run ();
}
