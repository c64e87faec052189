#include "tokenizer/graphemes.h"

#include "base/unicode.h"

typedef enum {
  OTHER,
  CONTROL,
  JOINS_PREVIOUS,
  JOINS_NEXT,
  HANGUL_L,
  HANGUL_V,
  HANGUL_T,
  HANGUL_LV,
  HANGUL_LVT,
} Kind;

/* Where the general category misleads. */
static const gunichar prepended[][2] = {
  { 0x600, 0x605 },     { 0x6dd, 0x6dd },     { 0x70f, 0x70f },     { 0x890, 0x891 },
  { 0x8e2, 0x8e2 },     { 0xd4e, 0xd4e },     { 0x110bd, 0x110bd }, { 0x110cd, 0x110cd },
  { 0x111c2, 0x111c3 }, { 0x1193f, 0x1193f }, { 0x11941, 0x11941 }, { 0x11a84, 0x11a89 },
  { 0x11d46, 0x11d46 }, { 0x11f02, 0x11f02 },
};
static const gunichar extending[][2] = {
  { 0xe33, 0xe33 },   { 0xeb3, 0xeb3 },     { 0x200c, 0x200d },
  { 0xff9e, 0xff9f }, { 0x1f3fb, 0x1f3ff }, { 0xe0020, 0xe007f },
};
static const gunichar free_standing_marks[][2] = {
  { 0x102b, 0x102c },   { 0x1038, 0x1038 }, { 0x1062, 0x1064 }, { 0x1067, 0x106d },
  { 0x1083, 0x1083 },   { 0x1087, 0x108c }, { 0x108f, 0x108f }, { 0x109a, 0x109c },
  { 0x1a61, 0x1a61 },   { 0x1a63, 0x1a64 }, { 0xaa7b, 0xaa7b }, { 0xaa7d, 0xaa7d },
  { 0x11720, 0x11721 },
};

static Kind
kind_of (gunichar c)
{
  if (c < 0x80)
    return g_ascii_iscntrl (c) ? CONTROL : OTHER;
  if (RLX_IN_RANGES (c, prepended))
    return JOINS_NEXT;
  if (RLX_IN_RANGES (c, extending)
      || (g_unichar_ismark (c) && !RLX_IN_RANGES (c, free_standing_marks)))
    return JOINS_PREVIOUS;
  GUnicodeType type = g_unichar_type (c);
  if (type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT || type == G_UNICODE_LINE_SEPARATOR
      || type == G_UNICODE_PARAGRAPH_SEPARATOR)
    return CONTROL;
  GUnicodeBreakType line_break = g_unichar_break_type (c);
  return line_break == G_UNICODE_BREAK_HANGUL_L_JAMO         ? HANGUL_L
         : line_break == G_UNICODE_BREAK_HANGUL_V_JAMO       ? HANGUL_V
         : line_break == G_UNICODE_BREAK_HANGUL_T_JAMO       ? HANGUL_T
         : line_break == G_UNICODE_BREAK_HANGUL_LV_SYLLABLE  ? HANGUL_LV
         : line_break == G_UNICODE_BREAK_HANGUL_LVT_SYLLABLE ? HANGUL_LVT
                                                             : OTHER;
}

static gboolean
belong_together (Kind first, Kind second)
{
  if (first == CONTROL || second == CONTROL)
    return FALSE;
  if (first == JOINS_NEXT || second == JOINS_PREVIOUS)
    return TRUE;
  if (first == HANGUL_L)
    return second >= HANGUL_L && second != HANGUL_T;
  if (first == HANGUL_V || first == HANGUL_LV)
    return second == HANGUL_V || second == HANGUL_T;
  return first >= HANGUL_L && second == HANGUL_T;
}

gsize
rlx_grapheme_end (RlxExcerpt text, gsize at)
{
  if (text.bytes[at] == '\r' && rlx_excerpt_char (text, at + 1) == '\n')
    return at + 2;
  Kind last = kind_of (rlx_excerpt_char (text, at));
  while ((at = rlx_excerpt_next (text, at)) < text.length) {
    Kind next = kind_of (rlx_excerpt_char (text, at));
    if (!belong_together (last, next))
      break;
    last = next;
  }
  return at;
}
