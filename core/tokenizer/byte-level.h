/* Byte-level vocabularies spell each byte as one visible character. A byte that is visible in
 * Latin-1 stands for itself; the others, in order, take the characters from U+0100 on. */
#pragma once

#include <glib.h>

static inline gunichar
rlx_byte_to_character (guchar byte)
{
  return byte <= 0x20                   ? 0x100U + byte
         : byte >= 0x7f && byte <= 0xa0 ? 0x121U + (byte - 0x7f)
         : byte == 0xad                 ? 0x143U
                                        : byte;
}

/* -1 if it stands for none. */
static inline int
rlx_character_to_byte (gunichar c)
{
  guchar byte = c < 0x100 ? c : c < 0x121 ? c - 0x100 : c < 0x143 ? c - 0x121 + 0x7f : 0xad;
  return rlx_byte_to_character (byte) == c ? byte : -1;
}
