/* rlxmatch: says when text means, or sound is like, one of some examples.
 *
 *   gst-launch-1.0 -m autoaudiosrc ! queue ! audioconvert ! audioresample \
 *       ! rlxmatch examples=keywords/ ! fakesink
 *
 * Buffers pass through untouched. Each event posts one element message named "rlxmatch":
 *
 *   label (string)       the best example's
 *   score (double)       from "threshold" up to 1
 *   timestamp, stream-time, running-time, duration (guint64)
 *                        of what matched; GST_CLOCK_TIME_NONE for untimed text
 *   text (string)        what matched, if it is text
 *
 * Action signals, for any thread and state:
 *
 *   add-example (label, GstSample)   text, or raw audio of any format; a bad one posts a warning
 *   clear-examples ()                also those of "examples", until the next start
 */
#include "gstrlxmatch.h"

#include "gstrlxsound.h"

struct _GstRlxMatch {
  GstRlxEncoder parent;

  /* Under the job lock. */
  RlxMatcher *matcher;
  GPtrArray *listed; /* RlxExample, from "examples" */
  GPtrArray *added;
};

G_DEFINE_TYPE (GstRlxMatch, gst_rlx_match, gst_rlx_encoder_get_type ())

static GstStaticPadTemplate source_template =
    GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS,
                             GST_STATIC_CAPS (GST_RLX_TEXT_CAPS "; " GST_RLX_AUDIO_CAPS));

static GstMessage *
match_message (GstRlxFilter *element, RlxMatch match, RlxText place)
{
  const GstSegment *segment = gst_rlx_filter_get_segment (element);
  GstClockTime start = place.start < 0 ? GST_CLOCK_TIME_NONE : (GstClockTime) place.start;
  /* clang-format off */
  GstStructure *fields = gst_structure_new ("rlxmatch",
      "label", G_TYPE_STRING, match.label,
      "score", G_TYPE_DOUBLE, match.score,
      "timestamp", G_TYPE_UINT64, start,
      "stream-time", G_TYPE_UINT64, gst_segment_to_stream_time (segment, GST_FORMAT_TIME, start),
      "running-time", G_TYPE_UINT64, gst_segment_to_running_time (segment, GST_FORMAT_TIME, start),
      "duration", G_TYPE_UINT64, place.start < 0 ? start : (GstClockTime) (place.end - place.start),
      NULL);
  /* clang-format on */
  if (place.text)
    gst_structure_set (fields, "text", G_TYPE_STRING, place.text, NULL);
  return gst_message_new_element (GST_OBJECT (element), fields);
}

static gpointer
pop (GstRlxFilter *element, G_GNUC_UNUSED guint64 *source, GError **error)
{
  RlxMatcher *matcher = GST_RLX_MATCH (element)->matcher;
  for (RlxMatch match = { 0 };;) {
    double threshold = 0;
    g_autoptr (RlxText) text = gst_rlx_encoder_pop_text (GST_RLX_ENCODER (element));
    g_autoptr (RlxSound) sound = gst_rlx_encoder_pop_sound (GST_RLX_ENCODER (element));
    if (!text && !sound)
      return NULL;
    g_object_get (element, "threshold", &threshold, NULL);
    if (text ? !rlx_matcher_match_text (matcher, text, threshold, &match, error)
             : !rlx_matcher_match_sound (matcher, sound, threshold, &match, error))
      return NULL;
    if (match.label)
      return match_message (element, match,
                            text ? *text : (RlxText){ NULL, sound->start, sound->end, 0 });
  }
}

static void
reset (GstRlxFilter *element)
{
  rlx_matcher_reset (GST_RLX_MATCH (element)->matcher);
  GST_RLX_FILTER_CLASS (gst_rlx_match_parent_class)->reset (element);
}

