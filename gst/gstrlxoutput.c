#include "gstrlxoutput.h"

#include <string.h>

typedef struct {
  GstMiniObject *object;
  guint64 source; /* an event has that of the buffer before it */
  gboolean was_used;
} Waiting;

static void
free_waiting (gpointer data)
{
  gst_mini_object_unref (((Waiting *) data)->object);
  g_free (data);
}

void
gst_rlx_output_reset (GstRlxOutput *output)
{
  g_queue_clear_full (&output->waiting, free_waiting);
  output->position = RLX_NO_TIME;
  output->ends_in_buffer = FALSE;
}

gboolean
gst_rlx_output_push_event (GstRlxOutput *output, GstEvent *event)
{
  if (output->pad)
    return gst_pad_push_event (output->pad, event);
  gst_event_unref (event);
  return TRUE;
}

gboolean
gst_rlx_output_negotiate (GstRlxOutput *output, GstCaps *possible)
{
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (output->pad);
  g_autoptr (GstCaps) accepted = gst_pad_peer_query_caps (output->pad, possible);
  g_autoptr (GstCaps) common =
      gst_caps_intersect_full (possible, accepted, GST_CAPS_INTERSECT_FIRST);
  if (current && gst_caps_can_intersect (current, gst_caps_is_empty (common) ? possible : common))
    return TRUE;
  /* If none is accepted, the first buffer says so. */
  g_autoptr (GstCaps) chosen =
      gst_caps_fixate (gst_caps_copy (gst_caps_is_empty (common) ? possible : common));
  return gst_pad_set_caps (output->pad, chosen);
}

static void
add_waiting (GstRlxOutput *output, gpointer object)
{
  g_queue_push_tail (&output->waiting,
                     g_memdup2 (&(Waiting){ object, output->sources, FALSE }, sizeof (Waiting)));
}

guint64
gst_rlx_output_add_source (GstRlxOutput *output, GstBuffer *buffer)
{
  output->sources++;
  add_waiting (output, gst_buffer_ref (buffer));
  return output->sources;
}

gboolean
gst_rlx_output_add_event (GstRlxOutput *output, GstEvent *event)
{
  if (!output->waiting.length)
    return gst_rlx_output_push_event (output, event);
  add_waiting (output, event);
  return TRUE;
}

static void
release_before (GstRlxOutput *output, guint64 source)
{
  while (output->waiting.length
         && ((Waiting *) g_queue_peek_head (&output->waiting))->source < source) {
    Waiting *oldest = g_queue_pop_head (&output->waiting);
    if (GST_IS_EVENT (oldest->object))
      gst_rlx_output_push_event (output, gst_event_ref (GST_EVENT (oldest->object)));
    free_waiting (oldest);
  }
}

/* The first GAP has no length. It lets a sink preroll while the first result is held. */
static void
fill_gap (GstRlxOutput *output, gint64 until)
{
  if (until <= output->position)
    return;
  gint64 from = output->position < 0 ? until : output->position;
  output->position = until;
  output->ends_in_buffer = FALSE;
  gst_rlx_output_push_event (output, gst_event_new_gap (from, until - from));
}

GstFlowReturn
gst_rlx_output_push (GstRlxOutput *output, GstBuffer *buffer, guint64 source)
{
  release_before (output, source);
  Waiting *origin = g_queue_peek_head (&output->waiting);
  if (origin && origin->source == source && GST_IS_BUFFER (origin->object)) {
    gst_buffer_copy_into (buffer, GST_BUFFER (origin->object),
                          GST_BUFFER_COPY_META | (origin->was_used ? 0 : GST_BUFFER_COPY_FLAGS), 0,
                          -1);
    origin->was_used = TRUE;
  }
  if (GST_BUFFER_PTS_IS_VALID (buffer)) {
    if (output->position >= 0)
      fill_gap (output, gst_rlx_time (GST_BUFFER_PTS (buffer)));
    output->position = MAX (output->position,
                            gst_rlx_time (GST_BUFFER_PTS (buffer) + GST_BUFFER_DURATION (buffer)));
    output->ends_in_buffer = TRUE;
  }
  return gst_pad_push (output->pad, buffer);
}

void
gst_rlx_output_catch_up (GstRlxOutput *output, RlxHeld held, gint64 input_position)
{
  release_before (output, held.source);
  gint64 known = held.start < 0 ? input_position : MIN (held.start, input_position);
  fill_gap (output, known);
  /* A muxer reads only a cue's start, and would wait for more while the demuxer waits for it. */
  if (output->is_sparse && output->ends_in_buffer && known >= output->position) {
    output->ends_in_buffer = FALSE;
    gst_rlx_output_push_event (output, gst_event_new_gap (output->position, 0));
  }
}

GstEvent *
gst_rlx_output_retag (const GstRlxOutput *output, GstEvent *event)
{
  GstTagList *tags = NULL;
  gst_event_parse_tag (event, &tags);
  if (!output->language)
    return event;
  tags = gst_tag_list_copy (tags);
  gst_event_unref (event);
  gst_tag_list_remove_tag (tags, GST_TAG_LANGUAGE_NAME);
  gst_tag_list_remove_tag (tags, GST_TAG_LANGUAGE_CODE);
  if (gst_tag_list_get_scope (tags) == GST_TAG_SCOPE_STREAM)
    gst_tag_list_add (tags, GST_TAG_MERGE_REPLACE, GST_TAG_LANGUAGE_CODE, output->language, NULL);
  return gst_event_new_tag (tags);
}

void
gst_rlx_output_set_language (GstRlxOutput *output, const char *code)
{
  if (!code || !output->pad || !g_strcmp0 (code, output->language))
    return;
  output->language = g_intern_string (code);
  GstEvent *event = NULL;
  for (guint i = 0; (event = gst_pad_get_sticky_event (output->pad, GST_EVENT_TAG, i)); i++) {
    GstTagList *tags = NULL;
    gst_event_parse_tag (event, &tags);
    if (gst_tag_list_get_scope (tags) == GST_TAG_SCOPE_STREAM)
      break;
    gst_event_unref (event);
  }
  if (!event)
    event = gst_event_new_tag (gst_tag_list_new_empty ());
  gst_rlx_output_push_event (output, gst_rlx_output_retag (output, event));
}

GstBuffer *
gst_rlx_text_buffer_new (const char *text)
{
  gsize length = strlen (text);
  /* The terminator stays behind the data, for elements that read text as a C string. */
  char *copy = g_memdup2 (text, length + 1);
  return gst_buffer_new_wrapped_full (0, copy, length + 1, 0, length, copy, g_free);
}

gint64
gst_rlx_time (GstClockTime time)
{
  return GST_CLOCK_TIME_IS_VALID (time) ? (gint64) MIN (time, RLX_FOREVER) : RLX_NO_TIME;
}
