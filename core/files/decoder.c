/* Bytes as people save them -> UTF-8. Each character is decided from its own bytes and those before
 * it, so how the bytes were cut cannot matter. */
#include "files/decoder.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/common.h"
#include "base/unicode.h"
#include "files/json.h"
#include "rlx.h"

/* A job holds all of a word, and keeps a record for each word of a buffer. */
#define LONGEST_WORD (1 << 20)
#define LARGEST_BUFFER (4 << 20)
#define LARGEST_FILE (8 << 20)

#define BYTE_ORDER_MARK 0xfeff
#define REPLACEMENT 0xfffd
#define DOS_END_OF_FILE 0x1a
#define ESCAPE 0x1b

/* State files hold these values. */
typedef enum {
  UNDECIDED,
  EIGHT_BIT,
  UTF16_LITTLE,
  UTF16_BIG,
  LIKELY_UTF8,
  LIKELY_1252
} Encoding;

struct RlxDecoder {
  Encoding encoding;
  guint8 held[4]; /* the start of a character */
  guint held_count;
  guint64 offset; /* of the held bytes in the stream */
  gboolean after_return;
  gsize word_bytes; /* since the last white space, in UTF-8 */
};

RlxDecoder *
rlx_decoder_new (void)
{
  return g_new0 (RlxDecoder, 1);
}

void
rlx_decoder_free (RlxDecoder *decoder)
{
  g_free (decoder);
}

static gunichar
from_windows_1252 (guint8 byte)
{
  if (byte >= 0xa0)
    return byte;
  g_autofree char *text =
      g_convert ((const char *) &byte, 1, "UTF-8", "WINDOWS-1252", NULL, NULL, NULL);
  return text ? g_utf8_get_char (text) : REPLACEMENT;
}

/* These return how many held bytes the character takes, or 0 if it needs more. */

static guint
decode_eight_bit (RlxDecoder *decoder, gboolean at_end, gunichar *c)
{
  const char *bytes = (const char *) decoder->held;
  guint8 first = decoder->held[0];
  *c = first < 0x80 ? first : g_utf8_get_char_validated (bytes, decoder->held_count);
  if (*c == (gunichar) -2 && !at_end && decoder->held_count < sizeof decoder->held)
    return 0;
  /* An accent before a no-break space or a quotation mark can happen to be valid UTF-8. These first
   * bytes start nearly all UTF-8 in western text, and end no word. */
  gboolean may_be_utf8 = decoder->encoding != LIKELY_1252 || first < 0x80 || first == 0xc2
                         || first == 0xc3 || first == 0xe2 || first == 0xf0;
  if (*c <= 0x10ffff && may_be_utf8) {
    decoder->encoding = first < 0x80 ? decoder->encoding : LIKELY_UTF8;
    return g_utf8_next_char (bytes) - bytes;
  }
  if (decoder->encoding == EIGHT_BIT && first >= 0xc0)
    decoder->encoding = LIKELY_1252;
  *c = from_windows_1252 (first);
  return 1;
}

static gunichar
code_unit (const RlxDecoder *decoder, gsize index)
{
  const guint8 *pair = decoder->held + 2 * index;
  return decoder->encoding == UTF16_BIG ? pair[0] << 8 | pair[1] : pair[1] << 8 | pair[0];
}

static guint
decode_utf16 (const RlxDecoder *decoder, gboolean at_end, gunichar *c)
{
  gunichar first = code_unit (decoder, 0), second = code_unit (decoder, 1);
  gboolean opens_pair = (first & 0xfc00) == 0xd800;
  *c = REPLACEMENT;
  if (decoder->held_count < 2 || (opens_pair && decoder->held_count < 4))
    return at_end ? decoder->held_count : 0;
  if (opens_pair && (second & 0xfc00) == 0xdc00) {
    *c = 0x10000 + ((first & 0x3ff) << 10 | (second & 0x3ff));
    return 4;
  }
  if (g_unichar_validate (first))
    *c = first;
  return 2;
}

static gboolean
emit (RlxDecoder *decoder, gunichar c, GString *text, GError **error)
{
  if (c < ' ' && (c < '\a' || c > '\r') && c != ESCAPE && c != DOS_END_OF_FILE)
    return rlx_fail (
        error, RLX_ERROR_INPUT,
        "the input is binary, not text: it has the control code 0x%02x at byte %" G_GUINT64_FORMAT
        "; send UTF-8, UTF-16 with a byte order mark, or Windows-1252",
        c, decoder->offset);
  decoder->word_bytes =
      rlx_is_space (c) ? 0 : decoder->word_bytes + (c < 0x80 ? 1 : g_unichar_to_utf8 (c, NULL));
  if (decoder->word_bytes > LONGEST_WORD)
    return rlx_fail (error, RLX_ERROR_INPUT,
                     "a word is longer than the limit of %d MiB at byte %" G_GUINT64_FORMAT
                     "; part the text with spaces or line ends",
                     LONGEST_WORD >> 20, decoder->offset);
  if (c != BYTE_ORDER_MARK && c != DOS_END_OF_FILE && !(c == '\n' && decoder->after_return))
    g_string_append_unichar (text, c == '\r' ? '\n' : c);
  decoder->after_return = c == '\r';
  return TRUE;
}

