#include "cpu/processors.h"

#include <sched.h>
#include <string.h>

static guint64
read_number (const char *folder, const char *name, guint field)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autofree char *text = NULL;
  g_auto (GStrv) fields =
      g_file_get_contents (path, &text, NULL, NULL) ? g_strsplit (text, " ", 2) : NULL;
  gint64 number =
      fields && field < g_strv_length (fields) ? g_ascii_strtoll (fields[field], NULL, 10) : 0;
  return MAX (number, 0);
}

/* A thread more than the quota pays for would be stopped in the middle of a step. */
static guint
within_quota (guint count, const char *folder)
{
  guint64 quota = read_number (folder, "cpu.max", 0), period = read_number (folder, "cpu.max", 1);
  if (!period) {
    quota = read_number (folder, "cpu.cfs_quota_us", 0);
    period = read_number (folder, "cpu.cfs_period_us", 0);
  }
  return quota && period ? CLAMP (quota / period, 1, count) : count;
}

guint
rlx_usable_processors (const char *root)
{
  cpu_set_t allowed;
  guint count = sched_getaffinity (0, sizeof allowed, &allowed) == 0 ? (guint) CPU_COUNT (&allowed)
                                                                     : g_get_num_processors ();
  g_autofree char *listing = g_strconcat (root, "/proc/self/cgroup", NULL);
  g_autofree char *text = NULL;
  g_auto (GStrv) lines =
      g_strsplit (g_file_get_contents (listing, &text, NULL, NULL) ? text : "", "\n", -1);

  /* A line is "number:controllers:path". Each group above it has a say too. */
  for (char **line = lines; *line; line++) {
    g_auto (GStrv) fields = g_strsplit (*line, ":", 3);
    if (g_strv_length (fields) < 3)
      continue;
    for (char *end = strchr (fields[2], '\0'); end; end = strrchr (fields[2], '/')) {
      *end = '\0';
      g_autofree char *folder = g_strconcat (root, "/sys/fs/cgroup/", fields[1], fields[2], NULL);
      count = within_quota (count, folder);
    }
  }
  return count;
}
