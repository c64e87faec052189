#include "jobs/transcribe/pieces.h"

#include <math.h>
#include <string.h>

/* A script without spaces is cut after its marks, and where a run has this many characters. */
#define UNSPACED_RUN 6

typedef struct {
  GArray *words;
  GString *text;
  RlxJoinedWord word;
  guint spoken; /* its pieces that are more than marks */
  float log_sum;
} Joiner;

/* A piece may hold part of a character, which is taken for a letter. */
static gboolean
is_spoken (const GString *bytes)
{
  if (!g_utf8_validate_len (bytes->str, bytes->len, NULL))
    return TRUE;
  for (const char *at = bytes->str; *at; at = g_utf8_next_char (at))
    if (g_unichar_isalnum (g_utf8_get_char (at)) || g_unichar_ismark (g_utf8_get_char (at)))
      return TRUE;
  return FALSE;
}

/* French has a space before these. */
static gboolean
is_closing_mark (const GString *bytes)
{
  return bytes->len > 1 && !is_spoken (bytes)
         && (strchr ("?!:;%,.", bytes->str[1]) || g_str_has_prefix (bytes->str + 1, "»"));
}

static gboolean
ends_unspaced_run (const GString *text)
{
  if (!text->len || !g_utf8_validate_len (text->str, text->len, NULL))
    return FALSE;
  gunichar last = g_utf8_get_char (g_utf8_prev_char (text->str + text->len));
  if (g_unichar_ispunct (last))
    return g_unichar_iswide (last);
  GUnicodeScript script = g_unichar_get_script (last);
  gboolean is_unspaced = script == G_UNICODE_SCRIPT_HAN || script == G_UNICODE_SCRIPT_HIRAGANA
                         || script == G_UNICODE_SCRIPT_KATAKANA
                         || g_unichar_break_type (last) == G_UNICODE_BREAK_COMPLEX_CONTEXT;
  return is_unspaced && g_utf8_strlen (text->str, -1) >= UNSPACED_RUN;
}

static gboolean
opens_word (const GString *text, const GString *bytes)
{
  if (g_ascii_isspace (bytes->str[0]))
    return !is_closing_mark (bytes);
  gunichar first = g_utf8_get_char_validated (bytes->str, (gssize) bytes->len);
  return ends_unspaced_run (text) && (!g_unichar_validate (first) || g_unichar_isalnum (first));
}

static void
end_word (Joiner *joiner, guint end_piece)
{
  if (joiner->spoken) {
    joiner->word.heard.text = g_strstrip (g_utf8_make_valid (joiner->text->str, -1));
    joiner->word.heard.confidence = expf (joiner->log_sum / (float) joiner->spoken);
    joiner->word.end_piece = end_piece;
    g_array_append_val (joiner->words, joiner->word);
  }
  *joiner = (Joiner){ .words = joiner->words, .text = g_string_truncate (joiner->text, 0) };
}

static void
clear_word (gpointer word)
{
  g_free (((RlxJoinedWord *) word)->heard.text);
}

GArray *
rlx_join_pieces (const RlxTokenizer *tokenizer, const GArray *pieces)
{
  g_autoptr (GString) text = g_string_new (NULL), bytes = g_string_new (NULL);
  Joiner joiner = { .words = g_array_new (FALSE, FALSE, sizeof (RlxJoinedWord)), .text = text };
  g_array_set_clear_func (joiner.words, clear_word);
  for (guint i = 0; i < pieces->len; i++) {
    const RlxPiece *piece = &g_array_index (pieces, RlxPiece, i);
    /* Parakeet's tokenizer has control tokens that it does not call special. */
    if (!rlx_tokenizer_decode (tokenizer, piece->token, g_string_truncate (bytes, 0))
        || !*bytes->str || g_str_has_prefix (bytes->str, "<|") || g_str_equal (bytes->str, "<unk>"))
      continue;
    gboolean is_leftover = !joiner.spoken && text->len && !g_ascii_isspace (text->str[0]);
    if ((joiner.spoken || is_leftover) && opens_word (text, bytes))
      end_word (&joiner, i);
    if (!text->len)
      joiner.word.lacks_space = !joiner.words->len && !g_ascii_isspace (bytes->str[0]);
    g_string_append (text, bytes->str);
    if (!is_spoken (bytes))
      continue;
    if (!joiner.spoken++)
      joiner.word.heard.start = piece->start;
    joiner.word.heard.end = piece->end;
    joiner.log_sum += logf (piece->probability);
  }
  end_word (&joiner, pieces->len);
  return joiner.words;
}
