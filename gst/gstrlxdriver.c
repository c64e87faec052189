#include "gstrlxdriver.h"

/* Input that runs late has not been silent for as long as the clock says, so it is asked again. */
#define ASK_AGAIN (100 * GST_MSECOND)

/* A whole book or an hour of sound may come as one buffer, and need not all be held at once. */
#define SLICE_BYTES (1 << 20)
#define LEAST_BACKLOG_LIMIT (2 * GST_SECOND)

/* Holds the job's lock to the end of the block, and names the job. */
#define WITH_JOB(filter)                                                                           \
  GST_RLX_LOCK_JOB (filter);                                                                       \
  RlxJob *job = gst_rlx_element_get_job (filter)

/* The clock's time while the model has to keep up with live sound; otherwise 0. */
static gint64
work_clock (GstRlxFilter *self)
{
  GstRlxFilterPrivate *priv = gst_rlx_filter_private (self);
  g_autoptr (GstClock) clock = priv->is_audio && gst_rlx_timer_is_live (&priv->timer)
                                   ? gst_element_get_clock (GST_ELEMENT (self))
                                   : NULL;
  return clock ? gst_rlx_time (gst_clock_get_time (clock)) : 0;
}

static void
count_work (GstRlxFilter *self, gint64 start)
{
  gint64 end = start ? work_clock (self) : 0;
  gst_rlx_filter_private (self)->audio.backlog += MAX (end - start, 0);
}

static RlxResult *
pop (GstRlxFilter *self, RlxHeld *held, GError **error)
{
  gint64 start = work_clock (self);
  WITH_JOB (self);
  RlxResult *result = rlx_job_pop (job, error);
  if (!result)
    rlx_job_get_held (job, &held->start, &held->source, &held->deadline);
  count_work (self, start);
  return result;
}

static gboolean
negotiate (GstRlxFilter *self)
{
  GstRlxFilterPrivate *priv = gst_rlx_filter_private (self);
  const GstRlxFilterClass *klass = GST_RLX_FILTER_GET_CLASS (self);
  g_autoptr (GstCaps) caps = NULL;
  if (!priv->output.pad)
    return TRUE;
  gst_pad_check_reconfigure (priv->source_pad);
  {
    WITH_JOB (self);
    caps =
        klass->get_caps ? klass->get_caps (job) : gst_pad_get_pad_template_caps (priv->source_pad);
  }
  return gst_rlx_output_negotiate (&priv->output, caps);
}

static void
follow_downstream (GstRlxFilter *self)
{
  if (gst_rlx_filter_private (self)->has_segment
      && gst_pad_needs_reconfigure (gst_rlx_filter_private (self)->source_pad))
    negotiate (self);
}

/* Tags the output with the language that the job writes, where it knows that. */
static void
follow_language (GstRlxFilter *self)
{
  const char *code = NULL;
  {
    WITH_JOB (self);
    code = rlx_job_get_language (job);
  }
  gst_rlx_output_set_language (&gst_rlx_filter_private (self)->output, code);
}

static GstFlowReturn
send (GstRlxFilter *self, const RlxResult *result)
{
  GstRlxOutput *output = &gst_rlx_filter_private (self)->output;
  const GstRlxFilterClass *klass = GST_RLX_FILTER_GET_CLASS (self);
  follow_downstream (self);
  follow_language (self);
  if (result->kind == RLX_RESULT_PAUSE) {
    gst_rlx_output_push_event (
        output, gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM,
                                      gst_structure_new_empty ("rstranscribe/final-transcript")));
    return GST_FLOW_OK;
  }
  if (result->kind == RLX_RESULT_SPEAKER) {
    GstStructure *change = gst_structure_new ("rstranscribe/speaker-change", "speaker",
                                              G_TYPE_STRING, result->label, NULL);
    gst_rlx_output_push_event (output, gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM, change));
    return GST_FLOW_OK;
  }
  gpointer wrapped =
      klass->wrap ? klass->wrap (self, result) : gst_rlx_text_buffer_new (result->text);
  if (GST_IS_BUFFER (wrapped) && result->start >= 0) {
    GST_BUFFER_PTS (wrapped) = result->start;
    GST_BUFFER_DURATION (wrapped) = result->end - result->start;
  }
  GST_RLX_LOG (LOG, self, "sending %" GST_PTR_FORMAT, wrapped);
  if (GST_IS_MESSAGE (wrapped)) {
    gst_element_post_message (GST_ELEMENT (self), wrapped);
    return GST_FLOW_OK;
  }
  GstFlowReturn flow = gst_rlx_output_push (output, wrapped, result->source);
  if (flow == GST_FLOW_FLUSHING) {
    WITH_JOB (self);
    rlx_job_put_back (job, result);
  }
  return flow;
}

