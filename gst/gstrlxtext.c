#include "gstrlxtext.h"

#include "gstrlxtextinput.h"
#include "gstrlxtimer.h"

/* Input that runs late has not been silent for as long as the clock says, so it is asked again. */
#define ASK_AGAIN (100 * GST_MSECOND)

typedef struct {
  GstPad *sink_pad;

  /* Under the job lock. */
  GstRlxTextInput input;
  gboolean is_resumed; /* the job holds a loaded state, and no text has come since */

  /* Under the stream lock, which the timer's thread takes too. */
  GstRlxOutput output;
  GstRlxTimer timer;
  GstSegment segment;
  gboolean has_segment;
  GstRlxInputKind kind; /* of the text since the job was last reset */
  gint64 position;      /* of timed input */
  gint64 waited_at_input;
  GstFlowReturn timer_flow;
} GstRlxTextPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (GstRlxText, gst_rlx_text, gst_rlx_element_get_type ())

static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE (
    "sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS (GST_RLX_TEXT_CAPS));

static GstRlxTextPrivate *
private_of (gpointer element)
{
  return gst_rlx_text_get_instance_private (element);
}

RlxDecoder *
gst_rlx_text_get_decoder (GstRlxText *element)
{
  return private_of (element)->input.decoder;
}

void
gst_rlx_text_resume (GstRlxText *element)
{
  GstRlxTextPrivate *priv = private_of (element);
  priv->is_resumed = TRUE;
  gst_element_call_async (GST_ELEMENT (element), priv->timer.wake, NULL, NULL);
}

double
gst_rlx_text_stream_seconds (GstRlxText *element, gint64 timestamp)
{
  guint64 time = 0;
  int sign = timestamp >= 0 ? gst_segment_to_stream_time_full (&private_of (element)->segment,
                                                               GST_FORMAT_TIME, timestamp, &time)
                            : 0;
  return sign > 0 ? (double) time / GST_SECOND : sign < 0 ? 0 : -1;
}

static GstBuffer *
pop (GstRlxText *self, guint64 *source, RlxHeld *held, GError **error)
{
  GST_RLX_LOCK_JOB (self);
  GstBuffer *buffer = GST_RLX_TEXT_GET_CLASS (self)->pop (self, source, error);
  if (!buffer)
    *held = GST_RLX_TEXT_GET_CLASS (self)->get_held (self);
  return buffer;
}

static void
put_back (GstRlxText *self, GstBuffer *buffer)
{
  GST_RLX_LOCK_JOB (self);
  GST_RLX_TEXT_GET_CLASS (self)->put_back (self, buffer);
}

/* Pushes what is ready and sets the timer for the rest, or reports why the job failed. A branch
 * that is not linked, or has ended, is no reason to let text pile up. */
static GstFlowReturn
deliver (GstRlxText *self, const GError *failure, gint64 now)
{
  GstRlxTextPrivate *priv = private_of (self);
  GstFlowReturn flow = GST_FLOW_OK;
  g_autoptr (GError) error = NULL;
  RlxHeld held = { 0 };
  guint64 source = 0;
  if (failure)
    return gst_rlx_element_fail (GST_RLX_ELEMENT (self), failure);

  for (GstBuffer *buffer = NULL; (buffer = pop (self, &source, &held, &error));) {
    g_autoptr (GstBuffer) spare =
        GST_RLX_TEXT_GET_CLASS (self)->put_back ? gst_buffer_copy (buffer) : NULL;
    GstFlowReturn pushed = gst_rlx_output_push (&priv->output, buffer, source);
    if (pushed == GST_FLOW_FLUSHING && spare)
      put_back (self, spare);
    if (pushed == GST_FLOW_FLUSHING)
      return pushed;
    flow = MIN (flow, pushed);
  }
  if (error)
    return gst_rlx_element_fail (GST_RLX_ELEMENT (self), error);

  gst_rlx_output_catch_up (&priv->output, held, priv->position);
  gboolean is_overdue = held.deadline >= 0 && held.deadline <= now;
  if (priv->kind != GST_RLX_INPUT_NONE)
    gst_rlx_timer_start (&priv->timer, priv->kind == GST_RLX_INPUT_TIMED,
                         is_overdue ? now + ASK_AGAIN : held.deadline);
  return flow;
}

static GstFlowReturn
advance (GstRlxText *self, gint64 now, gint64 heard)
{
  g_autoptr (GError) error = NULL;
  {
    GST_RLX_LOCK_JOB (self);
    GST_RLX_TEXT_GET_CLASS (self)->advance (self, now, heard, &error);
  }
  return deliver (self, error, now);
}

/* Where no chain function is there to return a flow, it is kept for the next. */
static void
keep_flow (GstRlxText *self, GstFlowReturn flow)
{
  private_of (self)->timer_flow = flow == GST_FLOW_ERROR ? flow : GST_FLOW_OK;
  if (flow == GST_FLOW_NOT_NEGOTIATED)
    GST_ELEMENT_FLOW_ERROR (self, flow);
}

static void
wake (GstElement *element, G_GNUC_UNUSED gpointer data)
{
  GstRlxText *self = GST_RLX_TEXT (element);
  GstRlxTextPrivate *priv = private_of (self);
  GST_RLX_LOCK_STREAM (priv->sink_pad);
  gst_rlx_timer_stop (&priv->timer);
  if (priv->kind == GST_RLX_INPUT_NONE || GST_PAD_IS_FLUSHING (priv->sink_pad)
      || GST_PAD_IS_EOS (priv->output.pad) || priv->timer_flow != GST_FLOW_OK)
    return;

  gboolean is_timed = priv->kind == GST_RLX_INPUT_TIMED;
  gint64 now = gst_rlx_timer_read (&priv->timer, is_timed),
         idle = priv->timer.waited - priv->waited_at_input;
  gint64 heard = is_timed ? CLAMP (now, priv->position, priv->position + idle) : now;
  keep_flow (self, now < 0 ? deliver (self, NULL, now) : advance (self, now, heard));
}

static gboolean
finish_job (GstRlxText *self, gboolean more_follows, GError **error)
{
  const GstRlxTextClass *klass = GST_RLX_TEXT_GET_CLASS (self);
  g_autoptr (GString) rest = g_string_new (NULL);
  GST_RLX_LOCK_JOB (self);
  return (more_follows || rlx_decoder_finish (private_of (self)->input.decoder, rest, error))
         && (!rest->len || klass->push (self, rest->str, error))
         && klass->finish (self, more_follows, error);
}

static GstFlowReturn
drain (GstRlxText *self, gboolean more_follows)
{
  g_autoptr (GError) error = NULL;
  gst_rlx_timer_stop (&private_of (self)->timer);
  finish_job (self, more_follows, &error);
  return deliver (self, error, RLX_NO_TIME);
}

static void
reset_job (GstRlxText *self)
{
  GstRlxTextPrivate *priv = private_of (self);
  GST_RLX_LOCK_JOB (self);
  g_clear_pointer (&priv->input.decoder, rlx_decoder_free);
  priv->input.decoder = rlx_decoder_new ();
  priv->is_resumed = FALSE;
  GST_RLX_TEXT_GET_CLASS (self)->reset (self);
}

/* Whether the job holds text, or context, that new input must not run into. */
static gboolean
has_old_text (GstRlxText *self)
{
  GST_RLX_LOCK_JOB (self);
  return private_of (self)->kind != GST_RLX_INPUT_NONE && !private_of (self)->is_resumed;
}

static void
start_timeline (GstRlxTextPrivate *priv)
{
  gst_rlx_timer_reset (&priv->timer);
  gst_rlx_output_reset (&priv->output);
  priv->kind = GST_RLX_INPUT_NONE;
  priv->position = RLX_NO_TIME;
  priv->timer_flow = GST_FLOW_OK;
}

static void
end_stream (GstRlxText *self)
{
  if (has_old_text (self)) {
    keep_flow (self, drain (self, FALSE));
    reset_job (self);
  }
  start_timeline (private_of (self));
}

static void
reach (GstRlxTextPrivate *priv, gint64 position)
{
  priv->position = MAX (priv->position, position);
  priv->waited_at_input = priv->timer.waited;
}

static gint64
end_of (GstClockTime start, GstClockTime duration)
{
  return GST_CLOCK_TIME_IS_VALID (start)
             ? gst_rlx_time (gst_rlx_time (start) + MAX (gst_rlx_time (duration), 0))
             : RLX_NO_TIME;
}

/* A demuxer sends nothing more until its other streams have gone on, and those may wait for this.
 */
static gboolean
must_release_at_once (GstRlxText *self)
{
  const GstRlxTextClass *klass = GST_RLX_TEXT_GET_CLASS (self);
  return private_of (self)->output.is_sparse && klass->holds_sparse_cues
         && !klass->holds_sparse_cues (self) && !gst_rlx_timer_is_live (&private_of (self)->timer);
}

/* Text that cannot be decoded is a fault, after whatever came before it. */
static gboolean
feed (GstRlxText *self, GstBuffer *buffer, GError **fault, GError **error)
{
  GstRlxTextPrivate *priv = private_of (self);
  const GstRlxTextClass *klass = GST_RLX_TEXT_GET_CLASS (self);
  GST_RLX_LOCK_JOB (self);
  g_autofree char *text = gst_rlx_text_input_read (&priv->input, priv->kind, buffer, fault);
  priv->is_resumed = FALSE;
  if (!text)
    return TRUE;

  /* The text goes in even if the job was cancelled, so that a saved state has it. */
  gint64 now =
      priv->kind == GST_RLX_INPUT_TIMED ? RLX_NO_TIME : gst_rlx_timer_read (&priv->timer, FALSE);
  if (now >= 0)
    klass->advance (self, now, now, NULL);
  if (priv->kind == GST_RLX_INPUT_RUNNING)
    return klass->push (self, text, error);

  RlxText unit = { text, gst_rlx_time (GST_BUFFER_PTS (buffer)),
                   end_of (GST_BUFFER_PTS (buffer), GST_BUFFER_DURATION (buffer)),
                   gst_rlx_output_add_source (&priv->output, buffer) };
  reach (priv, unit.end);
  return klass->push_unit (self, &unit, error)
         && (unit.start < 0 || !must_release_at_once (self)
             || klass->advance (self, RLX_FOREVER, unit.end, error));
}

static GstFlowReturn
chain (G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstBuffer *input)
{
  GstRlxText *self = GST_RLX_TEXT (parent);
  GstRlxTextPrivate *priv = private_of (self);
  g_autoptr (GstBuffer) buffer = input;
  g_autoptr (GError) fault = NULL;
  g_autoptr (GError) error = NULL;

  GstRlxFraming framing = GST_RLX_FRAMING_AUTO;
  g_object_get (self, "framing", &framing, NULL);
  GstRlxInputKind kind = gst_rlx_text_input_kind (&priv->input, framing, buffer);
  GstFlowReturn flow = priv->timer_flow;
  if (flow == GST_FLOW_OK && (kind != priv->kind || GST_BUFFER_IS_DISCONT (buffer))
      && has_old_text (self))
    flow = drain (self, kind == priv->kind);
  if (flow != GST_FLOW_OK && flow != GST_FLOW_NOT_LINKED)
    return flow;

  gst_rlx_timer_stop (&priv->timer);
  priv->kind = kind;
  feed (self, buffer, &fault, &error);
  flow = deliver (self, error, RLX_NO_TIME);
  if (!fault)
    return flow;
  if (flow == GST_FLOW_OK)
    drain (self, FALSE);
  return gst_rlx_element_fail (GST_RLX_ELEMENT (self), fault);
}

static gboolean
take_gap (GstRlxText *self, GstEvent *event)
{
  GstRlxTextPrivate *priv = private_of (self);
  GstClockTime start = 0, duration = 0;
  if (priv->kind != GST_RLX_INPUT_NONE && priv->kind != GST_RLX_INPUT_TIMED)
    return gst_pad_push_event (priv->output.pad, event);

  gst_event_parse_gap (event, &start, &duration);
  gst_event_unref (event);
  gst_rlx_timer_stop (&priv->timer);
  if (priv->position < 0)
    priv->output.position = priv->position = gst_rlx_time (start);
  if (duration == 0 && priv->kind == GST_RLX_INPUT_NONE)
    gst_pad_push_event (priv->output.pad, gst_event_new_gap (start, 0));
  reach (priv, end_of (start, duration));
  keep_flow (self, advance (self, end_of (start, duration), priv->position));
  return TRUE;
}

static gboolean
send_caps (const GstRlxTextPrivate *priv)
{
  g_autoptr (GstCaps) caps = gst_pad_get_pad_template_caps (priv->output.pad);
  return gst_pad_has_current_caps (priv->output.pad) || gst_pad_set_caps (priv->output.pad, caps);
}

static gboolean
take_caps (GstRlxText *self, GstEvent *event)
{
  GstCaps *caps = NULL;
  gst_event_parse_caps (event, &caps);
  gst_rlx_text_input_set_caps (&private_of (self)->input, gst_caps_get_structure (caps, 0));
  gst_event_unref (event);
  return send_caps (private_of (self));
}

/* The input's byte offsets mean nothing in the output, and a file sink would seek to them. */
static gboolean
take_segment (GstRlxText *self, GstEvent *event)
{
  GstRlxTextPrivate *priv = private_of (self);
  end_stream (self);
  gst_event_copy_segment (event, &priv->segment);
  if (priv->segment.format != GST_FORMAT_TIME) {
    guint32 number = gst_event_get_seqnum (event);
    gst_event_unref (event);
    gst_segment_init (&priv->segment, GST_FORMAT_TIME);
    event = gst_event_new_segment (&priv->segment);
    gst_event_set_seqnum (event, number);
  }
  priv->has_segment = TRUE;
  /* A file source sends no caps. If these are refused, the first buffer says so. */
  send_caps (priv);
  return gst_pad_push_event (priv->output.pad, event);
}

static gboolean
ends_utterance (GstEvent *event)
{
  return gst_event_has_name (event, "rstranscribe/final-transcript")
         || gst_event_has_name (event, "rstranscribe/speaker-change");
}

static gboolean
sink_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstRlxText *self = GST_RLX_TEXT (parent);
  GstRlxTextPrivate *priv = private_of (self);
  GstStreamFlags flags = 0;

  switch (GST_EVENT_TYPE (event)) {
  case GST_EVENT_CAPS:
    return take_caps (self, event);
  case GST_EVENT_SEGMENT:
    return take_segment (self, event);
  case GST_EVENT_GAP:
    return take_gap (self, event);
  case GST_EVENT_STREAM_START:
    end_stream (self);
    gst_event_parse_stream_flags (event, &flags);
    priv->output.is_sparse = (flags & GST_STREAM_FLAG_SPARSE) != 0;
    break;
  case GST_EVENT_SEGMENT_DONE:
  case GST_EVENT_STREAM_GROUP_DONE:
  case GST_EVENT_EOS:
    if (priv->has_segment)
      keep_flow (self, drain (self, FALSE));
    break;
  case GST_EVENT_FLUSH_START:
    gst_rlx_element_set_flushing (GST_RLX_ELEMENT (self), TRUE);
    break;
  case GST_EVENT_FLUSH_STOP:
    reset_job (self);
    start_timeline (priv);
    priv->has_segment = FALSE;
    gst_rlx_element_set_flushing (GST_RLX_ELEMENT (self), FALSE);
    break;
  default:
    if (!GST_EVENT_IS_SERIALIZED (event))
      break;
    if (priv->has_segment && ends_utterance (event))
      keep_flow (self, drain (self, TRUE));
    return gst_rlx_output_add_event (&priv->output, event);
  }
  return gst_pad_event_default (pad, parent, event);
}

