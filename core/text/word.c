#include "text/word.h"

#include <string.h>

#include "base/unicode.h"
#include "rlx.h"
#include "text/sentences.h"

#define CURLY_APOSTROPHE 0x2019
#define LONGEST_PROTECTED 256

const char *
rlx_skip_protected (const char *text)
{
  static const char name[] = "#0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  const char *end = NULL;
  if (text[0] == '{' && text[1] == '\\') {
    end = memchr (text, '}', strnlen (text, LONGEST_PROTECTED));
  } else if (text[0] == '&') {
    end = text + 1 + strspn (text + 1, name);
    end = *end == ';' && end - text > 2 ? end : NULL;
  } else if (text[0] == '<') {
    end = text + 1 + strspn (text + 1, "0123456789:.");
    end = *end == '>' && end - text > (gssize) strlen ("00:00.00") ? end : NULL;
  }
  return end ? end + 1 : NULL;
}

gboolean
rlx_is_listed (const char *key, const char *list)
{
  gsize length = strlen (key);
  for (const char *at = length ? strstr (list, key) : NULL; at; at = strstr (at + 1, key))
    if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
      return TRUE;
  return FALSE;
}

static gboolean
is_annotation (const char *text)
{
  while (rlx_skip_protected (text))
    text = rlx_skip_protected (text);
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

/* Most runs are one space, or small ASCII letters, and take no work. */
static gsize
count_small_letters (const char *text)
{
  gsize count = 0;
  while (text[count] >= 'a' && text[count] <= 'z')
    count++;
  return count;
}

static gsize
read_plain_start (RlxWord *word)
{
  word->core_end = count_small_letters (word->text);
  word->has_lower = word->core_end > 0;
  return word->core_end + (word->text[0] == ' ');
}

void
rlx_word_init (RlxWord *word, char *text)
{
  *word = (RlxWord){ .text = text };
  gboolean annotation = is_annotation (text);
  for (char *at = text + read_plain_start (word); *at; at = g_utf8_next_char (at)) {
    if (rlx_skip_protected (at)) {
      at += rlx_skip_protected (at) - at - 1;
      continue;
    }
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
  if (*text && text[strlen (text) - 1] == '-')
    word->own_mark = MAX (word->own_mark, RLX_MARK_COMMA);
  RlxDot dot = word->own_mark == RLX_MARK_STOP ? rlx_read_dot (word) : RLX_DOT_ENDS;
  word->may_go_on = dot == RLX_DOT_MAY_END;
  if (dot == RLX_DOT_ABBREVIATES)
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
  if (start + count_small_letters (start) >= end)
    return g_strndup (start, end - start);
  GString *key = g_string_sized_new (end - start);
  for (const char *at = start; at < end; at = g_utf8_next_char (at)) {
    gunichar c = g_utf8_get_char (at);
    const char *after = rlx_skip_protected (at);
    if (after) {
      g_autofree char *written = c == '&' ? g_strndup (at, after - at) : g_strdup ("");
      g_autofree char *meant = rlx_strip_markup (written);
      g_string_append (key, meant);
      at = after - 1;
    } else {
      g_string_append_unichar (key, c == CURLY_APOSTROPHE ? '\'' : g_unichar_tolower (c));
    }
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

gsize
rlx_word_mark_place (const RlxWord *word)
{
  const char *place = word->text + word->core_end;
  for (const char *at = place; *at;) {
    const char *after = *at == '&' ? NULL : rlx_skip_protected (at);
    at = after ? after : at + 1;
    place = after ? place : at;
  }
  return place - word->text;
}

gboolean
rlx_word_is_capitalized (const RlxWord *word)
{
  return rlx_word_is_speech (word)
         && g_unichar_isupper (g_utf8_get_char (word->text + word->core_start));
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

gboolean
rlx_word_stays (const RlxWord *word, const RlxCasing *casing)
{
  return casing->letter_case == RLX_CASE_LOWER && !casing->opens_sentence && !casing->spelling
         && word->core_end > 1 && !word->text[count_small_letters (word->text)];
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
  else if (casing->language == RLX_LANGUAGE_EN && is_first_person (key)
           && word->text[word->core_end] != '*')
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
    if (rlx_skip_protected (at)) {
      g_string_append_len (text, at, rlx_skip_protected (at) - at);
      at = rlx_skip_protected (at) - 1;
      continue;
    }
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
