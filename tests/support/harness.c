#include "support/harness.h"

#include <cJSON.h>

#define PATIENCE_MICROSECONDS 30000000

static char *
describe (const char *text, GstClockTime start, GstClockTime duration)
{
  if (!GST_CLOCK_TIME_IS_VALID (start))
    return g_strdup (text);
  g_assert_true (GST_CLOCK_TIME_IS_VALID (duration));
  return g_strdup_printf ("%s %d-%d", text, (int) (start / GST_MSECOND),
                          (int) ((start + duration) / GST_MSECOND));
}

static char *
describe_buffer (GstBuffer *buffer)
{
  g_autofree char *text = g_malloc0 (gst_buffer_get_size (buffer) + 1);
  gst_buffer_extract (buffer, 0, text, gst_buffer_get_size (buffer));
  cJSON *line = cJSON_Parse (text);
  const char *embedded = cJSON_GetStringValue (cJSON_GetObjectItem (line, "text"));
  char *entry = describe (embedded                ? embedded
                          : cJSON_IsObject (line) ? "sound"
                                                  : text,
                          GST_BUFFER_PTS (buffer), GST_BUFFER_DURATION (buffer));
  cJSON_Delete (line);
  return entry;
}

static char *
describe_event (const Rig *rig, GstEvent *event)
{
  GstClockTime start = 0, duration = 0;
  if (GST_EVENT_TYPE (event) == GST_EVENT_CUSTOM_DOWNSTREAM)
    return g_strdup (gst_structure_get_name (gst_event_get_structure (event)));
  if (GST_EVENT_TYPE (event) != GST_EVENT_GAP)
    return g_strdup (GST_EVENT_TYPE_NAME (event));
  gst_event_parse_gap (event, &start, &duration);
  return rig->logs_gaps ? describe ("gap", start, duration) : NULL;
}

static GstPadProbeReturn
log_data (G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  const Rig *rig = data;
  char *entry =
      GST_IS_BUFFER (info->data) ? describe_buffer (info->data) : describe_event (rig, info->data);
  if (entry)
    g_async_queue_push (rig->log, entry);
  return GST_PAD_PROBE_OK;
}

Rig *
rig_new (const char *description, const char *caps)
{
  g_autoptr (GError) error = NULL;
  Rig *rig = g_new0 (Rig, 1);
  rig->element = gst_object_ref_sink (gst_parse_launch (description, &error));
  g_assert_no_error (error);
  if (g_object_class_find_property (G_OBJECT_GET_CLASS (rig->element), "device"))
    g_object_set (rig->element, "device", "cpu", NULL);
  rig->harness = gst_harness_new_with_element (rig->element, "sink", "src");
  rig->log = g_async_queue_new_full (g_free);
  gst_harness_use_testclock (rig->harness);
  if (caps)
    gst_harness_set_src_caps_str (rig->harness, caps);
  else
    rig_push_segment (rig, 0);
  gst_pad_add_probe (GST_PAD_PEER (rig->harness->sinkpad),
                     GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH, log_data,
                     rig, NULL);
  return rig;
}

void
rig_free (Rig *rig)
{
  gst_harness_teardown (rig->harness);
  gst_object_unref (rig->element);
  g_async_queue_unref (rig->log);
  g_free (rig);
}

GstBuffer *
text_buffer (const char *text, int start, int end)
{
  GstBuffer *buffer = gst_buffer_new_memdup (text, strlen (text));
  if (start != UNTIMED)
    GST_BUFFER_PTS (buffer) = start * GST_MSECOND;
  if (end != UNTIMED)
    GST_BUFFER_DURATION (buffer) = (end - start) * GST_MSECOND;
  return buffer;
}

void
rig_push (Rig *rig, const char *text, int start, int end)
{
  g_assert_cmpint (gst_harness_push (rig->harness, text_buffer (text, start, end)), ==,
                   GST_FLOW_OK);
}

void
rig_push_words (Rig *rig, const char *words, int start)
{
  g_auto (GStrv) list = g_strsplit (words, " ", -1);
  for (char **word = list; *word; word++, start += 300)
    rig_push (rig, *word, start, start + 300);
}

void
rig_push_event (Rig *rig, GstEvent *event)
{
  g_assert_true (gst_harness_push_event (rig->harness, event));
}

void
rig_push_gap (Rig *rig, int start, int end)
{
  rig_push_event (rig, gst_event_new_gap (start * GST_MSECOND, (end - start) * GST_MSECOND));
}

void
rig_push_segment (Rig *rig, int start)
{
  GstSegment segment;
  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.start = start * GST_MSECOND;
  rig_push_event (rig, gst_event_new_segment (&segment));
}

void
rig_reach (Rig *rig, int time)
{
  g_autoptr (GstTestClock) clock = gst_harness_get_testclock (rig->harness);
  /* An early wake may put the wait off and on again. */
  for (gboolean rang = FALSE; !rang;) {
    GstClockID wait = NULL;
    gst_test_clock_wait_for_next_pending_id (clock, &wait);
    g_assert_cmpuint (gst_clock_id_get_time (wait), ==, time * GST_MSECOND);
    gst_clock_id_unref (wait);
    GST_PAD_STREAM_LOCK (GST_PAD_PEER (rig->harness->srcpad));
    gst_test_clock_set_time (clock, time * GST_MSECOND);
    wait = gst_test_clock_process_next_clock_id (clock);
    GST_PAD_STREAM_UNLOCK (GST_PAD_PEER (rig->harness->srcpad));
    rang = wait != NULL;
    g_clear_pointer (&wait, gst_clock_id_unref);
  }
}

void
rig_expect (Rig *rig, const char *entries)
{
  g_auto (GStrv) expected = g_strsplit (entries, "|", -1);
  g_autoptr (GString) found = g_string_new (NULL);
  for (guint i = 0;; i++) {
    /* Whatever else a wake sends is out once it lets go of the stream. */
    if (i == g_strv_length (expected)) {
      GST_PAD_STREAM_LOCK (GST_PAD_PEER (rig->harness->srcpad));
      GST_PAD_STREAM_UNLOCK (GST_PAD_PEER (rig->harness->srcpad));
    }
    g_autofree char *entry = g_async_queue_timeout_pop (
        rig->log, i < g_strv_length (expected) ? PATIENCE_MICROSECONDS : 0);
    if (!entry)
      break;
    g_string_append_printf (found, "%s%s", i ? "|" : "", entry);
  }
  g_assert_cmpstr (found->str, ==, entries);
}

GstBus *
rig_attach_bus (Rig *rig)
{
  GstBus *bus = gst_bus_new ();
  gst_element_set_bus (rig->element, bus);
  return bus;
}

guint
count_messages (GstBus *bus, GstMessageType types)
{
  guint count = 0;
  for (GstMessage *message = NULL; (message = gst_bus_pop_filtered (bus, types)); count++)
    gst_message_unref (message);
  return count;
}