/* Pushes what is ready and sets the timer for the rest, or reports why the job failed. A branch
 * that is not linked, or has ended, is no reason to let text pile up. */
static GstFlowReturn
deliver (GstRlxFilter *self, const GError *failure, gint64 now)
{
  GstRlxFilterPrivate *priv = gst_rlx_filter_private (self);
  GstFlowReturn flow = GST_FLOW_OK;
  g_autoptr (GError) error = NULL;
  RlxHeld held = { 0 };
  if (failure)
    return gst_rlx_element_fail (self, failure);

  for (RlxResult *result = NULL; (result = pop (self, &held, &error));) {
    GstFlowReturn pushed = send (self, result);
    rlx_result_free (result);
    if (pushed == GST_FLOW_FLUSHING)
      return pushed;
    flow = MIN (flow, pushed);
  }
  if (error)
    return gst_rlx_element_fail (self, error);

  follow_downstream (self);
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
    WITH_JOB (self);
    rlx_job_advance (job, now, heard, &error);
  }
  return deliver (self, error, now);
}

/* Where no chain function is there to return a flow, it is kept for the next. */
static void
keep_flow (GstRlxFilter *self, GstFlowReturn flow)
{
  gst_rlx_filter_private (self)->timer_flow = flow == GST_FLOW_ERROR ? flow : GST_FLOW_OK;
  if (flow == GST_FLOW_NOT_NEGOTIATED)
    GST_ELEMENT_FLOW_ERROR (self, flow);
}

