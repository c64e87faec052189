#include "text/stage.h"

#include "support/testing.h"

#define MS RLX_MILLISECOND

/* Keeps each word until the next has come, or its time is up. */
static gboolean
keep_one (RlxStage *stage, RlxMoment moment, G_GNUC_UNUSED const RlxRun *coming,
          G_GNUC_UNUSED GError **error)
{
  while (stage->words.length > 1 || rlx_stage_is_due (stage, rlx_stage_oldest (stage), moment))
    rlx_stage_pass_word (stage);
  return TRUE;
}

static const RlxStageKind keeper = { .advance = keep_one }, collector = { 0 };

static void
add_word (RlxStage *stage, const char *text, gint64 start, guint64 source)
{
  GQueue runs = G_QUEUE_INIT;
  rlx_runs_add_unit (&runs, &(RlxText){ (char *) text, start, start + 100 * MS, source }, 0, FALSE);
  while (runs.length)
    rlx_stage_add (stage, g_queue_pop_head (&runs));
}

static void
stages_share_one_latency_and_keep_the_order (void)
{
  RlxStage last = { .kind = &collector, .latency = 1000 * MS },
           second = { .kind = &keeper, .next = &last, .latency = 1000 * MS },
           first = { .kind = &keeper, .next = &second, .latency = 1000 * MS };
  add_word (&first, "one", 0, 1);
  add_word (&first, ">> two", 100 * MS, 2);
  g_assert_true (rlx_stages_advance (&first, RLX_NO_MOMENT, NULL));
  g_assert_true (first.words.length == 1 && second.words.length == 1 && !last.runs.length);
  RlxHeld held = rlx_stages_get_held (&first);
  g_assert_true (held.start == 0 && held.source == 1 && held.deadline == 1000 * MS);

  rlx_stages_advance (&first, (RlxMoment){ 1000 * MS, 1000 * MS }, NULL);
  g_assert_cmpuint (last.words.length, ==, 1);
  rlx_stages_advance (&first, (RlxMoment){ 1200 * MS, 1200 * MS }, NULL);
  g_autoptr (GString) text = g_string_new (NULL);
  for (const GList *link = last.runs.head; link; link = link->next)
    g_string_append_printf (text, "%s|", ((RlxRun *) link->data)->word.text);
  g_assert_cmpstr (text->str, ==, "one||>>| |two||");
  rlx_stages_clear (&first);
}

static void
held_runs_are_saved_and_move_back_to_an_earlier_stream (void)
{
  RlxStage saved = { .kind = &keeper }, loaded = { .kind = &keeper };
  add_word (&saved, "one two", 9000 * MS, 1);
  rlx_stage_end_text (&saved);
  g_autoptr (GVariant) runs = g_variant_ref_sink (rlx_runs_save (&saved.runs));
  rlx_stage_load_runs (&loaded, runs, 0);
  g_assert_cmpuint (loaded.words.length, ==, 2);
  g_assert_true (((RlxRun *) loaded.words.tail->data)->flags & RLX_RUN_ENDS_TEXT);
  rlx_stages_clamp (&loaded, 5 * MS, TRUE);
  g_assert_cmpint (rlx_stages_get_held (&loaded).start, ==, 5 * MS);
  rlx_stages_clear (&saved);
  rlx_stages_clear (&loaded);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (stages_share_one_latency_and_keep_the_order);
  ADD_TEST (held_runs_are_saved_and_move_back_to_an_earlier_stream);
  return g_test_run ();
}
