#include "base/host.h"

#include <sched.h>

#include "support/testing.h"

static void
put (const char *root, const char *name, const char *text)
{
  g_autofree char *path = g_strconcat (root, name, NULL);
  g_autofree char *folder = g_path_get_dirname (path);
  g_assert_cmpint (g_mkdir_with_parents (folder, 0700), ==, 0);
  g_assert_true (g_file_set_contents (path, text, -1, NULL));
}

static void
a_quota_of_any_group_above_counts (void)
{
  const char *root = g_get_user_cache_dir ();
  guint all = rlx_usable_processors (root);
  if (all < 2) {
    RULE_OUT_FOR_HARDWARE ("there is only one processor");
    return;
  }
  put (root, "/proc/self/cgroup", "0::/service/worker\n");
  put (root, "/sys/fs/cgroup/service/worker/cpu.max", "max 100000\n");
  g_assert_cmpuint (rlx_usable_processors (root), ==, all);
  put (root, "/sys/fs/cgroup/service/cpu.max", "150000 100000\n");
  g_assert_cmpuint (rlx_usable_processors (root), ==, 1);

  put (root, "/proc/self/cgroup", "4:memory:/old\n3:cpu,cpuacct:/old\n");
  put (root, "/sys/fs/cgroup/cpu,cpuacct/old/cpu.cfs_period_us", "100000\n");
  put (root, "/sys/fs/cgroup/cpu,cpuacct/old/cpu.cfs_quota_us", "-1\n");
  g_assert_cmpuint (rlx_usable_processors (root), ==, all);
  put (root, "/sys/fs/cgroup/cpu,cpuacct/old/cpu.cfs_quota_us", "20000\n");
  g_assert_cmpuint (rlx_usable_processors (root), ==, 1);
}

static void
the_affinity_counts (void)
{
  cpu_set_t one;
  CPU_ZERO (&one);
  CPU_SET (sched_getcpu (), &one);
  g_assert_cmpint (sched_setaffinity (0, sizeof one, &one), ==, 0);
  g_assert_cmpuint (rlx_usable_processors (""), ==, 1);
}

static void
free_memory_is_the_least_that_the_machine_and_any_group_leave (void)
{
  const char *root = g_get_user_cache_dir ();
  g_assert_cmpuint (rlx_free_memory (root), ==, G_MAXUINT64);
  put (root, "/proc/meminfo", "MemTotal: 900 kB\nMemFree:  10 kB\nMemAvailable:    500 kB\n");
  put (root, "/proc/self/cgroup", "0::/service/worker\n");
  put (root, "/sys/fs/cgroup/service/worker/memory.max", "max\n");
  g_assert_cmpuint (rlx_free_memory (root), ==, 512000);

  put (root, "/sys/fs/cgroup/service/memory.max", "400000\n");
  put (root, "/sys/fs/cgroup/service/memory.current", "390000\n");
  g_assert_cmpuint (rlx_free_memory (root), ==, 10000);
  put (root, "/sys/fs/cgroup/service/memory.stat", "inactive_file 200000\nactive_file 40000\n");
  g_assert_cmpuint (rlx_free_memory (root), ==, 250000);
  put (root, "/sys/fs/cgroup/service/memory.high", "100000\n");
  g_assert_cmpuint (rlx_free_memory (root), ==, 0);

  put (root, "/proc/self/cgroup", "4:memory:/old\n");
  put (root, "/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  put (root, "/sys/fs/cgroup/memory/old/memory.limit_in_bytes", "300000\n");
  put (root, "/sys/fs/cgroup/memory/old/memory.usage_in_bytes", "200000\n");
  put (root, "/sys/fs/cgroup/memory/old/memory.stat", "active_file 1\ntotal_active_file 50000\n");
  g_assert_cmpuint (rlx_free_memory (root), ==, 150000);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  ADD_TEST (a_quota_of_any_group_above_counts);
  ADD_TEST (the_affinity_counts);
  ADD_TEST (free_memory_is_the_least_that_the_machine_and_any_group_leave);
  return g_test_run ();
}
