/* Takes the place of fetch.c in a build without libcurl. */
#include "command.h"

gboolean
rlx_command_fetch (G_GNUC_UNUSED char ***arguments, GError **error)
{
  g_set_error_literal (error, RLX_ERROR, RLX_ERROR_UNSUPPORTED,
                       "this build has no downloader; build rlx with -Dfetch=true, or copy the "
                       "model's folder here from another machine");
  return FALSE;
}
