#include "jobs/parse/pieces.h"

#include "base/unicode.h"

/* In letters: how far ahead to look for a piece, and how many must agree to believe it there. */
#define REACH 200
#define PROOF 6

/* The range is of bytes: in the pieces' texts, and once it is placed, in the text. */
typedef struct {
  gsize from, to;
  gint64 start, end;
  const char *speaker;
} Piece;

typedef struct {
  gunichar c;
  guint offset;
} Letter;

#define PIECE(array, index) (&g_array_index (array, Piece, index))
#define LETTER(array, index) (&g_array_index (array, Letter, index))

void
rlx_passage_init (RlxPassage *passage)
{
  *passage = (RlxPassage){ g_string_new (NULL), g_string_new (NULL),
                           g_array_new (FALSE, FALSE, sizeof (Piece)) };
}

void
rlx_passage_clear (RlxPassage *passage)
{
  g_string_free (passage->text, TRUE);
  g_string_free (passage->piece_texts, TRUE);
  g_array_unref (passage->pieces);
}

void
rlx_passage_add_piece (RlxPassage *passage, const char *text, gint64 start, gint64 end,
                       const char *speaker)
{
  if (start < 0)
    return;
  Piece piece = { passage->piece_texts->len, 0, start, MAX (start, end), speaker };
  piece.to = g_string_append (passage->piece_texts, text)->len;
  if (passage->pieces->len && rlx_is_inside_character (*text)) {
    Piece *last = PIECE (passage->pieces, passage->pieces->len - 1);
    last->to = piece.to;
    last->end = MAX (last->end, piece.end);
  } else {
    g_array_append_val (passage->pieces, piece);
  }
}

/* Letters and digits in lower case, which is what a text and its pieces have in common. */
static GArray *
find_letters (const GString *text)
{
  GArray *letters = g_array_new (FALSE, FALSE, sizeof (Letter));
  for (const char *at = text->str; *at;) {
    Letter letter = { .offset = at - text->str };
    letter.c = g_unichar_tolower (rlx_take_character (&at));
    if (g_unichar_isalnum (letter.c) || letter.c == RLX_BAD_CHARACTER)
      g_array_append_val (letters, letter);
  }
  return letters;
}

typedef struct {
  const char *text;
  GArray *letters, *wanted; /* the text's, and the pieces' */
  GArray *placed;
  guint cursor; /* the first of the text's letters that has no piece */
  Piece lost;   /* the time of the pieces that were not found since then */
} Search;

static gboolean
agrees (const Search *search, guint place, guint first, guint count)
{
  if (place + count > search->letters->len)
    return FALSE;
  for (guint i = 0; i < count; i++)
    if (LETTER (search->letters, place + i)->c != LETTER (search->wanted, first + i)->c)
      return FALSE;
  return TRUE;
}

/* Gives a piece the text's letters from the cursor up to a stop. */
static void
place_piece (Search *search, Piece piece, guint stop)
{
  if (stop > search->cursor && piece.start >= 0) {
    const char *end = search->text + LETTER (search->letters, stop - 1)->offset;
    rlx_take_character (&end);
    piece.from = LETTER (search->letters, search->cursor)->offset;
    piece.to = end - search->text;
    g_array_append_val (search->placed, piece);
  }
  search->cursor = stop;
  search->lost.start = RLX_NO_TIME;
}

static void
seek_piece (Search *search, const Piece *piece, guint first, guint count)
{
  /* The whisper.cpp server replaces half a character, and the text has it whole. */
  gboolean follows_half = first && LETTER (search->wanted, first - 1)->c == RLX_BAD_CHARACTER;
  guint proof = follows_half ? count : MIN (MAX (count, PROOF), search->wanted->len - first);
  for (guint place = search->cursor; place < search->cursor + REACH; place++)
    if (agrees (search, place, first, place == search->cursor ? count : proof)) {
      place_piece (search, search->lost, place);
      place_piece (search, *piece, place + count);
      return;
    }
  if (search->lost.start < 0)
    search->lost = *piece;
  search->lost.end = MAX (search->lost.end, piece->end);
}

