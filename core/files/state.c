#include "files/state.h"

#include <string.h>

#include "base/common.h"
#include "files/json.h"
#include "rlx.h"

#define MAGIC "RLXSTATE"
#define VERSION 1
#define CHECKSUM_BYTES 32

typedef struct {
  char magic[8];
  guint32 version;
  guint32 reserved;
  guint8 fingerprint[RLX_FINGERPRINT_BYTES];
} Header;

static void
sha256 (gconstpointer data, gsize size, guint8 digest[RLX_FINGERPRINT_BYTES])
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  gsize length = RLX_FINGERPRINT_BYTES;
  g_checksum_update (checksum, data, (gssize) size);
  g_checksum_get_digest (checksum, digest, &length);
}

GBytes *
rlx_state_pack (GVariant *state, const guint8 *fingerprint)
{
  g_autoptr (GVariant) body = g_variant_ref_sink (state);
  gsize size = sizeof (Header) + g_variant_get_size (body);
  guint8 *bytes = g_malloc (size + CHECKSUM_BYTES);
  Header header = { .version = VERSION };
  memcpy (header.magic, MAGIC, sizeof header.magic);
  memcpy (header.fingerprint, fingerprint, sizeof header.fingerprint);
  memcpy (bytes, &header, sizeof header);
  g_variant_store (body, bytes + sizeof header);
  sha256 (bytes, size, bytes + size);
  return g_bytes_new_take (bytes, size + CHECKSUM_BYTES);
}

static gboolean
verify (const guint8 *bytes, gsize size, guint8 *fingerprint, GError **error)
{
  Header header;
  guint8 checksum[CHECKSUM_BYTES];
  if (size && memcmp (bytes, MAGIC, MIN (size, sizeof header.magic)) != 0)
    return rlx_fail (error, RLX_ERROR_DAMAGED, "this is not a state that rlx saved");
  if (size < sizeof header + CHECKSUM_BYTES)
    return rlx_fail (error, RLX_ERROR_DAMAGED, "the state is damaged: it is cut off at %zu bytes",
                     size);
  if (!rlx_check_size ("the state", size, RLX_MAX_STATE_BYTES, error))
    return FALSE;

  memcpy (&header, bytes, sizeof header);
  sha256 (bytes, size - CHECKSUM_BYTES, checksum);
  if (memcmp (checksum, bytes + size - CHECKSUM_BYTES, CHECKSUM_BYTES) != 0)
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     "the state is damaged or cut off: its checksum is wrong");
  if (header.version != VERSION)
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED,
                     "the state has format version %u, which needs a newer rlx", header.version);
  memcpy (fingerprint, header.fingerprint, sizeof header.fingerprint);
  return TRUE;
}

GVariant *
rlx_state_unpack (GBytes *bytes, guint8 *fingerprint, GError **error)
{
  gsize size = 0;
  const guint8 *data = g_bytes_get_data (bytes, &size);
  if (!verify (data, size, fingerprint, error))
    return NULL;
  g_autoptr (GBytes) body =
      g_bytes_new_from_bytes (bytes, sizeof (Header), size - sizeof (Header) - CHECKSUM_BYTES);
  g_autoptr (GVariant) state =
      g_variant_ref_sink (g_variant_new_from_bytes (G_VARIANT_TYPE_VARDICT, body, FALSE));
  if (g_variant_is_normal_form (state))
    return g_steal_pointer (&state);
  rlx_fail (error, RLX_ERROR_DAMAGED, "the state is damaged: its body is malformed");
  return NULL;
}

GVariant *
rlx_state_save_floats (const float *values, gsize count)
{
  return g_variant_new_fixed_array (G_VARIANT_TYPE_UINT32, values, count, sizeof (float));
}

GBytes *
rlx_state_load_floats (GVariant *state, const char *key, gsize count)
{
  g_autoptr (GVariant) saved = g_variant_lookup_value (state, key, G_VARIANT_TYPE ("au"));
  gsize found = 0;
  const float *values = saved ? g_variant_get_fixed_array (saved, &found, sizeof (float)) : NULL;
  return values && found == count && rlx_are_finite (values, count)
             ? g_variant_get_data_as_bytes (saved)
             : NULL;
}