static gboolean
source_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  if (!gst_pad_query_default (pad, parent, query))
    return FALSE;
  if (GST_QUERY_TYPE (query) == GST_QUERY_LATENCY) {
    gboolean is_live = FALSE;
    GstClockTime least = 0, most = 0,
                 own = GST_RLX_TEXT_GET_CLASS (parent)->get_latency (GST_RLX_TEXT (parent));
    gst_query_parse_latency (query, &is_live, &least, &most);
    gst_query_set_latency (query, is_live, least + own,
                           GST_CLOCK_TIME_IS_VALID (most) ? most + own : most);
    g_atomic_int_set (&private_of (parent)->timer.is_live, GST_RLX_UNKNOWN);
  }
  return TRUE;
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstRlxTextPrivate *priv = private_of (element);
  g_atomic_int_set (&priv->timer.is_playing,
                    GST_STATE_TRANSITION_NEXT (transition) == GST_STATE_PLAYING);
  /* Deadlines count from the new base time. */
  if (transition == GST_STATE_CHANGE_PAUSED_TO_PLAYING)
    gst_element_call_async (element, wake, NULL, NULL);

  GstStateChangeReturn result =
      GST_ELEMENT_CLASS (gst_rlx_text_parent_class)->change_state (element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
    GST_RLX_LOCK_STREAM (priv->sink_pad);
    GST_RLX_LOCK_JOB (element);
    start_timeline (priv);
    rlx_decoder_free (priv->input.decoder);
    priv->input = (GstRlxTextInput){ .decoder = rlx_decoder_new () };
    priv->has_segment = priv->is_resumed = FALSE;
  }
  return result;
}

