/* The rlx command's parts. Each gets its own name and arguments, and fails with an error. */
#pragma once

#include <cJSON.h>

#include "rlx.h"

gboolean rlx_command_bench (char ***arguments, GError **error);
gboolean rlx_command_check (char ***arguments, GError **error);
gboolean rlx_command_devices (char ***arguments, GError **error);
gboolean rlx_command_fetch (char ***arguments, GError **error);
gboolean rlx_command_pack (char ***arguments, GError **error);
gboolean rlx_command_search (char ***arguments, GError **error);
gboolean rlx_command_subtitles (char ***arguments, GError **error);
gboolean rlx_command_tune (char ***arguments, GError **error);

typedef struct {
  const char *operands; /* as --help shows them */
  guint least_operands, most_operands;
  const char *summary;
  const GOptionEntry *options;
} RlxUsage;

/* Leaves the command's name and its operands in the arguments. */
gboolean rlx_parse_arguments (const RlxUsage *usage, char ***arguments, GError **error);
/* NULL is "auto". */
gboolean rlx_parse_precision (const char *name, RlxPrecision *precision, GError **error);

/* Prints a line to standard error, after the command's name. */
void rlx_command_warn (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* Prints the object on one line, and frees it. */
void rlx_print_json (cJSON *object);
