#include "gstrlxrwkvsettings.h"

#define MOST_LOOKAHEAD 64

typedef enum {
  TASK_AUTO,
  TASK_PUNCTUATE,
  TASK_GENERATE
} Task;

RlxPunctuateOptions
gst_rlx_rwkv_punctuate_options (gpointer element)
{
  RlxPunctuateOptions options = RLX_PUNCTUATE_DEFAULTS;
  g_object_get (element, "unit", &options.unit, "lookahead", &options.lookahead, "latency",
                &options.latency, "accumulate-time", &options.accumulate_time, "max-chars",
                &options.max_chars, "extend-duration", &options.extend_duration, "boundary",
                &options.boundary, "separator", &options.separator, NULL);
  return options;
}

/* The text of a setting, or of the file that its "-file" twin names. */
static char *
read_text_setting (GstRlxElement *element, const char *name, GError **error)
{
  g_autofree char *twin = g_strconcat (name, "-file", NULL);
  g_autofree char *text = NULL;
  g_autofree char *path = NULL;
  g_object_get (element, name, &text, twin, &path, NULL);
  if (!path || !*path)
    return g_strdup (text ? text : "");
  if (!gst_rlx_element_was_set (element, name))
    return rlx_read_text_file (path, error);
  g_set_error (error, RLX_ERROR, RLX_ERROR_SETTING, "both %s and %s are set; choose one", name,
               twin);
  return NULL;
}

static GStrv
read_stop_texts (gpointer element)
{
  g_auto (GValue) list = G_VALUE_INIT;
  g_object_get_property (element, "stop", g_value_init (&list, GST_TYPE_ARRAY));
  GStrv texts = g_new0 (char *, gst_value_array_get_size (&list) + 1);
  for (guint i = 0; i < gst_value_array_get_size (&list); i++) {
    const char *text = g_value_get_string (gst_value_array_get_value (&list, i));
    texts[i] = g_strdup (text ? text : "");
  }
  return texts;
}

static RlxGenerator *
new_generator (GstRlxElement *element, RlxModel *model, GError **error)
{
  RlxGenerateOptions options = RLX_GENERATE_DEFAULTS;
  if (gst_rlx_rwkv_punctuate_options (element).unit != RLX_UNIT_BUFFER) {
    g_set_error_literal (error, RLX_ERROR, RLX_ERROR_SETTING,
                         "generating answers each buffer or line; to gather words, put \"rlxrwkv "
                         "unit=sentence\" before this element and leave its own unit unset");
    return NULL;
  }
  g_autofree char *prompt = read_text_setting (element, "prompt", error);
  g_autofree char *instruction = prompt ? read_text_setting (element, "instruction", error) : NULL;
  g_auto (GStrv) stop = read_stop_texts (element);
  g_object_get (element, "max-tokens", &options.max_tokens, "temperature", &options.temperature,
                "top-p", &options.top_p, "seed", &options.seed, "separator", &options.separator,
                NULL);
  /* Editors end a file with a line end, which after "Answer:" would spoil every answer. */
  if (prompt && !gst_rlx_element_was_set (element, "prompt") && g_str_has_suffix (prompt, ":\n"))
    prompt[strlen (prompt) - 1] = '\0';
  options.prompt = prompt;
  options.instruction = instruction;
  options.stop = (const char *const *) stop;
  return instruction ? rlx_generator_new (model, &options, error) : NULL;
}

/* One that a punctuator ignored would mislead. */
static gboolean
has_prompt (GstRlxElement *element)
{
  static const char *const names[] = { "prompt", "prompt-file", "instruction", "instruction-file" };
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    if (gst_rlx_element_was_set (element, names[i]))
      return TRUE;
  return FALSE;
}

gboolean
gst_rlx_rwkv_job_open (GstRlxRwkvJob *job, gpointer element, GError **error)
{
  RlxPunctuateOptions options = gst_rlx_rwkv_punctuate_options (element);
  RlxOptions model_options = { .generate = TRUE };
  Task task = TASK_AUTO;
  g_object_get (element, "task", &task, "context", &model_options.context, NULL);
  g_autoptr (RlxModel) model = gst_rlx_element_open_model (element, NULL, model_options, error);
  if (!model)
    return FALSE;
  if (task == TASK_AUTO && (rlx_model_generates (model) || has_prompt (element)))
    task = TASK_GENERATE;
  if (task == TASK_GENERATE)
    job->generator = new_generator (element, model, error);
  else
    job->punctuator = rlx_punctuator_new (model, &options, error);
  return job->generator || job->punctuator;
}

void
gst_rlx_rwkv_job_clear (GstRlxRwkvJob *job)
{
  g_clear_pointer (&job->punctuator, rlx_punctuator_free);
  g_clear_pointer (&job->generator, rlx_generator_free);
}