static gboolean
decode_held (RlxDecoder *decoder, gboolean at_end, GString *text, GError **error)
{
  guint8 *held = decoder->held;
  if (decoder->encoding == UNDECIDED) {
    if (decoder->held_count == 1 && held[0] >= 0xfe && !at_end)
      return TRUE;
    guint mark = decoder->held_count == 2 ? held[0] << 8 | held[1] : 0;
    decoder->encoding = mark == 0xfffe ? UTF16_LITTLE : mark == 0xfeff ? UTF16_BIG : EIGHT_BIT;
  }

  while (decoder->held_count) {
    gunichar c = 0;
    gboolean is_utf16 = decoder->encoding == UTF16_LITTLE || decoder->encoding == UTF16_BIG;
    guint used =
        is_utf16 ? decode_utf16 (decoder, at_end, &c) : decode_eight_bit (decoder, at_end, &c);
    if (!used)
      break;
    if (!emit (decoder, c, text, error))
      return FALSE;
    decoder->offset += used;
    decoder->held_count -= used;
    for (guint i = 0; i < decoder->held_count; i++)
      held[i] = held[i + used];
  }
  return TRUE;
}

gboolean
rlx_decoder_push (RlxDecoder *decoder, const guint8 *bytes, gsize length, GString *text,
                  GError **error)
{
  if (length > LARGEST_BUFFER)
    return rlx_fail (
        error, RLX_ERROR_INPUT,
        "a buffer of %zu bytes is larger than the limit of %d MiB; send the text in smaller ones",
        length, LARGEST_BUFFER >> 20);
  for (gsize i = 0; i < length; i++) {
    decoder->held[decoder->held_count++] = bytes[i];
    if (!decode_held (decoder, FALSE, text, error)) {
      decoder->held_count = 0;
      return FALSE;
    }
  }
  return TRUE;
}

gboolean
rlx_decoder_finish (RlxDecoder *decoder, GString *text, GError **error)
{
  gboolean decoded = decode_held (decoder, TRUE, text, error);
  *decoder = (RlxDecoder){ 0 };
  return decoded;
}

/* In blocks, as a pipe or a device has no size to check first. */
static gboolean
decode_file (FILE *file, GString *text, GError **error)
{
  RlxDecoder decoder = { 0 };
  guint8 block[4096];
  for (gsize size = 0, count = 0; (count = fread (block, 1, sizeof block, file));)
    if (!rlx_check_size ("it", size += count, LARGEST_FILE, error)
        || !rlx_decoder_push (&decoder, block, count, text, error))
      return FALSE;
  return ferror (file) ? rlx_fail (error, RLX_ERROR_NOT_FOUND, "%s", g_strerror (errno))
                       : rlx_decoder_finish (&decoder, text, error);
}

char *
rlx_read_text_file (const char *path, GError **error)
{
  FILE *file = fopen (path, "rbe");
  if (!file) {
    rlx_fail (error, RLX_ERROR_NOT_FOUND, "%s cannot be opened: %s", path, g_strerror (errno));
    return NULL;
  }
  g_autoptr (GError) cause = NULL;
  g_autoptr (GString) text = g_string_new (NULL);
  if (!decode_file (file, text, &cause))
    rlx_fail (error, cause->code == RLX_ERROR_INPUT ? RLX_ERROR_DAMAGED : cause->code, "%s: %s",
              path, cause->message);
  fclose (file);
  return cause ? NULL : g_string_free (g_steal_pointer (&text), FALSE);
}

gboolean
rlx_require_utf8 (const char *text, GError **error)
{
  const char *end = NULL;
  if (!g_utf8_validate (text, -1, &end))
    return rlx_fail (error, RLX_ERROR_INPUT, "the text is not UTF-8 at byte %td", end - text);
  return TRUE;
}

GVariant *
rlx_decoder_save (const RlxDecoder *decoder)
{
  GVariant *held =
      g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, decoder->held, decoder->held_count, 1);
  return g_variant_new ("(y@ayb)", decoder->encoding, held, decoder->after_return);
}

void
rlx_decoder_load (RlxDecoder *decoder, GVariant *state)
{
  g_autoptr (GVariant) held = NULL;
  guint8 encoding = 0;
  *decoder = (RlxDecoder){ 0 };
  if (!g_variant_lookup (state, "decoder", "(y@ayb)", &encoding, &held, &decoder->after_return))
    return;
  decoder->encoding = MIN (encoding, LIKELY_1252);
  decoder->held_count = MIN (g_variant_get_size (held), sizeof decoder->held - 1);
  if (decoder->held_count)
    memcpy (decoder->held, g_variant_get_data (held), decoder->held_count);
}
