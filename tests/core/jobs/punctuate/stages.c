/* Properties of the punctuator's stages together, on random text. */
#include <glib/gstdio.h>
#include <string.h>

#include "rlx-job.h"
#include "support/testing.h"

#define MS G_GINT64_CONSTANT (1000000)
#define LINE_LENGTH 24

/* No rule has these, nor joins them to others. */
static const char *const plain_words[] = { "harbour", "lantern", "crossed", "meadow", "quietly",
                                           "violin",  "sailed",  "bright",  "kettle", "garden" };
static const char *const ruled_words[] = {
  "um",
  "uh",
  "the",
  "the the",
  "i i",
  "comma",
  "full stop",
  "new line",
  "new paragraph",
  "open quote",
  "close quote",
  "twenty five",
  "nine hundred and fifty dollars",
  "three point one four",
  "one",
  "hundred",
  "gee streamer",
  "gee",
  "you know",
  "darn",
  "son of a gun",
  "son of",
  "[music]",
  "uh,",
  "well,",
  "yes.",
  "🙂",
  "--",
};
static char *replacements, *mask;

typedef struct {
  RlxUnit unit;
  gboolean has_model, has_lines, keeps_markup;
} Setup;

static RlxJob *
start (Setup setup)
{
  RlxJob *job =
      g_object_new (rlx_punctuator_get_type (), "device", "cpu", "model", "punctuate-en-small",
                    "restore", setup.has_model ? 1 : 2, "unit", setup.unit, "numbers", TRUE,
                    "drop-fillers", TRUE, "spoken-marks", TRUE, "replacements", replacements,
                    "mask", mask, "line-length", setup.has_lines ? LINE_LENGTH : 0, "min-duration",
                    setup.has_lines ? 1000 : 0, "keep-markup", setup.keeps_markup, NULL);
  g_assert_true (rlx_job_start (job, NULL));
  rlx_job_describe_input (job, RLX_SOURCE_FILE,
                          setup.keeps_markup ? RLX_TEXT_MARKUP : RLX_TEXT_UTF8);
  return job;
}

static void
collect (RlxJob *job, GPtrArray *results)
{
  for (RlxResult *result = NULL; (result = rlx_job_pop (job, NULL));)
    g_ptr_array_add (results, result);
}

static void
move_to_new_job (RlxJob **job, Setup setup)
{
  g_autoptr (GBytes) state = rlx_job_save (*job, NULL);
  g_object_unref (*job);
  *job = start (setup);
  g_assert_true (rlx_job_load (*job, state, NULL));
}

static char *
random_text (GRand *random, guint count, const char *const *spaces)
{
  GString *text = g_string_new (NULL);
  for (guint i = 0; i < count; i++)
    g_string_append_printf (
        text, "%s%s",
        g_rand_boolean (random) ? PICK (random, plain_words) : PICK (random, ruled_words),
        spaces[g_rand_int_range (random, 0, (int) g_strv_length ((char **) spaces))]);
  return g_string_free (text, FALSE);
}

static const char *const any_spaces[] = { " ", " ", " ", " ", " ", " ", "  ", "\n", " \n\n", NULL };
static const char *const single_spaces[] = { " ", NULL };

typedef enum {
  WHOLE,
  CUT,
  CUT_AND_SAVED,
  STALLED
} Delivery;

static GPtrArray *
run_text (Setup setup, const char *text, Delivery delivery, GRand *random)
{
  g_autoptr (RlxJob) job = start (setup);
  GPtrArray *results = g_ptr_array_new_with_free_func ((GDestroyNotify) rlx_result_free);
  for (gint64 now = 0; *text;) {
    gsize length =
        delivery == WHOLE ? strlen (text) : strnlen (text, g_rand_int_range (random, 1, 20));
    g_assert_true (rlx_job_push_text (job, (const guint8 *) text, length, NULL));
    text += length;
    now += delivery == STALLED ? g_rand_int_range (random, 0, 2500) * MS : 0;
    g_assert_true (rlx_job_advance (job, now, now, NULL));
    collect (job, results);
    if (delivery == CUT_AND_SAVED)
      move_to_new_job (&job, setup);
  }
  g_assert_true (rlx_job_finish (job, FALSE, NULL));
  collect (job, results);
  return results;
}

