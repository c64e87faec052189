/* A punctuator's properties, which rlxrwkv has too. */
#include "jobs/punctuate/punctuator.h"

#define MOST_LOOKAHEAD 64
#define LONGEST_LINE 1000
#define MOST_LINES 32
#define LONGEST_DURATION 60000
#define FIELD(name) offsetof (RlxPunctuator, name)

void
rlx_punctuator_install_settings (gpointer klass)
{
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
  static const GEnumValue restores[] = {
    { RLX_RESTORE_AUTO,
      "Unless the text has them, or is in a language that the model does not know", "auto" },
    { RLX_RESTORE_ALWAYS, "In any text", "always" },
    { RLX_RESTORE_NEVER, "Run no model, but only the other stages", "never" },
    { 0 },
  };
  const RlxPunctuateOptions defaults = RLX_PUNCTUATE_DEFAULTS;
  const RlxSetting settings[] = {
    rlx_model_setting ("A punctuation or language model", RLX_DEFAULT_PUNCTUATION_MODEL),
    rlx_encoding_setting (),
    rlx_separator_setting (FIELD (options.separator)),
    { FIELD (options.unit), g_param_spec_enum ("unit", "Unit", "What an output buffer holds",
                                               rlx_enum_type ("GstRlxRwkvUnit", units),
                                               (int) defaults.unit, RLX_SETTING) },
    { FIELD (options.lookahead),
      g_param_spec_uint ("lookahead", "Lookahead",
                         "Words to see before a word is final; the built-in models take up to 6", 0,
                         MOST_LOOKAHEAD, defaults.lookahead, RLX_SETTING) },
    { FIELD (options.latency),
      g_param_spec_uint ("latency", "Latency",
                         "The longest that a word waits for its lookahead, in milliseconds. A "
                         "demuxer's cues wait only if this is set. When generating, the time that "
                         "an answer is given",
                         0, G_MAXUINT, defaults.latency, RLX_SETTING) },
    { FIELD (options.accumulate_time),
      g_param_spec_uint ("accumulate-time", "Accumulate time",
                         "The longest that a sentence or roll-up gathers, in milliseconds", 0,
                         G_MAXUINT, defaults.accumulate_time, RLX_SETTING) },
    { FIELD (options.max_chars),
      g_param_spec_uint ("max-chars", "Maximum characters",
                         "The greatest length of a sentence or roll-up; 0 for no limit. Unset, "
                         "line-length takes its place",
                         0, G_MAXUINT, defaults.max_chars, RLX_SETTING) },
    { FIELD (options.extend_duration),
      g_param_spec_boolean ("extend-duration", "Extend duration",
                            "Keep a sentence or roll-up up to 2 seconds into the silence after it",
                            defaults.extend_duration, RLX_SETTING) },
    { FIELD (options.boundary),
      g_param_spec_enum ("boundary", "Boundary", "What ends an utterance, besides the text's end",
                         rlx_enum_type ("GstRlxBoundary", boundaries), (int) defaults.boundary,
                         RLX_SETTING) },
    { FIELD (language_setting),
      g_param_spec_string (
          "language-code", "Language code",
          "The text's language, such as de or es-MX, which picks the built-in model "
          "unless \"model\" is set. Empty follows the stream's tag, or else is English",
          "", RLX_SETTING) },
    { FIELD (restore),
      g_param_spec_enum ("restore", "Restore", "When to restore marks and capitals",
                         rlx_enum_type ("GstRlxRestore", restores), RLX_RESTORE_AUTO,
                         RLX_SETTING) },
    { FIELD (writes_numbers),
      g_param_spec_boolean ("numbers", "Numbers",
                            "Write spoken numbers as numerals. One that is still being spoken may "
                            "wait 3 seconds longer than the latency",
                            FALSE, RLX_SETTING) },
    { FIELD (files[RLX_TERMS_SPELLINGS].path),
      g_param_spec_string ("spellings", "Spellings",
                           "A file of names and terms, one a line, in the case that they should "
                           "have. It is read again when it changes",
                           NULL, RLX_LIVE_SETTING) },
    { FIELD (files[RLX_TERMS_REPLACEMENTS].path),
      g_param_spec_string (
          "replacements", "Replacements",
          "A table of what is heard and what to write. It is read again when it changes", NULL,
          RLX_LIVE_SETTING) },
    { FIELD (files[RLX_TERMS_MASK].path),
      g_param_spec_string ("mask", "Mask",
                           "A file of words to write as their first letter and asterisks. It is "
                           "read again when it changes",
                           NULL, RLX_LIVE_SETTING) },
    { FIELD (drops_fillers),
      g_param_spec_boolean ("drop-fillers", "Drop fillers",
                            "Leave out hesitations and stuttered repeats", FALSE, RLX_SETTING) },
    { FIELD (obeys_spoken_marks),
      g_param_spec_boolean (
          "spoken-marks", "Spoken marks",
          "Obey \"comma\", \"full stop\", \"new paragraph\" and their kin, as in dictation", FALSE,
          RLX_SETTING) },
    { FIELD (job.keeps_markup),
      g_param_spec_boolean ("keep-markup", "Keep markup",
                            "Give Pango markup, with each of the input's tags where it was", FALSE,
                            RLX_SETTING) },
    { FIELD (style.layout.line_length),
      g_param_spec_uint ("line-length", "Line length",
                         "The most characters in a line of a sentence or roll-up; 0 for one line",
                         0, LONGEST_LINE, 0, RLX_SETTING) },
    { FIELD (style.layout.max_lines),
      g_param_spec_uint ("max-lines", "Maximum lines",
                         "The most lines in a caption, if line-length is set", 1, MOST_LINES, 2,
                         RLX_SETTING) },
    { FIELD (style.min_duration),
      g_param_spec_uint ("min-duration", "Minimum duration",
                         "The least time that a sentence or roll-up stays up where the next leaves "
                         "room, in milliseconds",
                         0, LONGEST_DURATION, 0, RLX_SETTING) },
  };
  rlx_job_class_install_saving (klass);
  rlx_job_class_install (klass, settings, G_N_ELEMENTS (settings));
}
