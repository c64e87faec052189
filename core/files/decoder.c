/* Bytes as people save them -> UTF-8 whose lines end in "\n". GLib's iconv converts the charset. */
#include "files/decoder.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/common.h"
#include "base/unicode.h"
#include "files/json.h"

/* A job holds all of a word, and keeps a record for each word of a buffer. */
#define LONGEST_WORD (1 << 20)
#define LARGEST_BUFFER (4 << 20)
#define LARGEST_FILE (8 << 20)
#define LONGEST_CHARACTER 16

/* Control codes add to a count from which each other character takes 1. Random bytes drive it up,
 * and so do two zero bytes close together, which nearly every binary format has in its header. */
#define CONTROL_WEIGHT 16
#define ZERO_WEIGHT 24
#define BINARY_WEIGHT 40

#define BYTE_ORDER_MARK 0xfeff
#define REPLACEMENT 0xfffd
#define DOS_END_OF_FILE 0x1a
#define ESCAPE 0x1b

#define NO_CONVERTER ((GIConv) -1)

struct RlxDecoder {
  char *encoding; /* the setting */
  char *charset;  /* in use; NULL for UTF-8 */
  GIConv converter;
  GByteArray *held; /* the start of a character */
  guint64 offset;   /* of those bytes in the stream */
  gboolean may_have_mark, is_for_data;
  guint saved_bytes; /* of the held ones, from before a state was loaded */

  gunichar last;
  gboolean has_bad_bytes;
  gsize word_bytes; /* since the last white space, in UTF-8 */
  guint controls;
  gunichar burst_code;
  guint64 burst_offset, binary_limit;
  char *warning;
};

static void
use_charset (RlxDecoder *decoder, const char *charset)
{
  if (!g_strcmp0 (charset, decoder->charset))
    return;
  if (decoder->converter != NO_CONVERTER)
    g_iconv_close (decoder->converter);
  decoder->converter = NO_CONVERTER;
  g_free (decoder->charset);
  decoder->charset = g_strdup (charset);
}

void
rlx_decoder_jump (RlxDecoder *decoder)
{
  g_byte_array_set_size (decoder->held, 0);
  decoder->may_have_mark = TRUE;
  decoder->last = 0;
  decoder->has_bad_bytes = FALSE;
  decoder->offset = decoder->word_bytes = decoder->saved_bytes = decoder->controls = 0;
}

RlxDecoder *
rlx_decoder_new (void)
{
  RlxDecoder *decoder = g_new (RlxDecoder, 1);
  *decoder = (RlxDecoder){ .converter = NO_CONVERTER,
                           .held = g_byte_array_new (),
                           .may_have_mark = TRUE,
                           .binary_limit = G_MAXUINT64 };
  return decoder;
}

void
rlx_decoder_free (RlxDecoder *decoder)
{
  if (!decoder)
    return;
  if (decoder->converter != NO_CONVERTER)
    g_iconv_close (decoder->converter);
  g_byte_array_unref (decoder->held);
  g_free (decoder->encoding);
  g_free (decoder->charset);
  g_free (decoder->warning);
  g_free (decoder);
}

static gboolean
open_converter (RlxDecoder *decoder, GError **error)
{
  if (decoder->converter == NO_CONVERTER)
    decoder->converter = g_iconv_open ("WCHAR_T", decoder->charset ? decoder->charset : "UTF-8");
  if (decoder->converter == NO_CONVERTER)
    return rlx_fail (error, RLX_ERROR_SETTING,
                     "the encoding \"%s\" is unknown here; \"iconv -l\" lists the known ones",
                     decoder->charset);
  return TRUE;
}

gboolean
rlx_decoder_set_encoding (RlxDecoder *decoder, const char *encoding, GError **error)
{
  g_free (decoder->encoding);
  decoder->encoding = g_strdup (encoding);
  use_charset (decoder, encoding);
  return open_converter (decoder, error);
}

void
rlx_decoder_set_binary_limit (RlxDecoder *decoder, guint64 offset)
{
  decoder->binary_limit = offset;
}

void
rlx_decoder_set_for_data (RlxDecoder *decoder)
{
  decoder->is_for_data = TRUE;
}

char *
rlx_decoder_take_warning (RlxDecoder *decoder)
{
  return g_steal_pointer (&decoder->warning);
}

static gboolean
drop_control (RlxDecoder *decoder, gunichar c, GError **error)
{
  if (!decoder->controls) {
    decoder->burst_code = c;
    decoder->burst_offset = decoder->offset;
  }
  decoder->controls = MIN (decoder->controls + (c ? CONTROL_WEIGHT : ZERO_WEIGHT), BINARY_WEIGHT);
  if (decoder->controls == BINARY_WEIGHT && decoder->burst_offset < decoder->binary_limit)
    return rlx_fail (
        error, RLX_ERROR_INPUT,
        "the input is binary, not text: it has the control code 0x%02x at byte %" G_GUINT64_FORMAT
        ", and more after it; if it is UTF-16 with no byte order mark, set encoding=UTF-16LE",
        decoder->burst_code, decoder->burst_offset);
  if (!decoder->warning)
    decoder->warning =
        g_strdup_printf ("the text has the control code 0x%02x, which is dropped", c);
  return TRUE;
}