static void
release_due (GstRlxFilter *self)
{
  GstRlxFilterPrivate *priv = gst_rlx_filter_private (self);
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

void
gst_rlx_driver_wake (GstElement *element, G_GNUC_UNUSED gpointer data)
{
  GstRlxFilterPrivate *priv = gst_rlx_filter_private (element);
  GST_PAD_STREAM_LOCK (priv->sink_pad);
  /* The worker may hold the source pad for a load or a long step, and live input must go on. */
  while (!GST_PAD_STREAM_TRYLOCK (priv->source_pad)) {
    GST_PAD_STREAM_UNLOCK (priv->sink_pad);
    GST_PAD_STREAM_LOCK (priv->source_pad);
    GST_PAD_STREAM_UNLOCK (priv->source_pad);
    GST_PAD_STREAM_LOCK (priv->sink_pad);
  }
  release_due (GST_RLX_FILTER (element));
  GST_PAD_STREAM_UNLOCK (priv->source_pad);
  GST_PAD_STREAM_UNLOCK (priv->sink_pad);
}

static GstFlowReturn
drain (GstRlxFilter *self, gboolean more_follows)
{
  g_autoptr (GError) error = NULL;
  gst_rlx_timer_stop (&gst_rlx_filter_private (self)->timer);
  {
    WITH_JOB (self);
    rlx_job_finish (job, more_follows, &error);
  }
  return deliver (self, error, RLX_NO_TIME);
}

static void
flush_job (GstRlxFilter *self)
{
  WITH_JOB (self);
  gst_rlx_filter_private (self)->is_resumed = FALSE;
  if (job)
    rlx_job_flush (job);
}

static gboolean
prepare (GstRlxFilter *self, GError **error)
{
  GST_RLX_LOCK_JOB (self);
  gst_rlx_filter_private (self)->has_input = TRUE;
  return gst_rlx_element_prepare (
      self, gst_rlx_filter_private (self)->is_audio ? RLX_INPUT_SOUND : RLX_INPUT_TEXT, error);
}

/* Whether the job holds text, or context, that new input must not run into. */
static gboolean
has_old_text (GstRlxFilter *self)
{
  GST_RLX_LOCK_JOB (self);
  return gst_rlx_filter_private (self)->kind != GST_RLX_INPUT_NONE
         && !gst_rlx_filter_private (self)->is_resumed;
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
    flush_job (self);
  }
  start_timeline (gst_rlx_filter_private (self));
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
must_release_at_once (GstRlxFilterPrivate *priv)
{
  return priv->output.is_sparse && !priv->holds_sparse_cues
         && !gst_rlx_timer_is_live (&priv->timer);
}

static gboolean
feed_text (GstRlxFilter *self, GstBuffer *buffer, const guint8 *data, gsize size, GError **error)
{
  GstRlxFilterPrivate *priv = gst_rlx_filter_private (self);
  RlxSource source = gst_rlx_timer_is_live (&priv->timer)    ? RLX_SOURCE_LIVE
                     : gst_rlx_timer_can_seek (&priv->timer) ? RLX_SOURCE_FILE
                                                             : RLX_SOURCE_PIPE;
  gint64 now =
      priv->kind == GST_RLX_INPUT_TIMED ? RLX_NO_TIME : gst_rlx_timer_read (&priv->timer, FALSE);
  gboolean releases = priv->kind == GST_RLX_INPUT_TIMED && must_release_at_once (priv);
  WITH_JOB (self);
  priv->is_resumed = FALSE;
  rlx_job_describe_input (job, source, priv->format);
  /* The text goes in even if the job was cancelled, so that a saved state has it. */
  if (now >= 0)
    rlx_job_advance (job, now, now, NULL);
  if (priv->kind == GST_RLX_INPUT_RUNNING)
    return rlx_job_push_text (job, data, size, error);

  gint64 end = end_of (GST_BUFFER_PTS (buffer), GST_BUFFER_DURATION (buffer));
  reach (priv, end);
  if (!rlx_job_push_unit (job, data, size, gst_rlx_time (GST_BUFFER_PTS (buffer)),
                          GST_BUFFER_DURATION_IS_VALID (buffer) ? end : RLX_NO_TIME,
                          gst_rlx_output_add_source (&priv->output, buffer), error))
    return FALSE;
  gst_rlx_element_update_latency (self);
  return releases ? rlx_job_advance (job, RLX_FOREVER, end, error) : TRUE;
}

static GstFlowReturn
take_text (GstRlxFilter *self, GstBuffer *buffer, const guint8 *data, gsize size)
{
  g_autoptr (GError) error = NULL;
  gst_rlx_timer_stop (&gst_rlx_filter_private (self)->timer);
  feed_text (self, buffer, data, size, &error);
  /* Text that cannot be decoded is an error, after whatever came before it. */
  if (g_error_matches (error, RLX_ERROR, RLX_ERROR_INPUT))
    drain (self, FALSE);
  return deliver (self, error, RLX_NO_TIME);
}

/* Returns how far the job may fall behind before sound is skipped. */
static gint64
report_backlog (GstRlxFilter *self, const RlxSound *sound)
{
  gint64 limit = gst_rlx_time (MAX (gst_rlx_element_get_latency (self), LEAST_BACKLOG_LIMIT));
  /* The work on the last buffer is no backlog if this one took longer to come. */
  gint64 backlog = gst_rlx_filter_private (self)->audio.backlog - (sound->end - sound->start);
  WITH_JOB (self);
  return rlx_job_set_backlog (job, MAX (backlog, 0)) ? G_MAXINT64 : limit;
}

static GstFlowReturn
take_sound (GstRlxFilter *self, GstBuffer *buffer, const guint8 *data, gsize size)
{
  GstRlxFilterPrivate *priv = gst_rlx_filter_private (self);
  g_autoptr (GError) error = NULL;
  g_autoptr (RlxSound) sound = gst_rlx_audio_input_read (
      &priv->audio, data, size, buffer ? GST_BUFFER_PTS (buffer) : GST_CLOCK_TIME_NONE);
  gboolean is_live = gst_rlx_timer_is_live (&priv->timer);
  if (is_live
      && gst_rlx_audio_input_must_skip (&priv->audio, GST_ELEMENT (self), &priv->segment, sound,
                                        report_backlog (self, sound))) {
    reach (priv, sound->end);
    return drain (self, TRUE);
  }

  reach (priv, sound->end);
  gint64 start = work_clock (self);
  {
    WITH_JOB (self);
    rlx_job_describe_input (job, is_live ? RLX_SOURCE_LIVE : RLX_SOURCE_FILE, RLX_TEXT_BYTES);
    if (buffer && GST_BUFFER_IS_DISCONT (buffer))
      rlx_job_advance (job, sound->start, sound->start, &error);
    if (!error)
      rlx_job_push_sound (job, sound->samples, sound->count, sound->start, &error);
  }
  count_work (self, start);
  return deliver (self, error, RLX_NO_TIME);
}

static GstRlxInputKind
kind_of (GstRlxFilter *self, const GstBuffer *buffer)
{
  const GstRlxFilterPrivate *priv = gst_rlx_filter_private (self);
  GstRlxFraming framing = GST_RLX_FRAMING_AUTO;
  if (priv->is_audio)
    return GST_RLX_INPUT_SOUND;
  if (!g_object_class_find_property (G_OBJECT_GET_CLASS (self), "framing"))
    return GST_RLX_INPUT_RUNNING;
  g_object_get (self, "framing", &framing, NULL);
  gboolean has_time = GST_BUFFER_PTS_IS_VALID (buffer);
  /* A tag cannot be stripped from half a buffer, so markup is always whole. */
  gboolean is_whole =
      priv->format == RLX_TEXT_MARKUP || framing == GST_RLX_FRAMING_BUFFER
      || (framing == GST_RLX_FRAMING_AUTO && priv->format == RLX_TEXT_UTF8 && has_time);
  return !is_whole ? GST_RLX_INPUT_RUNNING : has_time ? GST_RLX_INPUT_TIMED : GST_RLX_INPUT_UNITS;
}

static gboolean
can_save (GstRlxFilter *self)
{
  WITH_JOB (self);
  return rlx_job_can_save (job);
}

static GstFlowReturn
take_slices (GstRlxFilter *self, GstBuffer *buffer, const GstMapInfo *map)
{
  GstRlxInputKind kind = gst_rlx_filter_private (self)->kind;
  gsize slice =
            kind == GST_RLX_INPUT_SOUND || kind == GST_RLX_INPUT_RUNNING ? SLICE_BYTES : G_MAXSIZE,
        done = 0;
  GstFlowReturn flow = GST_FLOW_OK;
  do {
    gsize size = MIN (slice, map->size - done);
    const guint8 *data = size ? map->data + done : NULL;
    flow = kind == GST_RLX_INPUT_SOUND ? take_sound (self, done ? NULL : buffer, data, size)
                                       : take_text (self, buffer, data, size);
    done += size;
    /* At a stop the rest still goes in, so that a saved state has it. */
  } while (done < map->size
           && (flow >= GST_FLOW_NOT_LINKED || (flow == GST_FLOW_FLUSHING && can_save (self))));
  return flow;
}

static GstFlowReturn
take_buffer (GstRlxFilter *self, GstBuffer *buffer)
{
  GstRlxFilterPrivate *priv = gst_rlx_filter_private (self);
  g_autoptr (GError) error = NULL;
  GstFlowReturn flow = priv->timer_flow;
  if (flow != GST_FLOW_OK)
    return flow;
  if (!prepare (self, &error))
    return gst_rlx_element_fail (self, error);

  GstRlxInputKind kind = kind_of (self, buffer);
  if ((kind != priv->kind || (kind != GST_RLX_INPUT_SOUND && GST_BUFFER_IS_DISCONT (buffer)))
      && has_old_text (self))
    flow = drain (self, kind == priv->kind);
  if (flow != GST_FLOW_OK && flow != GST_FLOW_NOT_LINKED)
    return flow;
  priv->kind = kind;

  GstMapInfo map = GST_MAP_INFO_INIT;
  if (!gst_buffer_map (buffer, &map, GST_MAP_READ)) {
    GST_ELEMENT_ERROR (self, STREAM, DECODE, ("a buffer's memory cannot be read"), (NULL));
    return GST_FLOW_ERROR;
  }
  flow = take_slices (self, buffer, &map);
  gst_buffer_unmap (buffer, &map);
  return flow;
}

static gboolean
take_gap (GstRlxFilter *self, GstEvent *event)
{
  GstRlxFilterPrivate *priv = gst_rlx_filter_private (self);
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
  gint64 end = end_of (start, duration);
  keep_flow (self, advance (self, end, priv->is_audio ? end : priv->position));
  return TRUE;
}

/* If the job cannot take this input, the first buffer says why. */
static gboolean
send_caps (GstRlxFilter *self)
{
  prepare (self, NULL);
  return negotiate (self);
}

RlxTextFormat
gst_rlx_text_format (const GstStructure *caps)
{
  if (!g_strcmp0 (gst_structure_get_string (caps, "format"), "pango-markup"))
    return RLX_TEXT_MARKUP;
  return gst_structure_has_name (caps, "text/x-raw") ? RLX_TEXT_UTF8 : RLX_TEXT_BYTES;
}

static gboolean
take_caps (GstRlxFilter *self, GstEvent *event)
{
  GstRlxFilterPrivate *priv = gst_rlx_filter_private (self);
  GstCaps *caps = NULL;
  gst_event_parse_caps (event, &caps);
  const GstStructure *kind = gst_caps_get_structure (caps, 0);
  gboolean is_audio = gst_structure_has_name (kind, "audio/x-raw");
  if (is_audio != priv->is_audio)
    end_stream (self);
  priv->is_audio = is_audio;
  priv->audio.is_s16 = g_strcmp0 (gst_structure_get_string (kind, "format"), "S16LE") == 0;
  priv->format = gst_rlx_text_format (kind);
  gst_event_unref (event);
  return send_caps (self);
}

/* The input's byte offsets mean nothing in the output, and a file sink would seek to them. */
static gboolean
take_segment (GstRlxFilter *self, GstEvent *event)
{
  GstRlxFilterPrivate *priv = gst_rlx_filter_private (self);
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
  gboolean is_sent = gst_rlx_output_push_event (&priv->output, event);
  follow_language (self);
  return is_sent;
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
  GstRlxFilterPrivate *priv = gst_rlx_filter_private (self);
  g_autoptr (GstEvent) start =
      gst_pad_get_sticky_event (priv->source_pad, GST_EVENT_STREAM_START, 0);
  if (!priv->has_segment && start && can_save (self))
    take_segment (self, gst_event_new_segment (&priv->segment));
  if (priv->has_segment)
    keep_flow (self, drain (self, FALSE));
}

static void
set_language (GstRlxFilter *self, const char *code)
{
  WITH_JOB (self);
  rlx_job_set_language (job, code);
}

static void
take_tags (GstRlxFilter *self, GstEvent *event)
{
  GstTagList *tags = NULL;
  const char *code = NULL;
  gst_event_parse_tag (event, &tags);
  if (gst_tag_list_peek_string_index (tags, GST_TAG_LANGUAGE_CODE, 0, &code))
    set_language (self, code);
}

static gboolean
take_event (GstRlxFilter *self, GstEvent *event)
{
  GstRlxFilterPrivate *priv = gst_rlx_filter_private (self);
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
    set_language (self, NULL);
    priv->output.language = NULL;
    gst_event_parse_stream_flags (event, &flags);
    priv->output.is_sparse = (flags & GST_STREAM_FLAG_SPARSE) != 0;
    break;
  case GST_EVENT_SEGMENT_DONE:
  case GST_EVENT_STREAM_GROUP_DONE:
  case GST_EVENT_EOS:
    take_end (self);
    break;
  case GST_EVENT_TAG:
    take_tags (self, event);
    return gst_rlx_output_add_event (&priv->output, gst_rlx_output_retag (&priv->output, event));
  default:
    if (priv->has_segment && ends_utterance (event))
      keep_flow (self, drain (self, TRUE));
    return gst_rlx_output_add_event (&priv->output, event);
  }
  return gst_rlx_output_push_event (&priv->output, event);
}

GstFlowReturn
gst_rlx_driver_take (gpointer filter, gpointer item)
{
  GST_RLX_LOCK_STREAM (gst_rlx_filter_private (filter)->source_pad);
  gboolean has_job = FALSE;
  {
    WITH_JOB (filter);
    has_job = job != NULL;
  }
  if (has_job && GST_IS_EVENT (item))
    return take_event (filter, item) ? GST_FLOW_OK : GST_FLOW_NOT_NEGOTIATED;
  /* Whatever kept the job from loading has been posted. */
  GstFlowReturn flow = has_job ? take_buffer (filter, item)
                       : GST_PAD_IS_FLUSHING (gst_rlx_filter_private (filter)->source_pad)
                           ? GST_FLOW_FLUSHING
                           : GST_FLOW_ERROR;
  gst_mini_object_unref (item);
  return flow;
}

void
gst_rlx_driver_flush (GstRlxFilter *filter)
{
  flush_job (filter);
  start_timeline (gst_rlx_filter_private (filter));
  gst_rlx_filter_private (filter)->has_segment = FALSE;
}
