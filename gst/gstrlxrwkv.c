/* rlxrwkv: turns a transcript's bare words into punctuated, cased text; or rewrites each caption
 * with a language model.
 *
 *   gst-launch-1.0 -q filesrc location=words.txt ! rlxrwkv ! fdsink
 *   gst-launch-1.0 -q filesrc location=in.srt ! subparse \
 *       ! rlxrwkv model=HuggingFaceTB/SmolLM2-135M-Instruct prompt-file=prompt.txt ! fdsink
 *
 * The model reads each word once; its state stays on the device from buffer to buffer. Punctuating
 * changes only marks and letter case, unless "numbers" or another caption stage is set. A word is
 * held until "lookahead" more have come, "latency" has passed, or the text ends. Action signals,
 * for any thread:
 *
 *   save-state () -> GBytes       the model's context and all held text; NULL if there is none
 *   load-state (GBytes) -> bool   replaces both; before PAUSED, as soon as the element starts
 *   reset ()                      drops both
 */
#include "gstrlx.h"

#define MARKUP_CAPS "text/x-raw, format = (string) pango-markup"

typedef enum {
  TASK_AUTO,
  TASK_PUNCTUATE,
  TASK_GENERATE
} Task;

struct _GstRlxRwkv {
  GstRlxFilter parent;
  GBytes *first_state;   /* loaded before the start; under the job lock */
  gboolean gives_markup; /* whether the running job does */
};

G_DEFINE_TYPE (GstRlxRwkv, gst_rlx_rwkv, gst_rlx_filter_get_type ())

/* One that a punctuator ignored would mislead. */
static gboolean
has_prompt (GstRlxElement *element)
{
  static const char *const names[] = { "prompt", "prompt-file", "instruction", "instruction-file" };
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    g_autofree char *text = NULL;
    g_object_get (element, names[i], &text, NULL);
    if (text && *text && !g_str_equal (text, "{}"))
      return TRUE;
  }
  return FALSE;
}

static RlxJob *
choose_job (GstRlxElement *element, int input, GError **error)
{
  g_autofree char *model = NULL;
  Task task = TASK_AUTO;
  RlxUnit unit = RLX_UNIT_BUFFER;
  g_object_get (element, "model", &model, "task", &task, "unit", &unit, NULL);
  if (task == TASK_AUTO && (has_prompt (element) || rlx_name_generates (model)))
    task = TASK_GENERATE;
  if (task == TASK_GENERATE && unit != RLX_UNIT_BUFFER) {
    g_set_error_literal (error, RLX_ERROR, RLX_ERROR_SETTING,
                         "generating answers each buffer or line; to gather words, put \"rlxrwkv "
                         "unit=sentence\" before this element and leave its own unit unset");
    return NULL;
  }
  return gst_rlx_element_new_job (
      element, task == TASK_GENERATE ? rlx_generator_get_type () : rlx_punctuator_get_type (),
      input);
}

static gboolean
gives_markup (RlxJob *job)
{
  gboolean keeps_markup = FALSE;
  if (G_OBJECT_TYPE (job) == rlx_punctuator_get_type ())
    g_object_get (job, "keep-markup", &keeps_markup, NULL);
  return keeps_markup;
}

static GstCaps *
get_caps (RlxJob *job)
{
  return gst_caps_from_string (gives_markup (job) ? MARKUP_CAPS "; " GST_RLX_UTF8_CAPS
                                                  : GST_RLX_UTF8_CAPS "; " MARKUP_CAPS);
}

/* Downstream may take only the other format. */
static gpointer
wrap (GstRlxFilter *filter, const RlxResult *result)
{
  gboolean sends_markup = gst_rlx_filter_sends (filter, "pango-markup");
  if (sends_markup == GST_RLX_RWKV (filter)->gives_markup)
    return gst_rlx_text_buffer_new (result->text);
  g_autofree char *text =
      sends_markup ? g_markup_escape_text (result->text, -1) : rlx_strip_markup (result->text);
  return gst_rlx_text_buffer_new (text);
}

static gboolean
resume (gpointer self, RlxJob *job, GBytes *state, GError **error)
{
  if (!rlx_job_load (job, state, error))
    return FALSE;
  gst_rlx_filter_set_resumed (self, TRUE);
  return TRUE;
}

static gboolean
open_job (GstRlxElement *element, RlxJob *job, GError **error)
{
  GstRlxRwkv *self = GST_RLX_RWKV (element);
  self->gives_markup = gives_markup (job);
  if (self->first_state && !resume (self, job, self->first_state, error))
    return FALSE;
  g_clear_pointer (&self->first_state, g_bytes_unref);
  return TRUE;
}

