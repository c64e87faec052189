/* An embedder's properties. rlxembed and rlxmatch have all but "input", which their caps say. */
#include "jobs/embed/embedder.h"

#define FIELD(name) offsetof (RlxEmbedder, name)

void
rlx_embedder_install_settings (gpointer klass)
{
  static const GEnumValue inputs[] = {
    { RLX_INPUT_TEXT, "Text", "text" },
    { RLX_INPUT_SOUND, "Sound", "sound" },
    { 0 },
  };
  static const GEnumValue units[] = {
    { RLX_UNIT_AUTO, "As buffer, but timed single words gather into sentences", "auto" },
    { RLX_UNIT_BUFFER, "A timed buffer, or a line", "buffer" },
    { RLX_UNIT_SENTENCE, "A sentence", "sentence" },
    { 0 },
  };
  static const GEnumValue poolings[] = {
    { RLX_POOLING_AUTO, "As the model's folder says", "auto" },
    { RLX_POOLING_MEAN, "The mean of all tokens", "mean" },
    { RLX_POOLING_CLS, "The first token", "cls" },
    { RLX_POOLING_LAST, "The last token", "last" },
    { RLX_POOLING_NONE, "A vector for each token, or each 20 ms", "none" },
    { 0 },
  };
  static const GEnumValue normalizations[] = {
    { RLX_NORMALIZE_AUTO, "As the model's folder says", "auto" },
    { RLX_NORMALIZE_ON, "Scale each vector to length 1", "on" },
    { RLX_NORMALIZE_OFF, "Leave it as it is", "off" },
    { 0 },
  };
  static const GEnumValue overflows[] = {
    { RLX_OVERFLOW_SPLIT, "Split it into more vectors", "split" },
    { RLX_OVERFLOW_TRUNCATE, "Embed only its start", "truncate" },
    { 0 },
  };
  const RlxSetting settings[] = {
    rlx_model_setting ("An encoder (for sound, " RLX_DEFAULT_AUDIO_EMBEDDING_MODEL " by default)",
                       RLX_DEFAULT_TEXT_EMBEDDING_MODEL),
    rlx_encoding_setting (),
    { FIELD (input),
      g_param_spec_enum ("input", "Input",
                         "What the job reads. Unset, a matcher follows its examples",
                         rlx_enum_type ("RlxInputKind", inputs), RLX_INPUT_TEXT, RLX_SETTING) },
    { FIELD (segments.unit),
      g_param_spec_enum ("unit", "Unit", "What gets a vector, where there is no window",
                         rlx_enum_type ("GstRlxEmbedUnit", units), RLX_UNIT_AUTO, RLX_SETTING) },
    { FIELD (segments.window),
      g_param_spec_uint (
          "window", "Window",
          "The length of a sliding window in milliseconds; 0 is none for text, and 2000 for sound",
          0, G_MAXUINT, 0, RLX_SETTING) },
    { FIELD (segments.hop),
      g_param_spec_uint (
          "hop", "Hop",
          "Milliseconds from one window to the next; 0 for no overlap. Unset, 1000 for sound", 0,
          G_MAXUINT, 0, RLX_SETTING) },
    { FIELD (segments.window_words),
      g_param_spec_uint ("window-words", "Window words",
                         "The length of a sliding window, in words; 0 for none", 0, G_MAXUINT, 0,
                         RLX_SETTING) },
    { FIELD (segments.hop_words),
      g_param_spec_uint ("hop-words", "Hop words",
                         "Words from one window to the next; 0 for no overlap", 0, G_MAXUINT, 0,
                         RLX_SETTING) },
    { FIELD (pooling),
      g_param_spec_enum ("pooling", "Pooling", "How the tokens' vectors become one",
                         rlx_enum_type ("GstRlxPooling", poolings), RLX_POOLING_AUTO,
                         RLX_SETTING) },
    { FIELD (options.normalize),
      g_param_spec_enum ("normalize", "Normalize", "Whether vectors have length 1",
                         rlx_enum_type ("GstRlxNormalize", normalizations), RLX_NORMALIZE_AUTO,
                         RLX_SETTING) },
    { FIELD (options.prefix),
      g_param_spec_string (
          "prefix", "Prefix",
          "Text to put before each input, such as \"query: \"; unset, the model's default prompt",
          NULL, RLX_SETTING | RLX_PARAM_MAY_BE_EMPTY) },
    { FIELD (query_prefix),
      g_param_spec_string ("query-prefix", "Query prefix",
                           "Text to put before a search query, such as \"query: \"; unset, "
                           "\"prefix\" if that is set, else the model's query prompt. A matcher "
                           "puts it before its phrases, if it is set",
                           NULL, RLX_SETTING | RLX_PARAM_MAY_BE_EMPTY) },
    { FIELD (options.dimensions),
      g_param_spec_uint ("dimensions", "Dimensions",
                         "How many of a vector's first values to keep; 0 for all", 0, G_MAXUINT, 0,
                         RLX_SETTING) },
    { FIELD (layer), g_param_spec_uint ("layer", "Layer",
                                        "The layer to stop after, counted from 1; 0 for the last",
                                        0, G_MAXUINT, 0, RLX_SETTING) },
    { FIELD (options.overflow),
      g_param_spec_enum ("overflow", "Overflow", "What to do with text past the model's limit",
                         rlx_enum_type ("GstRlxOverflow", overflows), RLX_OVERFLOW_SPLIT,
                         RLX_SETTING) },
  };
  rlx_job_class_install (klass, settings, G_N_ELEMENTS (settings));
}
