/* RWKV's World tokenizer takes the longest piece of bytes again and again. A line of its file has
 * an id, the piece as a Python string or bytes literal, and the piece's length in bytes. */

#include <string.h>

#include "base/common.h"
#include "rlx.h"
#include "tokenizer/subword-model.h"

static void
cut (const RlxSubwordModel *subword_model, RlxExcerpt text, RlxEncoding *encoding)
{
  for (gsize at = 0, taken = 1; at < text.length; at += taken) {
    RlxPrefixes pieces =
        rlx_vocabulary_prefixes (subword_model->vocabulary, "", text.bytes + at, text.length - at);
    guint32 id = 0;
    while (rlx_prefixes_next (&pieces)) {
      taken = pieces.length;
      id = pieces.id;
    }
    rlx_encoding_add (encoding, id, text.origins[at]);
  }
}

static void
free_world (RlxSubwordModel *subword_model)
{
  g_free (subword_model);
}

/* How many follow the letter of an escape; 0 if it is not one that has any. */
static int
count_hex_digits (char letter, gboolean is_bytes)
{
  if (letter == 'x')
    return 2;
  if (is_bytes)
    return 0;
  if (letter == 'u')
    return 4;
  return letter == 'U' ? 8 : 0;
}

/* Appends what follows a backslash. Returns where that ends, or NULL if it is no escape. */
static const char *
read_escape (const char *at, gboolean is_bytes, GString *piece)
{
  static const char letters[] = "\\'\"nrt", meanings[] = "\\'\"\n\r\t";
  const char *letter = *at ? strchr (letters, *at) : NULL;
  if (letter) {
    g_string_append_c (piece, meanings[letter - letters]);
    return at + 1;
  }
  int digits = count_hex_digits (*at, is_bytes);
  gunichar value = 0;
  for (int i = 1; i <= digits; i++) {
    if (!g_ascii_isxdigit (at[i]))
      return NULL;
    value = value * 16 + g_ascii_xdigit_value (at[i]);
  }
  if (!digits || !g_unichar_validate (value))
    return NULL;
  if (is_bytes)
    g_string_append_c (piece, (char) value);
  else
    g_string_append_unichar (piece, value);
  return at + 1 + digits;
}

/* Returns where it ends, or NULL if it is none. */
static const char *
read_literal (const char *at, GString *piece)
{
  gboolean is_bytes = *at == 'b';
  char quote = at[is_bytes];
  if (quote != '\'' && quote != '"')
    return NULL;
  for (at += is_bytes + 1; at && *at && *at != quote;)
    if (*at == '\\')
      at = read_escape (at + 1, is_bytes, piece);
    else
      g_string_append_c (piece, *at++);
  return at && *at ? at + 1 : NULL;
}

static gboolean
read_line (const char *line, guint64 *id, GString *piece)
{
  char *after_id = NULL;
  *id = g_ascii_strtoull (line, &after_id, 10);
  const char *rest =
      after_id > line && *after_id == ' ' ? read_literal (after_id + 1, piece) : NULL;
  return rest && piece->len && g_ascii_strtoull (rest, NULL, 10) == piece->len;
}

static gboolean
read_pieces (GMappedFile *file, guint id_limit, RlxVocabulary *vocabulary, GError **error)
{
  g_autoptr (GString) line = g_string_new (NULL);
  g_autoptr (GString) piece = g_string_new (NULL);
  const char *text = g_mapped_file_get_contents (file);
  gsize size = g_mapped_file_get_length (file);
  for (gsize at = 0, number = 1; at < size; at += line->len + 1, number++) {
    const char *end = memchr (text + at, '\n', size - at);
    g_string_append_len (g_string_truncate (line, 0), text + at,
                         (end ? end : text + size) - (text + at));
    guint64 written_id = 0;
    guint32 id = 0;
    if (!read_line (line->str, &written_id, g_string_truncate (piece, 0)))
      return rlx_fail (error, RLX_ERROR_DAMAGED,
                       "its line %zu is not an id, a quoted piece and its length", number);
    if (!rlx_check_id ((double) written_id, id_limit, &id, error))
      return FALSE;
    if (!rlx_add_piece (vocabulary, piece->str, piece->len, id, error))
      return FALSE;
  }
  rlx_vocabulary_index (vocabulary);
  return TRUE;
}

RlxSubwordModel *
rlx_world_read (GMappedFile *file, guint id_limit, RlxVocabulary *vocabulary, GError **error)
{
  if (!read_pieces (file, id_limit, vocabulary, error))
    return NULL;
  for (guint32 byte = 0, id = 0; byte < 256; byte++)
    if (!rlx_vocabulary_find (vocabulary, &(char){ (char) byte }, 1, &id)) {
      rlx_fail (error, RLX_ERROR_DAMAGED, "it has no piece for the byte 0x%02x", byte);
      return NULL;
    }
  RlxSubwordModel subword_model = { cut, free_world, vocabulary };
  return g_memdup2 (&subword_model, sizeof subword_model);
}