/* The source pad's template is the subclass's, which an instance cannot see until now. */
static void
constructed (GObject *object)
{
  GstElement *element = GST_ELEMENT (object);
  G_OBJECT_CLASS (gst_rlx_text_parent_class)->constructed (object);
  GstPad *pad = gst_pad_new_from_template (gst_element_get_pad_template (element, "src"), "src");
  gst_pad_use_fixed_caps (pad);
  gst_pad_set_query_function (pad, source_query);
  gst_element_add_pad (element, pad);
  private_of (object)->output.pad = pad;
}

static void
finalize (GObject *object)
{
  rlx_decoder_free (private_of (object)->input.decoder);
  gst_object_unref (private_of (object)->sink_pad);
  G_OBJECT_CLASS (gst_rlx_text_parent_class)->finalize (object);
}

static void
gst_rlx_text_init (GstRlxText *self)
{
  GstRlxTextPrivate *priv = private_of (self);
  priv->sink_pad = gst_object_ref_sink (gst_pad_new_from_static_template (&sink_template, "sink"));
  priv->input.decoder = rlx_decoder_new ();
  priv->timer =
      (GstRlxTimer){ .sink_pad = priv->sink_pad, .segment = &priv->segment, .wake = wake };
  gst_segment_init (&priv->segment, GST_FORMAT_TIME);
  start_timeline (priv);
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

  object_class->constructed = constructed;
  object_class->finalize = finalize;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &sink_template);
  gst_rlx_element_class_install_settings (klass, (GParamSpec *[]){ gst_rlx_framing_spec () }, 1);
}
