#include "rlx.h"
#include "support/testing.h"

#define SECOND G_GINT64_CONSTANT (1000000000)

typedef struct {
  const char *text;
  int start, end; /* seconds */
} Cue;

static void
assert_windows (const Cue *cues, const char *expected)
{
  g_autoptr (RlxSegmenter) segmenter =
      rlx_segmenter_new (&(RlxSegmentOptions){ .window = 5000 }, NULL);
  g_autoptr (GString) found = g_string_new (NULL);
  for (guint i = 0; cues[i].text; i++)
    rlx_segmenter_push_unit (
        segmenter,
        &(RlxText){ (char *) cues[i].text, cues[i].start * SECOND, cues[i].end * SECOND, i }, NULL);
  rlx_segmenter_finish (segmenter);
  for (RlxText *text = NULL; (text = rlx_segmenter_pop (segmenter)); rlx_text_free (text))
    g_string_append_printf (found, "%d %s|", (int) (text->start / SECOND), text->text);
  g_assert_cmpstr (found->str, ==, expected);
}

static void
speech_under_a_long_cue_is_in_its_own_windows (void)
{
  assert_windows (
      (Cue[]){ { "a b", 0, 60 }, { "c d", 1, 3 }, { "e", 19, 21 }, { "f", 39, 41 }, { 0 } },
      "0 a c d|15 e|30 b|35 f|");
}

static void
cues_that_overlap_are_not_shuffled (void)
{
  assert_windows ((Cue[]){ { "a b c d", 0, 4 }, { "e f g", 1, 4 }, { 0 } }, "0 a b c d e f g|");
}

static void
windows_go_back_after_a_wrong_time (void)
{
  assert_windows (
      (Cue[]){ { "a", 0, 1 }, { "b", 3600, 3601 }, { "c", 7, 8 }, { "d", 20, 21 }, { 0 } },
      "0 a|3600 b|5 c|20 d|");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (speech_under_a_long_cue_is_in_its_own_windows);
  ADD_TEST (cues_that_overlap_are_not_shuffled);
  ADD_TEST (windows_go_back_after_a_wrong_time);
  return g_test_run ();
}