/* The units follow each other in time, with some pauses. */
static GPtrArray *
run_units (Setup setup, char **units, gboolean saves, GRand *random)
{
  g_autoptr (RlxJob) job = start (setup);
  GPtrArray *results = g_ptr_array_new_with_free_func ((GDestroyNotify) rlx_result_free);
  gint64 now = 0;
  for (guint i = 0; units[i]; i++) {
    gint64 end = now + (gint64) (strlen (units[i]) + 1) * 60 * MS;
    g_assert_true (
        rlx_job_push_unit (job, (const guint8 *) units[i], strlen (units[i]), now, end, i, NULL));
    now = end + (g_rand_int_range (random, 0, 8) ? 0 : g_rand_int_range (random, 0, 4000) * MS);
    g_assert_true (rlx_job_advance (job, now, now, NULL));
    collect (job, results);
    if (saves && !g_rand_int_range (random, 0, 10))
      move_to_new_job (&job, setup);
  }
  g_assert_true (rlx_job_finish (job, FALSE, NULL));
  collect (job, results);
  return results;
}

static const RlxResult *
result_at (const GPtrArray *results, guint index)
{
  return results->pdata[index];
}

static char *
join (const GPtrArray *results, const char *separator)
{
  GString *text = g_string_new (NULL);
  for (guint i = 0; i < results->len; i++)
    g_string_append_printf (text, "%s%s", result_at (results, i)->text, separator);
  return g_string_free (text, FALSE);
}

static char *
keep_plain_words (const char *text)
{
  GString *kept = g_string_new (NULL);
  for (; *text; text++)
    for (gsize i = 0; i < G_N_ELEMENTS (plain_words); i++)
      if (!g_ascii_strncasecmp (text, plain_words[i], strlen (plain_words[i])))
        g_string_append_printf (kept, "%s ", plain_words[i]);
  return g_string_free (kept, FALSE);
}

static void
assert_same_plain_words (const char *input, const GPtrArray *results)
{
  g_autofree char *output = join (results, "");
  g_autofree char *given = keep_plain_words (input);
  g_autofree char *written = keep_plain_words (output);
  g_assert_cmpstr (written, ==, given);
}

static const RlxUnit whole_units[] = { RLX_UNIT_BUFFER, RLX_UNIT_WORD, RLX_UNIT_SENTENCE };

static void
no_word_is_lost_or_doubled_but_by_a_rule (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  for (guint round = 0; round < 60; round++) {
    Setup setup = { PICK (random, whole_units), round % 3 == 0, g_rand_boolean (random), FALSE };
    g_autofree char *text = random_text (random, 80, any_spaces);
    g_autoptr (GPtrArray) stalled = run_text (setup, text, STALLED, random);
    assert_same_plain_words (text, stalled);
    g_auto (GStrv) units = g_strsplit_set (text, round % 2 ? " \n" : "\n", -1);
    g_autoptr (GPtrArray) timed = run_units (setup, units, TRUE, random);
    assert_same_plain_words (text, timed);
  }
}

/* Without a model, whose sums depend a little on how many words it takes at once. */
static void
neither_cuts_nor_a_save_and_load_change_the_text (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  for (guint round = 0; round < 60; round++) {
    Setup setup = { PICK (random, whole_units), FALSE, g_rand_boolean (random), FALSE };
    g_autofree char *text = random_text (random, 60, any_spaces);
    g_autoptr (GPtrArray) whole = run_text (setup, text, WHOLE, random);
    g_autoptr (GPtrArray) cut = run_text (setup, text, round % 2 ? CUT : CUT_AND_SAVED, random);
    g_autofree char *expected = join (whole, "");
    g_autofree char *output = join (cut, "");
    g_assert_cmpstr (output, ==, expected);
  }
}

static void
assert_fit_and_follow (const GPtrArray *captions)
{
  for (guint i = 0; i < captions->len; i++) {
    const RlxResult *caption = result_at (captions, i);
    g_auto (GStrv) lines = g_strsplit (caption->text, "\n", -1);
    g_assert_cmpuint (g_strv_length (lines), <=, 2);
    for (char **line = lines; *line; line++)
      if (strchr (*line, ' '))
        g_assert_cmpint (g_utf8_strlen (*line, -1), <=, LINE_LENGTH);
    g_assert_cmpint (caption->end, >, caption->start);
    if (i)
      g_assert_cmpint (caption->start, >=, result_at (captions, i - 1)->end);
  }
}

static GPtrArray *
random_captions (RlxUnit unit, GRand *random)
{
  g_autofree char *text = random_text (random, 120, single_spaces);
  g_auto (GStrv) words = g_strsplit (g_strchomp (text), " ", -1);
  return run_units ((Setup){ unit, TRUE, TRUE, FALSE }, words, FALSE, random);
}

static void
sentences_fit_their_lines_and_stay_long_enough (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (3);
  for (guint round = 0; round < 20; round++) {
    g_autoptr (GPtrArray) captions = random_captions (RLX_UNIT_SENTENCE, random);
    assert_fit_and_follow (captions);
    for (guint i = 0; i + 1 < captions->len; i++)
      g_assert_cmpint (
          result_at (captions, i)->end, >=,
          MIN (result_at (captions, i)->start + 1000 * MS, result_at (captions, i + 1)->start));
  }
}

