#include "tokenizer/detokenizer.h"

#include <string.h>

#include "tokenizer/byte-level.h"
#include "tokenizer/file.h"

typedef struct {
  RlxDetokenizer *detokenizer;
  gboolean is_fused;
} Reader;

static gboolean
set_space (RlxDetokenizer *detokenizer, const char *type, const char *space, GError **error)
{
  if (!*space || detokenizer->space)
    return rlx_refuse_part ("use of the decoder", type, error);
  detokenizer->space = g_strdup (space);
  return rlx_check_piece (strlen (space), error);
}

static gboolean
read_step (gpointer data, const char *type, const cJSON *step, GError **error)
{
  Reader *reader = data;
  RlxDetokenizer *detokenizer = reader->detokenizer;
  if (g_str_equal (type, "Metaspace"))
    return set_space (detokenizer, type, rlx_json_string (step, "replacement", ""), error);
  if (g_str_equal (type, "Replace") && g_str_equal (rlx_json_string (step, "content", ""), " "))
    return set_space (detokenizer, type,
                      rlx_json_string (rlx_json_get (step, "pattern"), "String", ""), error);

  if (g_str_equal (type, "ByteLevel")) {
    detokenizer->is_byte_level = TRUE;
  } else if (g_str_equal (type, "ByteFallback")) {
    detokenizer->has_byte_pieces = TRUE;
  } else if (g_str_equal (type, "Fuse")) {
    reader->is_fused = TRUE;
  } else if (g_str_equal (type, "WordPiece") && !detokenizer->continuation) {
    detokenizer->spaces_pieces = TRUE;
    detokenizer->continuation = g_strdup (rlx_json_string (step, "prefix", "##"));
    detokenizer->closes_up = rlx_json_boolean (step, "cleanup", TRUE);
    return rlx_check_piece (strlen (detokenizer->continuation), error);
  } else if (!g_str_equal (type, "Strip") || !reader->is_fused) {
    /* Strip is harmless once the pieces are fused, as it then touches only the ends of a text. */
    return rlx_refuse_part ("decoder", type, error);
  }
  return TRUE;
}

gboolean
rlx_detokenizer_read (RlxDetokenizer *detokenizer, const cJSON *description, GError **error)
{
  detokenizer->spaces_pieces = !description;
  return rlx_read_steps (description, "decoders", read_step,
                         &(Reader){ .detokenizer = detokenizer }, error);
}

void
rlx_detokenizer_clear (RlxDetokenizer *detokenizer)
{
  g_free (detokenizer->space);
  g_free (detokenizer->continuation);
}

static gboolean
starts_with (const char *piece, gsize length, const char *start)
{
  return start && strlen (start) <= length && !memcmp (piece, start, strlen (start));
}

static gboolean
add_spelled_bytes (const char *piece, gsize length, GString *bytes)
{
  gsize start = bytes->len;
  for (const char *at = piece; at < piece + length; at = g_utf8_next_char (at)) {
    int byte = rlx_character_to_byte (g_utf8_get_char (at));
    if (byte < 0) {
      g_string_truncate (bytes, start);
      return FALSE;
    }
    g_string_append_c (bytes, (char) byte);
  }
  return TRUE;
}

static gboolean
add_byte_piece (const char *piece, gsize length, GString *bytes)
{
  if (length != 6 || !starts_with (piece, length, "<0x") || !g_ascii_isxdigit (piece[3])
      || !g_ascii_isxdigit (piece[4]) || piece[5] != '>')
    return FALSE;
  g_string_append_c (
      bytes, (char) (g_ascii_xdigit_value (piece[3]) * 16 + g_ascii_xdigit_value (piece[4])));
  return TRUE;
}

static gboolean
leans_on_previous (const char *piece, gsize length)
{
  static const char *const starts[] = { ".", "?", "!", ",", "n't", "'m", "'s", "'ve", "'re" };
  for (gsize i = 0; i < G_N_ELEMENTS (starts); i++)
    if (starts_with (piece, length, starts[i]))
      return TRUE;
  return FALSE;
}

void
rlx_detokenize (const RlxDetokenizer *detokenizer, const char *piece, gsize length, GString *bytes)
{
  if ((detokenizer->is_byte_level && add_spelled_bytes (piece, length, bytes))
      || (detokenizer->has_byte_pieces && add_byte_piece (piece, length, bytes)))
    return;

  gsize at = 0;
  if (starts_with (piece, length, detokenizer->continuation))
    at = strlen (detokenizer->continuation);
  else if (detokenizer->spaces_pieces
           && !(detokenizer->closes_up && leans_on_previous (piece, length)))
    g_string_append_c (bytes, ' ');
  while (at < length) {
    gboolean is_space = starts_with (piece + at, length - at, detokenizer->space);
    g_string_append_c (bytes, is_space ? ' ' : piece[at]);
    at += is_space ? strlen (detokenizer->space) : 1;
  }
}
