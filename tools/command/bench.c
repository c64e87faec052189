#include <math.h>

#include "command.h"

static gboolean
parse_shape (const char *text, guint shape[2], GError **error)
{
  g_auto (GStrv) parts = g_strsplit (text, "x", 2);
  for (guint i = 0; i < 2; i++) {
    guint64 number = 0;
    if (!parts[i] || !g_ascii_string_to_unsigned (parts[i], 10, 1, G_MAXUINT, &number, NULL)) {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                   "\"%s\" is not a shape such as 1x16", text);
      return FALSE;
    }
    shape[i] = number;
  }
  return TRUE;
}

static void
print_as_json (const char *shape, const RlxStats *stats, const GArray *profile)
{
  cJSON *line = cJSON_CreateObject ();
  cJSON_AddStringToObject (line, "shape", shape);
  cJSON_AddNumberToObject (line, "p50_ms", round (stats->step_p50_ms * 1000) / 1000);
  cJSON_AddNumberToObject (line, "p99_ms", round (stats->step_p99_ms * 1000) / 1000);
  if (stats->log_mel_ms > 0)
    cJSON_AddNumberToObject (line, "log_mel_ms", round (stats->log_mel_ms * 1000) / 1000);
  cJSON_AddNumberToObject (line, "dispatches", stats->dispatches);
  cJSON_AddNumberToObject (line, "steps", (double) stats->steps);
  cJSON_AddNumberToObject (line, "memory", (double) stats->memory);
  cJSON_AddStringToObject (line, "device", stats->device);
  cJSON_AddStringToObject (line, "kernels", stats->kernels);
  cJSON_AddStringToObject (line, "precision", stats->precision);
  cJSON *dispatches = profile ? cJSON_AddArrayToObject (line, "profile") : NULL;
  for (guint i = 0; dispatches && i < profile->len; i++) {
    const RlxDispatchTime *time = &g_array_index (profile, RlxDispatchTime, i);
    cJSON *entry = cJSON_CreateObject ();
    cJSON_AddStringToObject (entry, "name", time->name);
    cJSON_AddNumberToObject (entry, "ms", round (time->ms * 10000) / 10000);
    cJSON_AddItemToArray (dispatches, entry);
  }
  rlx_print_json (line);
}

/* For people, dispatches of one kind are added up. */
static void
print_profile (const GArray *profile)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  const RlxDispatchTime *times = &g_array_index (profile, RlxDispatchTime, 0);
  g_print ("  %5s %9s %9s  %s\n", "COUNT", "EACH US", "ALL US", "DISPATCH");
  for (guint i = 0; i < profile->len; i++) {
    guint count = 0;
    double total = 0;
    if (!g_hash_table_add (seen, (gpointer) times[i].name))
      continue;
    for (guint j = i; j < profile->len; j++)
      if (g_str_equal (times[i].name, times[j].name)) {
        count++;
        total += 1000 * times[j].ms;
      }
    g_print ("  %5u %9.1f %9.1f  %s\n", count, total / count, total, times[i].name);
  }
}

static gboolean
time_shapes (const char *name, RlxOptions *options, char **shapes, gboolean json, gboolean profiles,
             GError **error)
{
  guint shape[2];
  for (char **text = shapes; *text; text++)
    if (!parse_shape (*text, shape, error))
      return FALSE;
  g_autofree char *folder = rlx_model_locate (name, NULL);
  g_autofree char *modules = folder ? g_build_filename (folder, "modules.json", NULL) : NULL;
  options->generate &= !modules || !g_file_test (modules, G_FILE_TEST_EXISTS);
  g_autoptr (RlxModel) model = rlx_model_open (name, options, error);
  if (!model)
    return FALSE;

  for (char **text = shapes; *text; text++) {
    RlxStats stats;
    if (!parse_shape (*text, shape, error))
      return FALSE;
    if (!rlx_bench (model, shape[0], shape[1], &stats, error))
      return FALSE;
    g_autoptr (GArray) profile = NULL;
    if (profiles) {
      profile = rlx_profile (model, shape[0], shape[1], error);
      if (!profile)
        return FALSE;
    }
    if (json) {
      print_as_json (*text, &stats, profile);
      continue;
    }
    if (text == shapes)
      g_print ("%s, %s, %s\n%-9s %9s %9s %10s %10s\n", stats.device, stats.kernels, stats.precision,
               "SHAPE", "P50 MS", "P99 MS", "TOKENS/S", "DISPATCHES");
    g_print ("%-9s %9.3f %9.3f %10.0f %10u\n", *text, stats.step_p50_ms, stats.step_p99_ms,
             1000 * (double) stats.tokens / (double) stats.steps / stats.step_p50_ms,
             stats.dispatches);
    if (stats.log_mel_ms > 0)
      g_print ("%-9s %9.3f\n", "+ log-mel", stats.log_mel_ms);
    if (profile)
      print_profile (profile);
  }
  return TRUE;
}

gboolean
rlx_command_bench (char ***arguments, GError **error)
{
  g_autofree char *device = NULL;
  g_autofree char *precision = NULL;
  int threads = 0;
  gboolean json = FALSE, profiles = FALSE, decodes = FALSE;
  RlxOptions options = { .transcribe = TRUE };
  const GOptionEntry entries[] = {
    { "device", 0, 0, G_OPTION_ARG_STRING, &device, "auto (default), cpu, vulkan or vulkan:N",
      "DEVICE" },
    { "precision", 0, 0, G_OPTION_ARG_STRING, &precision, "auto (default), f32, f16, int8 or int4",
      "PRECISION" },
    { "threads", 0, 0, G_OPTION_ARG_INT, &threads, "CPU threads; 0 (default) chooses", "N" },
    { "random-weights", 0, 0, G_OPTION_ARG_NONE, &options.random_weights,
      "Read only the model's config.json", NULL },
    { "decoder", 0, 0, G_OPTION_ARG_NONE, &decodes, "Time Whisper's decoder, on shapes of tokens",
      NULL },
    { "profile", 0, 0, G_OPTION_ARG_NONE, &profiles, "List the time of each dispatch", NULL },
    { "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print a line of JSON for each shape", NULL },
    { 0 },
  };
  RlxUsage usage = {
    "MODEL SHAPE...",
    2,
    G_MAXUINT,
    "Times one step from host to host, on new input each time. MODEL is a folder, a hub id "
    "or\npunctuate-en. A SHAPE is SxT: S sequences of T tokens, such as 1x16,\nor of T seconds of "
    "sound.",
    entries,
  };
  if (!rlx_parse_arguments (&usage, arguments, error))
    return FALSE;
  if (!rlx_parse_precision (precision, &options.precision, error))
    return FALSE;
  if (threads < 0 || threads > RLX_MAX_THREADS) {
    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--threads takes 0 to %d",
                 RLX_MAX_THREADS);
    return FALSE;
  }
  options.device = device;
  options.threads = threads;
  options.generate = !decodes;
  return time_shapes ((*arguments)[1], &options, *arguments + 2, json, profiles, error);
}
