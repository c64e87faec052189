#include "text/terms.h"

#include <glib/gstdio.h>
#include <string.h>

#include "support/testing.h"
#include "text/spellings.h"

static RlxTerms *
read_terms (RlxTermsKind kind, const char *text)
{
  g_autofree char *path = NULL;
  g_autoptr (GError) error = NULL;
  g_close (g_file_open_tmp (NULL, &path, NULL), NULL);
  g_file_set_contents_full (path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
  RlxTerms *terms = rlx_terms_read (path, kind, NULL, &error);
  g_unlink (path);
  g_assert_no_error (error);
  return terms;
}

typedef struct {
  GStrv texts;
  RlxWord words[16];
  const RlxWord *pointers[16];
  guint count;
} Words;

static void
split (const char *text, Words *words)
{
  words->texts = g_strsplit (text, " ", G_N_ELEMENTS (words->words));
  for (words->count = 0; words->texts[words->count]; words->count++) {
    rlx_word_init (&words->words[words->count], words->texts[words->count]);
    words->pointers[words->count] = &words->words[words->count];
  }
}

static RlxTermMatch
match (const RlxTerms *terms, const char *text)
{
  Words words;
  split (text, &words);
  RlxTermMatch found = rlx_terms_match (terms, words.pointers, words.count);
  g_strfreev (words.texts);
  return found;
}

/* The text with its opening term's own bytes as "<written>", which checks every offset. */
static void
assert_marks (const RlxTerms *terms, const char *text, const char *expected)
{
  Words words;
  split (text, &words);
  RlxTermMatch found = rlx_terms_match (terms, words.pointers, words.count);
  g_autoptr (GString) marked = g_string_new (found.count ? NULL : text);
  if (found.count) {
    const RlxWord *first = &words.words[0], *last = &words.words[found.count - 1];
    g_string_printf (marked, "%.*s<%s>%s", (int) (first->core_start - found.signs_before),
                     first->text, found.written,
                     last->text + last->core_end - found.ending + found.signs_after);
    for (guint i = found.count; i < words.count; i++)
      g_string_append_printf (marked, " %s", words.texts[i]);
  }
  g_assert_cmpstr (marked->str, ==, expected ? expected : text);
  g_strfreev (words.texts);
}

static void
no_terms_or_no_words_match_nothing (void)
{
  g_autoptr (RlxTerms) terms = read_terms (RLX_TERMS_MASK, "darn it");
  g_assert_cmpuint (match (NULL, "darn it").count, ==, 0);
  g_assert_false (match (NULL, "darn").may_grow);
  g_assert_cmpuint (match (terms, "").count, ==, 0);
  g_assert_false (match (terms, "").may_grow);
  assert_marks (terms, "darn [music] it", NULL);
}

static void
the_longest_term_wins_and_says_whether_it_may_grow (void)
{
  g_autoptr (RlxTerms) terms =
      read_terms (RLX_TERMS_REPLACEMENTS,
                  "new york,NY\nnew york stock exchange,NYSE\nyou know,\nnew york,N.Y.");
  assert_marks (terms, "new york stock exchange opens", "<NYSE> opens");
  assert_marks (terms, "new york stock prices", "<N.Y.> stock prices");
  assert_marks (terms, "new york's stock exchange", "<N.Y.>'s stock exchange");
  assert_marks (terms, "you know, it is", "<>, it is");
  assert_marks (terms, "in new york", NULL);
  const char *growing[] = { "new", "New York", "new york stock" };
  const char *complete[] = { "york", "new york's", "new york is", "new york stock exchange" };
  for (gsize i = 0; i < G_N_ELEMENTS (growing); i++)
    g_assert_true (match (terms, growing[i]).may_grow);
  for (gsize i = 0; i < G_N_ELEMENTS (complete); i++)
    g_assert_false (match (terms, complete[i]).may_grow);
}

static void
a_mask_takes_whole_words (void)
{
  g_autoptr (RlxTerms) terms = read_terms (RLX_TERMS_MASK, "ass\n$hit\nf***\nson of a gun");
  const char *others[] = {
    "class", "assume", "asses", "ass-backwards", "ass'll", "hit", "f", "son"
  };
  for (gsize i = 0; i < G_N_ELEMENTS (others); i++)
    assert_marks (terms, others[i], NULL);
  assert_marks (terms, "\"ASS!\"", "\"<ass>!\"");
  assert_marks (terms, "ass’S", "<ass>’S");
  assert_marks (terms, "*ass*", "*<ass>*");
  assert_marks (terms, "$hit.", "<$hit>.");
  assert_marks (terms, "f***", "<f***>");
  assert_marks (terms, "Son of a gun's", "<son of a gun>'s");
}

static void
a_replacement_needs_the_same_signs (void)
{
  g_autoptr (RlxTerms) terms =
      read_terms (RLX_TERMS_REPLACEMENTS, "c++,cpp\n50%,half\n$5,a fiver\n5 €,fünf\n7,seven\n"
                                          ".net,dotnet\n-1,minus one\n£1 or 2%,fee\nand,&");
  assert_marks (terms, "(C++),", "(<cpp>),");
  assert_marks (terms, "c++'s", "<cpp>'s");
  assert_marks (terms, "50%.", "<half>.");
  assert_marks (terms, "\"$5", "\"<a fiver>");
  assert_marks (terms, ".NET", "<dotnet>");
  assert_marks (terms, "-1", "<minus one>");
  assert_marks (terms, "£1 or 2%!", "<fee>!");
  assert_marks (terms, "...and", "...<&>");
  const char *others[] = { "c", "c#", "c+", "50", "$50", "5", "£5", "$7", "7%", "-7", "net", "1" };
  for (gsize i = 0; i < G_N_ELEMENTS (others); i++)
    assert_marks (terms, others[i], NULL);
}

static void
case_apostrophes_and_normal_forms_make_no_difference (void)
{
  g_autoptr (RlxTerms) terms = read_terms (
      RLX_TERMS_REPLACEMENTS, "café,1\nzoe\u0308,2\no’clock,3\nοδός,4\n한글,5\nmaße,6\nsık,7");
  assert_marks (terms, "CAFE\u0301’s", "<1>’s");
  assert_marks (terms, "ZOË`s", "<2>`s");
  assert_marks (terms, "O'Clock", "<3>");
  assert_marks (terms, "oʼclock", "<3>");
  assert_marks (terms, "ΟΔΌΣ", "<4>");
  assert_marks (terms, "\u1112\u1161\u11ab\u1100\u1173\u11af", "<5>");
  assert_marks (terms, "cafe", NULL);
  assert_marks (terms, "masse", NULL);
  assert_marks (terms, "sik", NULL);
}

static void
a_spelling_also_matches_before_a_hyphen_and_with_any_signs (void)
{
  g_autoptr (RlxTerms) terms =
      read_terms (RLX_TERMS_SPELLINGS, "\"GitHub\"\nC++\n.NET\nWi-Fi\nWI\nRock & Roll");
  assert_marks (terms, "github-based", "<GitHub>-based");
  assert_marks (terms, "@github's", "@<GitHub>'s");
  assert_marks (terms, "wi-fi-only", "<Wi-Fi>-only");
  assert_marks (terms, "c++.", "<C++>.");
  assert_marks (terms, "rock roll", "<Rock & Roll>");
  assert_marks (terms, "c", NULL);
  assert_marks (terms, "net", NULL);
}

static void
a_spelling_lends_its_case_in_either_normal_form (void)
{
  const char *forms[][2] = { { "the caféone", "The CaféOne" },
                             { "the cafe\u0301one", "The Cafe\u0301One" } };
  for (gsize i = 0; i < 4; i++) {
    g_autoptr (RlxTerms) terms = read_terms (RLX_TERMS_SPELLINGS, forms[i / 2][1]);
    g_autoptr (GString) text = g_string_new (NULL);
    const char *spelled[2];
    Words words;
    split (forms[i % 2][0], &words);
    g_assert_cmpuint (rlx_spellings_match (terms, words.pointers, 2, spelled), ==, 2);
    rlx_word_write (&words.words[0], &(RlxCasing){ .spelling = spelled[0] }, text);
    g_string_append_c (text, ' ');
    rlx_word_write (&words.words[1], &(RlxCasing){ .spelling = spelled[1] }, text);
    g_assert_cmpstr (text->str, ==, forms[i % 2][1]);
    g_strfreev (words.texts);
  }
}

static char *
random_phrase (GRand *random, int most_words)
{
  static const char *const words[] = { "a ", "b ", "c++ " };
  GString *phrase = g_string_new (NULL);
  for (int count = g_rand_int_range (random, 1, most_words + 1); count; count--)
    g_string_append (phrase, PICK (random, words));
  return g_string_free (phrase, FALSE);
}

static void
the_trie_agrees_with_a_search_of_every_term (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  for (int round = 0; round < 50; round++) {
    g_autoptr (GPtrArray) phrases = g_ptr_array_new_with_free_func (g_free);
    g_autoptr (GString) table = g_string_new (NULL);
    for (int i = 0; i < 12; i++) {
      g_ptr_array_add (phrases, random_phrase (random, 4));
      g_string_append_printf (table, "%s,%s\n", (char *) phrases->pdata[i],
                              (char *) phrases->pdata[i]);
    }
    g_autoptr (RlxTerms) terms = read_terms (RLX_TERMS_REPLACEMENTS, table->str);
    for (int i = 0; i < 40; i++) {
      g_autofree char *text = random_phrase (random, 5);
      gsize longest = 0;
      gboolean may_grow = FALSE;
      for (guint j = 0; j < phrases->len; j++) {
        const char *phrase = phrases->pdata[j];
        longest = g_str_has_prefix (text, phrase) ? MAX (longest, strlen (phrase)) : longest;
        may_grow |= g_str_has_prefix (phrase, text) && !g_str_equal (phrase, text);
      }
      RlxTermMatch found = match (terms, g_strchomp (text));
      g_assert_cmpuint (found.count ? strlen (found.written) + 1 : 0, ==, longest);
      g_assert_cmpint (found.may_grow, ==, may_grow);
    }
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (no_terms_or_no_words_match_nothing);
  ADD_TEST (the_longest_term_wins_and_says_whether_it_may_grow);
  ADD_TEST (a_mask_takes_whole_words);
  ADD_TEST (a_replacement_needs_the_same_signs);
  ADD_TEST (case_apostrophes_and_normal_forms_make_no_difference);
  ADD_TEST (a_spelling_also_matches_before_a_hyphen_and_with_any_signs);
  ADD_TEST (a_spelling_lends_its_case_in_either_normal_form);
  ADD_TEST (the_trie_agrees_with_a_search_of_every_term);
  return g_test_run ();
}
