#include "text/normalizer.h"

#include "text/unicode.h"

#define CAPITAL_I_WITH_DOT 0x130
#define COMBINING_DOT_ABOVE 0x307

typedef struct {
  const RlxNormalizer *normalizer;
  GArray *characters;
  gsize offset;
  gboolean in_word;
} Splitter;

static gboolean
is_noise (gunichar c)
{
  GUnicodeType type = g_unichar_type (c);
  gboolean invisible =
      type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT || type == G_UNICODE_PRIVATE_USE;
  return c == 0xfffd || (invisible && c != '\t' && c != '\n' && c != '\r');
}

static gboolean
is_chinese (gunichar c)
{
  static const gunichar ranges[][2] = {
    { 0x3400, 0x4dbf },   { 0x4e00, 0x9fff },   { 0xf900, 0xfaff },   { 0x20000, 0x2a6df },
    { 0x2a700, 0x2b81f }, { 0x2b920, 0x2ceaf }, { 0x2f800, 0x2fa1f },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (ranges) && c >= ranges[i][0]; i++)
    if (c <= ranges[i][1])
      return TRUE;
  return FALSE;
}

static gboolean
is_punctuation (gunichar c)
{
  GUnicodeType type = g_unichar_type (c);
  return c < 0x80 ? g_ascii_ispunct (c)
                  : type >= G_UNICODE_CONNECT_PUNCTUATION && type <= G_UNICODE_OPEN_PUNCTUATION;
}

/* g_unichar_tolower () leaves out the capitals that are not letters. */
static gunichar
to_lower (gunichar c)
{
  gboolean roman_numeral = c >= 0x2160 && c <= 0x216f, circled = c >= 0x24b6 && c <= 0x24cf;
  return roman_numeral ? c + 16 : circled ? c + 26 : g_unichar_tolower (c);
}

static void
add (Splitter *splitter, gunichar c)
{
  if (rlx_is_space (c)) {
    splitter->in_word = FALSE;
    return;
  }
  gboolean alone = is_punctuation (c);
  RlxCharacter character = { c, alone || !splitter->in_word, splitter->offset };
  g_array_append_val (splitter->characters, character);
  splitter->in_word = !alone;
}

static void
add_folded (Splitter *splitter, gunichar c)
{
  const RlxNormalizer *normalizer = splitter->normalizer;
  gunichar parts[G_UNICHAR_MAX_DECOMPOSITION_LENGTH] = { c };
  gsize count = normalizer->strip_accents && c >= 0x80
                    ? g_unichar_fully_decompose (c, FALSE, parts, G_N_ELEMENTS (parts))
                    : 1;
  for (gsize i = 0; i < count; i++) {
    if (normalizer->strip_accents && g_unichar_type (parts[i]) == G_UNICODE_NON_SPACING_MARK)
      continue;
    add (splitter, normalizer->lower_case ? to_lower (parts[i]) : parts[i]);
    if (normalizer->lower_case && parts[i] == CAPITAL_I_WITH_DOT)
      add (splitter, COMBINING_DOT_ABOVE);
  }
}

void
rlx_normalize (const RlxNormalizer *normalizer, const char *text, gsize start, gsize end,
               GArray *characters)
{
  Splitter splitter = { .normalizer = normalizer, .characters = characters };
  for (const char *at = text + start; at < text + end; at = g_utf8_next_char (at)) {
    gunichar c = g_utf8_get_char (at);
    if (normalizer->clean_text && is_noise (c))
      continue;
    gboolean alone = normalizer->split_chinese && is_chinese (c);
    splitter.offset = at - text;
    splitter.in_word &= !alone;
    add_folded (&splitter, c);
    splitter.in_word &= !alone;
  }
}
