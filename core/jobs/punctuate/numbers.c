/* The rule tries each kind of number on the oldest words. It waits if the answer took a word that
 * has not come yet, and otherwise passes the words or joins them. */
#include "jobs/punctuate/numbers.h"

#include <string.h>

#include "base/unicode.h"
#include "jobs/punctuate/numbers/readers.h"

/* The stage's note, while the rest of a number that was cut off goes by. */
#define IN_CUT_NUMBER 1

/* The first that finds its kind wins. */
static const RlxNumberReader *const readers[] = {
  [RLX_LANGUAGE_EN] =
      (const RlxNumberReader[]){ rlx_read_code, rlx_read_day, rlx_read_set_phrase, rlx_read_time,
                                 rlx_read_digit_string, rlx_read_counting, rlx_read_decade,
                                 rlx_read_year, rlx_read_fraction, rlx_read_ordinal,
                                 rlx_read_unclear_price, rlx_read_quantity, NULL },
  [RLX_LANGUAGE_DE] =
      (const RlxNumberReader[]){ rlx_read_counting, rlx_read_year, rlx_read_quantity, NULL },
  [RLX_LANGUAGE_ES] = (const RlxNumberReader[]){ rlx_read_counting, rlx_read_quantity, NULL },
  [RLX_LANGUAGE_FR] = (const RlxNumberReader[]){ rlx_read_counting, rlx_read_french_ordinal,
                                                 rlx_read_quantity, NULL },
};

static gboolean
is_capitalized (const RlxWord *word)
{
  return word->has_upper && rlx_word_has_ordinary_case (word);
}

/* In mid-sentence, "Ten Commandments" and "Twenty One Pilots" are names. German nouns all have
 * capitals, so there the number's own is enough: "die Elf". */
static gboolean
is_name (RlxPhrase *phrase, const GString *text)
{
  RlxRun *const *words = phrase->window->words;
  if (!is_capitalized (&words[0]->word) || !*phrase->before[0] || phrase->opens_line
      || phrase->tokens[0].gap < RLX_GAP_SPACE
      || text->str[strspn (text->str, "0123456789,stndrh")])
    return FALSE;
  if (phrase->language == RLX_LANGUAGE_DE)
    return rlx_phrase_follows (phrase, "die der");
  guint at = 1;
  while (rlx_phrase_gap (phrase, at) < RLX_GAP_SPACE)
    at++;
  return rlx_phrase_gap (phrase, at) == RLX_GAP_SPACE && is_capitalized (&words[1]->word);
}

/* English numbers may open a longer word, as in "25-year-old", if no number is in the rest. */
static gboolean
splits_word (const RlxPhrase *phrase, guint end)
{
  for (guint at = end; at < phrase->count && phrase->tokens[at].gap < RLX_GAP_SPACE; at++)
    if (phrase->language != RLX_LANGUAGE_EN || rlx_number_is_cardinal (phrase->tokens[at].kind))
      return TRUE;
  return FALSE;
}

static RlxReading
read_number (RlxPhrase *phrase, GString *text)
{
  RlxReading reading = RLX_NO_READING;
  for (const RlxNumberReader *read = readers[phrase->language]; *read && !reading.end; read++)
    reading = (*read) (phrase, text);
  if (!reading.end)
    return RLX_WORDS_UP_TO (1);
  if (phrase->language == RLX_LANGUAGE_EN)
    reading = rlx_add_code_letter (phrase, reading, text);
  if (!reading.stays)
    reading.stays = splits_word (phrase, reading.end) || is_name (phrase, text);
  return reading;
}

/* French "d'un" is "de 1". */
static void
prepend_prefix (const RlxPhrase *phrase, GString *text)
{
  const RlxWord *word = &phrase->window->words[0]->word;
  const char *start = word->text + word->core_start, *end = word->text + phrase->tokens[0].start;
  if (end > start && phrase->language == RLX_LANGUAGE_FR) {
    g_string_prepend (text, "e ");
    end = g_utf8_prev_char (end);
  }
  g_string_prepend_len (text, start, end - start);
}