static void
install_generation_settings (gpointer klass)
{
  const RlxGenerateOptions defaults = RLX_GENERATE_DEFAULTS;
  GParamSpec *settings[] = {
    g_param_spec_string (
        "prompt", "Prompt",
        "What a language model reads for each buffer or line, whose text takes the place of {}",
        defaults.prompt, GST_RLX_SETTING),
    g_param_spec_string (
        "prompt-file", "Prompt file",
        "A file that holds the prompt. Its last line end counts, except after a colon", NULL,
        GST_RLX_SETTING),
    g_param_spec_string (
        "instruction", "Instruction",
        "Directions or examples that it reads once, before the first prompt, and never drops", NULL,
        GST_RLX_SETTING),
    g_param_spec_string ("instruction-file", "Instruction file",
                         "A file that holds the instruction", NULL, GST_RLX_SETTING),
    gst_param_spec_array ("stop", "Stop",
                          "Texts that end an answer and are left out of it, such as <\"END\", "
                          "\"\\012\"> (the second is a line end)",
                          g_param_spec_string ("text", "Text", "A text that ends an answer", NULL,
                                               G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS),
                          GST_RLX_SETTING),
    g_param_spec_uint ("max-tokens", "Maximum tokens", "The greatest length of an answer", 1,
                       G_MAXINT, defaults.max_tokens, GST_RLX_SETTING),
    g_param_spec_double ("temperature", "Temperature",
                         "How freely tokens are drawn; 0 always takes the likeliest", 0, 100,
                         defaults.temperature, GST_RLX_SETTING),
    g_param_spec_double ("top-p", "Top p",
                         "Draw only from the likeliest tokens whose chances add up to this", 0, 1,
                         defaults.top_p, GST_RLX_SETTING),
    g_param_spec_uint ("seed", "Seed", "The same seed gives the same draws", 0, G_MAXUINT,
                       defaults.seed, GST_RLX_SETTING),
    g_param_spec_uint ("context", "Context",
                       "Tokens in a KV cache, up to the model's own limit. When it is full, the "
                       "oldest captions are dropped",
                       16, RLX_MAX_CONTEXT, RLX_DEFAULT_CONTEXT, GST_RLX_SETTING),
  };
  gst_rlx_element_class_install_settings (klass, settings, G_N_ELEMENTS (settings));
}

void
gst_rlx_rwkv_install_settings (gpointer klass)
{
  static const GEnumValue tasks[] = {
    { TASK_AUTO, "What the model is made for", "auto" },
    { TASK_PUNCTUATE, "Restore marks and capitals", "punctuate" },
    { TASK_GENERATE, "Rewrite each buffer or line as the prompt asks", "generate" },
    { 0 },
  };
  static const GEnumValue units[] = {
    { RLX_UNIT_BUFFER, "The input's own buffers, lines and timestamps", "buffer" },
    { RLX_UNIT_WORD, "One word", "word" },
    { RLX_UNIT_SENTENCE, "One sentence, or part of a long one", "sentence" },
    { RLX_UNIT_ROLLUP, "The caption so far, again for each word", "rollup" },
    { 0 },
  };
  static const GEnumValue boundaries[] = {
    { RLX_BOUNDARY_NONE, "A line end is kept, but ends no sentence", "none" },
    { RLX_BOUNDARY_LINE, "Each line or timed buffer is a whole utterance", "line" },
    { 0 },
  };
  static const GEnumValue separators[] = {
    { RLX_SEPARATOR_AUTO, "What makes untimed text readable", "auto" },
    { RLX_SEPARATOR_NONE, "Nothing", "none" },
    { RLX_SEPARATOR_SPACE, "A space", "space" },
    { RLX_SEPARATOR_NEWLINE, "A line end", "newline" },
    { 0 },
  };
  const RlxPunctuateOptions defaults = RLX_PUNCTUATE_DEFAULTS;
  GParamSpec *settings[] = {
    gst_rlx_model_spec ("A punctuation or language model", RLX_DEFAULT_PUNCTUATION_MODEL),
    gst_rlx_framing_spec (),
    g_param_spec_enum ("task", "Task", "What to do with the text",
                       gst_rlx_enum ("GstRlxTask", tasks), 0, GST_RLX_SETTING),
    g_param_spec_enum ("unit", "Unit", "What an output buffer holds",
                       gst_rlx_enum ("GstRlxRwkvUnit", units), (int) defaults.unit,
                       GST_RLX_SETTING),
    g_param_spec_uint ("lookahead", "Lookahead",
                       "Words to see before a word is final; punctuate-en takes up to 6", 0,
                       MOST_LOOKAHEAD, defaults.lookahead, GST_RLX_SETTING),
    g_param_spec_uint ("latency", "Latency",
                       "The longest that a word waits for its lookahead, in milliseconds. A "
                       "demuxer's cues wait only if this is set. When generating, the time that an "
                       "answer is given",
                       0, G_MAXUINT, defaults.latency, GST_RLX_SETTING),
    g_param_spec_uint ("accumulate-time", "Accumulate time",
                       "The longest that a sentence or roll-up gathers, in milliseconds", 0,
                       G_MAXUINT, defaults.accumulate_time, GST_RLX_SETTING),
    g_param_spec_uint ("max-chars", "Maximum characters",
                       "The greatest length of a sentence or roll-up; 0 for no limit", 0, G_MAXUINT,
                       defaults.max_chars, GST_RLX_SETTING),
    g_param_spec_boolean ("extend-duration", "Extend duration",
                          "Keep a sentence or roll-up up to 2 seconds into the silence after it",
                          defaults.extend_duration, GST_RLX_SETTING),
    g_param_spec_enum ("boundary", "Boundary", "What ends an utterance, besides the text's end",
                       gst_rlx_enum ("GstRlxBoundary", boundaries), (int) defaults.boundary,
                       GST_RLX_SETTING),
    g_param_spec_enum ("separator", "Separator", "What to put after each output buffer's text",
                       gst_rlx_enum ("GstRlxSeparator", separators), (int) defaults.separator,
                       GST_RLX_SETTING),
    g_param_spec_string ("spellings", "Spellings",
                         "A file of names and terms, one a line, in the case that they should "
                         "have. It is read again when it changes",
                         NULL, GST_RLX_LIVE_SETTING),
    g_param_spec_string ("state-file", "State file",
                         "A file of the model's context and held text: read at the start if it "
                         "exists, and written at the stop",
                         NULL, GST_RLX_SETTING),
  };
  gst_rlx_element_class_install_settings (klass, settings, G_N_ELEMENTS (settings));
  install_generation_settings (klass);
}
