#include "gstrlxdriver.h"

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (GstRlxFilter, gst_rlx_filter, gst_rlx_element_get_type ())

GstRlxFilterPrivate *
gst_rlx_filter_private (gpointer filter)
{
  return gst_rlx_filter_get_instance_private (filter);
}

void
gst_rlx_filter_set_resumed (gpointer filter, gboolean is_resumed)
{
  GstRlxFilterPrivate *priv = gst_rlx_filter_private (filter);
  priv->is_resumed = is_resumed;
  if (is_resumed)
    gst_element_call_async (filter, gst_rlx_driver_wake, NULL, NULL);
}

gboolean
gst_rlx_filter_has_input (gpointer filter)
{
  return gst_rlx_filter_private (filter)->has_input;
}

const GstSegment *
gst_rlx_filter_get_segment (GstRlxFilter *filter)
{
  return &gst_rlx_filter_private (filter)->segment;
}

gboolean
gst_rlx_filter_sends (GstRlxFilter *filter, const char *name)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (gst_rlx_filter_private (filter)->source_pad);
  const GstStructure *kind = caps ? gst_caps_get_structure (caps, 0) : NULL;
  return kind
         && (gst_structure_has_name (kind, name)
             || !g_strcmp0 (gst_structure_get_string (kind, "format"), name));
}

/* A live source cannot wait for a model to load or run, so its input goes to the worker. */
static GstFlowReturn
dispatch (GstRlxFilter *self, gpointer item)
{
  GstRlxFilterPrivate *priv = gst_rlx_filter_private (self);
  gboolean is_buffer = GST_IS_BUFFER (item);
  gboolean is_behind = gst_rlx_element_is_loading (self) || !gst_rlx_worker_is_idle (&priv->worker);
  gboolean may_queue = is_behind || (is_buffer && GST_RLX_FILTER_GET_CLASS (self)->runs_behind);
  gboolean is_live = is_buffer && may_queue && gst_rlx_timer_is_live (&priv->timer);
  if (!is_behind && !is_live)
    return gst_rlx_driver_take (self, item);
  GstFlowReturn flow = gst_rlx_worker_add (
      &priv->worker, item, is_buffer ? !is_live : GST_EVENT_TYPE (item) == GST_EVENT_EOS);
  return is_buffer ? flow : GST_FLOW_OK;
}

static GstFlowReturn
chain (G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  GstRlxFilter *self = GST_RLX_FILTER (parent);
  GST_RLX_LOG (LOG, self, "received %" GST_PTR_FORMAT, buffer);
  if (!GST_RLX_FILTER_GET_CLASS (self)->passes_through)
    return dispatch (self, buffer);
  GstFlowReturn flow = dispatch (self, gst_buffer_ref (buffer));
  if (flow == GST_FLOW_OK)
    return gst_pad_push (gst_rlx_filter_private (self)->source_pad, buffer);
  gst_buffer_unref (buffer);
  return flow;
}

/* A tag that was waiting for its place is still on the sink pad. */
static gboolean
keep_sticky_event (G_GNUC_UNUSED GstPad *pad, GstEvent **event, gpointer source_pad)
{
  if (GST_EVENT_TYPE (*event) > GST_EVENT_SEGMENT)
    gst_pad_store_sticky_event (source_pad, *event);
  return TRUE;
}

static gboolean
stop_flushing (GstRlxFilter *self, GstEvent *event)
{
  GstRlxFilterPrivate *priv = gst_rlx_filter_private (self);
  gst_rlx_worker_flush (&priv->worker);
  gst_rlx_worker_wait (&priv->worker);
  GST_RLX_LOCK_STREAM (priv->source_pad);
  gst_rlx_driver_flush (self);
  gst_rlx_element_set_flushing (self, FALSE);
  gboolean is_sent = gst_pad_push_event (priv->source_pad, event);
  gst_pad_sticky_events_foreach (priv->sink_pad, keep_sticky_event, priv->source_pad);
  /* That has put the input's own language back. */
  priv->output.language = NULL;
  gst_rlx_worker_resume (&priv->worker);
  return is_sent;
}

