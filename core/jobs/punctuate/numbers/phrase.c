#include "jobs/punctuate/numbers/phrase.h"

#include <string.h>

/* No number word has more bytes. */
#define LONGEST_KEY 96

static gboolean
is_hyphen (gunichar c)
{
  return c == '-' || c == 0x2010 || c == 0x2011;
}

static gsize
skip_to_hyphen (const RlxWord *word, gsize start)
{
  const char *at = word->text + start;
  while (at < word->text + word->core_end && !is_hyphen (g_utf8_get_char (at)))
    at = g_utf8_next_char (at);
  return at - word->text;
}

/* Accents may come as characters of their own, which the tables do not have. */
static char *
make_key (const RlxWord *word, gsize start, gsize end)
{
  if (end - start > LONGEST_KEY)
    return g_strdup ("");
  g_autofree char *key =
      rlx_word_key (&(RlxWord){ .text = word->text, .core_start = start, .core_end = end });
  if (g_str_is_ascii (key))
    return g_steal_pointer (&key);
  return g_utf8_normalize (key, -1, G_NORMALIZE_NFC);
}

static void
add_token (RlxPhrase *phrase, RlxToken token, const RlxNumberWord *number, const char *key)
{
  if (phrase->count == RLX_MOST_TOKENS) {
    phrase->is_full = TRUE;
    return;
  }
  token.kind = number ? number->kind : RLX_NUMBER_OTHER;
  token.value = number ? number->value : 0;
  token.text = number ? number->text : NULL;
  g_strlcpy (token.key, key, sizeof token.key);
  phrase->tokens[phrase->count++] = token;
}

/* The "'s" of "twenty twenty's" is a token of its own. */
static gboolean
add_possessive (RlxPhrase *phrase, const RlxWord *word, RlxToken token, const char *key)
{
  const RlxNumberWord *parts[RLX_MOST_NUMBER_PARTS];
  if (phrase->language != RLX_LANGUAGE_EN || !g_str_has_suffix (key, "'s"))
    return FALSE;
  g_autofree char *stem = g_strndup (key, strlen (key) - 2);
  if (!rlx_number_words_find (phrase->language, stem, parts))
    return FALSE;
  RlxToken ending = token;
  token.end = ending.start = g_utf8_prev_char (word->text + token.end - 1) - word->text;
  ending.gap = RLX_GAP_NONE;
  add_token (phrase, token, parts[0], stem);
  add_token (phrase, ending, NULL, "'s");
  return TRUE;
}

static void
add_piece (RlxPhrase *phrase, const RlxWord *word, RlxToken token)
{
  const RlxNumberWord *parts[RLX_MOST_NUMBER_PARTS];
  g_autofree char *key = make_key (word, token.start, token.end);
  guint count = rlx_number_words_find (phrase->language, key, parts);
  if (!count && !add_possessive (phrase, word, token, key))
    add_token (phrase, token, NULL, key);
  for (guint i = 0; i < count; i++, token.gap = RLX_GAP_NONE)
    add_token (phrase, token, parts[i], count == 1 ? key : parts[i]->text);
}

static void
add_word (RlxPhrase *phrase, const RlxWord *word, RlxGap gap)
{
  RlxToken token = { .gap = gap, .word = phrase->words_read++, .start = word->core_start };
  while (!phrase->is_full) {
    token.end = skip_to_hyphen (word, token.start);
    add_piece (phrase, word, token);
    if (token.end == word->core_end)
      break;
    token.start = g_utf8_next_char (word->text + token.end) - word->text;
    token.gap = RLX_GAP_HYPHEN;
  }
  phrase->has_ended = word->text[word->core_end] != '\0';
}

static void
read_word (RlxPhrase *phrase)
{
  const RlxWordWindow *window = phrase->window;
  const RlxRun *last = window->words[phrase->words_read - 1],
               *run = window->words[phrase->words_read];
  gboolean ends_line = window->ends_line[phrase->words_read - 1];
  RlxGap gap = RLX_GAP_SPACE;
  if (last->mark >= RLX_MARK_STOP)
    gap = RLX_GAP_STOP;
  else if (ends_line && !(last->flags & RLX_RUN_IN_UNIT))
    gap = RLX_GAP_LINE;
  else if (last->mark)
    gap = RLX_GAP_COMMA;

  phrase->has_ended = run->word.core_start || run->language != phrase->language
                      || run->flags & RLX_RUN_FOREIGN || last->flags & RLX_RUN_DICTATED
                      || (ends_line && gap == RLX_GAP_STOP);
  if (!phrase->has_ended)
    add_word (phrase, &run->word, gap);
}

static void
skip_prefix (RlxPhrase *phrase)
{
  guint count = 0;
  while (count < phrase->count && phrase->tokens[count].kind == RLX_NUMBER_OTHER
         && strlen (phrase->tokens[count].key) > 1)
    count++;
  if (count && count < phrase->count) {
    phrase->count -= count;
    memmove (phrase->tokens, phrase->tokens + count, phrase->count * sizeof (RlxToken));
  }
}

void
rlx_phrase_init (RlxPhrase *phrase, const RlxRuleStage *stage, const RlxWordWindow *window)
{
  const RlxRun *first = window->words[0];
  phrase->window = window;
  phrase->before = stage->before;
  phrase->language = first->language;
  phrase->count = phrase->words_read = 0;
  phrase->ran_out = phrase->is_full = FALSE;

  RlxWord word = first->word;
  if (phrase->language == RLX_LANGUAGE_FR)
    word = rlx_word_after_elision (&word);
  add_word (phrase, &word, RLX_GAP_SPACE);
  if (phrase->language == RLX_LANGUAGE_EN)
    skip_prefix (phrase);
}

const RlxToken *
rlx_phrase_at (RlxPhrase *phrase, guint at)
{
  static const RlxToken end = { .kind = RLX_NUMBER_END, .gap = RLX_GAP_STOP };
  while (at >= phrase->count && !phrase->has_ended && !phrase->is_full
         && phrase->words_read < phrase->window->count)
    read_word (phrase);
  if (at < phrase->count)
    return &phrase->tokens[at];
  phrase->ran_out |= phrase->is_full || !phrase->has_ended;
  return &end;
}

gboolean
rlx_is_among (const char *key, const char *list)
{
  gsize length = strlen (key);
  if (!length)
    return FALSE;
  for (const char *at = strstr (list, key); at; at = strstr (at + 1, key))
    if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
      return TRUE;
  return FALSE;
}

static guint
match_entry (RlxPhrase *phrase, guint at, const char *entry)
{
  for (guint count = 1;; count++) {
    const char *key = rlx_phrase_at (phrase, at + count - 1)->key;
    gsize length = strcspn (entry, " +");
    if (strncmp (key, entry, length) != 0 || key[length])
      return 0;
    if (entry[length] != '+')
      return count;
    entry += length + 1;
  }
}

guint
rlx_phrase_match (RlxPhrase *phrase, guint at, const char *list)
{
  for (const char *entry = list; *entry; entry += *entry == ' ') {
    guint count = match_entry (phrase, at, entry);
    if (count)
      return count;
    entry += strcspn (entry, " ");
  }
  return 0;
}

guint
rlx_phrase_goes_on_with (RlxPhrase *phrase, guint at, const char *list)
{
  if (!*list || rlx_phrase_gap (phrase, at) > RLX_GAP_SPACE)
    return 0;
  return rlx_phrase_match (phrase, at, list);
}
