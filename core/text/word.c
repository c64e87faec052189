#include "text/word.h"

#include <string.h>

#include "base/unicode.h"

#define CURLY_APOSTROPHE 0x2019

static gboolean
is_annotation (const char *text)
{
  return (text[0] == '[' && strchr (text, ']')) || (text[0] == '<' && strchr (text, '>'));
}

static RlxMark
mark_kind (gunichar c)
{
  static const char *const marks[] = {
    [RLX_MARK_COMMA] = ",:;–—，、：；،", [RLX_MARK_STOP] = ".!…。！।", [RLX_MARK_QUESTION] = "?？؟"
  };
  for (RlxMark kind = RLX_MARK_COMMA; kind <= RLX_MARK_QUESTION; kind++)
    if (g_utf8_strchr (marks[kind], -1, c))
      return kind;
  return RLX_MARK_NONE;
}

/* Whether a dot after it ends no sentence, as in "Mr." and "e.g.". */
static gboolean
is_abbreviation (const RlxWord *word)
{
  static const char *const titles[] = { "mr", "mrs",  "ms",  "dr",  "st",   "vs", "jr",
                                        "sr", "prof", "inc", "ltd", "corp", NULL };
  g_autofree char *key = rlx_word_key (word);
  gsize length = strlen (key);
  return g_strv_contains (titles, key)
         || (length >= 3 && key[1] == '.' && key[length - 2] == '.' && g_ascii_isalpha (key[0]));
}

void
rlx_word_init (RlxWord *word, char *text)
{
  *word = (RlxWord){ .text = text };
  gboolean annotation = is_annotation (text);
  for (char *at = text; *at; at = g_utf8_next_char (at)) {
    gunichar c = g_utf8_get_char (at);
    gboolean accents_core = g_unichar_ismark (c) && word->core_end && at == text + word->core_end;
    if (!g_unichar_isalnum (c) && !accents_core) {
      word->own_mark = MAX (word->own_mark, mark_kind (c));
      continue;
    }
    word->own_mark = RLX_MARK_NONE;
    if (annotation)
      continue;
    if (!word->core_end)
      word->core_start = at - text;
    word->core_end = g_utf8_next_char (at) - text;
    word->has_lower |= g_unichar_islower (c) && g_unichar_toupper (c) != c;
    word->has_upper |= g_unichar_isupper (c);
  }
  /* A word that is broken off, as in "wh-", takes no other mark; nor does one before a dash. */
  if (g_str_has_suffix (text, "-"))
    word->own_mark = MAX (word->own_mark, RLX_MARK_COMMA);
  if (word->own_mark == RLX_MARK_STOP && text[word->core_end] == '.' && is_abbreviation (word))
    word->own_mark = RLX_MARK_COMMA;
}

void
rlx_word_mute (RlxWord *word)
{
  *word = (RlxWord){ .text = word->text, .own_mark = word->own_mark };
}

gboolean
rlx_word_is_mark (const RlxWord *word)
{
  const char *start = rlx_skip_space (word->text), *at = start;
  while (*at && mark_kind (g_utf8_get_char (at))
         && g_unichar_type (g_utf8_get_char (at)) != G_UNICODE_DASH_PUNCTUATION)
    at = g_utf8_next_char (at);
  return at > start && !*at;
}

/* Letters such as "ß" and "ı" stay, because their other case spells another word. */
static gunichar
with_case (gunichar c, gboolean upper)
{
  gunichar changed = upper ? g_unichar_toupper (c) : g_unichar_tolower (c);
  return (upper ? g_unichar_tolower (changed) : g_unichar_toupper (changed)) == c ? changed : c;
}

static char *
make_key (const char *start, const char *end)
{
  GString *key = g_string_sized_new (end - start);
  for (const char *at = start; at < end; at = g_utf8_next_char (at)) {
    gunichar c = g_utf8_get_char (at);
    g_string_append_unichar (key, c == CURLY_APOSTROPHE ? '\'' : g_unichar_tolower (c));
  }
  return g_string_free (key, FALSE);
}

