#include <locale.h>
#include <stdio.h>

#include "command.h"
#include "config.h"

#define EXIT_USAGE 2

static const struct {
  const char *name;
  gboolean (*run) (char ***arguments, GError **error);
  const char *summary;
} commands[] = {
  { "fetch", rlx_command_fetch, "Download a model into the Hugging Face cache" },
  { "pack", rlx_command_pack, "Write a model's folder in fewer bits, to copy to a board" },
  { "devices", rlx_command_devices, "List the devices that models can run on" },
  { "check", rlx_command_check, "Compare every kernel with its reference, on this machine" },
  { "bench", rlx_command_bench, "Time a model's steps" },
  { "tune", rlx_command_tune, "Find what runs models fastest here, for \"auto\" to take" },
  { "subtitles", rlx_command_subtitles, "Restore the marks and capitals of an SRT or WebVTT file" },
  { "search", rlx_command_search,
    "Find the lines of rlxembed's output that mean what a query does" },
};

/* GLib leaves the "--" in if an operand after it starts with a hyphen. */
static void
remove_separator (char **arguments)
{
  while (*arguments && !g_str_equal (*arguments, "--"))
    arguments++;
  g_free (*arguments);
  for (; *arguments; arguments++)
    arguments[0] = arguments[1];
}

gboolean
rlx_parse_arguments (const RlxUsage *usage, char ***arguments, GError **error)
{
  g_autoptr (GOptionContext) context = g_option_context_new (usage->operands);
  g_option_context_set_summary (context, usage->summary);
  g_option_context_add_main_entries (context, usage->options, NULL);
  if (!g_option_context_parse_strv (context, arguments, error))
    return FALSE;
  remove_separator (*arguments);
  guint operands = g_strv_length (*arguments) - 1;
  if (operands < usage->least_operands)
    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, "expected %s", usage->operands);
  else if (operands > usage->most_operands)
    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, "unexpected \"%s\"",
                 (*arguments)[operands]);
  return operands >= usage->least_operands && operands <= usage->most_operands;
}

gboolean
rlx_parse_precision (const char *name, RlxPrecision *precision, GError **error)
{
  static const char *const names[] = { [RLX_PRECISION_AUTO] = "auto",
                                       [RLX_PRECISION_F32] = "f32",
                                       [RLX_PRECISION_F16] = "f16",
                                       [RLX_PRECISION_INT8] = "int8",
                                       [RLX_PRECISION_INT4] = "int4" };
  for (*precision = 0; *precision < G_N_ELEMENTS (names); (*precision)++)
    if (!name || g_str_equal (name, names[*precision]))
      return TRUE;
  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
               "precision \"%s\" is not auto, f32, f16, int8 or int4", name);
  return FALSE;
}

void
rlx_command_warn (const char *format, ...)
{
  va_list values;
  va_start (values, format);
  g_autofree char *message = g_strdup_vprintf (format, values);
  va_end (values);
  g_printerr ("%s: warning: %s\n", g_get_prgname (), message);
}

void
rlx_print_json (cJSON *object)
{
  char *line = cJSON_PrintUnformatted (object);
  puts (line);
  fflush (stdout);
  cJSON_free (line);
  cJSON_Delete (object);
}

static const char manual[] =
    "\n"
    "\"rlx COMMAND --help\" lists a command's options, and \"rlx --version\" prints the version.\n"
    "\n"
    "Elements (\"gst-inspect-1.0 ELEMENT\" lists the properties):\n"
    "  rlxrwkv        Punctuates bare words, or rewrites text with a language model\n"
    "  rlxembed       Turns text or sound into vectors\n"
    "  rlxmatch       Posts a message when text or sound is like an example\n"
    "  rlxtranscribe  Turns speech into timed words\n"
    "  rlxwordparse   Turns another recogniser's JSON into timed words\n"
    "\n"
    "Examples:\n"
    "  echo \"what time is it\" | gst-launch-1.0 -q fdsrc ! rlxrwkv ! fdsink\n"
    "  rlx fetch " RLX_DEFAULT_TEXT_EMBEDDING_MODEL "\n"
    "  gst-launch-1.0 -q filesrc location=lines.txt ! rlxembed ! fdsink > lines.jsonl\n"
    "  rlx search \"something to eat\" lines.jsonl\n"
    "  rlx bench " RLX_DEFAULT_PUNCTUATION_MODEL " 1x1 8x16\n"
    "  rlx subtitles bare.srt restored.srt\n"
    "\n"
    "Environment:\n"
    "  HF_HUB_CACHE     The cache of models (default: $HF_HOME/hub)\n"
    "  HF_HOME          Holds that cache and a stored token (default: ~/.cache/huggingface)\n"
    "  HF_ENDPOINT      The hub to fetch from (default: https://huggingface.co)\n"
    "  HF_TOKEN         The token for a private or gated model\n"
    "  HF_TOKEN_PATH    A file with that token (default: $HF_HOME/token)\n"
    "  HF_HUB_OFFLINE   If it is 1, \"rlx fetch\" sends no request, and fails\n"
    "  RLX_DISABLE      Fast paths to turn off: all, or a list of coopmat2, coopmat, tiles,\n"
    "                   direct, dot, f16, subgroups, amx, avx512, avx2, dotprod and i8mm\n"
    "  RLX_TUNING       The record of \"rlx tune\" (default: ~/.cache/rlx/tuning.ini); empty for "
    "none\n"
    "  GST_PLUGIN_PATH  The folder of libgstrlx.so, if GStreamer does not find the elements\n"
    "\n"
    "The exit status is 0 for success, 1 for a failure and 2 for a wrong command line.\n";

static void
print_help (void (*print) (const char *format, ...))
{
  print ("Usage: rlx COMMAND [OPTION...]\n\nTools for the rlx GStreamer plugin.\n\nCommands:\n");
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    print ("  %-9s %s\n", commands[i].name, commands[i].summary);
  print ("%s", manual);
}

static void
flush_output (GError **error)
{
  if (fflush (stdout) != 0 || ferror (stdout))
    g_set_error_literal (error, G_FILE_ERROR, G_FILE_ERROR_IO,
                         "cannot write to standard output; make room where it goes");
}

static int
run_command (gsize index, char **argv)
{
  g_autofree char *name = g_strconcat ("rlx ", commands[index].name, NULL);
  g_auto (GStrv) arguments = g_strdupv (argv);
  g_autoptr (GError) error = NULL;
  g_set_prgname (name);
  if (commands[index].run (&arguments, &error))
    flush_output (&error);
  if (!error)
    return 0;
  if (error->domain == G_OPTION_ERROR) {
    g_printerr ("%s: %s; see \"%s --help\"\n", name, error->message, name);
    return EXIT_USAGE;
  }
  g_printerr ("%s: %s\n", name, error->message);
  return 1;
}

int
main (int argc, char **argv)
{
  setlocale (LC_CTYPE, "");
  const char *name = argc > 1 ? argv[1] : "";
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    if (g_str_equal (name, commands[i].name))
      return run_command (i, argv + 1);

  if (g_str_equal (name, "--version")) {
    g_print ("rlx %s\n", RLX_VERSION);
    return 0;
  }
  if (g_str_equal (name, "--help") || g_str_equal (name, "-h")) {
    print_help (g_print);
    return 0;
  }
  if (*name)
    g_printerr ("rlx: no command \"%s\"\n\n", name);
  print_help (g_printerr);
  return EXIT_USAGE;
}