static gboolean
append (RlxDecoder *decoder, gunichar c, GString *text, GError **error)
{
  if (c < ' ' && (c < '\a' || c > '\r') && c != ESCAPE && c != DOS_END_OF_FILE)
    return drop_control (decoder, c, error);
  decoder->controls -= decoder->controls > 0;
  decoder->word_bytes =
      rlx_is_space (c) ? 0 : decoder->word_bytes + (c < 0x80 ? 1 : g_unichar_to_utf8 (c, NULL));
  if (decoder->word_bytes > LONGEST_WORD && !decoder->is_for_data)
    return rlx_fail (error, RLX_ERROR_INPUT,
                     "a word is longer than the limit of %d MiB near byte %" G_GUINT64_FORMAT
                     "; part the text with spaces or line ends",
                     LONGEST_WORD >> 20, decoder->offset);
  if (c >= ' ' && c < 0x80)
    g_string_append_c (text, (char) c);
  else if (c != BYTE_ORDER_MARK && c != DOS_END_OF_FILE && !(c == '\n' && decoder->last == '\r'))
    g_string_append_unichar (text, c == '\r' ? '\n' : c);
  decoder->last = c;
  return TRUE;
}

/* What a byte that the charset refuses stands for. */
static gunichar
guess_byte (RlxDecoder *decoder, const char *byte)
{
  decoder->has_bad_bytes = TRUE;
  if (!decoder->warning)
    decoder->warning =
        g_strdup_printf ("the text is not all %s, so some of it %s; if it reads wrongly, set "
                         "encoding to its charset",
                         decoder->charset ? decoder->charset : "UTF-8",
                         decoder->charset ? "is replaced" : "is read as Windows-1252");
  g_autofree char *text =
      decoder->charset ? NULL : g_convert (byte, 1, "UTF-8", "WINDOWS-1252", NULL, NULL, NULL);
  return text ? g_utf8_get_char (text) : REPLACEMENT;
}

/* In Windows-1252, an accent that ends a word before a closing sign, as in "groß“" or "été »", is
 * valid UTF-8 by chance. It would put a letter of a far script right after a Latin one. */
static gboolean
append_converted (RlxDecoder *decoder, gunichar c, GString *text, GError **error)
{
  char bytes[8] = { 0 };
  if (decoder->has_bad_bytes && !decoder->charset && c >= 0x180 && (c < 0x2000 || c >= 0x3000)
      && decoder->last < 0x80 && g_ascii_isalpha (decoder->last))
    g_unichar_to_utf8 (c, bytes);
  if (!bytes[0] || bytes[1 + strspn (bytes + 1, "\x85\x91\x92\x93\x94\x96\x97\xa0\xab\xbb")])
    return append (decoder, g_unichar_validate (c) ? c : REPLACEMENT, text, error);
  for (const char *byte = bytes; *byte; byte++)
    if (!append (decoder, guess_byte (decoder, byte), text, error))
      return FALSE;
  return TRUE;
}

/* Returns FALSE while the new bytes may still become a byte order mark. */
static gboolean
read_mark (RlxDecoder *decoder, gboolean at_end)
{
  static const struct {
    const char *bytes, *charset;
    guint size;
  } marks[] = { { "\xef\xbb\xbf", "UTF-8", 3 },
                { "\xff\xfe\0\0", "UTF-32LE", 4 },
                { "\0\0\xfe\xff", "UTF-32BE", 4 },
                { "\xff\xfe", "UTF-16LE", 2 },
                { "\xfe\xff", "UTF-16BE", 2 } };
  guint size = decoder->held->len - decoder->saved_bytes;
  for (gsize i = 0; size && i < G_N_ELEMENTS (marks) && decoder->may_have_mark; i++) {
    if (memcmp (decoder->held->data + decoder->saved_bytes, marks[i].bytes,
                MIN (size, marks[i].size))
        != 0)
      continue;
    if (size < marks[i].size && !at_end)
      return FALSE;
    if (size >= marks[i].size) {
      use_charset (decoder, i ? marks[i].charset : NULL);
      g_byte_array_remove_range (decoder->held, 0, decoder->saved_bytes);
      break;
    }
  }
  decoder->may_have_mark &= !size;
  decoder->saved_bytes *= !size;
  return TRUE;
}

