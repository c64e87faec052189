#include "states.h"

#include <string.h>

#include "files/state.h"

#define HEADER_BYTES (16 + RLX_FINGERPRINT_BYTES)
#define CHECKSUM_BYTES 32

void
fuzz_add_state (const char *target, GBytes *state)
{
  gsize size = 0;
  const char *bytes = g_bytes_get_data (state, &size);
  g_autofree char *name = g_strdup_printf ("%s/seed-%08x", target, g_bytes_hash (state));
  g_autofree char *path = fuzz_path ("corpus", name);
  g_assert_true (g_file_set_contents_full (path, bytes + HEADER_BYTES,
                                           (gssize) size - HEADER_BYTES - CHECKSUM_BYTES,
                                           G_FILE_SET_CONTENTS_NONE, 0644, NULL));
  g_bytes_unref (state);
}

GBytes *
fuzz_wrap_state (const RlxModel *model, const guint8 *body, gsize size)
{
  g_autoptr (GBytes) empty = rlx_state_pack (g_variant_new ("a{sv}", NULL),
                                             rlx_checkpoint_fingerprint (model->checkpoint));
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  guint8 *bytes = g_malloc (HEADER_BYTES + size + CHECKSUM_BYTES);
  memcpy (bytes, g_bytes_get_data (empty, NULL), HEADER_BYTES);
  memcpy (bytes + HEADER_BYTES, body, size);
  g_checksum_update (checksum, bytes, HEADER_BYTES + (gssize) size);
  g_checksum_get_digest (checksum, bytes + HEADER_BYTES + size, &(gsize){ CHECKSUM_BYTES });
  return g_bytes_new_take (bytes, HEADER_BYTES + size + CHECKSUM_BYTES);
}

static GVariant *
mutate_bytes (GVariant *value)
{
  gboolean is_text = g_variant_is_of_type (value, G_VARIANT_TYPE_STRING);
  gsize size = g_variant_get_size (value), room = size + (is_text ? 16 : 0);
  g_autofree char *bytes = g_malloc0 (room + 1);
  g_variant_store (value, bytes);
  gsize length = LLVMFuzzerMutate ((guint8 *) bytes, size - is_text, room);
  if (is_text)
    return g_variant_ref_sink (
        g_variant_new_take_string (g_utf8_make_valid (bytes, (gssize) length)));
  g_autoptr (GBytes) changed = g_bytes_new (bytes, size);
  g_autoptr (GVariant) raw =
      g_variant_ref_sink (g_variant_new_from_bytes (g_variant_get_type (value), changed, FALSE));
  return g_variant_get_normal_form (raw);
}

/* Changes one number or string, or drops or doubles one element of an array. */
static GVariant *
mutate (GVariant *value, GRand *random) /* NOLINT(misc-no-recursion) */
{
  if (!g_variant_is_container (value))
    return mutate_bytes (value);
  gint32 count = (gint32) g_variant_n_children (value);
  gint32 chosen = g_variant_is_of_type (value, G_VARIANT_TYPE_DICT_ENTRY)
                      ? 1
                      : g_rand_int_range (random, 0, MAX (count, 1));
  gboolean resizes =
      g_variant_is_of_type (value, G_VARIANT_TYPE_ARRAY) && !g_rand_int_range (random, 0, 6);
  g_auto (GVariantBuilder) builder;
  g_variant_builder_init (&builder, g_variant_get_type (value));
  for (gint32 i = 0; i < count; i++) {
    g_autoptr (GVariant) child = g_variant_get_child_value (value, i);
    g_autoptr (GVariant) changed = i == chosen && !resizes ? mutate (child, random) : NULL;
    for (gint32 copies = i == chosen && resizes ? 2 * g_rand_boolean (random) : 1; copies; copies--)
      g_variant_builder_add_value (&builder, changed ? changed : child);
  }
  return g_variant_ref_sink (g_variant_builder_end (&builder));
}

/* Few changes of bytes leave a body well formed, so most changes here are of its values. */
gsize
LLVMFuzzerCustomMutator (guint8 *data, gsize size, gsize room, guint seed)
{
  g_autoptr (GBytes) bytes = g_bytes_new (data, size);
  g_autoptr (GVariant) body =
      g_variant_ref_sink (g_variant_new_from_bytes (G_VARIANT_TYPE_VARDICT, bytes, FALSE));
  if (seed % 5 == 0 || !g_variant_is_normal_form (body))
    return LLVMFuzzerMutate (data, size, room);
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  g_autoptr (GVariant) changed = mutate (body, random);
  if (g_variant_get_size (changed) > room)
    return size;
  g_variant_store (changed, data);
  return g_variant_get_size (changed);
}
