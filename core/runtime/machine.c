#include "runtime/machine.h"

#include <dlfcn.h>
#include <string.h>

#include "base/threads.h"
#include "config.h"
#include "cpu/cpu.h"

/* Builds of one version may differ in their kernels, so a shared library is also known by its
 * bytes. Linked statically it has no file of its own, and the version must do. */
static gpointer
describe_library_once (G_GNUC_UNUSED gpointer data)
{
  static const char anchor = 0;
  Dl_info library = { 0 };
  dladdr (&anchor, &library);
  gboolean is_shared = library.dli_fname && strstr (library.dli_fname, "/librlx.so");
  g_autoptr (GMappedFile) file =
      is_shared ? g_mapped_file_new (library.dli_fname, FALSE, NULL) : NULL;
  if (!file)
    return g_strdup (RLX_VERSION);
  g_autoptr (GBytes) bytes = g_mapped_file_get_bytes (file);
  g_autofree char *checksum = g_compute_checksum_for_bytes (G_CHECKSUM_MD5, bytes);
  return g_strconcat (RLX_VERSION, " ", checksum, NULL);
}

char *
rlx_describe_library (void)
{
  static GOnce once = G_ONCE_INIT;
  return g_strdup (g_once (&once, describe_library_once, NULL));
}

char *
rlx_describe_cpu (void)
{
  g_autofree char *name = rlx_cpu_name ();
  /* Asking after AMX would claim it, even for a process that has turned it off. */
  const char *kernels = rlx_cpu_kernels_name (RLX_FEATURE_ALL & ~RLX_FEATURE_AMX, 0);
  return g_strdup_printf ("%s, %s, %u threads", name, kernels, rlx_usual_thread_count ());
}

char *
rlx_describe_gpus (const RlxVkInstance *instance)
{
  GString *text = g_string_new ("");
  for (guint i = 0; instance && i < rlx_vk_gpu_count (instance); i++) {
    RlxGpuInfo gpu = rlx_vk_gpu_info (instance, i, 0);
    g_string_append_printf (text, "%s%s %s", i ? ", " : "", gpu.kind, gpu.driver);
  }
  return g_string_free (text, FALSE);
}
