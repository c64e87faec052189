/* How JSON may come to a word parser, and what it does with faults. */
#include <locale.h>

#include "support/word-parser.h"

#define TIMED(text, start, end)                                                                    \
  "{'result': [{'word': '" text "', 'start': " #start ", 'end': " #end "}], 'text': '" text "'}"
#define SEGMENT(text, start, end) "{'start': " #start ", 'end': " #end ", 'text': ' " text "'}"

static void
objects_may_be_lines_or_items_or_follow_each_other (void)
{
  assert_file ("{'text': 'a'}\r\n\r\n{'text': 'b'}\r\n", "a | b |");
  assert_file ("[\n{'text': 'a'} ,\n {'text': 'b'}\n]\n[]\n[{'text': 'c'}]", "a | b | c |");
  assert_file ("{'text':'}{\\'[\\\\'}{'text':'\\u00e9\\tb\\u0001'}", "}{\"[\\ | é b |");
  assert_file ("{'segments': [\n" SEGMENT ("a", 0, 1) ",\n" SEGMENT ("b", 1, 2) "\n]}", "a b |");
  assert_file (" \n", "");
}

static void
any_charset_with_a_mark_or_a_name (void)
{
  static const char *const charsets[] = { "UTF-8", "UTF-16LE", "UTF-16BE", "ISO-8859-2" };
  for (gsize i = 0; i < G_N_ELEMENTS (charsets); i++) {
    gsize length = 0;
    gboolean has_mark = g_str_has_prefix (charsets[i], "UTF");
    const char *json = has_mark ? "\xef\xbb\xbf{\"text\": \"Łódź\"}" : "{\"text\": \"Łódź\"}";
    g_autofree char *bytes = g_convert (json, -1, charsets[i], "UTF-8", NULL, &length, NULL);
    g_autoptr (Parser) parser = parser_new (RLX_SOURCE_FILE);
    g_object_set (parser->job, "encoding", has_mark ? NULL : charsets[i], NULL);
    for (gsize at = 0; at < length; at++)
      parser_push_bytes (parser, bytes + at, 1);
    parser_step (parser, NULL, "Łódź |");
  }
  assert_parses (RLX_SOURCE_FILE, "{'text': '\xe9t\xe9 d\xe9j\xe0'}", "été déjà |", 1);
}

static void
numbers_are_read_alike_in_any_locale (void)
{
  /* The second has a decimal sign of two bytes. */
  static const char *const locales[] = { "de_DE.UTF-8", "ps_AF" };
  for (gsize i = 0; i < G_N_ELEMENTS (locales); i++) {
    if (!setlocale (LC_ALL, locales[i]))
      g_test_skip ("a locale is not installed");
    assert_file (TIMED ("a", 2.5e-1, '1.75'), "a@250-1750 |");
  }
  setlocale (LC_ALL, "C");
}

static void
times_never_go_backwards (void)
{
  assert_file (TIMED ("a", 4, 6) TIMED ("b", 5, 5.5) TIMED ("c", 7, 3) TIMED ("d", 8, 1e300),
               "a@4000-6000 | b@6000-6000 | c@7000-7000 | d@8000-8000 |");
  assert_file ("{'result': [{'word': 'a', 'start': 0, 'end': 9}, {'word': 'b', 'start': 1, 'end': "
               "2}]}",
               "a@0-1000 b@1000-2000 |");
}

static void
a_recogniser_that_starts_again_goes_on_from_the_last_word (void)
{
  assert_file (TIMED ("a", 9, 10) TIMED ("b", 1, 2) TIMED ("c", 3, 4),
               "a@9000-10000 | b@11000-12000 | c@13000-14000 |");
  assert_file ("{'segments': [" SEGMENT ("a", 0, 2) "]}{'segments': [" SEGMENT ("a", 0, 2) "]}",
               "a@0-2000 | a@2000-4000 |");
}

static void
a_final_result_that_comes_twice_counts_once (void)
{
  assert_file (TIMED ("a", 1, 2) TIMED ("a", 1, 2) TIMED ("a", 2, 3),
               "a@1000-2000 | a@2000-3000 |");
}

static void
a_fault_in_a_file_is_an_error_after_the_words_before_it (void)
{
  assert_file ("{'text': 'a'}\n{'text': 'b", "a | !the JSON is cut off at line 2, *");
  assert_file ("{'text': 'a'}\n{\n'text':\n b}\n{'text': 'c'}", "a | !*malformed at line 3, *");
  assert_file ("{'text': 'a'}\n{'level': 3}", "a | !*line 2*Vosk*");
  assert_file ("[{'text': 'a'},", "a | !*array is not closed");
}

static void
a_broken_recording_gives_the_words_before_the_fault (void)
{
  for (RlxSource source = RLX_SOURCE_FILE; source <= RLX_SOURCE_PIPE; source++) {
    assert_parses (source, "{'segments': [" SEGMENT ("a", 0.5, 1) ",\n{'start': 1, 'text': ' b",
                   "a@500-1000 | !*cut off at line 2*", 0);
    assert_parses (
        source,
        "{'segments': [" SEGMENT ("a", 0.5, 1) ",\n{'start': x},\n " SEGMENT ("c", 2, 3) "]}",
        "a@500-1000 | !*malformed at line 2*", source == RLX_SOURCE_PIPE);
  }
}

