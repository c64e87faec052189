#include "gstrlxtext.h"

#include <string.h>

enum {
  PROP_FRAMING = 1
};

typedef enum {
  FRAMING_AUTO,
  FRAMING_BUFFER,
  FRAMING_STREAM
} Framing;

typedef struct {
  GstPad *sink_pad, *source_pad;
  Framing framing; /* under the object lock */

  /* The streaming thread's. */
  gboolean has_raw_caps, is_markup;
  Framing held; /* how the text since the last drain was framed; auto if there was none */
  RlxDecoder *decoder;
  GstSegment segment;
} GstRlxTextPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (GstRlxText, gst_rlx_text, gst_rlx_element_get_type ())

static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE (
    "sink", GST_PAD_SINK, GST_PAD_ALWAYS,
    GST_STATIC_CAPS ("text/x-raw, format = (string) { utf8, pango-markup }; text/plain"));

static GType
register_framing (void)
{
  static const GEnumValue values[] = {
    { FRAMING_AUTO, "Timed text/x-raw is buffers, and anything else a stream", "auto" },
    { FRAMING_BUFFER, "Each buffer is a word, a cue or another whole", "buffer" },
    { FRAMING_STREAM, "Words and lines straddle buffers", "stream" },
    { 0 },
  };
  return g_enum_register_static ("GstRlxFraming", values);
}

GstFlowReturn
gst_rlx_text_push (GstRlxText *element, char *text, GstBuffer *origin)
{
  const GstRlxTextPrivate *priv = gst_rlx_text_get_instance_private (element);
  gsize length = strlen (text);
  /* The terminator stays behind the data, for elements that read text as a C string. */
  GstBuffer *buffer = gst_buffer_new_wrapped_full (0, text, length + 1, 0, length, text, g_free);
  if (origin) {
    gst_buffer_copy_into (buffer, origin, GST_BUFFER_COPY_METADATA, 0, -1);
    GST_BUFFER_OFFSET (buffer) = GST_BUFFER_OFFSET_END (buffer) = GST_BUFFER_OFFSET_NONE;
    if (GST_BUFFER_PTS_IS_VALID (buffer) && !GST_BUFFER_DURATION_IS_VALID (buffer))
      GST_BUFFER_DURATION (buffer) = 0;
  }
  return gst_pad_push (priv->source_pad, buffer);
}

gboolean
gst_rlx_text_push_event (GstRlxText *element, GstEvent *event)
{
  const GstRlxTextPrivate *priv = gst_rlx_text_get_instance_private (element);
  return gst_pad_push_event (priv->source_pad, event);
}

double
gst_rlx_text_stream_seconds (GstRlxText *element, GstClockTime timestamp)
{
  const GstRlxTextPrivate *priv = gst_rlx_text_get_instance_private (element);
  guint64 time = 0;
  int sign =
      GST_CLOCK_TIME_IS_VALID (timestamp)
          ? gst_segment_to_stream_time_full (&priv->segment, GST_FORMAT_TIME, timestamp, &time)
          : 0;
  return sign > 0 ? (double) time / GST_SECOND : sign < 0 ? 0 : -1;
}

static GstFlowReturn
drain (GstRlxText *self)
{
  GstRlxTextPrivate *priv = gst_rlx_text_get_instance_private (self);
  const GstRlxTextClass *klass = GST_RLX_TEXT_GET_CLASS (self);
  g_autoptr (GString) rest = g_string_new (NULL);
  g_autoptr (GError) error = NULL;
  if (priv->held == FRAMING_AUTO)
    return GST_FLOW_OK;
  priv->held = FRAMING_AUTO;

  gboolean decoded = rlx_decoder_finish (priv->decoder, rest, &error);
  GstFlowReturn flow = rest->len ? klass->running_text (self, rest->str) : GST_FLOW_OK;
  if (flow == GST_FLOW_OK)
    flow = klass->drain (self);
  if (flow != GST_FLOW_OK)
    klass->flush (self);
  return decoded ? flow : gst_rlx_element_fail (GST_RLX_ELEMENT (self), error);
}

