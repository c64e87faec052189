#include <string.h>

#include "rlx.h"
#include "support/testing.h"

static char *
decode_in_cuts (const char *bytes, gsize size, GRand *random, GError **error)
{
  g_autoptr (RlxDecoder) decoder = rlx_decoder_new ();
  GString *text = g_string_new (NULL);
  gboolean decoded = TRUE;
  for (gsize done = 0, cut = 0; decoded && done < size; done += cut) {
    cut = g_rand_int_range (random, 0, 6);
    cut = MIN (cut, size - done);
    decoded = rlx_decoder_push (decoder, (const guint8 *) bytes + done, cut, text, error);
  }
  if (decoded)
    rlx_decoder_finish (decoder, text, error);
  return g_string_free (text, FALSE);
}

static void
any_encoding_line_end_and_cut_gives_the_same_text (void)
{
  static const char *const western[] = { "word ", "é ",  "it’s ",       "€5 ", "ñu ",
                                         "“a” ",  "x\n", "été\u00a0» ", "\t" };
  static const char *const others[] = { "日本語", "🙂", "Ж", "\U0010ffff" };
  static const char *const line_ends[] = { "\n", "\r\n", "\r" };
  static const struct {
    const char *name, *mark;
  } encodings[] = {
    { "UTF-8", "" },          { "UTF-8", "\ufeff" },  { "UTF-16LE", "\ufeff" },
    { "UTF-16BE", "\ufeff" }, { "WINDOWS-1252", "" },
  };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  for (guint round = 0; round < 2000; round++) {
    guint kind = round % G_N_ELEMENTS (encodings);
    g_autoptr (GString) clean = g_string_new (NULL);
    for (int count = g_rand_int_range (random, 0, 20); count > 0; count--)
      g_string_append (clean, kind < 4 && g_rand_boolean (random) ? PICK (random, others)
                                                                  : PICK (random, western));

    g_autoptr (GString) saved = g_string_append (g_string_new (encodings[kind].mark), clean->str);
    g_string_replace (saved, "\n", PICK (random, line_ends), 0);
    gsize size = 0;
    g_autofree char *bytes =
        g_convert (saved->str, -1, encodings[kind].name, "UTF-8", NULL, &size, NULL);
    g_autoptr (GError) error = NULL;
    g_autofree char *text = decode_in_cuts (bytes, size, random, &error);
    g_assert_no_error (error);
    g_assert_cmpstr (text, ==, clean->str);
  }
}

static void
random_bytes_give_utf8_or_an_error (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  for (guint round = 0; round < 5000; round++) {
    guint32 words[3] = { g_rand_int (random), g_rand_int (random), g_rand_int (random) };
    if (round % 2)
      words[0] = words[0] << 16 | 0xfeff;
    g_autofree char *text =
        decode_in_cuts ((const char *) words, round % sizeof words, random, NULL);
    g_autofree char *again =
        decode_in_cuts ((const char *) words, round % sizeof words, random, NULL);
    g_assert_true (g_utf8_validate (text, -1, NULL));
    g_assert_cmpstr (text, ==, again);
  }
}

static void
binary_data_is_an_error_that_says_where (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (3);
  g_autoptr (GError) error = NULL;
  g_autofree char *text = decode_in_cuts ("RIFF\0\0", 6, random, &error);
  g_assert_error (error, RLX_ERROR, RLX_ERROR_INPUT);
  g_assert_nonnull (strstr (error->message, "binary"));
  g_assert_nonnull (strstr (error->message, "at byte 4"));
  g_assert_cmpstr (text, ==, "RIFF");
}

static void
assert_decodes (const char *bytes, gsize size, const char *expected)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (4);
  for (guint round = 0; round < 20; round++) {
    g_autoptr (GError) error = NULL;
    g_autofree char *text = decode_in_cuts (bytes, size, random, &error);
    g_assert_no_error (error);
    g_assert_cmpstr (text, ==, expected);
  }
}

#define ASSERT_DECODES(bytes, expected) assert_decodes (bytes, sizeof (bytes) - 1, expected)

static void
a_cut_character_affects_nothing_after_it (void)
{
  ASSERT_DECODES ("5 \xe2\x82\nпривет лёд", "5 â‚\nпривет лёд");
  ASSERT_DECODES ("\xd0日本語 cœur złoty it’s", "Ð日本語 cœur złoty it’s");
  ASSERT_DECODES ("\xff\xfe\x3d\xd8o\0k\0", "\ufffdok");
}

static void
a_stray_control_code_is_dropped (void)
{
  ASSERT_DECODES ("how \1 are y\2ou\n", "how  are you\n");
  ASSERT_DECODES ("a string's end\0", "a string's end");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (any_encoding_line_end_and_cut_gives_the_same_text);
  ADD_TEST (random_bytes_give_utf8_or_an_error);
  ADD_TEST (binary_data_is_an_error_that_says_where);
  ADD_TEST (a_cut_character_affects_nothing_after_it);
  ADD_TEST (a_stray_control_code_is_dropped);
  return g_test_run ();
}