/* A piece that is only a mark gets no place, as its time is mostly that of the pause after it. */
static GArray *
place_pieces (const RlxPassage *passage)
{
  g_autoptr (GArray) letters = find_letters (passage->text);
  g_autoptr (GArray) wanted = find_letters (passage->piece_texts);
  Search search = { .text = passage->text->str,
                    .letters = letters,
                    .wanted = wanted,
                    .placed = g_array_new (FALSE, FALSE, sizeof (Piece)),
                    .lost.start = RLX_NO_TIME };
  for (guint i = 0, stop = 0; i < passage->pieces->len; i++) {
    guint first = stop;
    while (stop < wanted->len && LETTER (wanted, stop)->offset < PIECE (passage->pieces, i)->to)
      stop++;
    if (stop > first)
      seek_piece (&search, PIECE (passage->pieces, i), first, stop - first);
  }
  place_piece (&search, search.lost, letters->len);
  return search.placed;
}

static gboolean
is_written_without_spaces (gunichar c)
{
  switch (g_unichar_isalpha (c) ? g_unichar_get_script (c) : G_UNICODE_SCRIPT_COMMON) {
  case G_UNICODE_SCRIPT_HAN:
  case G_UNICODE_SCRIPT_HIRAGANA:
  case G_UNICODE_SCRIPT_KATAKANA:
  case G_UNICODE_SCRIPT_THAI:
  case G_UNICODE_SCRIPT_LAO:
  case G_UNICODE_SCRIPT_MYANMAR:
    return TRUE;
  default:
    return FALSE;
  }
}

/* A word ends at white space, or in a script that has none, where another piece starts. The pieces
 * before the first end before the word. */
static const char *
find_word_end (const char *text, const char *word, const GArray *placed, guint first)
{
  const char *at = word;
  for (guint piece = first + 1; *at;) {
    const char *next = at;
    gunichar c = rlx_take_character (&next);
    gboolean opens_piece = piece < placed->len && text + PIECE (placed, piece)->from == at;
    if (rlx_parts_words (c) || (opens_piece && is_written_without_spaces (c)))
      break;
    piece += opens_piece;
    at = next;
  }
  return at;
}

static const char *
skip_space (const char *at)
{
  for (const char *next = at; *at && rlx_parts_words (rlx_take_character (&next));)
    at = next;
  return at;
}

static gint64
time_at (const Piece *piece, gsize offset)
{
  return rlx_share_time (piece->start, piece->end, MAX (offset, piece->from) - piece->from,
                         piece->to - piece->from);
}

static void
add_words (const char *text, const GArray *placed, RlxHypothesis *hypothesis, const char *speaker)
{
  guint first = 0;
  for (const char *word = skip_space (text); *word && !hypothesis->is_too_long;) {
    while (first < placed->len && text + PIECE (placed, first)->to <= word)
      first++;
    const char *end = find_word_end (text, word, placed, first), *next = skip_space (end);
    guint stop = first;
    while (stop < placed->len && text + PIECE (placed, stop)->from < end)
      stop++;
    if (stop == first) {
      rlx_hypothesis_add_word (hypothesis, word, end - word, RLX_NO_TIME, RLX_NO_TIME, speaker);
    } else {
      const Piece *piece = PIECE (placed, first);
      rlx_hypothesis_add_word (hypothesis, word, end - word, time_at (piece, word - text),
                               time_at (PIECE (placed, stop - 1), next - text),
                               piece->speaker ? piece->speaker : speaker);
    }
    word = next;
  }
}

void
rlx_passage_take_words (RlxPassage *passage, RlxHypothesis *hypothesis, const char *speaker)
{
  if (MAX (passage->text->len, passage->piece_texts->len) > RLX_MOST_PASSAGE_BYTES) {
    hypothesis->is_too_long = TRUE;
  } else {
    g_autoptr (GArray) placed = place_pieces (passage);
    add_words (passage->text->str, placed, hypothesis, speaker);
  }
  g_string_truncate (passage->text, 0);
  g_string_truncate (passage->piece_texts, 0);
  g_array_set_size (passage->pieces, 0);
}
