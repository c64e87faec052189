/* A decoder's part of a saved state. The rest is public, in rlx.h. */
#pragma once

#include "rlx.h"

/* Fails unless the text is valid UTF-8. */
gboolean rlx_require_utf8 (const char *text, GError **error);

GVariant *rlx_decoder_save (const RlxDecoder *decoder);
/* A state that has none readies the decoder for a new stream. */
void rlx_decoder_load (RlxDecoder *decoder, GVariant *state);
