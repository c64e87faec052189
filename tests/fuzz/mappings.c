/* ASan cannot see a read past a mapped file's end, so the linker sends the library here, where a
 * mapping is a copy on the heap of just that size. */
#include <glib.h>

GBytes *__wrap_g_mapped_file_new (const char *path, gboolean writable, GError **error);
const void *__wrap_g_mapped_file_get_contents (GBytes *file);
gsize __wrap_g_mapped_file_get_length (GBytes *file);
void __wrap_g_mapped_file_unref (GBytes *file);
int __wrap_madvise (void *start, gsize size, int advice);

GBytes *
__wrap_g_mapped_file_new (const char *path, G_GNUC_UNUSED gboolean writable, GError **error)
{
  g_autofree char *bytes = NULL;
  gsize size = 0;
  return g_file_get_contents (path, &bytes, &size, error) ? g_bytes_new (bytes, size) : NULL;
}

const void *
__wrap_g_mapped_file_get_contents (GBytes *file)
{
  return g_bytes_get_data (file, NULL);
}

gsize
__wrap_g_mapped_file_get_length (GBytes *file)
{
  return g_bytes_get_size (file);
}

void
__wrap_g_mapped_file_unref (GBytes *file)
{
  g_bytes_unref (file);
}

/* Giving back a copy's pages would wipe them. */
int
__wrap_madvise (G_GNUC_UNUSED void *start, G_GNUC_UNUSED gsize size, G_GNUC_UNUSED int advice)
{
  return 0;
}