static GBytes *
save_state (GstRlxRwkv *self)
{
  g_autoptr (GError) error = NULL;
  GST_RLX_LOCK_JOB (self);
  if (!gst_rlx_element_get_job (self))
    return self->first_state ? g_bytes_ref (self->first_state) : NULL;
  GBytes *state = rlx_job_save (gst_rlx_element_get_job (self), &error);
  if (error)
    gst_rlx_element_warn (self, error);
  return state;
}

/* Before the start, a job of its own checks the state. */
static void
keep_for_the_start (GstRlxRwkv *self, GBytes *state, GError **error)
{
  g_autoptr (RlxJob) trial = choose_job (GST_RLX_ELEMENT (self), RLX_INPUT_TEXT, error);
  if (!trial)
    return;
  g_object_set (trial, "state-file", NULL, "save-interval", 0, NULL);
  if (!rlx_job_start (trial, error))
    return;
  if (!rlx_job_load (trial, state, error))
    return;
  g_clear_pointer (&self->first_state, g_bytes_unref);
  self->first_state = g_bytes_ref (state);
}

static gboolean
load_state (GstRlxRwkv *self, GBytes *given)
{
  g_autoptr (GBytes) state = given ? g_bytes_ref (given) : g_bytes_new (NULL, 0);
  g_autoptr (GError) error = NULL;
  GST_RLX_LOCK_JOB (self);
  if (gst_rlx_element_get_job (self))
    resume (self, gst_rlx_element_get_job (self), state, &error);
  else
    keep_for_the_start (self, state, &error);
  if (error)
    gst_rlx_element_warn (self, error);
  return !error;
}

static void
reset (GstRlxRwkv *self)
{
  GST_RLX_LOCK_JOB (self);
  g_clear_pointer (&self->first_state, g_bytes_unref);
  gst_rlx_filter_set_resumed (self, FALSE);
  if (gst_rlx_element_get_job (self))
    rlx_job_reset (gst_rlx_element_get_job (self));
}

static void
finalize (GObject *object)
{
  g_clear_pointer (&GST_RLX_RWKV (object)->first_state, g_bytes_unref);
  G_OBJECT_CLASS (gst_rlx_rwkv_parent_class)->finalize (object);
}

static void
gst_rlx_rwkv_init (G_GNUC_UNUSED GstRlxRwkv *self)
{
}

static void
gst_rlx_rwkv_class_init (GstRlxRwkvClass *klass)
{
  static const GEnumValue tasks[] = {
    { TASK_AUTO, "What the model is made for", "auto" },
    { TASK_PUNCTUATE, "Restore marks and capitals", "punctuate" },
    { TASK_GENERATE, "Rewrite each buffer or line as the prompt asks", "generate" },
    { 0 },
  };
  G_OBJECT_CLASS (klass)->finalize = finalize;
  GST_RLX_ELEMENT_CLASS (klass)->choose_job = choose_job;
  GST_RLX_ELEMENT_CLASS (klass)->open = open_job;
  GST_RLX_FILTER_CLASS (klass)->get_caps = get_caps;
  GST_RLX_FILTER_CLASS (klass)->wrap = wrap;
  GST_RLX_FILTER_CLASS (klass)->releases_cues = TRUE;
  gst_rlx_filter_class_set_up (klass, "rlxrwkv", rlx_punctuator_get_type (), GST_RLX_TEXT_CAPS,
                               GST_RLX_UTF8_CAPS "; " MARKUP_CAPS);
  gst_rlx_element_class_add_job (klass, rlx_generator_get_type ());
  gst_rlx_element_class_add_setting (
      klass, g_param_spec_enum ("task", "Task", "What to do with the text",
                                g_enum_register_static ("GstRlxTask", tasks), 0, GST_RLX_SETTING));
  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Punctuator", "Filter/Text",
      "Restores a transcript's punctuation and capitals, or rewrites captions as a prompt asks",
      "The rlx authors");
  GST_RLX_ADD_ACTION (klass, "save-state", save_state, G_TYPE_BYTES, 0);
  GST_RLX_ADD_ACTION (klass, "load-state", load_state, G_TYPE_BOOLEAN, 1, G_TYPE_BYTES);
  GST_RLX_ADD_ACTION (klass, "reset", reset, G_TYPE_NONE, 0);
}
