#include "words.h"

#include <string.h>

#include "markup.h"

#define OPENING_QUESTION "¿"
#define FRENCH_QUESTION "\u202f?"

/* What the punctuator takes for white space. */
static gboolean
is_space (gunichar c)
{
  return g_unichar_isspace (c) || c == '\v' || c == 0x85;
}

char *
rlx_cue_words (const char *text)
{
  GString *words = g_string_new (NULL);
  gsize visible = 0; /* up to the last character that is not a space */
  gboolean opens_line = TRUE;
  for (RlxPiece piece; rlx_next_piece (&text, &piece);) {
    gunichar c = piece.character;
    if (!c || (opens_line && is_space (c)))
      continue;
    opens_line = c == '\n';
    if (opens_line)
      g_string_truncate (words, visible);
    g_string_append_unichar (words, c);
    if (!is_space (c))
      visible = words->len;
  }
  return g_string_free (g_string_truncate (words, visible), FALSE);
}

typedef struct {
  GString *text;
  const char *restored; /* what is left of it */
  const char *markup;   /* the start of the markup that is not yet written */
  gboolean follows_word, line_has_word;
} Merge;

static void
skip_restored_space (Merge *merge)
{
  while (is_space (g_utf8_get_char (merge->restored)))
    merge->restored = g_utf8_next_char (merge->restored);
}

static void
copy_restored (Merge *merge, gsize length)
{
  g_string_append_len (merge->text, merge->restored, (gssize) length);
  merge->restored += length;
}

/* Whether the text, without its markup, starts with those characters. */
static gboolean
starts_with (const char *text, const char *characters, gsize length)
{
  const char *end = characters + length;
  for (RlxPiece piece; characters < end && rlx_next_piece (&text, &piece);) {
    if (piece.character == g_utf8_get_char (characters))
      characters = g_utf8_next_char (characters);
    else if (piece.character)
      return FALSE;
  }
  return characters == end;
}

static gsize
length_of_mark (const char *text)
{
  if (strncmp (text, FRENCH_QUESTION, strlen (FRENCH_QUESTION)) == 0)
    return strlen (FRENCH_QUESTION);
  return *text == ',' || *text == '.' || *text == '?';
}

/* A new mark comes before the markup, which puts it inside a closing tag. The rest is the cue's
 * text after that markup. */
static void
add_marks_and_markup (Merge *merge, const char *rest)
{
  while (merge->follows_word) {
    gsize length = length_of_mark (merge->restored);
    if (!length || starts_with (rest, merge->restored, length))
      break;
    copy_restored (merge, length);
  }
  g_string_append_len (merge->text, merge->markup, rest - merge->markup);
}

static gboolean
line_has_more (const char *text)
{
  for (RlxPiece piece; rlx_next_piece (&text, &piece) && piece.character != '\n';)
    if (piece.character && !is_space (piece.character))
      return TRUE;
  return FALSE;
}

static gboolean
add_character (Merge *merge, const RlxPiece *piece)
{
  gunichar c = piece->character;
  if (g_utf8_get_char (merge->restored) == g_utf8_get_char (OPENING_QUESTION)
      && g_utf8_get_char (merge->restored) != c)
    copy_restored (merge, strlen (OPENING_QUESTION));

  gunichar restored = g_utf8_get_char (merge->restored);
  if (g_unichar_tolower (restored) == g_unichar_tolower (c)) {
    if (piece->kind == RLX_PIECE_CHARACTER)
      g_string_append_unichar (merge->text, restored);
    else
      g_string_append_len (merge->text, piece->text, (gssize) piece->length);
    merge->restored = g_utf8_next_char (merge->restored);
    merge->follows_word = merge->line_has_word = TRUE;
    return TRUE;
  }

  /* The punctuator may drop a lone mark. One that is all of its line stays, as a blank line would
   * end the cue. */
  if (!g_utf8_strchr (",.?!", -1, c))
    return FALSE;
  if (!merge->line_has_word && !line_has_more (piece->text + piece->length))
    g_string_append_len (merge->text, piece->text, (gssize) piece->length);
  return TRUE;
}

char *
rlx_cue_merge (const char *text, const char *restored)
{
  g_autoptr (GString) merged = g_string_new (NULL);
  Merge merge = { .text = merged, .restored = restored, .markup = text };
  for (RlxPiece piece; rlx_next_piece (&text, &piece);) {
    if (!piece.character)
      continue;
    add_marks_and_markup (&merge, piece.text);
    merge.markup = text;
    skip_restored_space (&merge);
    if (is_space (piece.character)) {
      g_string_append_len (merged, piece.text, (gssize) piece.length);
      merge.follows_word = FALSE;
      merge.line_has_word &= piece.character != '\n';
    } else if (!add_character (&merge, &piece)) {
      return NULL;
    }
  }
  add_marks_and_markup (&merge, text);
  skip_restored_space (&merge);
  return *merge.restored ? NULL : g_string_free (g_steal_pointer (&merged), FALSE);
}
