/* Each search for the end of markup stops where the next could start, which keeps the time linear.
 */
#include "markup.h"

#include <string.h>

#include "entities.h"

static const struct {
  const char *name;
  RlxPieceKind kind;
} tags[] = {
  { "i", RLX_PIECE_STYLE },         { "b", RLX_PIECE_STYLE },
  { "u", RLX_PIECE_STYLE },         { "br", RLX_PIECE_BREAK },
  { "font", RLX_PIECE_SRT_TAG },    { "s", RLX_PIECE_SRT_TAG },
  { "span", RLX_PIECE_SRT_TAG },    { "c", RLX_PIECE_WEBVTT_TAG },
  { "v", RLX_PIECE_WEBVTT_TAG },    { "lang", RLX_PIECE_WEBVTT_TAG },
  { "ruby", RLX_PIECE_WEBVTT_TAG }, { "rt", RLX_PIECE_WEBVTT_TAG },
};

static gboolean
has_name (const char *at, const char *name)
{
  gsize length = strlen (name);
  return !g_ascii_strncasecmp (at, name, length) && at[length] && strchr (" \t\n./>", at[length]);
}

static RlxPieceKind
kind_of_tag (const char *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (tags); i++)
    if (has_name (name, tags[i].name))
      return tags[i].kind;
  gsize digits = strspn (name, "0123456789");
  if (digits && name[digits] == ':' && name[strspn (name, "0123456789:.,")] == '>')
    return RLX_PIECE_WEBVTT_TAG;
  return g_ascii_isalpha (*name) ? RLX_PIECE_UNKNOWN_TAG : RLX_PIECE_CHARACTER;
}

static void
scan_tag (RlxPiece *piece)
{
  const char *text = piece->text, *end = text + 1 + strcspn (text + 1, "<>");
  gboolean closes = text[1] == '/';
  const char *name = text + 1 + closes;
  RlxPieceKind kind = kind_of_tag (name);
  if (*end != '>' || kind == RLX_PIECE_CHARACTER
      || (kind == RLX_PIECE_UNKNOWN_TAG && memchr (text, '\n', end - text)))
    return;

  *piece = (RlxPiece){ .kind = kind, .text = text, .length = end + 1 - text, .closes = closes };
  if (kind == RLX_PIECE_STYLE)
    piece->style = g_ascii_tolower (*name);
  else if (kind == RLX_PIECE_BREAK)
    piece->character = '\n';
  else if (!closes && has_name (name, "v"))
    piece->character = ' ';
  else if (!closes && has_name (name, "rt")) /* a reading repeats the word before it */
    piece->length += strcspn (end + 1, "<\n");
}

static gboolean
is_style (char letter)
{
  return letter == 'i' || letter == 'b' || letter == 'u';
}

/* SRT has "{\an8}" and "{\i1}" from SubStation, "{y:i}" from MicroDVD, and "{i}" and "{/i}". */
static void
scan_override (RlxPiece *piece)
{
  const char *text = piece->text;
  gsize length = 2 + strcspn (text + 1, "{}\n");
  if (text[length - 1] != '}')
    return;
  RlxPiece found = { .kind = RLX_PIECE_STYLE, .text = text, .length = length };
  if (length == 3 + (gsize) (text[1] == '/') && is_style (text[length - 2])) {
    found.style = text[length - 2];
    found.closes = text[1] == '/';
  } else if (length == 5 && text[1] == '\\' && is_style (text[2]) && strchr ("01", text[3])) {
    found.style = text[2];
    found.closes = text[3] == '0';
  } else if (text[1] == '\\' || (g_ascii_isalpha (text[1]) && text[2] == ':')) {
    found.kind = RLX_PIECE_OVERRIDE;
  } else {
    return;
  }
  *piece = found;
}

static void
scan_entity (RlxPiece *piece)
{
  gunichar character = 0;
  gsize length = rlx_entity_scan (piece->text, &character);
  if (length)
    *piece = (RlxPiece){ .kind = RLX_PIECE_ENTITY,
                         .text = piece->text,
                         .length = length,
                         .character = character ? character : RLX_UNKNOWN_CHARACTER };
}

gboolean
rlx_next_piece (const char **cursor, RlxPiece *piece)
{
  const char *at = *cursor;
  if (!*at)
    return FALSE;
  *piece = (RlxPiece){ .kind = RLX_PIECE_CHARACTER,
                       .text = at,
                       .length = g_utf8_next_char (at) - at,
                       .character = g_utf8_get_char (at) };
  if (*at == '<')
    scan_tag (piece);
  else if (*at == '{')
    scan_override (piece);
  else if (*at == '&')
    scan_entity (piece);
  else if (at[0] == '\\' && at[1] == 'N')
    *piece = (RlxPiece){ .kind = RLX_PIECE_BREAK, .text = at, .length = 2, .character = '\n' };
  *cursor += piece->length;
  return TRUE;
}
