/* Runs a pipeline twice, and prints each warning and how each run ended.
 *
 *   restart PIPELINE [BYSTANDER]   the second pipeline stays paused throughout, holding its device
 */
#include <gst/gst.h>
#include <stdio.h>

static GstElement *
parse (const char *description)
{
  g_autoptr (GError) error = NULL;
  GstElement *pipeline = gst_parse_launch (description, &error);
  g_assert_no_error (error);
  return gst_object_ref_sink (pipeline);
}

/* A fault can come while the pipeline stops. */
static GstBusSyncReply
print_fault (G_GNUC_UNUSED GstBus *bus, GstMessage *message, G_GNUC_UNUSED gpointer data)
{
  g_autoptr (GError) error = NULL;
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, &error, NULL);
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_WARNING)
    gst_message_parse_warning (message, &error, NULL);
  if (error && g_str_has_prefix (GST_MESSAGE_SRC_NAME (message), "rlx"))
    fprintf (stderr, "%s: %s\n", GST_MESSAGE_TYPE_NAME (message), error->message);
  return GST_BUS_PASS;
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  g_autoptr (GstElement) pipeline = parse (argv[1]);
  g_autoptr (GstElement) bystander = argc > 2 ? parse (argv[2]) : NULL;
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  gst_bus_set_sync_handler (bus, print_fault, NULL, NULL);
  if (bystander)
    g_assert_cmpint (gst_element_set_state (bystander, GST_STATE_PAUSED), !=,
                     GST_STATE_CHANGE_FAILURE);

  for (guint run = 0; run < 2; run++) {
    gst_element_set_state (pipeline, GST_STATE_PLAYING);
    g_autoptr (GstMessage) end =
        gst_bus_timed_pop_filtered (bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    gst_element_set_state (pipeline, GST_STATE_NULL);
    fprintf (stderr, "ended: %s\n", GST_MESSAGE_TYPE_NAME (end));
  }
  if (bystander)
    gst_element_set_state (bystander, GST_STATE_NULL);
  return 0;
}
