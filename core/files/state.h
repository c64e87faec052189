/* The wrapping of a saved state: its version, whose it is, and a checksum. See docs/state.md. */
#pragma once

#include <glib.h>

#define RLX_FINGERPRINT_BYTES 32

/* Takes a floating dictionary, of type a{sv}. */
GBytes *rlx_state_pack (GVariant *state, const guint8 *fingerprint);
GVariant *rlx_state_unpack (GBytes *bytes, const guint8 *fingerprint, GError **error);

void rlx_sha256 (gconstpointer data, gsize size, guint8 digest[RLX_FINGERPRINT_BYTES]);
