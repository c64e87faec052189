/* The punctuator through rlx.h, with the built-in model on the CPU. */
#include <glib/gstdio.h>
#include <string.h>

#include "rlx.h"
#include "support/first-state.h"
#include "support/testing.h"

#define MS G_GINT64_CONSTANT (1000000)
#define SPEECH                                                                                     \
  "good morning everyone can you hear me at the back great let's get started last week i moved "   \
  "our captions from the server in london to a small board under my desk it was cheap it was "     \
  "quiet and to be honest i didn't think it would work so what happened well the code is on "      \
  "github"

static RlxModel *model;
static const RlxPunctuateOptions defaults = RLX_PUNCTUATE_DEFAULTS;

static void
collect (RlxPunctuator *punctuator, GString *output)
{
  for (RlxText *text = NULL; (text = rlx_punctuator_pop (punctuator)); rlx_text_free (text))
    g_string_append (output, text->text);
}

static char *
finish (RlxPunctuator *punctuator, GString *output)
{
  g_assert_true (rlx_punctuator_finish (punctuator, FALSE, NULL));
  collect (punctuator, output);
  return g_string_free (output, FALSE);
}

/* With a random source, in random cuts; and with stalls, with some deadlines between them. */
static char *
punctuate (const char *text, RlxPunctuateOptions options, GRand *random, gboolean stalls)
{
  g_autoptr (RlxPunctuator) punctuator = rlx_punctuator_new (model, &options, NULL);
  GString *output = g_string_new (NULL);
  for (gint64 now = 0; *text;) {
    g_autofree char *cut = g_utf8_substring (
        text, 0,
        MIN (g_utf8_strlen (text, -1), random ? g_rand_int_range (random, 0, 30) : G_MAXINT));
    g_assert_true (rlx_punctuator_push (punctuator, cut, NULL));
    now += stalls ? g_rand_int_range (random, 0, 2500) * MS : 0;
    g_assert_true (rlx_punctuator_advance (punctuator, now, now, NULL));
    collect (punctuator, output);
    text += strlen (cut);
  }
  return finish (punctuator, output);
}

static void
assert_gives (const char *text, RlxPunctuateOptions options, const char *expected)
{
  g_autofree char *output = punctuate (text, options, NULL, FALSE);
  g_assert_cmpstr (output, ==, expected);
}

static char *
random_text (GRand *random, guint words)
{
  static const char *const oddities[] = {
    "it’s",
    "don't",
    "well-known",
    "3.50",
    "$1,200",
    "12:30",
    "50%",
    "https://example.org/a?b=1",
    "a.b@example.org",
    "🙂",
    "[music]",
    "[door slams]",
    "<unk>",
    ">>",
    "日本語",
    "привет",
    "straße",
    "e\u0301te\u0301",
    "McDonald",
    "NASA",
    "so,",
    "\"yes.\"",
    "wh-",
    "--",
    "(aside)",
    "mr.",
    "c++",
    "[",
    "ǆ",
  };
  static const char *const spaces[] = {
    " ", " ", " ", " ", " ", "  ", "\n", "\n\n", "\t", "\u00a0"
  };
  g_auto (GStrv) speech = g_strsplit (SPEECH, " ", -1);
  GString *text = g_string_new (NULL);
  for (guint i = g_rand_int_range (random, 0, 50), end = i + words; i < end; i++)
    g_string_append_printf (text, "%s%s",
                            g_rand_int_range (random, 0, 4) ? speech[i % g_strv_length (speech)]
                                                            : PICK (random, oddities),
                            PICK (random, spaces));
  return g_string_free (text, FALSE);
}

/* The output is the input but for letter case, and for single marks after words. */
static void
assert_whole (const char *input, const char *output)
{
  const char *in = input;
  for (const char *out = output; *out; out = g_utf8_next_char (out)) {
    if (g_unichar_tolower (g_utf8_get_char (in)) == g_unichar_tolower (g_utf8_get_char (out)))
      in = g_utf8_next_char (in);
    else if (!strchr (",.?", *out) || (*in && !g_unichar_isspace (g_utf8_get_char (in)))
             || strchr (",.? \n", out[-1]))
      g_error ("\"%s\" became \"%s\"", input, output);
  }
  g_assert_cmpstr (in, ==, "");
}

static void
any_text_in_any_cuts_keeps_its_words_and_marks (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  guint differences = 0;
  for (guint round = 0; round < 40; round++) {
    RlxPunctuateOptions options = defaults;
    options.lookahead = 1 + round % 6;
    options.boundary = round % 5 ? RLX_BOUNDARY_NONE : RLX_BOUNDARY_LINE;
    g_autofree char *text = random_text (random, 100);
    g_autofree char *whole = punctuate (text, options, NULL, FALSE);
    g_autofree char *cut = punctuate (text, options, random, FALSE);
    assert_whole (text, whole);
    assert_whole (text, cut);
    differences += !g_str_equal (whole, cut);
  }
  g_assert_cmpuint (differences, <, 4);
}