static gboolean
sink_event (G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstRlxFilter *self = GST_RLX_FILTER (parent);
  GstPad *source_pad = gst_rlx_filter_private (self)->source_pad;
  GST_RLX_LOG (DEBUG, self, "received %" GST_PTR_FORMAT, event);
  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP)
    return stop_flushing (self, event);
  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_START) {
    gst_rlx_element_set_flushing (self, TRUE);
    gst_rlx_worker_flush (&gst_rlx_filter_private (self)->worker);
  }
  if (!GST_EVENT_IS_SERIALIZED (event))
    return gst_pad_push_event (source_pad, event);

  gboolean passes_through = GST_RLX_FILTER_GET_CLASS (self)->passes_through;
  gboolean is_sticky = GST_EVENT_IS_STICKY (event) != 0;
  if (passes_through)
    dispatch (self, gst_event_ref (event));
  gboolean is_sent = passes_through ? gst_pad_push_event (source_pad, event)
                                    : dispatch (self, event) == GST_FLOW_OK;
  /* Upstream takes a refused sticky event for an error, even if a flush or a stop was the cause. */
  GST_RLX_LOCK_OBJECT (source_pad);
  return is_sent || (is_sticky && GST_PAD_IS_FLUSHING (source_pad));
}

static gboolean
source_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  if (!gst_pad_query_default (pad, parent, query))
    return FALSE;
  if (GST_QUERY_TYPE (query) == GST_QUERY_LATENCY) {
    gboolean is_live = FALSE;
    GstClockTime least = 0, most = 0, own = gst_rlx_element_get_latency (parent);
    gst_query_parse_latency (query, &is_live, &least, &most);
    gst_query_set_latency (query, is_live, least + own,
                           GST_CLOCK_TIME_IS_VALID (most) ? most + own : most);
    g_atomic_int_set (&gst_rlx_filter_private (parent)->timer.is_live, GST_RLX_UNKNOWN);
  }
  return TRUE;
}

/* The worker must be idle before the job is freed, as the streaming thread is. */
static gboolean
activate (G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstPadMode mode, gboolean is_active)
{
  if (!is_active) {
    gst_rlx_worker_flush (&gst_rlx_filter_private (parent)->worker);
    gst_rlx_worker_wait (&gst_rlx_filter_private (parent)->worker);
  } else {
    gst_rlx_worker_resume (&gst_rlx_filter_private (parent)->worker);
  }
  return mode == GST_PAD_MODE_PUSH;
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstRlxFilterPrivate *priv = gst_rlx_filter_private (element);
  g_atomic_int_set (&priv->timer.is_playing,
                    GST_STATE_TRANSITION_NEXT (transition) == GST_STATE_PLAYING);
  /* Deadlines count from the new base time. */
  if (transition == GST_STATE_CHANGE_PAUSED_TO_PLAYING)
    gst_element_call_async (element, gst_rlx_driver_wake, NULL, NULL);
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    priv->holds_sparse_cues = !GST_RLX_FILTER_GET_CLASS (element)->releases_cues
                              || gst_rlx_element_was_set (element, "latency");

  GstStateChangeReturn result =
      GST_ELEMENT_CLASS (gst_rlx_filter_parent_class)->change_state (element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
    gst_rlx_worker_stop (&priv->worker);
    GST_RLX_LOCK_STREAM (priv->source_pad);
    GST_RLX_LOCK_JOB (element);
    gst_rlx_driver_flush (GST_RLX_FILTER (element));
    priv->format = RLX_TEXT_BYTES;
    priv->has_input = priv->is_audio = FALSE;
  }
  return result;
}

static GstPad *
new_pad (GObject *object, const char *name)
{
  GstPadTemplate *template = gst_element_get_pad_template (GST_ELEMENT (object), name);
  return gst_object_ref_sink (gst_pad_new_from_template (template, name));
}

