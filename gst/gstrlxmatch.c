/* rlxmatch: says when text means, or sound is like, one of some examples.
 *
 *   gst-launch-1.0 -m autoaudiosrc ! queue ! audioconvert ! audioresample \
 *       ! rlxmatch examples=keywords/ ! fakesink
 *
 * A sound needs a pause on each side, unless "continuous" is set, which finds a keyword in speech.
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
#include "gstrlx.h"
#include "gstrlxexample.h"

struct _GstRlxMatch {
  GstRlxFilter parent;
  GPtrArray *added; /* RlxExample, under the job lock; they outlast a stop */
};

G_DEFINE_TYPE (GstRlxMatch, gst_rlx_match, gst_rlx_filter_get_type ())

static gpointer
wrap (GstRlxFilter *element, const RlxResult *match)
{
  const GstSegment *segment = gst_rlx_filter_get_segment (element);
  GstClockTime start = match->start < 0 ? GST_CLOCK_TIME_NONE : (GstClockTime) match->start;
  GstClockTime duration = match->start < 0 ? start : (GstClockTime) (match->end - match->start);
  /* clang-format off */
  GstStructure *fields = gst_structure_new ("rlxmatch",
      "label", G_TYPE_STRING, match->label,
      "score", G_TYPE_DOUBLE, match->score,
      "timestamp", G_TYPE_UINT64, start,
      "stream-time", G_TYPE_UINT64, gst_segment_to_stream_time (segment, GST_FORMAT_TIME, start),
      "running-time", G_TYPE_UINT64, gst_segment_to_running_time (segment, GST_FORMAT_TIME, start),
      "duration", G_TYPE_UINT64, duration,
      NULL);
  /* clang-format on */
  if (match->text)
    gst_structure_set (fields, "text", G_TYPE_STRING, match->text, NULL);
  return gst_message_new_element (GST_OBJECT (element), fields);
}

static RlxInput
input_for (const RlxExample *example)
{
  return example->sound ? RLX_INPUT_SOUND : RLX_INPUT_TEXT;
}

static RlxJob *
choose_job (GstRlxElement *element, int input, G_GNUC_UNUSED GError **error)
{
  const GPtrArray *added = GST_RLX_MATCH (element)->added;
  if (input == GST_RLX_ANY_INPUT && added->len)
    input = input_for (added->pdata[0]);
  return gst_rlx_element_new_job (element, rlx_matcher_get_type (), input);
}

static gboolean
add_all (GstRlxElement *element, RlxJob *job, GError **error)
{
  const GPtrArray *added = GST_RLX_MATCH (element)->added;
  for (guint i = 0; i < added->len; i++)
    if (!rlx_matcher_add ((RlxMatcher *) job, added->pdata[i], error))
      return FALSE;
  return TRUE;
}

static gboolean
add_one (GstRlxMatch *self, const char *label, GstSample *sample, GError **error)
{
  g_autoptr (RlxExample) example = gst_rlx_example_new (label, sample, error);
  if (!example)
    return FALSE;
  GST_RLX_LOCK_JOB (self);
  if (gst_rlx_element_get_job (self)) {
    if (!gst_rlx_filter_has_input (self)
        && !gst_rlx_element_prepare (self, input_for (example), error))
      return FALSE;
    if (!rlx_matcher_add ((RlxMatcher *) gst_rlx_element_get_job (self), example, error))
      return FALSE;
  }
  g_ptr_array_add (self->added, g_steal_pointer (&example));
  return TRUE;
}

static void
add_example (GstRlxMatch *self, const char *label, GstSample *sample)
{
  g_autoptr (GError) error = NULL;
  if (add_one (self, label, sample, &error))
    return;
  g_prefix_error (&error, "add-example: ");
  gst_rlx_element_warn (self, error);
}

static void
clear_examples (GstRlxMatch *self)
{
  GST_RLX_LOCK_JOB (self);
  g_ptr_array_set_size (self->added, 0);
  if (gst_rlx_element_get_job (self))
    rlx_matcher_clear ((RlxMatcher *) gst_rlx_element_get_job (self));
}

static void
finalize (GObject *object)
{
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
  G_OBJECT_CLASS (klass)->finalize = finalize;
  GST_RLX_ELEMENT_CLASS (klass)->choose_job = choose_job;
  GST_RLX_ELEMENT_CLASS (klass)->open = add_all;
  GST_RLX_FILTER_CLASS (klass)->passes_through = TRUE;
  GST_RLX_FILTER_CLASS (klass)->wrap = wrap;
  gst_rlx_filter_class_set_up (klass, "rlxmatch", rlx_matcher_get_type (),
                               GST_RLX_TEXT_CAPS "; " GST_RLX_AUDIO_CAPS,
                               GST_RLX_TEXT_CAPS "; " GST_RLX_AUDIO_CAPS);
  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Matcher", "Filter/Analyzer/Text/Audio",
      "Posts a message when text means, or sound is like, an example", "The rlx authors");
  GST_RLX_ADD_ACTION (klass, "add-example", add_example, G_TYPE_NONE, 2, G_TYPE_STRING,
                      GST_TYPE_SAMPLE);
  GST_RLX_ADD_ACTION (klass, "clear-examples", clear_examples, G_TYPE_NONE, 0);
}
