#include "gstrlxfilter.h"

#include "gstrlxtimer.h"

/* Input that runs late has not been silent for as long as the clock says, so it is asked again. */
#define ASK_AGAIN (100 * GST_MSECOND)

#define SLICE_BYTES (1 << 20)
#define LEAST_BACKLOG_LIMIT (2 * GST_SECOND)

typedef struct {
  GstPad *sink_pad, *source_pad;

  /* Under the job lock. */
  GstRlxTextInput input;
  gboolean has_input;
  gboolean is_resumed; /* the job holds a loaded state, and no text has come since */

  /* Under the stream lock, which the timer's thread takes too. */
  GstRlxAudioInput audio;
  gboolean is_audio;
  GstRlxOutput output;
  GstRlxTimer timer;
  GstSegment segment;
  gboolean has_segment;
  GstRlxInputKind kind; /* of the text since the job was last reset */
  gint64 position;      /* of timed input */
  gint64 waited_at_input;
  GstFlowReturn timer_flow;
} GstRlxFilterPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (GstRlxFilter, gst_rlx_filter, gst_rlx_element_get_type ())

static GstRlxFilterPrivate *
private_of (gpointer element)
{
  return gst_rlx_filter_get_instance_private (element);
}

RlxDecoder *
gst_rlx_filter_get_decoder (GstRlxFilter *element)
{
  return private_of (element)->input.decoder;
}

void
gst_rlx_filter_resume (GstRlxFilter *element)
{
  GstRlxFilterPrivate *priv = private_of (element);
  priv->is_resumed = TRUE;
  gst_element_call_async (GST_ELEMENT (element), priv->timer.wake, NULL, NULL);
}

gboolean
gst_rlx_filter_has_input (GstRlxFilter *element)
{
  return private_of (element)->has_input;
}

const GstSegment *
gst_rlx_filter_get_segment (GstRlxFilter *element)
{
  return &private_of (element)->segment;
}

gboolean
gst_rlx_filter_sends (GstRlxFilter *element, const char *media_type)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (private_of (element)->source_pad);
  return caps && gst_structure_has_name (gst_caps_get_structure (caps, 0), media_type);
}

double
gst_rlx_filter_stream_seconds (GstRlxFilter *element, gint64 timestamp)
{
  guint64 time = 0;
  int sign = timestamp >= 0 ? gst_segment_to_stream_time_full (&private_of (element)->segment,
                                                               GST_FORMAT_TIME, timestamp, &time)
                            : 0;
  return sign > 0 ? (double) time / GST_SECOND : sign < 0 ? 0 : -1;
}

/* The clock's time while the model has to keep up with live sound; otherwise 0. */
static gint64
work_clock (GstRlxFilter *self)
{
  GstRlxFilterPrivate *priv = private_of (self);
  g_autoptr (GstClock) clock = priv->is_audio && gst_rlx_timer_is_live (&priv->timer)
                                   ? gst_element_get_clock (GST_ELEMENT (self))
                                   : NULL;
  return clock ? gst_rlx_time (gst_clock_get_time (clock)) : 0;
}

static void
count_work (GstRlxFilter *self, gint64 start)
{
  gint64 end = start ? work_clock (self) : 0;
  private_of (self)->audio.backlog += MAX (end - start, 0);
}

static gpointer
pop (GstRlxFilter *self, guint64 *source, RlxHeld *held, GError **error)
{
  gint64 start = work_clock (self);
  GST_RLX_LOCK_JOB (self);
  gpointer result = GST_RLX_FILTER_GET_CLASS (self)->pop (self, source, error);
  if (!result)
    *held = GST_RLX_FILTER_GET_CLASS (self)->get_held (self);
  count_work (self, start);
  return result;
}

