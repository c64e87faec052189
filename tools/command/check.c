#include "command.h"

typedef struct {
  gboolean json;
  char *device; /* of the last result */
  guint passed, failed;
} Report;

static void
print_as_json (const RlxCheckResult *result)
{
  cJSON *line = cJSON_CreateObject ();
  cJSON_AddStringToObject (line, "device", result->device);
  cJSON_AddStringToObject (line, "kernels", result->kernels);
  cJSON_AddStringToObject (line, "precision", result->precision);
  cJSON_AddStringToObject (line, "case", result->name);
  cJSON_AddNumberToObject (line, "error", result->error);
  cJSON_AddNumberToObject (line, "tolerance", result->tolerance);
  cJSON_AddBoolToObject (line, "passed", result->passed);
  rlx_print_json (line);
}

static void
print_result (const RlxCheckResult *result, gpointer data)
{
  Report *report = data;
  report->passed += result->passed;
  report->failed += !result->passed;
  if (report->json) {
    print_as_json (result);
    return;
  }
  if (g_strcmp0 (report->device, result->device) != 0) {
    g_free (report->device);
    report->device = g_strdup (result->device);
    g_print ("%s\n", result->device);
  }
  g_print ("  %-6s %-22s %-4s  %-54s error %.1e\n", result->passed ? "ok" : "FAILED",
           result->kernels, result->precision, result->name, result->error);
}

gboolean
rlx_command_check (char ***arguments, GError **error)
{
  g_autofree char *device = NULL;
  Report report = { 0 };
  const GOptionEntry options[] = {
    { "device", 0, 0, G_OPTION_ARG_STRING, &device,
      "Check only auto, cpu, vulkan or vulkan:N (default: all)", "DEVICE" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &report.json, "Print a line of JSON for each check", NULL },
    { 0 },
  };
  RlxUsage usage = { .summary = "Runs every variant of every kernel on random weights, and "
                                "compares it with a scalar reference.",
                     .options = options };
  if (!rlx_parse_arguments (&usage, arguments, error))
    return FALSE;
  gboolean ran = rlx_check (device, print_result, &report, error);
  g_free (report.device);
  if (!ran)
    return FALSE;
  if (report.failed) {
    g_set_error (
        error, RLX_ERROR, RLX_ERROR_DEVICE,
        "%u of %u checks failed; RLX_DISABLE turns off a fast path that a driver gets wrong",
        report.failed, report.passed + report.failed);
    return FALSE;
  }
  if (!report.json)
    g_print ("All %u checks agree with the reference.\n", report.passed);
  return TRUE;
}