static gboolean
decode (GstRlxTextPrivate *priv, GstBuffer *buffer, GString *text, GError **error)
{
  GstMapInfo map = GST_MAP_INFO_INIT;
  if (!gst_buffer_map (buffer, &map, GST_MAP_READ)) {
    g_set_error_literal (error, RLX_ERROR, RLX_ERROR_INPUT, "a buffer's memory cannot be read");
    return FALSE;
  }
  gboolean is_unit = priv->held == FRAMING_BUFFER;
  gsize size = map.size;
  /* Some elements count a string's terminator. In UTF-16, a zero byte is half a character. */
  while (is_unit && size && !map.data[size - 1] && map.data[0] < 0xfe)
    size--;
  gboolean decoded = rlx_decoder_push (priv->decoder, map.data, size, text, error)
                     && (!is_unit || rlx_decoder_finish (priv->decoder, text, error));
  gst_buffer_unmap (buffer, &map);
  return decoded;
}

static Framing
framing_of (GstRlxText *self, const GstBuffer *buffer)
{
  const GstRlxTextPrivate *priv = gst_rlx_text_get_instance_private (self);
  GST_OBJECT_LOCK (self);
  Framing framing = priv->framing;
  GST_OBJECT_UNLOCK (self);
  /* A tag cannot be stripped from half a buffer, so markup is always whole. */
  if (priv->is_markup)
    return FRAMING_BUFFER;
  if (framing != FRAMING_AUTO)
    return framing;
  return priv->has_raw_caps && GST_BUFFER_PTS_IS_VALID (buffer) ? FRAMING_BUFFER : FRAMING_STREAM;
}

static GstFlowReturn
chain (G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstBuffer *input)
{
  GstRlxText *self = GST_RLX_TEXT (parent);
  GstRlxTextPrivate *priv = gst_rlx_text_get_instance_private (self);
  const GstRlxTextClass *klass = GST_RLX_TEXT_GET_CLASS (self);
  g_autoptr (GstBuffer) buffer = input;
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GError) error = NULL;

  Framing framing = framing_of (self, buffer);
  GstFlowReturn flow = framing == priv->held ? GST_FLOW_OK : drain (self);
  if (flow != GST_FLOW_OK)
    return flow;
  priv->held = framing;

  gboolean decoded = decode (priv, buffer, text, &error);
  if (!decoded && framing == FRAMING_STREAM) {
    /* The lines before the fault still come out; the one that holds it is not text. */
    const char *line_end = strrchr (text->str, '\n');
    g_string_truncate (text, line_end ? line_end + 1 - text->str : 0);
  }
  if (framing == FRAMING_STREAM) {
    flow = klass->running_text (self, text->str);
  } else if (decoded) {
    g_autofree char *stripped = priv->is_markup ? rlx_strip_markup (text->str) : NULL;
    flow = klass->unit (self, stripped ? stripped : text->str, buffer);
  }
  if (decoded)
    return flow;
  if (flow == GST_FLOW_OK)
    drain (self);
  return gst_rlx_element_fail (GST_RLX_ELEMENT (self), error);
}

static void
read_caps (GstRlxTextPrivate *priv, GstEvent *event)
{
  GstCaps *caps = NULL;
  gst_event_parse_caps (event, &caps);
  const GstStructure *structure = gst_caps_get_structure (caps, 0);
  priv->has_raw_caps = gst_structure_has_name (structure, "text/x-raw");
  priv->is_markup = g_strcmp0 (gst_structure_get_string (structure, "format"), "pango-markup") == 0;
}

static gboolean
send_caps (const GstRlxTextPrivate *priv)
{
  g_autoptr (GstCaps) caps = gst_pad_get_pad_template_caps (priv->source_pad);
  return gst_pad_has_current_caps (priv->source_pad) || gst_pad_set_caps (priv->source_pad, caps);
}

/* The input's byte offsets mean nothing in the output, and a file sink would seek to them. */
static gboolean
send_segment (GstRlxTextPrivate *priv, GstEvent *event)
{
  gst_event_copy_segment (event, &priv->segment);
  if (priv->segment.format != GST_FORMAT_TIME) {
    guint32 number = gst_event_get_seqnum (event);
    gst_event_unref (event);
    gst_segment_init (&priv->segment, GST_FORMAT_TIME);
    event = gst_event_new_segment (&priv->segment);
    gst_event_set_seqnum (event, number);
  }
  /* A file source sends no caps. If these are refused, the first buffer says so. */
  send_caps (priv);
  return gst_pad_push_event (priv->source_pad, event);
}

static void
forget_text (GstRlxText *self)
{
  GstRlxTextPrivate *priv = gst_rlx_text_get_instance_private (self);
  g_clear_pointer (&priv->decoder, rlx_decoder_free);
  priv->decoder = rlx_decoder_new ();
  priv->held = FRAMING_AUTO;
  gst_segment_init (&priv->segment, GST_FORMAT_TIME);
}