static GstFlowReturn
send (GstRlxFilter *self, gpointer result, guint64 source)
{
  GstRlxOutput *output = &private_of (self)->output;
  const GstRlxFilterClass *klass = GST_RLX_FILTER_GET_CLASS (self);
  GST_RLX_LOG (LOG, self, "sending %" GST_PTR_FORMAT, result);
  if (!GST_IS_BUFFER (result)) {
    GST_IS_EVENT (result) ? gst_rlx_output_push_event (output, result)
                          : gst_element_post_message (GST_ELEMENT (self), result);
    return GST_FLOW_OK;
  }
  g_autoptr (GstBuffer) spare = klass->put_back ? gst_buffer_copy (result) : NULL;
  GstFlowReturn flow = gst_rlx_output_push (output, result, source);
  if (flow == GST_FLOW_FLUSHING && spare) {
    GST_RLX_LOCK_JOB (self);
    klass->put_back (self, spare);
  }
  return flow;
}

/* Pushes what is ready and sets the timer for the rest, or reports why the job failed. A branch
 * that is not linked, or has ended, is no reason to let text pile up. */
static GstFlowReturn
deliver (GstRlxFilter *self, const GError *failure, gint64 now)
{
  GstRlxFilterPrivate *priv = private_of (self);
  GstFlowReturn flow = GST_FLOW_OK;
  g_autoptr (GError) error = NULL;
  RlxHeld held = { 0 };
  guint64 source = 0;
  if (failure)
    return gst_rlx_element_fail (GST_RLX_ELEMENT (self), failure);

  for (gpointer result = NULL; (result = pop (self, &source, &held, &error));) {
    GstFlowReturn pushed = send (self, result, source);
    if (pushed == GST_FLOW_FLUSHING)
      return pushed;
    flow = MIN (flow, pushed);
  }
  if (error)
    return gst_rlx_element_fail (GST_RLX_ELEMENT (self), error);

  gst_rlx_output_catch_up (&priv->output, held, priv->position);
  gboolean is_overdue = held.deadline >= 0 && held.deadline <= now;
  if (priv->kind != GST_RLX_INPUT_NONE && !priv->is_audio)
    gst_rlx_timer_start (&priv->timer, priv->kind == GST_RLX_INPUT_TIMED,
                         is_overdue ? now + ASK_AGAIN : held.deadline);
  return flow;
}

static GstFlowReturn
advance (GstRlxFilter *self, gint64 now, gint64 heard)
{
  g_autoptr (GError) error = NULL;
  {
    GST_RLX_LOCK_JOB (self);
    GST_RLX_FILTER_GET_CLASS (self)->advance (self, now, heard, &error);
  }
  return deliver (self, error, now);
}

/* Where no chain function is there to return a flow, it is kept for the next. */
static void
keep_flow (GstRlxFilter *self, GstFlowReturn flow)
{
  private_of (self)->timer_flow = flow == GST_FLOW_ERROR ? flow : GST_FLOW_OK;
  if (flow == GST_FLOW_NOT_NEGOTIATED)
    GST_ELEMENT_FLOW_ERROR (self, flow);
}

static void
wake (GstElement *element, G_GNUC_UNUSED gpointer data)
{
  GstRlxFilter *self = GST_RLX_FILTER (element);
  GstRlxFilterPrivate *priv = private_of (self);
  GST_RLX_LOCK_STREAM (priv->sink_pad);
  gst_rlx_timer_stop (&priv->timer);
  if (priv->kind == GST_RLX_INPUT_NONE || priv->is_audio || GST_PAD_IS_FLUSHING (priv->sink_pad)
      || GST_PAD_IS_EOS (priv->source_pad) || priv->timer_flow != GST_FLOW_OK)
    return;

  gboolean is_timed = priv->kind == GST_RLX_INPUT_TIMED;
  gint64 now = gst_rlx_timer_read (&priv->timer, is_timed),
         idle = priv->timer.waited - priv->waited_at_input;
  GST_RLX_LOG (DEBUG, self, "woke at %" GST_STIME_FORMAT, GST_STIME_ARGS (now));
  gint64 heard = is_timed ? CLAMP (now, priv->position, priv->position + idle) : now;
  keep_flow (self, now < 0 ? deliver (self, NULL, now) : advance (self, now, heard));
}