static gboolean
convert_held (RlxDecoder *decoder, gboolean at_end, GString *text, GError **error)
{
  if (!read_mark (decoder, at_end))
    return TRUE;
  if (!open_converter (decoder, error))
    return FALSE;
  /* A bad code unit is skipped whole, or all that follows would be out of step. */
  gsize unit = decoder->charset && !g_ascii_strncasecmp (decoder->charset, "UTF-16", 6)   ? 2
               : decoder->charset && !g_ascii_strncasecmp (decoder->charset, "UTF-32", 6) ? 4
                                                                                          : 1;
  char *in = (char *) decoder->held->data;
  gsize left = decoder->held->len;
  gboolean is_text = TRUE;
  for (int fault = 0; is_text && left && (fault != EINVAL || at_end);) {
    gunichar block[256];
    char *out = (char *) block;
    gsize room = sizeof block, before = left;
    fault = g_iconv (decoder->converter, &in, &left, &out, &room) == (gsize) -1 ? errno : 0;
    guint64 end = decoder->offset + before - left;
    for (const gunichar *c = block; is_text && (const char *) c < out; c++, decoder->offset += unit)
      is_text = append_converted (decoder, *c, text, error);
    decoder->offset = end;
    if (is_text && (fault == EILSEQ || (fault == EINVAL && at_end))) {
      if (decoder->is_for_data && !decoder->charset)
        g_string_append_c (text, *in);
      else
        is_text = append (decoder, guess_byte (decoder, in), text, error);
      gsize skipped = MIN (unit, left);
      in += skipped;
      left -= skipped;
      decoder->offset += skipped;
    }
  }
  if (!is_text)
    g_clear_pointer (&decoder->warning, g_free);
  g_byte_array_remove_range (decoder->held, 0, decoder->held->len - (is_text ? left : 0));
  return is_text;
}

gboolean
rlx_decoder_push (RlxDecoder *decoder, const guint8 *bytes, gsize length, GString *text,
                  GError **error)
{
  g_return_val_if_fail (decoder && text && (bytes || !length), FALSE);
  if (length > LARGEST_BUFFER)
    return rlx_fail (
        error, RLX_ERROR_INPUT,
        "a buffer of %zu bytes is larger than the limit of %d MiB; send the text in smaller ones",
        length, LARGEST_BUFFER >> 20);
  g_byte_array_append (decoder->held, bytes, length);
  return convert_held (decoder, FALSE, text, error);
}

gboolean
rlx_decoder_finish (RlxDecoder *decoder, GString *text, GError **error)
{
  g_return_val_if_fail (decoder && text, FALSE);
  gboolean is_text = convert_held (decoder, TRUE, text, error);
  rlx_decoder_jump (decoder);
  use_charset (decoder, decoder->encoding);
  return is_text;
}

/* In blocks, as a pipe or a device has no size to check first. */
static gboolean
decode_file (FILE *file, GString *text, GError **error)
{
  g_autoptr (RlxDecoder) decoder = rlx_decoder_new ();
  guint8 block[4096];
  for (gsize size = 0, count = 0; (count = fread (block, 1, sizeof block, file));) {
    size += count;
    if (!rlx_check_size ("it", size, LARGEST_FILE, error))
      return FALSE;
    if (!rlx_decoder_push (decoder, block, count, text, error))
      return FALSE;
  }
  if (ferror (file))
    return rlx_fail (error, RLX_ERROR_NOT_FOUND, "%s", g_strerror (errno));
  return rlx_decoder_finish (decoder, text, error);
}

char *
rlx_read_text_file (const char *path, GError **error)
{
  g_return_val_if_fail (path, NULL);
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

/* The first format knew two charsets, by these numbers. Any other has a key of its own. */
static const char *const numbered_charsets[] = { [2] = "UTF-16LE", [3] = "UTF-16BE" };

void
rlx_decoder_save (const RlxDecoder *decoder, GVariantDict *state)
{
  guint8 number = 0;
  for (gsize i = 0; decoder->charset && i < G_N_ELEMENTS (numbered_charsets); i++)
    if (!g_strcmp0 (decoder->charset, numbered_charsets[i]))
      number = i;
  g_variant_dict_insert (
      state, "decoder", "(y@ayb)", number,
      g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, decoder->held->data, decoder->held->len, 1),
      decoder->last == '\r');
  if (decoder->charset && !number)
    g_variant_dict_insert (state, "charset", "s", decoder->charset);
}

void
rlx_decoder_load (RlxDecoder *decoder, GVariant *state)
{
  g_autoptr (GVariant) held = NULL;
  g_autofree char *named = NULL;
  guint8 number = 0;
  gboolean after_return = FALSE;
  rlx_decoder_jump (decoder);
  g_variant_lookup (state, "decoder", "(y@ayb)", &number, &held, &after_return);
  decoder->last = after_return ? '\r' : 0;
  g_variant_lookup (state, "charset", "s", &named);
  const char *saved = number && number < G_N_ELEMENTS (numbered_charsets) && !named
                          ? numbered_charsets[number]
                          : named;
  use_charset (decoder, decoder->encoding ? decoder->encoding : saved);
  if (held && !g_strcmp0 (decoder->charset, saved))
    g_byte_array_append (decoder->held, g_variant_get_data (held),
                         MIN (g_variant_get_size (held), LONGEST_CHARACTER));
  decoder->saved_bytes = decoder->held->len;
}
