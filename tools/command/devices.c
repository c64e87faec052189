#include "command.h"

static void
print_as_json (const RlxDeviceInfo *device, const GPtrArray *tuned)
{
  cJSON *line = cJSON_CreateObject ();
  cJSON_AddStringToObject (line, "device", device->id);
  cJSON_AddStringToObject (line, "name", device->name);
  cJSON_AddStringToObject (line, "kind", device->kind);
  cJSON_AddStringToObject (line, "kernels", device->kernels);
  cJSON_AddBoolToObject (line, "auto", device->is_auto);
  cJSON *models = cJSON_AddArrayToObject (line, "tuned");
  for (guint i = 0; tuned && i < tuned->len; i++) {
    const RlxTunedInfo *winner = tuned->pdata[i];
    if (g_str_equal (winner->device, device->id))
      cJSON_AddItemToArray (models, cJSON_CreateString (winner->model));
  }
  rlx_print_json (line);
}

static void
print_tuning (const GPtrArray *tuned, const GError *cause)
{
  if (cause) {
    g_autofree char *printable = g_utf8_make_valid (cause->message, -1);
    g_print ("\nNo tuning is in force: %s. \"rlx tune\" finds what is fastest here.\n", printable);
    return;
  }
  g_autofree char *path = rlx_tuning_path ();
  g_autofree char *printable = g_filename_display_name (path);
  g_print ("\nThe tuning in %s is in force. For these models, \"auto\" takes:\n", printable);
  g_print ("%-9s %-13s %-9s %s\n", "DEVICE", "KERNELS", "PRECISION", "MODEL");
  for (guint i = 0; i < tuned->len; i++) {
    const RlxTunedInfo *winner = tuned->pdata[i];
    g_print ("%-9s %-13s %-9s %s\n", winner->device, winner->kernels, winner->precision,
             winner->model);
  }
}

gboolean
rlx_command_devices (char ***arguments, GError **error)
{
  gboolean json = FALSE;
  const GOptionEntry options[] = {
    { "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print a line of JSON for each device", NULL },
    { 0 },
  };
  RlxUsage usage = {
    .summary = "Lists the values that \"device\" can take, and which of them \"auto\" picks.\n\n"
               "A GPU takes the first of these sets of kernels that it can run:\n"
               "  coopmat2   Needs NVIDIA's second extension for cooperative matrices\n"
               "  coopmat    Needs cooperative matrices (tensor cores)\n"
               "  direct     For an integrated GPU with little shared memory, as on a board\n"
               "  dot        Needs fast dot products of bytes\n"
               "  baseline   Needs only Vulkan 1.1",
    .options = options
  };
  if (!rlx_parse_arguments (&usage, arguments, error))
    return FALSE;
  g_autoptr (GPtrArray) devices = rlx_list_devices (error);
  if (!devices)
    return FALSE;
  g_autoptr (GError) cause = NULL;
  g_autoptr (GPtrArray) tuned = rlx_list_tuned (&cause);

  if (!json)
    g_print ("%-9s %-11s %-9s %s\n", "DEVICE", "KIND", "KERNELS", "NAME");
  for (guint i = 0; i < devices->len; i++) {
    const RlxDeviceInfo *device = devices->pdata[i];
    if (json)
      print_as_json (device, tuned);
    else
      g_print ("%-9s %-11s %-9s %s%s\n", device->id, device->kind, device->kernels, device->name,
               device->is_auto ? "  <- auto" : "");
  }
  if (!json)
    print_tuning (tuned, cause);
  return TRUE;
}