static gboolean
finish_job (GstRlxFilter *self, gboolean more_follows, GError **error)
{
  const GstRlxFilterClass *klass = GST_RLX_FILTER_GET_CLASS (self);
  g_autoptr (GString) rest = g_string_new (NULL);
  GST_RLX_LOCK_JOB (self);
  return (more_follows || rlx_decoder_finish (private_of (self)->input.decoder, rest, error))
         && (!rest->len || klass->push (self, rest->str, error))
         && klass->finish (self, more_follows, error);
}

static GstFlowReturn
drain (GstRlxFilter *self, gboolean more_follows)
{
  g_autoptr (GError) error = NULL;
  gst_rlx_timer_stop (&private_of (self)->timer);
  finish_job (self, more_follows, &error);
  return deliver (self, error, RLX_NO_TIME);
}

void
gst_rlx_filter_reset_job (GstRlxFilter *element)
{
  GstRlxFilterPrivate *priv = private_of (element);
  GST_RLX_LOCK_JOB (element);
  g_clear_pointer (&priv->input.decoder, rlx_decoder_free);
  priv->input.decoder = rlx_decoder_new ();
  priv->is_resumed = FALSE;
  GST_RLX_FILTER_GET_CLASS (element)->reset (element);
}

static gboolean
prepare (GstRlxFilter *self, GError **error)
{
  const GstRlxFilterClass *klass = GST_RLX_FILTER_GET_CLASS (self);
  GST_RLX_LOCK_JOB (self);
  private_of (self)->has_input = TRUE;
  return !klass->prepare || klass->prepare (self, private_of (self)->is_audio, error);
}

/* Whether the job holds text, or context, that new input must not run into. */
static gboolean
has_old_text (GstRlxFilter *self)
{
  GST_RLX_LOCK_JOB (self);
  return private_of (self)->kind != GST_RLX_INPUT_NONE && !private_of (self)->is_resumed;
}

static void
start_timeline (GstRlxFilterPrivate *priv)
{
  gst_rlx_timer_reset (&priv->timer);
  gst_rlx_output_reset (&priv->output);
  priv->kind = GST_RLX_INPUT_NONE;
  priv->position = RLX_NO_TIME;
  priv->audio = (GstRlxAudioInput){ .is_s16 = priv->audio.is_s16 };
  priv->timer_flow = GST_FLOW_OK;
}

static void
end_stream (GstRlxFilter *self)
{
  if (has_old_text (self)) {
    keep_flow (self, drain (self, FALSE));
    gst_rlx_filter_reset_job (self);
  }
  start_timeline (private_of (self));
}

static void
reach (GstRlxFilterPrivate *priv, gint64 position)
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
must_release_at_once (GstRlxFilter *self)
{
  const GstRlxFilterClass *klass = GST_RLX_FILTER_GET_CLASS (self);
  return private_of (self)->output.is_sparse && klass->holds_sparse_cues
         && !klass->holds_sparse_cues (self) && !gst_rlx_timer_is_live (&private_of (self)->timer);
}

