/* rlx subtitles: restores the marks and capitals of an SRT or WebVTT file. */
#include "../command.h"

#include <string.h>

#include "files.h"
#include "subtitles.h"

typedef struct {
  char *language_code, *model, *device, *restore, *spellings, *encoding;
} Flags;

static void
clear_flags (Flags *flags)
{
  g_free (flags->language_code);
  g_free (flags->model);
  g_free (flags->device);
  g_free (flags->restore);
  g_free (flags->spellings);
  g_free (flags->encoding);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Flags, clear_flags)

static gboolean
set_choice (RlxJob *job, const char *name, const char *nick, GError **error)
{
  const GParamSpec *spec = g_object_class_find_property (G_OBJECT_GET_CLASS (job), name);
  const GEnumValue *value = g_enum_get_value_by_nick (G_PARAM_SPEC_ENUM (spec)->enum_class, nick);
  if (!value) {
    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--%s cannot be \"%s\"", name,
                 nick);
    return FALSE;
  }
  g_object_set (job, name, value->value, NULL);
  return TRUE;
}

static void
print_notice (G_GNUC_UNUSED RlxJob *job, gboolean is_warning, const char *message,
              G_GNUC_UNUSED gpointer data)
{
  if (is_warning)
    rlx_command_warn ("%s", message);
}

static RlxJob *
new_punctuator (const Flags *flags, GError **error)
{
  /* Nobody waits for a file's cues, so no gap between them should cut a word's lookahead short. */
  g_autoptr (RlxJob) job =
      g_object_new (rlx_punctuator_get_type (), "unit", RLX_UNIT_BUFFER, "latency", G_MAXUINT,
                    "language-code", flags->language_code, "model", flags->model, "device",
                    flags->device, "spellings", flags->spellings, NULL);
  g_signal_connect (job, "notice", G_CALLBACK (print_notice), NULL);
  if (flags->restore && !set_choice (job, "restore", flags->restore, error))
    return NULL;
  return g_steal_pointer (&job);
}

static RlxSubtitleFormat
format_named_by (const char *path)
{
  const char *extension = strrchr (path, '.');
  return extension && !g_ascii_strcasecmp (extension, ".vtt") ? RLX_SUBTITLES_WEBVTT
                                                              : RLX_SUBTITLES_SRT;
}

static gboolean
restore_file (const char *in, const char *out, const Flags *flags, GError **error)
{
  g_autoptr (RlxJob) punctuator = new_punctuator (flags, error);
  if (!punctuator)
    return FALSE;
  g_autofree char *warning = NULL;
  char *source = rlx_load_text (in, flags->encoding, &warning, error);
  if (!source)
    return FALSE;
  if (warning)
    rlx_command_warn ("%s: %s", in, warning);
  g_autoptr (RlxSubtitles) subtitles = rlx_subtitles_parse (in, source, error);
  if (!subtitles)
    return FALSE;
  if (!rlx_job_start (punctuator, error))
    return FALSE;
  if (!rlx_subtitles_restore (subtitles, punctuator, error))
    return FALSE;
  g_autofree char *text = rlx_subtitles_write (subtitles, format_named_by (out));
  return rlx_save_text (out, text, error);
}

gboolean
rlx_command_subtitles (char ***arguments, GError **error)
{
  g_auto (Flags) flags = { 0 };
  const GOptionEntry options[] = {
    { "language-code", 0, 0, G_OPTION_ARG_STRING, &flags.language_code,
      "Such as de or es-MX (default: a WebVTT header's, else English)", "CODE" },
    { "model", 0, 0, G_OPTION_ARG_FILENAME, &flags.model,
      "A punctuation model (default: the built-in one for the language)", "MODEL" },
    { "device", 0, 0, G_OPTION_ARG_STRING, &flags.device, "auto (default), cpu, vulkan or vulkan:N",
      "DEVICE" },
    { "restore", 0, 0, G_OPTION_ARG_STRING, &flags.restore,
      "auto (default; finished text is left alone), always or never", "WHEN" },
    { "spellings", 0, 0, G_OPTION_ARG_FILENAME, &flags.spellings,
      "Names and terms, in the case that they should have", "FILE" },
    { "encoding", 0, 0, G_OPTION_ARG_STRING, &flags.encoding,
      "IN's charset (default: a byte order mark's, UTF-8 or Windows-1252)", "CHARSET" },
    { 0 },
  };
  RlxUsage usage = {
    .operands = "IN OUT",
    .least_operands = 2,
    .most_operands = 2,
    .summary =
        "Restores the marks and capitals of an SRT or WebVTT file. Each cue keeps its times\n"
        "and styling. OUT is WebVTT if its name ends in .vtt, and otherwise SRT. It may be IN.",
    .options = options
  };
  if (!rlx_parse_arguments (&usage, arguments, error))
    return FALSE;
  return restore_file ((*arguments)[1], (*arguments)[2], &flags, error);
}