/* An event has no way to return a flow, so a failure to push held text is posted here. */
static void
drain_for_event (GstRlxText *self)
{
  GstFlowReturn flow = drain (self);
  if (flow == GST_FLOW_NOT_NEGOTIATED)
    GST_ELEMENT_FLOW_ERROR (self, flow);
}

static gboolean
sink_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstRlxText *self = GST_RLX_TEXT (parent);
  GstRlxTextPrivate *priv = gst_rlx_text_get_instance_private (self);
  const GstRlxTextClass *klass = GST_RLX_TEXT_GET_CLASS (self);

  switch (GST_EVENT_TYPE (event)) {
  case GST_EVENT_CAPS:
    read_caps (priv, event);
    gst_event_unref (event);
    return send_caps (priv);
  case GST_EVENT_SEGMENT:
    drain_for_event (self);
    return send_segment (priv, event);
  case GST_EVENT_STREAM_START:
  case GST_EVENT_SEGMENT_DONE:
  case GST_EVENT_STREAM_GROUP_DONE:
  case GST_EVENT_EOS:
    drain_for_event (self);
    break;
  case GST_EVENT_FLUSH_START:
    gst_rlx_element_set_flushing (GST_RLX_ELEMENT (self), TRUE);
    break;
  case GST_EVENT_FLUSH_STOP:
    forget_text (self);
    klass->flush (self);
    gst_rlx_element_set_flushing (GST_RLX_ELEMENT (self), FALSE);
    break;
  default:
    if (GST_EVENT_IS_SERIALIZED (event) && klass->queue_event)
      return klass->queue_event (self, event);
  }
  return gst_pad_event_default (pad, parent, event);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstRlxTextPrivate *priv = gst_rlx_text_get_instance_private (GST_RLX_TEXT (element));
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
    priv->has_raw_caps = priv->is_markup = FALSE;
    forget_text (GST_RLX_TEXT (element));
  }
  return GST_ELEMENT_CLASS (gst_rlx_text_parent_class)->change_state (element, transition);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GstRlxTextPrivate *priv = gst_rlx_text_get_instance_private (GST_RLX_TEXT (object));
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (object));
  if (id == PROP_FRAMING)
    priv->framing = g_value_get_enum (value);
  else
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  const GstRlxTextPrivate *priv = gst_rlx_text_get_instance_private (GST_RLX_TEXT (object));
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (object));
  if (id == PROP_FRAMING)
    g_value_set_enum (value, (int) priv->framing);
  else
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
}

/* The source pad's template is the subclass's, which an instance cannot see until now. */
static void
constructed (GObject *object)
{
  GstElement *element = GST_ELEMENT (object);
  GstRlxTextPrivate *priv = gst_rlx_text_get_instance_private (GST_RLX_TEXT (object));
  G_OBJECT_CLASS (gst_rlx_text_parent_class)->constructed (object);
  priv->source_pad =
      gst_pad_new_from_template (gst_element_get_pad_template (element, "src"), "src");
  gst_pad_use_fixed_caps (priv->source_pad);
  gst_element_add_pad (element, priv->source_pad);
}

static void
finalize (GObject *object)
{
  GstRlxTextPrivate *priv = gst_rlx_text_get_instance_private (GST_RLX_TEXT (object));
  g_clear_pointer (&priv->decoder, rlx_decoder_free);
  G_OBJECT_CLASS (gst_rlx_text_parent_class)->finalize (object);
}

static void
gst_rlx_text_init (GstRlxText *self)
{
  GstRlxTextPrivate *priv = gst_rlx_text_get_instance_private (self);
  priv->sink_pad = gst_pad_new_from_static_template (&sink_template, "sink");
  gst_pad_set_chain_function (priv->sink_pad, chain);
  gst_pad_set_event_function (priv->sink_pad, sink_event);
  GST_PAD_SET_ACCEPT_INTERSECT (priv->sink_pad);
  GST_PAD_SET_ACCEPT_TEMPLATE (priv->sink_pad);
  gst_element_add_pad (GST_ELEMENT (self), priv->sink_pad);
}

static void
gst_rlx_text_class_init (GstRlxTextClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->constructed = constructed;
  object_class->finalize = finalize;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &sink_template);
  g_object_class_install_property (
      object_class, PROP_FRAMING,
      g_param_spec_enum ("framing", "Framing", "Whether an input buffer ends where a word ends",
                         register_framing (), FRAMING_AUTO, GST_RLX_SETTING));
}
