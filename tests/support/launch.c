/* Runs a pipeline to its end or its first error, which it prints. gst-launch-1.0 1.22 can miss an
 * error that comes before its main loop starts, and then never exits. */
#include <gst/gst.h>
#include <stdio.h>

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  g_autoptr (GError) error = NULL;
  g_autoptr (GstElement) pipeline = gst_parse_launchv ((const char **) argv + 1, &error);
  g_assert_no_error (error);
  g_autoptr (GstBus) bus = gst_element_get_bus (gst_object_ref_sink (pipeline));
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_autoptr (GstMessage) end =
      gst_bus_timed_pop_filtered (bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  if (GST_MESSAGE_TYPE (end) == GST_MESSAGE_EOS)
    return 0;
  gst_message_parse_error (end, &error, NULL);
  fputs (error->message, stderr);
  return 1;
}
