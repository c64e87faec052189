/* How the numbers stage waits, with no model. tests/gst/test_numbers.py has what it writes. */
#include "jobs/punctuate/numbers.h"

#include <string.h>

#include "rlx-job.h"
#include "support/testing.h"

#define MS RLX_MILLISECOND

/* No rule has it, so it must come out as often as it goes in. */
#define PLAIN_WORD "kettle"

static const char *const vocabularies[][2] = {
  { "en",
    "a oh zero one two three five eight nine ten twelve nineteen twenty twenty fifty hundred "
    "hundred thousand million billion trillion and and point percent per cent dollars cents "
    "pounds first second hundredth thirds quarter half eighties to at in june of the past q k "
    "double p m o'clock twenty-five ten-year mid-twenty twenty's Forty FIVE (six seven, "
    "one- 12 two--two" },
  { "de", "null ein eine eins drei neunzehn zwanzig dreiundzwanzig und hundert tausend "
          "zweitausendeins neunhundertneunundneunzigtausend millionen milliarden billionen komma "
          "prozent euro cent bis zwischen uhr paar Elf hundertund" },
  { "es", "cero un uno dos once veintiún treinta y cien ciento cientos novecientos mil millones "
          "billones coma punto por euros con céntimos a entre de mayo la" },
  { "fr",
    "zéro un deux quatre neuf dix onze vingt vingts soixante quatre-vingt-dix et cent cents "
    "mille millions milliards billions virgule pour euros centimes à unième d'un l'an heures" },
};

typedef struct {
  RlxJob *job;
  const char *language;
  GString *output;
} Stream;

static RlxJob *
start_job (const char *language)
{
  RlxJob *job = g_object_new (rlx_punctuator_get_type (), "device", "cpu", "restore", 2, "numbers",
                              TRUE, "language-code", language, "lookahead", 0, NULL);
  g_assert_true (rlx_job_start (job, NULL));
  return job;
}

static Stream
start (const char *language)
{
  return (Stream){ start_job (language), language, g_string_new (NULL) };
}

/* Timed results are written as "TEXT START-END|". */
static void
collect (Stream *stream)
{
  for (RlxResult *result = NULL; (result = rlx_job_pop (stream->job, NULL));
       rlx_result_free (result)) {
    g_string_append (stream->output, result->text);
    if (result->start >= 0)
      g_string_append_printf (stream->output, " %d-%d|", (int) (result->start / MS),
                              (int) (result->end / MS));
  }
}

static void
push (Stream *stream, const char *text, gsize length)
{
  g_assert_true (rlx_job_push_text (stream->job, (const guint8 *) text, length, NULL));
  collect (stream);
}

static void
reach (Stream *stream, gint64 time)
{
  g_assert_true (rlx_job_advance (stream->job, time * MS, time * MS, NULL));
  collect (stream);
}

static void
move_to_new_job (Stream *stream)
{
  g_autoptr (GBytes) state = rlx_job_save (stream->job, NULL);
  g_object_unref (stream->job);
  stream->job = start_job (stream->language);
  g_assert_true (rlx_job_load (stream->job, state, NULL));
}

/* A unit for each word, with the clock running between them. Returns when the last one ends. */
static gint64
speak (Stream *stream, const char *text, gint64 time, gint64 pace, gboolean saves)
{
  g_auto (GStrv) words = g_strsplit (text, " ", -1);
  for (char **word = words; *word; word++, time += pace) {
    g_assert_true (rlx_job_push_unit (stream->job, (const guint8 *) *word, strlen (*word),
                                      time * MS, (time + pace) * MS, 0, NULL));
    reach (stream, time + pace);
    if (saves)
      move_to_new_job (stream);
  }
  return time;
}

static char *
finish (Stream *stream)
{
  g_assert_true (rlx_job_finish (stream->job, FALSE, NULL));
  collect (stream);
  g_object_unref (stream->job);
  return g_string_free (stream->output, FALSE);
}

