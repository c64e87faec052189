/* Results that no model can be relied on to give. */
#include "../../tools/command/subtitles/words.h"
#include "support/testing.h"

static void
assert_merges (const char *text, const char *restored, const char *expected)
{
  g_autofree char *merged = rlx_cue_merge (text, restored);
  g_assert_cmpstr (merged, ==, expected);
}

static void
the_words_have_their_lines_and_no_markup (void)
{
  g_autofree char *words = rlx_cue_words (
      " \n{\\an8}<i>\ntom &amp; j<b>err</b>y \n</i>\n<v A>a < b<v B>c<br>d\\Ne&nbsp;f\n </c>");
  g_assert_cmpstr (words, ==, "tom & jerry\na < b c\nd\ne\u00a0f");
}

static void
marks_go_inside_the_tags (void)
{
  assert_merges ("<i><b>yes</b></i> <u>no</u> ", "Yes, no.", "<i><b>Yes,</b></i> <u>no.</u> ");
  assert_merges ("dime <i>qué es</i>", "Dime, ¿qué es?", "Dime, <i>¿qué es?</i>");
  assert_merges ("<i>¿qué es</i>", "¿Qué es?", "<i>¿Qué es?</i>");
  assert_merges ("<i>ça va</i>\noui", "Ça va\u202f?\nOui.", "<i>Ça va\u202f?</i>\nOui.");
  assert_merges ("ça\u202fva", "Ça\u202f?\u202fVa", "Ça\u202f?\u202fVa");
  assert_merges ("<i>ça va</i>\u202f?", "Ça va\u202f?", "<i>Ça va</i>\u202f?");
}

static void
the_cues_own_marks_stay_where_they_are (void)
{
  assert_merges ("<i>yes</i>. no  .", "Yes. No  .", "<i>Yes</i>. No  .");
  assert_merges ("well ...so", "Well. ...So.", "Well. ...So.");
}

static void
a_lone_mark_may_be_dropped_unless_it_is_its_line (void)
{
  assert_merges ("<i>,</i> so", " So.", "<i></i> So.");
  assert_merges ("yes ! no", "Yes.  No.", "Yes.  No.");
  assert_merges ("yes\n.\nno", "Yes.\n\nNo.", "Yes.\n.\nNo.");
}

static void
a_repeated_line_keeps_its_own_spaces (void)
{
  assert_merges ("yes  it<c> is</c>\nso", "Yes, it is.\nSo", "Yes,  it<c> is.</c>\nSo");
}

static void
a_letter_may_change_its_length (void)
{
  assert_merges ("<i>ⱥ</i>b", "ȺB", "<i>Ⱥ</i>B");
}

static void
other_words_are_refused (void)
{
  assert_merges ("one two", "One too.", NULL);
  assert_merges ("one two", "One.", NULL);
  assert_merges ("one", "One two.", NULL);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (the_words_have_their_lines_and_no_markup);
  ADD_TEST (marks_go_inside_the_tags);
  ADD_TEST (the_cues_own_marks_stay_where_they_are);
  ADD_TEST (a_lone_mark_may_be_dropped_unless_it_is_its_line);
  ADD_TEST (a_repeated_line_keeps_its_own_spaces);
  ADD_TEST (a_letter_may_change_its_length);
  ADD_TEST (other_words_are_refused);
  return g_test_run ();
}
