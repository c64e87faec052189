#include "base/host.h"

#include <sched.h>
#include <string.h>

/* A missing file reads as empty. */
static char *
read_file (const char *folder, const char *name)
{
  g_autofree char *path = g_strconcat (folder, "/", name, NULL);
  char *text = NULL;
  return g_file_get_contents (path, &text, NULL, NULL) ? text : g_strdup ("");
}

/* 0 for what is missing, negative or a word. */
static guint64
read_number (const char *folder, const char *name, guint field)
{
  g_autofree char *text = read_file (folder, name);
  g_auto (GStrv) fields = g_strsplit (text, " ", 2);
  gint64 number = field < g_strv_length (fields) ? g_ascii_strtoll (fields[field], NULL, 10) : 0;
  return MAX (number, 0);
}

/* The number after a key that opens a line. */
static guint64
find_number (const char *text, const char *key, guint64 fallback)
{
  for (const char *place = strstr (text, key); place; place = strstr (place + 1, key))
    if (place == text || place[-1] == '\n')
      return g_ascii_strtoull (place + strlen (key), NULL, 10);
  return fallback;
}

/* The folders of the process's groups, and of those above them, which have a say too. */
static GPtrArray *
list_groups (const char *root)
{
  GPtrArray *folders = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *text = read_file (root, "proc/self/cgroup");
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  /* A line is "number:controllers:path". */
  for (char **line = lines; *line; line++) {
    g_auto (GStrv) fields = g_strsplit (*line, ":", 3);
    if (g_strv_length (fields) < 3)
      continue;
    for (char *end = strchr (fields[2], '\0'); end; end = strrchr (fields[2], '/')) {
      *end = '\0';
      g_ptr_array_add (folders, g_strconcat (root, "/sys/fs/cgroup/", fields[1], fields[2], NULL));
    }
  }
  return folders;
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
  g_autoptr (GPtrArray) groups = list_groups (root);
  for (guint i = 0; i < groups->len; i++)
    count = within_quota (count, groups->pdata[i]);
  return count;
}

/* A group is charged for the files that it has read, but the kernel drops those to make room. */
static guint64
within_limits (guint64 room, const char *folder)
{
  static const struct {
    const char *limit, *usage, *active_files, *inactive_files;
  } limits[] = {
    { "memory.max", "memory.current", "active_file ", "inactive_file " },
    { "memory.high", "memory.current", "active_file ", "inactive_file " },
    { "memory.limit_in_bytes", "memory.usage_in_bytes", "total_active_file ",
      "total_inactive_file " },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (limits); i++) {
    guint64 limit = read_number (folder, limits[i].limit, 0);
    if (!limit)
      continue;
    g_autofree char *statistics = read_file (folder, "memory.stat");
    guint64 used = read_number (folder, limits[i].usage, 0),
            files = find_number (statistics, limits[i].active_files, 0)
                    + find_number (statistics, limits[i].inactive_files, 0);
    used -= MIN (files, used);
    room = MIN (room, limit - MIN (used, limit));
  }
  return room;
}

guint64
rlx_free_memory (const char *root)
{
  g_autofree char *text = read_file (root, "proc/meminfo");
  guint64 kibibytes = find_number (text, "MemAvailable:", G_MAXUINT64),
          room = kibibytes > G_MAXUINT64 / 1024 ? G_MAXUINT64 : kibibytes * 1024;
  g_autoptr (GPtrArray) groups = list_groups (root);
  for (guint i = 0; i < groups->len; i++)
    room = within_limits (room, groups->pdata[i]);
  return room;
}