static void
number_words_are_known_in_each_language (void)
{
  static const struct {
    RlxLanguage language;
    const char *numbers, *others;
  } cases[] = {
    { RLX_LANGUAGE_EN, "zero twelve twenty-five million 12 3.5", "a and first ten-year once 3d" },
    { RLX_LANGUAGE_DE, "dreiundzwanzig zweitausendeins millionen", "und achtung dreiund ten" },
    { RLX_LANGUAGE_ES, "once veintidós quinientas", "y coma mayo" },
    { RLX_LANGUAGE_FR, "vingt-deux vingt-et-un septante", "et vingt-et et-un cessez-le-feu" },
    { RLX_LANGUAGE_OTHER, "12", "ten" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_auto (GStrv) numbers = g_strsplit (cases[i].numbers, " ", -1);
    g_auto (GStrv) others = g_strsplit (cases[i].others, " ", -1);
    for (char **key = numbers; *key; key++)
      g_assert_true (rlx_is_number_word (cases[i].language, *key));
    for (char **key = others; *key; key++)
      g_assert_false (rlx_is_number_word (cases[i].language, *key));
    g_assert_false (rlx_is_number_word (cases[i].language, ""));
  }
}

static void
words_wait_only_while_more_could_change_them (void)
{
  static const char *const cases[][3] = {
    { "en", "the rent ", "the rent" },
    { "en", "up twelve ", "up" },
    { "en", "up twelve percent ", "up 12%" },
    { "en", "up twelve, ", "up 12," },
    { "en", "up twelve floors ", "up 12 floors" },
    { "en", "up nine hundred and ", "up" },
    { "en", "up nine hundred and then ", "up 900 and then" },
    { "en", "it is a ", "it is" },
    { "en", "it is a cat ", "it is a cat" },
    { "en", "one of ", "one of" },
    { "de", "es sind drei und ", "es sind" },
    { "de", "es sind drei prozent ", "es sind 3\u00a0%" },
    { "es", "son tres por ", "son" },
    { "fr", "il a quatre vingt dix ", "il a" },
    { "fr", "il a un chat ", "il a un chat" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    Stream stream = start (cases[i][0]);
    push (&stream, cases[i][1], strlen (cases[i][1]));
    g_assert_cmpstr (g_strchomp (stream.output->str), ==, cases[i][2]);
    g_free (finish (&stream));
  }
}

static void
a_number_outlasts_the_latency_and_spans_its_words (void)
{
  for (int saves = 0; saves < 2; saves++) {
    Stream stream = start ("en");
    speak (&stream, "pay nine hundred and fifty two thousand dollars now", 0, 500, saves);
    g_autofree char *output = finish (&stream);
    g_assert_cmpstr (output, ==, "pay 0-500|$952,000 500-4000|now 4000-4500|");
  }
}

static void
a_silence_ends_a_number_within_the_latency (void)
{
  Stream stream = start ("en");
  speak (&stream, "twenty five", 0, 200, FALSE);
  reach (&stream, 1500);
  g_assert_cmpstr (stream.output->str, ==, "25 0-400|");
  g_free (finish (&stream));
}

static void
all_of_a_number_that_is_cut_off_stays_words (void)
{
  for (int saves = 0; saves < 2; saves++) {
    Stream stream = start ("en");
    gint64 time = speak (&stream, "two million nine hundred and fifty", 0, 800, saves);
    g_assert_true (g_str_has_prefix (stream.output->str, "two 0-800|million 800-1600|"));
    speak (&stream, "thousand and twelve dollars for twenty cars", time, 800, saves);
    g_autofree char *output = finish (&stream);
    g_assert_true (g_str_has_suffix (output, "|fifty 4000-4800|thousand 4800-5600|and 5600-6400|"
                                             "twelve 6400-7200|dollars 7200-8000|for 8000-8800|"
                                             "20 8800-9600|cars 9600-10400|"));
  }
}

static void
a_number_longer_than_the_window_stays_words (void)
{
  for (const char *gap = " -"; *gap; gap++) {
    g_autoptr (GString) text = g_string_new ("three point");
    for (guint i = 0; i < 3 * RLX_WINDOW_WORDS; i++)
      g_string_append_printf (text, "%c%s", *gap, i % 3 ? "one" : "four");
    g_autofree char *expected = g_strconcat (text->str, " or 20", NULL);
    g_string_append (text, " or twenty");
    Stream stream = start ("en");
    push (&stream, text->str, text->len);
    g_autofree char *output = finish (&stream);
    g_assert_cmpstr (output, ==, expected);
  }
}

static char *
random_text (GRand *random, const char *vocabulary)
{
  g_auto (GStrv) words = g_strsplit (vocabulary, " ", -1);
  GString *text = g_string_new (NULL);
  for (guint i = 0; i < 300; i++) {
    const char *word = words[g_rand_int_range (random, 0, (int) g_strv_length (words))];
    g_string_append (text, g_rand_int_range (random, 0, 12) ? word : PLAIN_WORD);
    g_string_append_c (text, g_rand_int_range (random, 0, 15) ? ' ' : '\n');
  }
  return g_string_free (text, FALSE);
}

static guint
count (const char *text, const char *part)
{
  guint found = 0;
  for (text = strstr (text, part); text; text = strstr (text + 1, part))
    found++;
  return found;
}

static void
any_number_words_give_one_text_for_any_cuts_and_saves (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  for (guint round = 0; round < (g_test_thorough () ? 1000 : 60); round++) {
    const char *const *vocabulary = vocabularies[round % 2 ? 0 : round / 2 % 4];
    g_autofree char *text = random_text (random, vocabulary[1]);
    Stream whole = start (vocabulary[0]), cut = start (vocabulary[0]);
    push (&whole, text, strlen (text));
    for (const char *at = text; *at;) {
      gsize length = strnlen (at, g_rand_int_range (random, 1, 16));
      push (&cut, at, length);
      at += length;
      if (!g_rand_int_range (random, 0, 8))
        move_to_new_job (&cut);
    }
    g_autofree char *expected = finish (&whole);
    g_autofree char *output = finish (&cut);
    g_assert_cmpstr (output, ==, expected);
    g_assert_cmpuint (count (output, PLAIN_WORD), ==, count (text, PLAIN_WORD));
    g_assert_cmpuint (count (output, "\n"), ==, count (text, "\n"));
  }
}

static void
a_pause_for_thought_does_not_split_a_number (void)
{
  Stream stream = start ("en");
  speak (&stream, "nine hundred", 0, 200, FALSE);
  reach (&stream, 2500);
  speak (&stream, "and fifty dollars", 2500, 200, FALSE);
  g_autofree char *output = finish (&stream);
  g_assert_cmpstr (output, ==, "$950 0-3100|");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (number_words_are_known_in_each_language);
  ADD_TEST (words_wait_only_while_more_could_change_them);
  ADD_TEST (a_number_outlasts_the_latency_and_spans_its_words);
  ADD_TEST (a_silence_ends_a_number_within_the_latency);
  ADD_TEST (all_of_a_number_that_is_cut_off_stays_words);
  ADD_TEST (a_number_longer_than_the_window_stays_words);
  ADD_TEST (any_number_words_give_one_text_for_any_cuts_and_saves);
  ADD_TEST (a_pause_for_thought_does_not_split_a_number);
  return g_test_run ();
}