static void
stalls_at_any_place_damage_no_word (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  for (guint round = 0; round < 60; round++) {
    RlxPunctuateOptions options = defaults;
    options.lookahead = round % 7;
    g_autofree char *text = random_text (random, 40);
    g_autofree char *output = punctuate (text, options, random, TRUE);
    assert_whole (text, output);
  }
}

static void
what_is_not_plain_speech_comes_through (void)
{
  static const char *const kept[] = { "it’s",
                                      "well-known",
                                      "$3.50",
                                      "12:30",
                                      "https://example.org/a?b=1",
                                      "ann@example.org",
                                      "🙂",
                                      "[door slams]",
                                      "<unk>",
                                      ">>",
                                      "日本語",
                                      "McDonald",
                                      "NASA",
                                      "eBay",
                                      "bit.ly/abc",
                                      "~/src" };
  for (gsize i = 0; i < G_N_ELEMENTS (kept); i++) {
    g_autofree char *text = g_strdup_printf ("we talked about %s and then we left", kept[i]);
    g_autofree char *output = punctuate (text, defaults, NULL, FALSE);
    g_assert_nonnull (strstr (output, kept[i]));
  }
}

static void
capitals_give_what_lower_case_gives (void)
{
  g_autofree char *capitals = g_ascii_strup (SPEECH, -1);
  g_autofree char *expected = punctuate (SPEECH, defaults, NULL, FALSE);
  assert_gives (capitals, defaults, expected);
  assert_gives (expected, defaults, expected);
  assert_gives ("IN THE 1990s, WE LEFT", defaults, "In the 1990s, we left.");
}

static void
short_utterances_read_well_with_any_lookahead (void)
{
  RlxPunctuateOptions options = defaults;
  for (options.lookahead = 0; options.lookahead <= 6; options.lookahead++)
    assert_gives ("what time is it\n", options, "What time is it?\n");
  assert_gives ("i think i'll put the api on github", defaults,
                "I think I'll put the API on GitHub.");
  assert_gives ("is it you ? yes !", defaults, "Is it you ? Yes !");
  assert_gives ("what time is it\n... it is fine - really", defaults,
                "What time is it?\n... It is fine - really.");
  assert_gives (" \n", defaults, " \n");
}

static void
a_line_can_be_a_whole_utterance (void)
{
  RlxPunctuateOptions options = defaults;
  assert_gives ("i want to\ngo home\n", options, "I want to\ngo home.\n");
  options.boundary = RLX_BOUNDARY_LINE;
  assert_gives ("turn it off\n\nwhere are you\n", options, "Turn it off.\n\nWhere are you?\n");
  assert_gives ("how are you\n... i am fine\n?", options, "How are you?\n... I am fine.\n?");
  options.unit = RLX_UNIT_SENTENCE;
  assert_gives ("[music]\nthank you", options, "[music]\nThank you.\n");
}

static void
units_get_their_separators (void)
{
  RlxPunctuateOptions options = defaults;
  options.unit = RLX_UNIT_WORD;
  assert_gives ("thank\nyou", options, "Thank you. ");
  options.separator = RLX_SEPARATOR_NEWLINE;
  assert_gives ("thank you", options, "Thank\nyou.\n");
  options.separator = RLX_SEPARATOR_AUTO;
  options.unit = RLX_UNIT_ROLLUP;
  assert_gives ("thank you", options, "Thank\nThank you.\n");
  options.unit = RLX_UNIT_SENTENCE;
  assert_gives ("is it\nyou ? i am here", options, "Is it you?\nI am here.\n");
}

static void
a_long_sentence_is_cut_where_it_reads_best (void)
{
  RlxPunctuateOptions options = defaults;
  options.unit = RLX_UNIT_SENTENCE;
  options.max_chars = 42;
  assert_gives ("When we came to the old station, the last of the trains had gone.", options,
                "When we came to the old station,\nthe last of the trains had gone.\n");

  g_autoptr (GRand) random = g_rand_new_with_seed (3);
  g_autofree char *text = random_text (random, 500);
  g_autofree char *output = punctuate (text, options, random, TRUE);
  g_auto (GStrv) lines = g_strsplit (output, "\n", -1);
  for (char **line = lines; *line; line++)
    g_assert_cmpint (g_utf8_strlen (*line, -1), <=, 42);
}

