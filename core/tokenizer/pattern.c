#include "tokenizer/pattern.h"

#include <string.h>

#include "base/unicode.h"
#include "tokenizer/file.h"

#define LONG_S 0x17f

static gboolean
is_letter (gunichar c)
{
  return c < 0x80 ? g_ascii_isalpha (c) : g_unichar_isalpha (c);
}

static gboolean
is_symbol (gunichar c)
{
  return !is_letter (c) && !rlx_is_number (c) && !rlx_is_space (c);
}

static gboolean
is_line_end (gunichar c)
{
  return c == '\r' || c == '\n';
}

static gboolean
is_blank (gunichar c)
{
  return c == ' ';
}

static gunichar
fold_case (gunichar c)
{
  return c == LONG_S ? 's' : c < 0x80 ? (gunichar) g_ascii_tolower ((char) c) : c;
}

/* 's|'t|'re|'ve|'m|'ll|'d */
static gsize
match_contraction (RlxExcerpt text, gsize at, gboolean any_case)
{
  static const char *const endings[] = { "s", "t", "re", "ve", "m", "ll", "d" };
  for (gsize i = 0; text.bytes[at] == '\'' && i < G_N_ELEMENTS (endings); i++) {
    const char *wanted = endings[i];
    gsize end = at + 1;
    for (; *wanted; wanted++, end = rlx_excerpt_next (text, end)) {
      gunichar c = rlx_excerpt_char (text, end);
      if ((any_case ? fold_case (c) : c) != (gunichar) *wanted)
        break;
    }
    if (!*wanted)
      return end;
  }
  return at;
}

/* \s+(?!\S)|\s+ in a run of white space: its last character is left to the word that follows. */
static gsize
leave_last_space (RlxExcerpt text, gsize at, gsize run_end)
{
  gsize last = rlx_excerpt_previous (text, run_end);
  return run_end < text.length && last > at ? last : run_end;
}

gsize
rlx_match_gpt2_word (RlxExcerpt text, gsize at)
{
  gsize end = match_contraction (text, at, FALSE), body = at + (text.bytes[at] == ' ');
  if (end > at)
    return end;
  if ((end = rlx_excerpt_skip (text, body, is_letter)) > body
      || (end = rlx_excerpt_skip (text, body, rlx_is_number)) > body
      || (end = rlx_excerpt_skip (text, body, is_symbol)) > body)
    return end;
  return leave_last_space (text, at, rlx_match_spaces (text, at));
}

static gsize
match_gpt4_word (RlxExcerpt text, gsize at, guint most_digits)
{
  gsize end = match_contraction (text, at, TRUE);
  if (end > at)
    return end;
  for (guint i = 0; i < most_digits; i++)
    end = rlx_match_digit (text, end);
  if (end > at)
    return end;

  gunichar first = rlx_excerpt_char (text, at);
  gsize body = is_letter (first) || is_line_end (first) ? at : rlx_excerpt_next (text, at);
  if ((end = rlx_excerpt_skip (text, body, is_letter)) > body)
    return end;
  body = at + (first == ' ');
  if ((end = rlx_excerpt_skip (text, body, is_symbol)) > body)
    return rlx_excerpt_skip (text, end, is_line_end);

  gsize run_end = rlx_match_spaces (text, at);
  for (end = run_end; end > at; end--)
    if (is_line_end ((guchar) text.bytes[end - 1]))
      return end;
  return leave_last_space (text, at, run_end);
}

static gsize
match_llama3_word (RlxExcerpt text, gsize at)
{
  return match_gpt4_word (text, at, 3);
}

static gsize
match_qwen_word (RlxExcerpt text, gsize at)
{
  return match_gpt4_word (text, at, 1);
}

static gsize
match_several_blanks (RlxExcerpt text, gsize at)
{
  gsize end = rlx_excerpt_skip (text, at, is_blank);
  return end - at >= 2 ? end : at;
}

gsize
rlx_match_spaces (RlxExcerpt text, gsize at)
{
  return rlx_excerpt_skip (text, at, rlx_is_space);
}

gsize
rlx_match_digit (RlxExcerpt text, gsize at)
{
  return rlx_is_number (rlx_excerpt_char (text, at)) ? rlx_excerpt_next (text, at) : at;
}

gsize
rlx_match_digits (RlxExcerpt text, gsize at)
{
  return rlx_excerpt_skip (text, at, rlx_is_number);
}

gsize
rlx_match_punctuation (RlxExcerpt text, gsize at)
{
  gunichar c = rlx_excerpt_char (text, at);
  if (c < 0x80)
    return at + g_ascii_ispunct (c);
  GUnicodeType type = g_unichar_type (c);
  return type >= G_UNICODE_CONNECT_PUNCTUATION && type <= G_UNICODE_OPEN_PUNCTUATION
             ? rlx_excerpt_next (text, at)
             : at;
}

#define CONTRACTION "'s|'t|'re|'ve|'m|'ll|'d"
#define GPT4_WORD(digits)                                                                          \
  "(?i:" CONTRACTION ")|[^\\r\\n\\p{L}\\p{N}]?\\p{L}+|" digits                                     \
  "| ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"

static const struct {
  const char *source;
  RlxMatchFunc match;
} expressions[] = {
  { CONTRACTION "| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+",
    rlx_match_gpt2_word },
  { GPT4_WORD ("\\p{N}{1,3}"), match_llama3_word },
  { GPT4_WORD ("\\p{N}"), match_qwen_word },
  { " {2,}", match_several_blanks },
  { "\\s+", rlx_match_spaces },
};

gboolean
rlx_pattern_read (RlxPattern *pattern, const cJSON *value, GError **error)
{
  const char *string = rlx_json_string (value, "String", ""),
             *source = rlx_json_string (value, "Regex", "");
  if (!rlx_check_piece (strlen (string), error))
    return FALSE;
  if (*string) {
    *pattern = (RlxPattern){ .string = g_strdup (string), .shortest = strlen (string) };
    return TRUE;
  }
  for (gsize i = 0; i < G_N_ELEMENTS (expressions); i++)
    if (g_str_equal (source, expressions[i].source)) {
      *pattern = (RlxPattern){ .match = expressions[i].match, .shortest = 1 };
      return TRUE;
    }
  return rlx_refuse_part ("pattern", source, error);
}

void
rlx_pattern_clear (RlxPattern *pattern)
{
  g_clear_pointer (&pattern->string, g_free);
}

gboolean
rlx_pattern_find (const RlxPattern *pattern, RlxExcerpt text, gsize from, gsize *start, gsize *end)
{
  for (gsize at = from; at < text.length; at = rlx_excerpt_next (text, at)) {
    *start = *end = at;
    if (pattern->match)
      *end = pattern->match (text, at);
    else if (text.bytes[at] == *pattern->string && pattern->shortest <= text.length - at
             && !memcmp (text.bytes + at, pattern->string, pattern->shortest))
      *end += pattern->shortest;
    if (*end > at)
      return TRUE;
  }
  *start = *end = text.length;
  return FALSE;
}
