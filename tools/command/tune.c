#include <math.h>

#include "command.h"

/* With the time to start and to stop, this stays under a minute. */
#define DEFAULT_SECONDS 50
#define MOST_SECONDS 3600

typedef struct {
  gboolean json;
  char *model; /* of the last result */
  guint models, winners, left_out;
  guint unreported; /* of those left out */
} Report;

static void
print_as_json (const RlxTuneResult *result)
{
  cJSON *line = cJSON_CreateObject ();
  cJSON_AddStringToObject (line, "model", result->model);
  cJSON_AddNumberToObject (line, "layers", result->layers);
  cJSON_AddNumberToObject (line, "timed_layers", result->timed_layers);
  cJSON_AddStringToObject (line, "device", result->device);
  cJSON_AddStringToObject (line, "kernels", result->kernels);
  cJSON_AddStringToObject (line, "precision", result->precision);
  cJSON *times = cJSON_AddObjectToObject (line, "ms");
  for (guint i = 0; result->is_timed && i < RLX_TUNE_STEPS && result->steps[i]; i++)
    cJSON_AddNumberToObject (times, result->steps[i], round (result->ms[i] * 1000) / 1000);
  cJSON_AddItemToObject (line, "fault",
                         result->fault ? cJSON_CreateString (result->fault) : cJSON_CreateNull ());
  cJSON_AddBoolToObject (line, "wins_on_device", result->wins_on_device);
  cJSON_AddBoolToObject (line, "wins", result->wins);
  rlx_print_json (line);
}

static void
print_heading (const RlxTuneResult *result)
{
  g_print ("%s", result->model);
  if (result->timed_layers < result->layers)
    g_print (" (%u of its %u layers)", result->timed_layers, result->layers);
  g_print ("\n  %-9s %-13s %-9s", "DEVICE", "KERNELS", "PRECISION");
  for (guint i = 0; i < RLX_TUNE_STEPS && result->steps[i]; i++) {
    g_autofree char *step = g_ascii_strup (result->steps[i], -1);
    g_print (" %13s", step);
  }
  g_print ("\n");
}

static void
print_row (const RlxTuneResult *result)
{
  g_print ("  %-9s %-13s %-9s", result->device, result->kernels, result->precision);
  if (result->fault) {
    g_print (" %s\n", result->fault);
    return;
  }
  for (guint i = 0; i < RLX_TUNE_STEPS && result->steps[i]; i++)
    g_print (" %10.3f ms", result->ms[i]);
  if (result->wins)
    g_print ("  <- auto");
  else if (result->wins_on_device)
    g_print ("  <- with device=%s", result->device);
  g_print ("\n");
}

static void
end_table (Report *report)
{
  if (report->unreported)
    g_print ("  No time was left for %u of its runs.\n", report->unreported);
  report->unreported = 0;
  g_print ("\n");
}

static void
print_result (const RlxTuneResult *result, gpointer data)
{
  Report *report = data;
  gboolean is_first = g_strcmp0 (report->model, result->model) != 0;
  g_free (report->model);
  report->model = g_strdup (result->model);
  report->models += is_first;
  report->winners += result->wins;
  report->left_out += !result->is_timed && !result->fault;
  if (report->json) {
    print_as_json (result);
    return;
  }
  if (is_first) {
    end_table (report);
    print_heading (result);
  }
  if (result->is_timed || result->fault)
    print_row (result);
  else
    report->unreported++;
}

static gboolean
conclude (Report *report, GError **error)
{
  if (!report->json)
    end_table (report);
  if (!report->winners) {
    g_set_error (error, RLX_ERROR, RLX_ERROR_DEVICE, "no model was tuned, as %s",
                 report->left_out ? "time ran out; raise --seconds" : "every run failed");
    return FALSE;
  }
  if (report->left_out && report->winners < report->models)
    rlx_command_warn ("time ran out before some models were tuned; name them, or raise --seconds");
  g_autofree char *path = rlx_tuning_path ();
  g_autofree char *printable = g_filename_display_name (path);
  if (!report->json)
    g_print ("Tuned %u of %u models. The record is %s; delete it to undo this.\n", report->winners,
             report->models, printable);
  return TRUE;
}

gboolean
rlx_command_tune (char ***arguments, GError **error)
{
  int seconds = DEFAULT_SECONDS;
  Report report = { 0 };
  const GOptionEntry options[] = {
    { "seconds", 0, 0, G_OPTION_ARG_INT, &seconds,
      "The most time to take (default: " G_STRINGIFY (DEFAULT_SECONDS) ")", "N" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &report.json, "Print a line of JSON for each run", NULL },
    { 0 },
  };
  RlxUsage usage = {
    "[MODEL...]",
    0,
    G_MAXUINT,
    "Times each device, set of kernels and precision on this machine, and records the winners,\n"
    "which \"auto\" then takes. With no MODEL, it tunes the built-in and cached ones.",
    options,
  };
  if (!rlx_parse_arguments (&usage, arguments, error))
    return FALSE;
  if (seconds < 1 || seconds > MOST_SECONDS) {
    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--seconds takes 1 to %d",
                 MOST_SECONDS);
    return FALSE;
  }
  if (!report.json)
    g_print ("Timing for up to %d s. Other work on this machine will skew the results.\n", seconds);
  gboolean done =
      rlx_tune ((const char *const *) *arguments + 1, seconds, print_result, &report, error);
  g_free (report.model);
  if (!done)
    return FALSE;
  return conclude (&report, error);
}