static void
spellings_win_over_the_model (void)
{
  g_autofree char *path = NULL;
  g_close (g_file_open_tmp (NULL, &path, NULL), NULL);
  g_file_set_contents (path, "# The\nrlx, GStreamer\n\n  Blue Heron Labs \nC++\nlondon\n", -1,
                       NULL);
  g_autoptr (RlxPunctuator) punctuator = rlx_punctuator_new (model, NULL, NULL);
  g_assert_true (rlx_punctuator_set_spellings (punctuator, path, NULL));
  g_unlink (path);

  rlx_punctuator_push (
      punctuator,
      "rlx is gstreamer's friend in london at blue heron labs with c++ and the sky is blue", NULL);
  g_autofree char *text = finish (punctuator, g_string_new (NULL));
  g_autoptr (GString) output = g_string_new (text);
  g_string_replace (output, ",", "", 0);
  g_assert_cmpstr (
      output->str, ==,
      "rlx is GStreamer's friend in london at Blue Heron Labs with C++ and the sky is blue.");
}

static void
move_to_another (RlxPunctuator **punctuator, const RlxPunctuateOptions *options)
{
  g_autoptr (GBytes) state = rlx_punctuator_save (*punctuator, NULL, NULL);
  rlx_punctuator_free (*punctuator);
  *punctuator = rlx_punctuator_new (model, options, NULL);
  g_assert_true (rlx_punctuator_load (*punctuator, NULL, state, NULL));
}

static void
a_stream_saved_anywhere_goes_on_as_if_unbroken (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (4);
  for (guint round = 0; round < 8; round++) {
    RlxPunctuateOptions options = defaults;
    options.unit = RLX_UNIT_BUFFER + round % 4;
    g_autofree char *text = random_text (random, 60);
    g_autofree char *expected = punctuate (text, options, NULL, FALSE);

    g_autoptr (RlxPunctuator) punctuator = rlx_punctuator_new (model, &options, NULL);
    GString *output = g_string_new (NULL);
    for (glong at = 0, length = g_utf8_strlen (text, -1); at < length; at += 17) {
      g_autofree char *cut = g_utf8_substring (text, at, MIN (at + 17, length));
      rlx_punctuator_push (punctuator, cut, NULL);
      if (g_rand_boolean (random))
        collect (punctuator, output);
      move_to_another (&punctuator, &options);
    }
    g_autofree char *resumed = finish (punctuator, output);
    g_assert_cmpstr (resumed, ==, expected);
  }
}

static void
a_state_saved_for_another_unit_loses_no_word (void)
{
  RlxPunctuateOptions options = defaults;
  options.unit = RLX_UNIT_SENTENCE;
  g_autoptr (RlxPunctuator) punctuator = rlx_punctuator_new (model, &options, NULL);
  rlx_punctuator_push (punctuator, "i moved the captions to a small bo", NULL);
  move_to_another (&punctuator, &defaults);
  rlx_punctuator_push (punctuator, "ard", NULL);
  g_autofree char *output = finish (punctuator, g_string_new (NULL));
  g_assert_cmpstr (output, ==, "I moved the captions to a small board.");
}

static void
a_cancelled_step_loses_no_word (void)
{
  g_autoptr (RlxPunctuator) punctuator = rlx_punctuator_new (model, NULL, NULL);
  rlx_stream_set_cancelled (rlx_punctuator_get_stream (punctuator), TRUE);
  g_assert_false (rlx_punctuator_push (punctuator, "what time is it", NULL));
  move_to_another (&punctuator, NULL);
  g_autofree char *output = finish (punctuator, g_string_new (NULL));
  g_assert_cmpstr (output, ==, "What time is it?");
}

static void
the_first_releases_state_picks_its_model (void)
{
  g_autoptr (RlxPunctuator) punctuator = rlx_punctuator_new (model, NULL, NULL);
  g_autoptr (GBytes) state = read_first_state ();
  g_assert_true (rlx_punctuator_load (punctuator, NULL, state, NULL));
  g_assert_true (rlx_punctuator_push (punctuator, "ck great let's get started", NULL));
  g_autofree char *output = finish (punctuator, g_string_new (NULL));
  g_assert_cmpstr (output, ==, "hear me at the back? Great. Let's get started.");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  model = rlx_model_open (RLX_DEFAULT_PUNCTUATION_MODEL,
                          &(RlxOptions){ .device = "cpu", .threads = 1 }, NULL);
  ADD_TEST (any_text_in_any_cuts_keeps_its_words_and_marks);
  ADD_TEST (stalls_at_any_place_damage_no_word);
  ADD_TEST (what_is_not_plain_speech_comes_through);
  ADD_TEST (capitals_give_what_lower_case_gives);
  ADD_TEST (short_utterances_read_well_with_any_lookahead);
  ADD_TEST (a_line_can_be_a_whole_utterance);
  ADD_TEST (units_get_their_separators);
  ADD_TEST (a_long_sentence_is_cut_where_it_reads_best);
  ADD_TEST (spellings_win_over_the_model);
  ADD_TEST (a_stream_saved_anywhere_goes_on_as_if_unbroken);
  ADD_TEST (a_state_saved_for_another_unit_loses_no_word);
  ADD_TEST (a_cancelled_step_loses_no_word);
  ADD_TEST (the_first_releases_state_picks_its_model);
  int status = g_test_run ();
  rlx_model_unref (model);
  return status;
}
