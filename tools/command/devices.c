#include "command.h"

static void
print_as_json (const RlxDeviceInfo *device)
{
  cJSON *line = cJSON_CreateObject ();
  cJSON_AddStringToObject (line, "device", device->id);
  cJSON_AddStringToObject (line, "name", device->name);
  cJSON_AddStringToObject (line, "kind", device->kind);
  cJSON_AddStringToObject (line, "kernels", device->kernels);
  cJSON_AddBoolToObject (line, "auto", device->is_auto);
  rlx_print_json (line);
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
    .summary = "Lists the values that \"device\" can take, and which of them \"auto\" picks.",
    .options = options
  };
  if (!rlx_parse_arguments (&usage, arguments, error))
    return FALSE;
  g_autoptr (GPtrArray) devices = rlx_list_devices (error);
  if (!devices)
    return FALSE;

  if (!json)
    g_print ("%-9s %-11s %-9s %s\n", "DEVICE", "KIND", "KERNELS", "NAME");
  for (guint i = 0; i < devices->len; i++) {
    const RlxDeviceInfo *device = devices->pdata[i];
    if (json)
      print_as_json (device);
    else
      g_print ("%-9s %-11s %-9s %s%s\n", device->id, device->kind, device->kernels, device->name,
               device->is_auto ? "  <- auto" : "");
  }
  return TRUE;
}
