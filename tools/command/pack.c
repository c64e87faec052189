#include "command.h"

gboolean
rlx_command_pack (char ***arguments, GError **error)
{
  g_autofree char *name = NULL;
  const GOptionEntry entries[] = {
    { "precision", 0, 0, G_OPTION_ARG_STRING, &name, "int8 (default), int4, f16 or f32",
      "PRECISION" },
    { 0 },
  };
  RlxUsage usage = {
    "MODEL FOLDER",
    2,
    2,
    "Writes a model in fewer bits to a new or empty FOLDER, which then gives the same results as\n"
    "MODEL does at that precision. MODEL is a folder, a cached hub id or a built-in name.",
    entries,
  };
  RlxPrecision precision = RLX_PRECISION_AUTO;
  if (!rlx_parse_arguments (&usage, arguments, error))
    return FALSE;
  if (!rlx_parse_precision (name, &precision, error))
    return FALSE;
  return rlx_model_pack ((*arguments)[1], (*arguments)[2], precision, error);
}
