/* The input is a byte of options, and then a user's text: as a stream, as markup, and as each kind
 * of table. The jobs that take it must give back each of its letters and digits. */
#include <string.h>

#include "fuzz.h"
#include "text/terms.h"

static RlxModel *tagger;

void
fuzz_start (void)
{
  tagger = fuzz_open_model ("tagger");
}

static char *
decode (const guint8 *data, gsize size, gsize cut)
{
  g_autoptr (RlxDecoder) decoder = rlx_decoder_new ();
  GString *text = g_string_new (NULL);
  GError *error = NULL;
  gboolean is_text = TRUE;
  for (gsize at = 0; is_text && at < size; at += cut)
    is_text = rlx_decoder_push (decoder, data + at, MIN (cut, size - at), text, &error);
  fuzz_succeeded (is_text && rlx_decoder_finish (decoder, text, &error), &error);
  g_assert_true (g_utf8_validate_len (text->str, text->len, NULL));
  return g_string_free (text, FALSE);
}

static gsize
count_letters (const char *text)
{
  gsize count = 0;
  g_assert_true (g_utf8_validate (text, -1, NULL));
  for (; *text; text = g_utf8_next_char (text))
    count += g_unichar_isalnum (g_utf8_get_char (text));
  return count;
}

static void
segment (const char *text, guint choice)
{
  static const RlxSegmentOptions options[] = {
    { .unit = RLX_UNIT_AUTO }, { .unit = RLX_UNIT_SENTENCE }, { .window_words = 3 }, { .window = 9 }
  };
  g_autoptr (RlxSegmenter) segmenter = rlx_segmenter_new (&options[choice], NULL);
  g_assert_true (options[choice].window ? rlx_segmenter_push_unit (
                     segmenter, &(RlxText){ (char *) text, 0, 100000000, 0 }, NULL)
                                        : rlx_segmenter_push (segmenter, text, NULL));
  rlx_segmenter_finish (segmenter);
  gsize letters = 0;
  for (RlxText *part = NULL; (part = rlx_segmenter_pop (segmenter)); rlx_text_free (part))
    letters += count_letters (part->text);
  g_assert_cmpuint (letters, ==, count_letters (text));
}

static void
punctuate (const char *text, const char *spellings, RlxUnit unit, RlxBoundary boundary)
{
  RlxPunctuateOptions options = RLX_PUNCTUATE_DEFAULTS;
  options.unit = unit;
  options.boundary = boundary;
  GError *error = NULL;
  g_autoptr (RlxPunctuator) punctuator = rlx_punctuator_new (tagger, &options, NULL);
  fuzz_succeeded (rlx_punctuator_set_spellings (punctuator, spellings, &error), &error);
  g_assert_true (rlx_punctuator_push (punctuator, text, NULL));
  g_assert_true (rlx_punctuator_advance (punctuator, G_MAXUINT, G_MAXUINT, NULL));
  g_assert_true (rlx_punctuator_finish (punctuator, FALSE, NULL));
  gsize letters = 0;
  for (RlxText *part = NULL; (part = rlx_punctuator_pop (punctuator)); rlx_text_free (part))
    letters += count_letters (part->text);
  g_assert_cmpuint (letters, ==, count_letters (text));
}

static void
match_terms (const char *text, const char *path, RlxTermsKind kind)
{
  GError *error = NULL;
  g_autofree char *warning = NULL;
  g_autoptr (RlxTerms) terms = rlx_terms_read (path, kind, &warning, &error);
  fuzz_succeeded (terms != NULL, &error);
  g_auto (GStrv) texts = g_strsplit_set (text, " \t\n,;", -1);
  for (char **at = texts; *at; at++) {
    RlxWord word;
    rlx_word_init (&word, *at);
    RlxTermMatch match = rlx_terms_match (terms, (const RlxWord *[]){ &word }, 1);
    g_assert_cmpuint (match.signs_before, <=, word.core_start);
    g_assert_cmpuint (match.ending, <=, word.core_end - word.core_start);
    g_assert_true (
        g_utf8_validate (*at + word.core_end - match.ending + match.signs_after, -1, NULL));
  }
}

void
fuzz_one (const guint8 *data, gsize size)
{
  if (!size--)
    return;
  guint options = *data++;
  g_autofree char *text = decode (data, size, size);
  g_autofree char *from_parts = decode (data, size, 1 + (options & 3));
  g_assert_cmpstr (text, ==, from_parts);

  g_autofree char *stripped = rlx_strip_markup (text);
  g_assert_cmpuint (count_letters (stripped), <=, count_letters (text));

  GError *error = NULL;
  const char *path = fuzz_write ("text", data, size);
  g_autoptr (GPtrArray) examples = rlx_examples_read (path, &error);
  fuzz_succeeded (examples != NULL, &error);
  match_terms (text, path, RLX_TERMS_REPLACEMENTS);
  match_terms (text, path, RLX_TERMS_MASK);

  segment (stripped, options >> 2 & 3);
  punctuate (stripped, path, options >> 4 & 3, options >> 6 & 1);
}
