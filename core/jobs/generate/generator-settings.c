/* A generator's properties, which rlxrwkv has too. */
#include <string.h>

#include "base/common.h"
#include "base/unicode.h"
#include "files/decoder.h"
#include "jobs/generate/generator.h"

#define MOST_PLACES 64
#define FIELD(name) offsetof (RlxGenerator, name)

static const RlxGenerateOptions defaults = RLX_GENERATE_DEFAULTS;

static gboolean
validate (const RlxGenerateOptions *options, GError **error)
{
  if (!options->prompt || !strstr (options->prompt, "{}"))
    return rlx_fail (error, RLX_ERROR_SETTING, "the prompt has no {} to show where the text goes");
  g_auto (GStrv) parts = g_strsplit (options->prompt, "{}", MOST_PLACES + 2);
  if (g_strv_length (parts) > MOST_PLACES + 1)
    return rlx_fail (error, RLX_ERROR_SETTING, "the prompt has {} more than %d times", MOST_PLACES);
  for (const char *const *stop = options->stop; stop && *stop; stop++)
    if (!**stop || !g_utf8_validate (*stop, -1, NULL))
      return rlx_fail (error, RLX_ERROR_SETTING, "a stop text is empty, or is not UTF-8");
  if (!options->max_tokens || !(options->temperature >= 0 && options->temperature <= 100)
      || !(options->top_p >= 0 && options->top_p <= 1))
    return rlx_fail (
        error, RLX_ERROR_SETTING,
        "max-tokens must be at least 1, temperature from 0 to 100, and top-p from 0 to 1");
  if (!rlx_require_utf8 (options->prompt, error))
    return FALSE;
  return options->instruction ? rlx_require_utf8 (options->instruction, error) : TRUE;
}

static gboolean
read_from_file (const char *name, const char **text, const char *unset, const char *path,
                GError **error)
{
  if (!path)
    return TRUE;
  if (g_strcmp0 (*text, unset) != 0)
    return rlx_fail (error, RLX_ERROR_SETTING, "both %s and %s-file are set; choose one", name,
                     name);
  g_free ((char *) *text);
  *text = rlx_read_text_file (path, error);
  return *text != NULL;
}

gboolean
rlx_generator_read_settings (RlxGenerator *generator, GError **error)
{
  RlxGenerateOptions *options = &generator->options;
  if (!read_from_file ("prompt", &options->prompt, defaults.prompt, generator->prompt_path, error))
    return FALSE;
  if (!read_from_file ("instruction", &options->instruction, NULL, generator->instruction_path,
                       error))
    return FALSE;
  /* Editors leave white space at a file's end, which after "Answer:" would spoil every answer. */
  char *colon = generator->prompt_path ? strrchr (options->prompt, ':') : NULL;
  if (colon && !*rlx_skip_space (colon + 1))
    colon[1] = '\0';
  return validate (options, error);
}

RlxGenerator *
rlx_generator_new (RlxModel *model, const RlxGenerateOptions *options, GError **error)
{
  g_return_val_if_fail (model, NULL);
  RlxGenerator *generator = g_object_new (rlx_generator_get_type (), NULL);
  if (options) {
    g_free ((char *) generator->options.prompt);
    generator->options = *options;
    generator->options.prompt = g_strdup (options->prompt);
    generator->options.instruction = g_strdup (options->instruction);
    generator->options.stop = (const char *const *) g_strdupv ((char **) options->stop);
  }
  return rlx_job_start_on (generator, model, error);
}

void
rlx_generator_install_settings (gpointer klass)
{
  const RlxSetting settings[] = {
    rlx_model_setting ("A language model", RLX_DEFAULT_PUNCTUATION_MODEL),
    rlx_encoding_setting (),
    rlx_separator_setting (FIELD (options.separator)),
    { FIELD (latency),
      g_param_spec_uint ("latency", "Latency", "The milliseconds that an answer is given", 0,
                         G_MAXUINT, ((RlxPunctuateOptions) RLX_PUNCTUATE_DEFAULTS).latency,
                         RLX_SETTING) },
    { FIELD (options.prompt),
      g_param_spec_string (
          "prompt", "Prompt",
          "What a language model reads for each buffer or line, whose text takes the place of {}",
          defaults.prompt, RLX_SETTING) },
    { FIELD (prompt_path),
      g_param_spec_string (
          "prompt-file", "Prompt file",
          "A file that holds the prompt. Its last line end counts, except after a colon", NULL,
          RLX_SETTING) },
    { FIELD (options.instruction),
      g_param_spec_string (
          "instruction", "Instruction",
          "Directions or examples that it reads once, before the first prompt, and never drops",
          NULL, RLX_SETTING) },
    { FIELD (instruction_path),
      g_param_spec_string ("instruction-file", "Instruction file",
                           "A file that holds the instruction", NULL, RLX_SETTING) },
    { FIELD (options.stop),
      g_param_spec_boxed ("stop", "Stop",
                          "Texts that end an answer and are left out of it, such as <\"END\", "
                          "\"\\012\"> (the second is a line end)",
                          G_TYPE_STRV, RLX_SETTING) },
    { FIELD (options.max_tokens),
      g_param_spec_uint ("max-tokens", "Maximum tokens", "The greatest length of an answer", 1,
                         G_MAXINT, defaults.max_tokens, RLX_SETTING) },
    { FIELD (options.temperature),
      g_param_spec_double ("temperature", "Temperature",
                           "How freely tokens are drawn; 0 always takes the likeliest", 0, 100,
                           defaults.temperature, RLX_SETTING) },
    { FIELD (options.top_p),
      g_param_spec_double ("top-p", "Top p",
                           "Draw only from the likeliest tokens whose chances add up to this", 0, 1,
                           defaults.top_p, RLX_SETTING) },
    { FIELD (options.seed), g_param_spec_uint ("seed", "Seed", "The same seed gives the same draws",
                                               0, G_MAXUINT, defaults.seed, RLX_SETTING) },
    { FIELD (context),
      g_param_spec_uint ("context", "Context",
                         "Tokens in a KV cache, up to the model's own limit. When it is full, the "
                         "oldest captions are dropped",
                         16, RLX_MAX_CONTEXT, RLX_DEFAULT_CONTEXT, RLX_SETTING) },
  };
  rlx_job_class_install_saving (klass);
  rlx_job_class_install (klass, settings, G_N_ELEMENTS (settings));
}