/* Text that cannot be decoded is a fault, after whatever came before it. */
static gboolean
feed (GstRlxFilter *self, GstBuffer *buffer, GError **fault, GError **error)
{
  GstRlxFilterPrivate *priv = private_of (self);
  const GstRlxFilterClass *klass = GST_RLX_FILTER_GET_CLASS (self);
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
take_text (GstRlxFilter *self, GstRlxInputKind kind, GstBuffer *buffer)
{
  GstRlxFilterPrivate *priv = private_of (self);
  g_autoptr (GError) fault = NULL;
  g_autoptr (GError) error = NULL;
  GstFlowReturn flow = GST_FLOW_OK;
  if ((kind != priv->kind || GST_BUFFER_IS_DISCONT (buffer)) && has_old_text (self))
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

/* A whole book may come as one buffer, whose words need not all be held at once. */
static GstFlowReturn
take_slices (GstRlxFilter *self, GstBuffer *buffer)
{
  GstRlxFraming framing = GST_RLX_FRAMING_AUTO;
  g_object_get (self, "framing", &framing, NULL);
  GstRlxInputKind kind = gst_rlx_text_input_kind (&private_of (self)->input, framing, buffer);
  gsize size = gst_buffer_get_size (buffer);
  if (kind != GST_RLX_INPUT_RUNNING || size <= SLICE_BYTES)
    return take_text (self, kind, buffer);

  /* At a stop the rest still goes in, so that a saved state has it. */
  gboolean saves = GST_RLX_FILTER_GET_CLASS (self)->put_back != NULL;
  GstFlowReturn flow = GST_FLOW_OK;
  for (gsize done = 0;
       done < size && (flow >= GST_FLOW_NOT_LINKED || (flow == GST_FLOW_FLUSHING && saves));
       done += SLICE_BYTES) {
    g_autoptr (GstBuffer) slice =
        gst_buffer_copy_region (buffer, GST_BUFFER_COPY_MEMORY | (done ? 0 : GST_BUFFER_COPY_FLAGS),
                                done, MIN (SLICE_BYTES, size - done));
    flow = take_text (self, kind, slice);
  }
  return flow;
}

static GstFlowReturn
take_sound (GstRlxFilter *self, GstBuffer *buffer)
{
  GstRlxFilterPrivate *priv = private_of (self);
  const GstRlxFilterClass *klass = GST_RLX_FILTER_GET_CLASS (self);
  g_autoptr (GError) error = NULL;
  gboolean follows_gap = FALSE, skips = FALSE;
  g_autoptr (RlxSound) sound =
      gst_rlx_audio_input_read (&priv->audio, buffer, &follows_gap, &error);
  if (!sound)
    return deliver (self, error, RLX_NO_TIME);
  if (gst_rlx_timer_is_live (&priv->timer)) {
    GstClockTime limit =
        priv->audio.backlog > (gint64) LEAST_BACKLOG_LIMIT ? klass->get_latency (self) : 0;
    skips = gst_rlx_audio_input_must_skip (&priv->audio, GST_ELEMENT (self), &priv->segment, sound,
                                           gst_rlx_time (MAX (limit, LEAST_BACKLOG_LIMIT)));
  }

  GstFlowReturn flow = follows_gap || skips ? drain (self, TRUE) : GST_FLOW_OK;
  if (flow != GST_FLOW_OK && flow != GST_FLOW_NOT_LINKED)
    return flow;
  priv->kind = GST_RLX_INPUT_SOUND;
  reach (priv, sound->end);
  if (!skips) {
    gint64 start = work_clock (self);
    GST_RLX_LOCK_JOB (self);
    klass->push_sound (self, sound, &error);
    count_work (self, start);
  }
  return deliver (self, error, RLX_NO_TIME);
}

static GstFlowReturn
chain (G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstBuffer *input)
{
  GstRlxFilter *self = GST_RLX_FILTER (parent);
  GstRlxFilterPrivate *priv = private_of (self);
  g_autoptr (GstBuffer) buffer = input;
  g_autoptr (GError) error = NULL;
  GST_RLX_LOG (LOG, self, "received %" GST_PTR_FORMAT, buffer);
  if (priv->timer_flow != GST_FLOW_OK)
    return priv->timer_flow;
  if (!prepare (self, &error))
    return gst_rlx_element_fail (GST_RLX_ELEMENT (self), error);
  GstFlowReturn flow = priv->is_audio ? take_sound (self, buffer) : take_slices (self, buffer);
  return flow != GST_FLOW_OK || priv->output.pad
             ? flow
             : gst_pad_push (priv->source_pad, g_steal_pointer (&buffer));
}

static gboolean
take_gap (GstRlxFilter *self, GstEvent *event)
{
  GstRlxFilterPrivate *priv = private_of (self);
  GstClockTime start = 0, duration = 0;
  if (priv->kind == GST_RLX_INPUT_RUNNING || priv->kind == GST_RLX_INPUT_UNITS)
    return gst_rlx_output_push_event (&priv->output, event);

  gst_event_parse_gap (event, &start, &duration);
  gst_event_unref (event);
  gst_rlx_timer_stop (&priv->timer);
  if (priv->position < 0)
    priv->output.position = priv->position = gst_rlx_time (start);
  if (duration == 0 && priv->kind == GST_RLX_INPUT_NONE)
    gst_rlx_output_push_event (&priv->output, gst_event_new_gap (start, 0));
  reach (priv, end_of (start, duration));
  gboolean has_advance = !priv->is_audio && GST_RLX_FILTER_GET_CLASS (self)->advance;
  keep_flow (self, has_advance ? advance (self, end_of (start, duration), priv->position)
                   : duration  ? drain (self, TRUE)
                               : GST_FLOW_OK);
  return TRUE;
}

/* If the job cannot take this input, the first buffer says why. */
static gboolean
send_caps (GstRlxFilter *self)
{
  GstRlxFilterPrivate *priv = private_of (self);
  const GstRlxFilterClass *klass = GST_RLX_FILTER_GET_CLASS (self);
  g_autoptr (GstCaps) caps = NULL;
  {
    GST_RLX_LOCK_JOB (self);
    prepare (self, NULL);
    caps =
        klass->get_caps ? klass->get_caps (self) : gst_pad_get_pad_template_caps (priv->source_pad);
  }
  return !priv->output.pad || gst_rlx_output_negotiate (&priv->output, caps);
}

static gboolean
take_caps (GstRlxFilter *self, GstEvent *event)
{
  GstRlxFilterPrivate *priv = private_of (self);
  GstCaps *caps = NULL;
  gst_event_parse_caps (event, &caps);
  const GstStructure *kind = gst_caps_get_structure (caps, 0);
  gboolean is_audio = gst_structure_has_name (kind, "audio/x-raw");
  if (is_audio != priv->is_audio)
    end_stream (self);
  priv->is_audio = is_audio;
  priv->audio.is_s16 = g_strcmp0 (gst_structure_get_string (kind, "format"), "S16LE") == 0;
  gst_rlx_text_input_set_caps (&priv->input, kind);
  gst_event_unref (event);
  return send_caps (self);
}

/* The input's byte offsets mean nothing in the output, and a file sink would seek to them. */
static gboolean
take_segment (GstRlxFilter *self, GstEvent *event)
{
  GstRlxFilterPrivate *priv = private_of (self);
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
  /* A file source sends no caps. */
  send_caps (self);
  return gst_rlx_output_push_event (&priv->output, event);
}

static gboolean
ends_utterance (GstEvent *event)
{
  return gst_event_has_name (event, "rstranscribe/final-transcript")
         || gst_event_has_name (event, "rstranscribe/speaker-change");
}

/* An empty pipe sends no segment, but a loaded state's words need one. */
static void
take_end (GstRlxFilter *self)
{
  GstRlxFilterPrivate *priv = private_of (self);
  g_autoptr (GstEvent) start =
      gst_pad_get_sticky_event (priv->source_pad, GST_EVENT_STREAM_START, 0);
  if (!priv->has_segment && start && GST_RLX_FILTER_GET_CLASS (self)->put_back)
    take_segment (self, gst_event_new_segment (&priv->segment));
  if (priv->has_segment)
    keep_flow (self, drain (self, FALSE));
}

static gboolean
take_event (GstRlxFilter *self, GstEvent *event)
{
  GstRlxFilterPrivate *priv = private_of (self);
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
    take_end (self);
    break;
  case GST_EVENT_FLUSH_START:
    gst_rlx_element_set_flushing (GST_RLX_ELEMENT (self), TRUE);
    break;
  case GST_EVENT_FLUSH_STOP:
    gst_rlx_filter_reset_job (self);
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
  return gst_rlx_output_push_event (&priv->output, event);
}

static gboolean
sink_event (G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstRlxFilter *self = GST_RLX_FILTER (parent);
  GST_RLX_LOG (DEBUG, self, "received %" GST_PTR_FORMAT, event);
  GstPad *source_pad = private_of (self)->source_pad;
  gboolean passes_through = GST_RLX_FILTER_GET_CLASS (self)->passes_through;
  gboolean is_sticky = GST_EVENT_IS_STICKY (event) != 0;
  if (passes_through)
    take_event (self, gst_event_ref (event));
  gboolean is_sent =
      passes_through ? gst_pad_push_event (source_pad, event) : take_event (self, event);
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
    GstClockTime least = 0, most = 0,
                 own = GST_RLX_FILTER_GET_CLASS (parent)->get_latency (GST_RLX_FILTER (parent));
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
  GstRlxFilterPrivate *priv = private_of (element);
  g_atomic_int_set (&priv->timer.is_playing,
                    GST_STATE_TRANSITION_NEXT (transition) == GST_STATE_PLAYING);
  /* Deadlines count from the new base time. */
  if (transition == GST_STATE_CHANGE_PAUSED_TO_PLAYING)
    gst_element_call_async (element, wake, NULL, NULL);

  GstStateChangeReturn result =
      GST_ELEMENT_CLASS (gst_rlx_filter_parent_class)->change_state (element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
    GST_RLX_LOCK_STREAM (priv->sink_pad);
    GST_RLX_LOCK_JOB (element);
    start_timeline (priv);
    rlx_decoder_free (priv->input.decoder);
    priv->input = (GstRlxTextInput){ .decoder = rlx_decoder_new () };
    priv->has_segment = priv->is_resumed = priv->has_input = priv->is_audio = FALSE;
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
  GstRlxFilterPrivate *priv = private_of (object);
  G_OBJECT_CLASS (gst_rlx_filter_parent_class)->constructed (object);
  priv->timer.sink_pad = priv->sink_pad = new_pad (object, "sink");
  priv->source_pad = new_pad (object, "src");
  gst_pad_set_chain_function (priv->sink_pad, chain);
  gst_pad_set_event_function (priv->sink_pad, sink_event);
  GST_PAD_SET_ACCEPT_INTERSECT (priv->sink_pad);
  if (GST_RLX_FILTER_GET_CLASS (object)->passes_through) {
    GST_PAD_SET_PROXY_CAPS (priv->sink_pad);
    GST_PAD_SET_PROXY_CAPS (priv->source_pad);
  } else {
    GST_PAD_SET_ACCEPT_TEMPLATE (priv->sink_pad);
    gst_pad_use_fixed_caps (priv->source_pad);
    gst_pad_set_query_function (priv->source_pad, source_query);
    priv->output.pad = priv->source_pad;
  }
  gst_element_add_pad (GST_ELEMENT (object), priv->sink_pad);
  gst_element_add_pad (GST_ELEMENT (object), priv->source_pad);
}

static void
finalize (GObject *object)
{
  rlx_decoder_free (private_of (object)->input.decoder);
  gst_object_unref (private_of (object)->sink_pad);
  gst_object_unref (private_of (object)->source_pad);
  G_OBJECT_CLASS (gst_rlx_filter_parent_class)->finalize (object);
}

static void
gst_rlx_filter_init (GstRlxFilter *self)
{
  GstRlxFilterPrivate *priv = private_of (self);
  priv->input.decoder = rlx_decoder_new ();
  priv->timer = (GstRlxTimer){ .segment = &priv->segment, .wake = wake };
  gst_segment_init (&priv->segment, GST_FORMAT_TIME);
  start_timeline (priv);
}

static void
gst_rlx_filter_class_init (GstRlxFilterClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->constructed = constructed;
  object_class->finalize = finalize;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
}