/* The templates are the subclass's, which an instance cannot see until now. */
static void
constructed (GObject *object)
{
  GstRlxFilterPrivate *priv = gst_rlx_filter_private (object);
  G_OBJECT_CLASS (gst_rlx_filter_parent_class)->constructed (object);
  priv->timer.sink_pad = priv->sink_pad = new_pad (object, "sink");
  priv->source_pad = new_pad (object, "src");
  gst_pad_set_chain_function (priv->sink_pad, chain);
  gst_pad_set_activatemode_function (priv->sink_pad, activate);
  gst_pad_set_event_function (priv->sink_pad, sink_event);
  GST_PAD_SET_ACCEPT_INTERSECT (priv->sink_pad);
  if (GST_RLX_FILTER_GET_CLASS (object)->passes_through) {
    GST_PAD_SET_PROXY_CAPS (priv->sink_pad);
    GST_PAD_SET_PROXY_CAPS (priv->source_pad);
  } else {
    GST_PAD_SET_ACCEPT_TEMPLATE (priv->sink_pad);
    gst_pad_set_query_function (priv->source_pad, source_query);
    priv->output.pad = priv->source_pad;
  }
  gst_element_add_pad (GST_ELEMENT (object), priv->sink_pad);
  gst_element_add_pad (GST_ELEMENT (object), priv->source_pad);
}

static void
finalize (GObject *object)
{
  g_mutex_clear (&gst_rlx_filter_private (object)->worker.lock);
  g_cond_clear (&gst_rlx_filter_private (object)->worker.changed);
  gst_object_unref (gst_rlx_filter_private (object)->sink_pad);
  gst_object_unref (gst_rlx_filter_private (object)->source_pad);
  G_OBJECT_CLASS (gst_rlx_filter_parent_class)->finalize (object);
}

static void
gst_rlx_filter_init (GstRlxFilter *self)
{
  GstRlxFilterPrivate *priv = gst_rlx_filter_private (self);
  priv->worker = (GstRlxWorker){ .work = gst_rlx_driver_take, .element = self };
  g_mutex_init (&priv->worker.lock);
  g_cond_init (&priv->worker.changed);
  priv->timer = (GstRlxTimer){ .segment = &priv->segment, .wake = gst_rlx_driver_wake };
  gst_segment_init (&priv->segment, GST_FORMAT_TIME);
  gst_rlx_driver_flush (self);
}

static void
gst_rlx_filter_class_init (GstRlxFilterClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->constructed = constructed;
  object_class->finalize = finalize;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
}

static void
add_template (gpointer klass, const char *name, GstPadDirection direction, const char *description)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (description);
  gst_element_class_add_pad_template (klass,
                                      gst_pad_template_new (name, direction, GST_PAD_ALWAYS, caps));
}

void
gst_rlx_filter_class_set_up (gpointer klass, const char *name, GType job_type,
                             const char *sink_caps, const char *source_caps)
{
  static const GEnumValue framings[] = {
    { GST_RLX_FRAMING_AUTO, "Timed text/x-raw is buffers, and anything else a stream", "auto" },
    { GST_RLX_FRAMING_BUFFER, "Each buffer is a word, a cue or another whole", "buffer" },
    { GST_RLX_FRAMING_STREAM, "Words and lines straddle buffers", "stream" },
    { 0 },
  };
  static GType framing_type;
  if (g_once_init_enter (&framing_type))
    g_once_init_leave (&framing_type, g_enum_register_static ("GstRlxFraming", framings));

  GST_DEBUG_CATEGORY_INIT (GST_RLX_ELEMENT_CLASS (klass)->debug, name, 0, name);
  add_template (klass, "sink", GST_PAD_SINK, sink_caps);
  add_template (klass, "src", GST_PAD_SRC, source_caps);
  gst_rlx_element_class_add_job (klass, job_type);
  if (g_str_has_prefix (sink_caps, "text/"))
    gst_rlx_element_class_add_setting (
        klass,
        g_param_spec_enum ("framing", "Framing", "Whether an input buffer ends where a word ends",
                           framing_type, GST_RLX_FRAMING_AUTO, GST_RLX_SETTING | RLX_PARAM_LIVE));
}
