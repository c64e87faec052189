/* What all elements share: settings, flushes, negotiation, and a model that loads or runs long. */
#include <glib/gstdio.h>

#include "support/harness.h"

static char *
with_encoder (const char *element)
{
  return g_strdup_printf ("%s model=\"%s\"", element, g_getenv ("RLX_TEST_ENCODER"));
}

static void
a_setting_changed_while_playing_warns_and_leaves_the_latency (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv", TEXT_CAPS);
  g_autoptr (GstBus) bus = rig_attach_bus (rig);
  g_object_set (rig->element, "latency", 1500, "spellings", "/dev/null", NULL);
  g_assert_cmpuint (count_messages (bus, GST_MESSAGE_WARNING), ==, 0);
  g_object_set (rig->element, "latency", 100, NULL);
  g_assert_cmpuint (count_messages (bus, GST_MESSAGE_WARNING), ==, 1);
  g_assert_cmpuint (gst_harness_query_latency (rig->harness), ==, 1500 * GST_MSECOND);
}

static void
a_tag_that_was_held_outlasts_a_flush (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv", TEXT_CAPS);
  rig_push_words (rig, "no", 0);
  rig_push_event (rig, gst_event_new_tag (gst_tag_list_new (GST_TAG_TITLE, "A talk", NULL)));
  rig_push_event (rig, gst_event_new_flush_start ());
  rig_push_event (rig, gst_event_new_flush_stop (TRUE));
  rig_push_segment (rig, 0);
  rig_push_words (rig, "thanks", 0);
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig, "flush-start|flush-stop|segment|tag|Thanks. 0-300|eos");
}

static void
live_text_goes_on_after_bad_bytes_with_one_warning (void)
{
  g_autoptr (Rig) rig = rig_new ("rlxrwkv", TEXT_CAPS);
  g_autoptr (GstBus) bus = rig_attach_bus (rig);
  rig_push_words (rig, "th\1\2\3ank y\4ou", 0);
  rig_push_event (rig, gst_event_new_eos ());
  rig_expect (rig, "Thank 0-300|you. 300-600|eos");
  g_assert_cmpuint (count_messages (bus, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR), ==, 1);
}

static void
vectors_follow_what_downstream_now_asks_for (void)
{
  g_autofree char *description = with_encoder ("rlxembed dimensions=8");
  g_autoptr (Rig) rig = rig_new (description, TEXT_CAPS);
  for (guint i = 0; i < 3; i++) {
    gst_harness_set_sink_caps_str (rig->harness, i % 2 ? "other/tensors" : "application/x-json");
    rig_push (rig, "a b", 0, 1000);
    g_autoptr (GstBuffer) buffer = gst_harness_pull (rig->harness);
    g_assert_cmpint (gst_buffer_get_size (buffer) == 8 * sizeof (float), ==, i % 2);
  }
}

/* Opening a FIFO waits for a writer, so the load lasts for as long as the test likes. */
static char *
make_fifo (void)
{
  char *path = NULL;
  g_close (g_file_open_tmp (NULL, &path, NULL), NULL);
  g_unlink (path);
  g_assert_cmpint (mkfifo (path, 0600), ==, 0);
  return path;
}

static void
live_input_passes_while_examples_load_and_is_matched_after (void)
{
  g_autofree char *path = make_fifo ();
  g_autofree char *element = g_strdup_printf ("rlxmatch threshold=0.999 examples=%s", path);
  g_autofree char *description = with_encoder (element);
  g_autoptr (Rig) rig = rig_new (description, TEXT_CAPS);
  g_autoptr (GstBus) bus = rig_attach_bus (rig);
  rig_push (rig, "a b", 0, 1000);
  rig_expect (rig, "a b 0-1000");

  FILE *examples = fopen (path, "w");
  fputs ("label\ta b\n", examples);
  fclose (examples);
  rig_push_event (rig, gst_event_new_eos ());
  g_assert_cmpuint (count_messages (bus, GST_MESSAGE_ELEMENT), ==, 1);
  g_unlink (path);
}

static void
a_stop_interrupts_the_loading_of_examples (void)
{
  g_autofree char *path = NULL;
  g_autoptr (GString) examples = g_string_new (NULL);
  g_close (g_file_open_tmp (NULL, &path, NULL), NULL);
  for (guint i = 0; i < 100000; i++)
    g_string_append (examples, "a\ta b c d e f g h i j k l m n o p q r s t u v w x y z a b c d\n");
  g_file_set_contents (path, examples->str, -1, NULL);
  g_autofree char *element = g_strdup_printf ("rlxmatch device=cpu threads=1 examples=%s", path);
  g_autofree char *description = with_encoder (element);
  g_autoptr (GstElement) match = gst_object_ref_sink (gst_parse_launch (description, NULL));
  g_assert_cmpint (gst_element_set_state (match, GST_STATE_PAUSED), ==, GST_STATE_CHANGE_SUCCESS);
  gst_element_set_state (match, GST_STATE_NULL);

  /* A job that had finished loading would have left its statistics. */
  g_autoptr (GstStructure) stats = NULL;
  g_object_get (match, "stats", &stats, NULL);
  g_assert_cmpstr (gst_structure_get_string (stats, "device"), ==, "");
  g_unlink (path);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  gst_init (NULL, NULL);
  ADD_TEST (a_setting_changed_while_playing_warns_and_leaves_the_latency);
  ADD_TEST (a_tag_that_was_held_outlasts_a_flush);
  ADD_TEST (live_text_goes_on_after_bad_bytes_with_one_warning);
  ADD_TEST (vectors_follow_what_downstream_now_asks_for);
  ADD_TEST (live_input_passes_while_examples_load_and_is_matched_after);
  ADD_TEST (a_stop_interrupts_the_loading_of_examples);
  return g_test_run ();
}