static gboolean
add_all (RlxMatcher *matcher, const GPtrArray *examples, gboolean is_audio, GError **error)
{
  for (guint i = 0; examples && i < examples->len; i++) {
    const RlxExample *example = examples->pdata[i];
    if ((example->sound != NULL) != is_audio) {
      g_set_error (
          error, RLX_ERROR, RLX_ERROR_SETTING, "the input is %s, but the example of \"%s\" is %s",
          is_audio ? "sound" : "text", example->label,
          is_audio ? "text; put rlxtranscribe before rlxmatch, or give sounds" : "a sound");
      return FALSE;
    }
    if (!rlx_matcher_add (matcher, example, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
open_job (GstRlxEncoder *element, const GstRlxEncoding *encoding, GError **error)
{
  GstRlxMatch *self = GST_RLX_MATCH (element);
  gboolean is_audio = rlx_model_reads_audio (encoding->model);
  g_autoptr (RlxMatcher) matcher =
      rlx_matcher_new (encoding->model, &encoding->segments, &encoding->embedding, error);
  if (!matcher || !add_all (matcher, self->listed, is_audio, error)
      || !add_all (matcher, self->added, is_audio, error))
    return FALSE;
  gst_rlx_element_set_stream (GST_RLX_ELEMENT (self), rlx_matcher_get_stream (matcher));
  g_clear_pointer (&self->matcher, rlx_matcher_free);
  self->matcher = g_steal_pointer (&matcher);
  return TRUE;
}

static gboolean
prepare_for (GstRlxMatch *self, const RlxExample *example, GError **error)
{
  return GST_RLX_FILTER_GET_CLASS (self)->prepare (GST_RLX_FILTER (self), example->sound != NULL,
                                                   error);
}

static gboolean
start (GstRlxElement *element, GError **error)
{
  GstRlxMatch *self = GST_RLX_MATCH (element);
  g_autofree char *path = NULL;
  g_object_get (self, "examples", &path, NULL);
  g_clear_pointer (&self->listed, g_ptr_array_unref);
  if (path && *path && !(self->listed = rlx_examples_read (path, error)))
    return FALSE;
  const GPtrArray *known = self->listed ? self->listed : self->added;
  return known->len ? prepare_for (self, known->pdata[0], error)
                    : GST_RLX_ELEMENT_CLASS (gst_rlx_match_parent_class)->start (element, error);
}

static void
stop (GstRlxElement *element)
{
  g_clear_pointer (&GST_RLX_MATCH (element)->matcher, rlx_matcher_free);
  GST_RLX_ELEMENT_CLASS (gst_rlx_match_parent_class)->stop (element);
}

static RlxExample *
read_example (const char *label, GstSample *sample, GError **error)
{
  GstBuffer *buffer = sample ? gst_sample_get_buffer (sample) : NULL;
  const GstCaps *caps = sample ? gst_sample_get_caps (sample) : NULL;
  const GstStructure *kind =
      caps && gst_caps_get_size (caps) ? gst_caps_get_structure (caps, 0) : NULL;
  gboolean is_audio = kind && gst_structure_has_name (kind, "audio/x-raw");
  if (!label || !buffer
      || (kind && !is_audio && !g_str_has_prefix (gst_structure_get_name (kind), "text/"))) {
    g_set_error_literal (error, RLX_ERROR, RLX_ERROR_SETTING,
                         "it needs a label, and a buffer of text or raw audio");
    return NULL;
  }

  g_autoptr (RlxExample) example = g_new0 (RlxExample, 1);
  GstRlxTextInput input = { 0 };
  example->label = g_utf8_make_valid (label, -1);
  if (kind)
    gst_rlx_text_input_set_caps (&input, kind);
  if (is_audio)
    example->sound = gst_rlx_read_sound (caps, buffer, error);
  else
    example->text = gst_rlx_text_input_read (&input, GST_RLX_INPUT_UNITS, buffer, error);
  return example->sound || example->text ? g_steal_pointer (&example) : NULL;
}

static void
add_example (GstRlxMatch *self, const char *label, GstSample *sample)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RlxExample) example = read_example (label, sample, &error);
  GST_RLX_LOCK_JOB (self);
  gboolean may_switch =
      example && self->matcher && !gst_rlx_filter_has_input (GST_RLX_FILTER (self));
  if (example && (!may_switch || prepare_for (self, example, &error))
      && (!self->matcher || rlx_matcher_add (self->matcher, example, &error))) {
    g_ptr_array_add (self->added, g_steal_pointer (&example));
    return;
  }
  g_prefix_error (&error, "add-example: ");
  gst_rlx_element_warn (GST_RLX_ELEMENT (self), error);
}

static void
clear_examples (GstRlxMatch *self)
{
  GST_RLX_LOCK_JOB (self);
  g_clear_pointer (&self->listed, g_ptr_array_unref);
  g_ptr_array_set_size (self->added, 0);
  if (self->matcher)
    rlx_matcher_clear (self->matcher);
}

static void
finalize (GObject *object)
{
  clear_examples (GST_RLX_MATCH (object));
  g_ptr_array_unref (GST_RLX_MATCH (object)->added);
  G_OBJECT_CLASS (gst_rlx_match_parent_class)->finalize (object);
}

static void
gst_rlx_match_init (GstRlxMatch *self)
{
  self->added = g_ptr_array_new_with_free_func ((GDestroyNotify) rlx_example_free);
}

static void
gst_rlx_match_class_init (GstRlxMatchClass *klass)
{
  GParamSpec *settings[] = {
    g_param_spec_string (
        "examples", "Examples",
        "A file of \"label<TAB>phrase\" lines, or a folder of label/sound-file. Matching needs no "
        "\"normalize\", and for sound no \"pooling\" or \"dimensions\"",
        NULL, GST_RLX_SETTING),
    g_param_spec_double ("threshold", "Threshold",
                         "The least score that posts a message. 1 is the same as an example; for "
                         "text the score is a cosine. 0 posts everything",
                         0, 1, 0.5, GST_RLX_LIVE_SETTING),
  };
  G_OBJECT_CLASS (klass)->finalize = finalize;
  GST_RLX_ELEMENT_CLASS (klass)->start = start;
  GST_RLX_ELEMENT_CLASS (klass)->stop = stop;
  GST_RLX_FILTER_CLASS (klass)->passes_through = TRUE;
  GST_RLX_FILTER_CLASS (klass)->pop = pop;
  GST_RLX_FILTER_CLASS (klass)->reset = reset;
  GST_RLX_ENCODER_CLASS (klass)->matches = TRUE;
  GST_RLX_ENCODER_CLASS (klass)->open = open_job;

  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &source_template);
  GST_DEBUG_CATEGORY_INIT (GST_RLX_ELEMENT_CLASS (klass)->debug, "rlxmatch", 0,
                           "Matching to examples");
  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Matcher", "Filter/Analyzer/Text/Audio",
      "Posts a message when text means, or sound is like, an example", "The rlx authors");
  gst_rlx_element_class_install_settings (klass, settings, G_N_ELEMENTS (settings));
  GST_RLX_ADD_ACTION (klass, "add-example", add_example, G_TYPE_NONE, 2, G_TYPE_STRING,
                      GST_TYPE_SAMPLE);
  GST_RLX_ADD_ACTION (klass, "clear-examples", clear_examples, G_TYPE_NONE, 0);
}
