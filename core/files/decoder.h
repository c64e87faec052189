/* Bytes into text. The rest of a decoder is public, in rlx.h. */
#pragma once

#include "rlx.h"

/* A burst of control codes is an error only if it starts before this byte. */
void rlx_decoder_set_binary_limit (RlxDecoder *decoder, guint64 offset);
/* For text with a syntax of its own, such as JSON. It may go on for any length without a space.
 * Unless a charset is named, bytes that are not UTF-8 stay as they are, for its parser to mend. */
void rlx_decoder_set_for_data (RlxDecoder *decoder);
/* Drops half a character. The charset stays, unless the next bytes are a byte order mark. */
void rlx_decoder_jump (RlxDecoder *decoder);

void rlx_decoder_save (const RlxDecoder *decoder, GVariantDict *state);
/* A state that has no decoder readies this one for a new stream. */
void rlx_decoder_load (RlxDecoder *decoder, GVariant *state);

/* Fails unless the text is valid UTF-8. */
gboolean rlx_require_utf8 (const char *text, GError **error);