static void
a_pipe_survives_a_bad_line_with_a_warning (void)
{
  static const char *const lines[] = {
    "LOG (VoskAPI:ReadDataFiles():model.cc:213) Decoding params",
    "[INFO] ready",
    "{'level': 3}",
    "{'text': oops}",
    "{'text': 'a]}",
    "{'text': ",
    "{'result': [",
    "{'result': [{'word': 'x', 'start': 1, 'end': 2}, ",
    "{\n  'result' : [{\n      'conf' : 1.0",
    "d'}], 'text': 'the end of a line'}",
    "one\ntwo\n{three\n",
  };
  for (gsize i = 0; i < G_N_ELEMENTS (lines); i++) {
    g_autofree char *one = g_strconcat ("{'text': 'a'}\n", lines[i], "\n{'text': 'b'}\n", NULL);
    g_autofree char *two = g_strconcat (one, "{\n  'text' : 'c'\n}\n", NULL);
    assert_parses (RLX_SOURCE_PIPE, one, "a | b |", 1);
    assert_parses (RLX_SOURCE_LIVE, two, "a | b | c |", 1);
  }
  assert_parses (RLX_SOURCE_PIPE, "Listening...\n{'text': 'a'}\nDone\n", "a |", 2);
  assert_parses (RLX_SOURCE_PIPE, "{'text':'a'}{'text':'b{'text':'c'}{'text':'d'}", "a | d |", 1);
}

static void
a_pipe_that_gives_no_result_fails (void)
{
  assert_parses (RLX_SOURCE_PIPE, "{'level': 3}\n{'text': 'a'}", "!*Vosk*", 0);
  assert_parses (RLX_SOURCE_PIPE, "just some words\n", "!*Vosk*", 1);
  assert_parses (RLX_SOURCE_PIPE, "[{'text': 'a'}, oops, {'text': 'b'}]", "a | !*line 1*", 0);

  g_autoptr (Parser) parser = parser_new (RLX_SOURCE_LIVE);
  g_autofree char *noise = g_strnfill (600000, 'y');
  parser_step (parser, "{'text': 'a'}", "a |");
  parser_step (parser, noise, "");
  parser_step (parser, noise, "!*Vosk*");
}

static void
assert_refused (const char *opening, const char *part, guint mebibytes, const char *closing,
                const char *expected)
{
  g_autoptr (Parser) parser = parser_new (RLX_SOURCE_PIPE);
  g_autoptr (GString) block = g_string_new (NULL);
  while (block->len < 1 << 20)
    g_string_append (block, part);
  parser_push (parser, opening, G_MAXSIZE);
  while (mebibytes--)
    parser_push (parser, block->str, G_MAXSIZE);
  parser_step (parser, closing, expected);
}

static void
input_past_a_limit_is_refused_before_it_ends (void)
{
  assert_refused ("{'a': ", "[", 1, "", "!*limit of 64 levels");
  assert_refused ("{'a': [", "1,", 4, "", "!*limit of 2000000 values*");
  assert_refused ("{'a': '", "a", 64, "", "!*limit of 64 MiB*");
  assert_refused ("{'text': '", "a ", 1, "'}", "!*limit of 500000 words*");
  assert_refused ("{'language': 'en', 'text': '", "a", 9, "'}", "!*8 MiB in one text*");
}

static void
a_break_keeps_half_an_object_and_a_flush_drops_it (void)
{
  g_autoptr (Parser) parser = parser_new (RLX_SOURCE_FILE);
  parser_step (parser, "{'partial': 'a b'} {'text': 'a b", "");
  g_assert_true (rlx_job_finish (parser->job, TRUE, NULL));
  parser_step (parser, " c'} {'partial': 'd'} {'te", "a b c |");
  rlx_job_flush (parser->job);
  parser_step (parser, "{'text': 'e'}", "e |");
  parser_step (parser, NULL, "");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (objects_may_be_lines_or_items_or_follow_each_other);
  ADD_TEST (any_charset_with_a_mark_or_a_name);
  ADD_TEST (numbers_are_read_alike_in_any_locale);
  ADD_TEST (times_never_go_backwards);
  ADD_TEST (a_recogniser_that_starts_again_goes_on_from_the_last_word);
  ADD_TEST (a_final_result_that_comes_twice_counts_once);
  ADD_TEST (a_fault_in_a_file_is_an_error_after_the_words_before_it);
  ADD_TEST (a_broken_recording_gives_the_words_before_the_fault);
  ADD_TEST (a_pipe_survives_a_bad_line_with_a_warning);
  ADD_TEST (a_pipe_that_gives_no_result_fails);
  ADD_TEST (input_past_a_limit_is_refused_before_it_ends);
  ADD_TEST (a_break_keeps_half_an_object_and_a_flush_drops_it);
  return g_test_run ();
}
