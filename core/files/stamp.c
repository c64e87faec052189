#include "files/stamp.h"

#include <glib/gstdio.h>
#include <stdint.h>

gboolean
rlx_file_has_changed (const char *path, char **stamp)
{
  g_autofree char *before = g_steal_pointer (stamp);
  if (path) {
    GStatBuf file = { 0 };
    g_stat (path, &file);
    *stamp = g_strdup_printf ("%s %jd %jd %jd %ld", path, (intmax_t) file.st_ino,
                              (intmax_t) file.st_size, (intmax_t) file.st_mtim.tv_sec,
                              file.st_mtim.tv_nsec);
  }
  return g_strcmp0 (before, *stamp) != 0;
}
