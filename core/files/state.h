/* The wrapping of a saved state: its version, whose it is, and a checksum. See docs/state.md. */
#pragma once

#include <glib.h>

#define RLX_FINGERPRINT_BYTES 32
#define RLX_MAX_STATE_BYTES (512 << 20)
/* The rest is for text. */
#define RLX_MAX_RECURRENT_BYTES (RLX_MAX_STATE_BYTES / 2)

/* Takes a floating dictionary, of type a{sv}. */
GBytes *rlx_state_pack (GVariant *state, const guint8 *fingerprint);
/* Also gives the fingerprint of the model that saved it. */
GVariant *rlx_state_unpack (GBytes *bytes, guint8 *fingerprint, GError **error);

/* Floats are saved by their bits. Loading gives NULL unless there are that many, all finite. */
GVariant *rlx_state_save_floats (const float *values, gsize count);
GBytes *rlx_state_load_floats (GVariant *state, const char *key, gsize count);