char *
rlx_word_key (const RlxWord *word)
{
  return make_key (word->text + word->core_start, word->text + word->core_end);
}

RlxWord
rlx_word_after_elision (const RlxWord *word)
{
  static const char *const elided[] = { "c", "d",  "j",     "l",      "m",      "n",      "s",
                                        "t", "qu", "jusqu", "lorsqu", "puisqu", "quoiqu", NULL };
  const char *start = word->text + word->core_start, *end = start;
  while (g_ascii_isalpha (*end))
    end++;
  g_autofree char *first = g_ascii_strdown (start, end - start);
  RlxWord rest = *word;
  if (end < word->text + word->core_end && g_strv_contains (elided, first)
      && (*end == '\'' || g_utf8_get_char (end) == CURLY_APOSTROPHE))
    rest.core_start = g_utf8_next_char (end) - word->text;
  return rest;
}

gboolean
rlx_word_has_ordinary_case (const RlxWord *word)
{
  const char *at = word->text + word->core_start;
  gboolean is_ordinary = word->has_lower && g_unichar_isalpha (g_utf8_get_char (at));
  while (is_ordinary && *(at = g_utf8_next_char (at)))
    is_ordinary = !g_unichar_isupper (g_utf8_get_char (at));
  return is_ordinary;
}

/* A URL, an e-mail address, a domain or a path. */
static gboolean
is_address (const RlxWord *word, const char *key)
{
  for (const char *dot = strchr (key, '.'); dot; dot = strchr (dot + 1, '.'))
    if (g_ascii_isalpha (dot[1]) && g_ascii_isalpha (dot[2]))
      return TRUE;
  return strstr (key, "://") || strchr (key, '@') || memchr (word->text, '/', word->core_start);
}

static gboolean
is_first_person (const char *key)
{
  static const char *const forms[] = { "i", "i'm", "i'd", "i'll", "i've", NULL };
  return g_strv_contains (forms, key);
}

void
rlx_word_write (const RlxWord *word, const RlxCasing *casing, GString *text)
{
  if (!rlx_word_is_speech (word)
      || (word->has_upper
          && (word->has_lower || !(casing->capitals_mean_nothing || casing->spelling)))) {
    g_string_append (text, word->text);
    return;
  }

  g_autofree char *key = rlx_word_key (word);
  RlxCase letter_case = casing->letter_case;
  const char *spelling = casing->spelling;
  gboolean opens_with_capital = FALSE;
  if (is_address (word, key))
    letter_case = RLX_CASE_LOWER;
  else if (casing->language == RLX_LANGUAGE_EN && is_first_person (key))
    letter_case = RLX_CASE_CAPITAL;
  else
    opens_with_capital = casing->opens_sentence;

  /* A spelling lends only its case. What goes on past it is in lower case. */
  const char *start = word->text + word->core_start, *end = word->text + word->core_end,
             *cased = start;
  if (casing->language == RLX_LANGUAGE_FR)
    cased = word->text + rlx_word_after_elision (word).core_start;
  g_string_append_len (text, word->text, (gssize) word->core_start);
  for (const char *at = start; at < end; at = g_utf8_next_char (at)) {
    gboolean upper = (letter_case == RLX_CASE_UPPER && at >= cased)
                     || (letter_case == RLX_CASE_CAPITAL && at == cased);
    if (spelling) {
      upper = g_unichar_isupper (g_utf8_get_char (spelling));
      spelling = *spelling ? g_utf8_next_char (spelling) : spelling;
    }
    upper |= at == start && opens_with_capital && (!spelling || cased > start);
    g_string_append_unichar (text, with_case (g_utf8_get_char (at), upper));
  }
  g_string_append (text, end);
}

const char *
rlx_mark_text (RlxMark mark, RlxLanguage language)
{
  static const char *const marks[] = {
    [RLX_MARK_NONE] = "", [RLX_MARK_COMMA] = ",", [RLX_MARK_STOP] = ".", [RLX_MARK_QUESTION] = "?"
  };
  return mark == RLX_MARK_QUESTION && language == RLX_LANGUAGE_FR ? "\u202f?" : marks[mark];
}