static void
a_line_that_has_rolled_up_does_not_change (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (4);
  guint scrolls = 0;
  for (guint round = 0; round < 20; round++) {
    g_autoptr (GPtrArray) captions = random_captions (RLX_UNIT_ROLLUP, random);
    assert_fit_and_follow (captions);
    for (guint i = 1; i < captions->len; i++) {
      const char *before = result_at (captions, i - 1)->text, *text = result_at (captions, i)->text;
      const char *second_line = strchr (before, '\n');
      /* It has grown, or scrolled by one line, or else starts afresh. */
      if (g_str_has_prefix (text, before) || !strchr (text, '\n'))
        continue;
      if (!second_line || !g_str_has_prefix (text, second_line + 1))
        g_error ("\"%s\" became \"%s\"", before, text);
      scrolls++;
    }
  }
  g_assert_cmpuint (scrolls, >, 100);
}

/* Lists each plain word with the tags around it. */
static void
list_styled_words (GMarkupParseContext *context, const char *text, gsize length, gpointer list,
                   G_GNUC_UNUSED GError **error)
{
  g_autofree char *copy = g_strndup (text, length);
  g_autofree char *words = keep_plain_words (copy);
  for (const char *at = words; *at; at++) {
    for (const GSList *tag = g_markup_parse_context_get_element_stack (context); tag && *at == ' ';
         tag = tag->next)
      g_string_append_printf (list, ":%s", (char *) tag->data);
    g_string_append_c (list, *at);
  }
}

static void
read_markup (const char *markup, GString *list)
{
  static const GMarkupParser parser = { .text = list_styled_words };
  g_autoptr (GMarkupParseContext) context = g_markup_parse_context_new (&parser, 0, list, NULL);
  g_autofree char *whole = g_strdup_printf ("<markup>%s</markup>", markup);
  if (!g_markup_parse_context_parse (context, whole, -1, NULL)
      || !g_markup_parse_context_end_parse (context, NULL))
    g_error ("\"%s\" is not markup", markup);
}

static char *
random_markup (GRand *random, guint depth) /* NOLINT(misc-no-recursion) */
{
  static const char *const tags[] = { "i", "b", "u" };
  GString *markup = g_string_new (NULL);
  for (int parts = g_rand_int_range (random, 1, 4); parts--;) {
    gboolean nests = depth < G_N_ELEMENTS (tags) && g_rand_boolean (random);
    g_autofree char *inner =
        nests ? random_markup (random, depth + 1)
              : random_text (random, g_rand_int_range (random, 1, 4), single_spaces);
    if (nests)
      g_string_append_printf (markup, "<%s>%s</%s> ", tags[depth],
                              g_rand_boolean (random) ? g_strchomp (inner) : inner, tags[depth]);
    else
      g_string_append_printf (markup, "%s%s", inner,
                              g_rand_int_range (random, 0, 8) ? "" : "&lt;3 r&amp;d ");
  }
  return g_string_free (markup, FALSE);
}

static void
markup_stays_valid_and_around_the_same_words (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (5);
  for (guint round = 0; round < 60; round++) {
    Setup setup = { PICK (random, whole_units), round % 3 == 0, g_rand_boolean (random), TRUE };
    g_autoptr (GString) given = g_string_new (NULL);
    g_autoptr (GString) written = g_string_new (NULL);
    g_auto (GStrv) cues = g_new0 (char *, 9);
    for (guint i = 0; i < 8; i++)
      read_markup (cues[i] = random_markup (random, 0), given);
    g_autoptr (GPtrArray) results = run_units (setup, cues, TRUE, random);
    for (guint i = 0; i < results->len; i++)
      read_markup (result_at (results, i)->text, written);
    g_assert_cmpstr (written->str, ==, given->str);
  }
}

static char *
write_table (const char *text)
{
  char *path = NULL;
  g_close (g_file_open_tmp (NULL, &path, NULL), NULL);
  g_assert_true (g_file_set_contents (path, text, -1, NULL));
  return path;
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  replacements = write_table ("gee streamer\tGStreamer\nyou know\t\n");
  mask = write_table ("darn\nson of a gun\n");
  ADD_TEST (no_word_is_lost_or_doubled_but_by_a_rule);
  ADD_TEST (neither_cuts_nor_a_save_and_load_change_the_text);
  ADD_TEST (sentences_fit_their_lines_and_stay_long_enough);
  ADD_TEST (a_line_that_has_rolled_up_does_not_change);
  ADD_TEST (markup_stays_valid_and_around_the_same_words);
  int status = g_test_run ();
  g_remove (replacements);
  g_remove (mask);
  g_free (replacements);
  g_free (mask);
  return status;
}