static void
write_number (RlxRuleStage *stage, const RlxPhrase *phrase, guint end, GString *text)
{
  const RlxToken *last = &phrase->tokens[end - 1];
  const RlxRun *first = phrase->window->words[0];
  const RlxWord *word = &phrase->window->words[last->word]->word;
  gboolean is_in_capitals = word->has_upper && !word->has_lower && !first->word.has_lower;
  prepend_prefix (phrase, text);
  g_string_append_len (text, word->text + last->end, (gssize) (word->core_end - last->end));

  /* Text in capitals either keeps them, or loses them to the tagger's case. */
  gboolean keeps_case = first->flags & RLX_RUN_KEPT || !(first->flags & RLX_RUN_SHOUTED);
  g_autofree char *cased = NULL;
  if (is_in_capitals && keeps_case)
    cased = rlx_change_case (text->str, g_unichar_toupper);
  rlx_rule_join (stage, last->word + 1, cased ? cased : text->str);
  rlx_rule_pass (stage, 1);
}

static gboolean
may_be_in_number (RlxPhrase *phrase)
{
  const RlxToken *token = rlx_phrase_at (phrase, 0);
  return token->kind <= RLX_NUMBER_CURRENCY
         || rlx_is_listed (token->key, "a half oh o nought double triple con");
}

/* Passes words that belong to a number that was cut off, and notes whether more of it may come. */
static void
pass_cut_number (RlxRuleStage *stage, const RlxWordWindow *window, guint count)
{
  const RlxRun *last = window->words[count - 1];
  gboolean ends = last->word.own_mark || last->flags & (RLX_RUN_ENDS_TEXT | RLX_RUN_BOUNDARY);
  stage->note = ends ? 0 : IN_CUT_NUMBER;
  rlx_rule_pass (stage, count);
}

/* Speakers stop to think after "twenty" or "nine hundred and", but seldom after "twenty five". */
static gboolean
invites_more (const RlxRun *run)
{
  const RlxNumberWord *parts[RLX_MOST_NUMBER_PARTS];
  g_autofree char *key = rlx_word_key (&run->word);
  guint count = rlx_number_words_find (run->language, key, parts);
  RlxNumberKind kind = count ? parts[count - 1]->kind : RLX_NUMBER_OTHER;
  return (kind >= RLX_NUMBER_TENS && kind <= RLX_NUMBER_MILLION) || kind == RLX_NUMBER_AND
         || kind == RLX_NUMBER_POINT;
}

gboolean
rlx_numbers_rule (RlxRuleStage *stage, const RlxWordWindow *window)
{
  const RlxRun *first = window->words[0];
  if (first->flags & RLX_RUN_FOREIGN || first->language == RLX_LANGUAGE_OTHER) {
    stage->note = 0;
    rlx_rule_pass (stage, 1);
    return TRUE;
  }

  RlxPhrase phrase;
  rlx_phrase_init (&phrase, stage, window);
  if (stage->note == IN_CUT_NUMBER && may_be_in_number (&phrase)) {
    pass_cut_number (stage, window, 1);
    return TRUE;
  }
  stage->note = 0;

  g_autoptr (GString) text = g_string_new (NULL);
  RlxReading reading = read_number (&phrase, text);
  gboolean is_too_long = phrase.is_full || phrase.words_read == RLX_WINDOW_WORDS;
  if (phrase.ran_out && (is_too_long || window->is_cut_off))
    pass_cut_number (stage, window, phrase.words_read);
  else if (phrase.ran_out && !window->is_closed) {
    stage->expects_more = invites_more (window->words[window->count - 1]);
    return FALSE;
  } else if (reading.stays)
    rlx_rule_pass (stage, phrase.tokens[reading.end - 1].word + 1);
  else
    write_number (stage, &phrase, reading.end, text);
  return TRUE;
}

gboolean
rlx_is_number_word (RlxLanguage language, const char *key)
{
  if (g_ascii_isdigit (*key))
    return !key[strspn (key, "0123456789.,")];

  g_auto (GStrv) pieces = g_strsplit (key, "-", -1);
  gboolean needs_cardinal = TRUE;
  for (char **piece = pieces; *piece; piece++) {
    const RlxNumberWord *parts[RLX_MOST_NUMBER_PARTS];
    guint count = rlx_number_words_find (language, *piece, parts);
    if (!count)
      return FALSE;
    for (guint i = 0; i < count; i++) {
      gboolean is_and = parts[i]->kind == RLX_NUMBER_AND;
      if (is_and ? needs_cardinal : !rlx_number_is_cardinal (parts[i]->kind))
        return FALSE;
      needs_cardinal = is_and;
    }
  }
  return !needs_cardinal;
}
