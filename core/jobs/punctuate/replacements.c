/* The user's words in place of what was heard, and asterisks in place of listed words. */
#include <string.h>

#include "jobs/punctuate/rules.h"
#include "text/sentences.h"
#include "text/terms.h"

#define LONGEST_COMPOUND 1024

typedef struct {
  const RlxWord *words[RLX_RULE_MEMORY + RLX_MOST_TERM_WORDS];
  guint count;
} Phrase;

/* Adds the window's words from a place on, and matches. FALSE while more words could make a longer
 * term. The input's own marks end one. */
static gboolean
find_term (const RlxRuleStage *stage, const RlxWordWindow *window, guint place, Phrase phrase,
           RlxTermMatch *match)
{
  gboolean is_ended = FALSE;
  for (; place < window->count && !is_ended; place++) {
    const RlxWord *word = phrase.words[phrase.count++] = &window->words[place]->word;
    is_ended = phrase.count >= RLX_MOST_TERM_WORDS || rlx_ends_sentence (word)
               || strpbrk (word->text + word->core_end, ",;:");
  }
  /* The start of a word that a stall sent out cannot be taken back. */
  *match = window->words[0]->shown || window->words[0]->flags & RLX_RUN_PARTIAL
               ? (RlxTermMatch){ 0 }
               : rlx_terms_match (stage->data, phrase.words, phrase.count);
  match->may_grow &= !is_ended;
  return !match->may_grow || window->is_closed;
}

static gboolean
has_comma (const RlxRun *run)
{
  return run->mark == RLX_MARK_COMMA || g_str_equal (run->word.text + run->word.core_end, ",");
}

/* The stage's note says that the word takes the capital of one that was dropped. */
static gboolean
pass (RlxRuleStage *stage)
{
  if (stage->note)
    rlx_run_capitalize (rlx_stage_oldest (&stage->stage));
  stage->note = FALSE;
  rlx_rule_pass (stage, 1);
  return TRUE;
}

/* A comma that only sets off words that are about to be dropped gives way to their last mark. */
static gboolean
mend_comma (const RlxRuleStage *stage, const RlxWordWindow *window)
{
  RlxRun *run = window->words[0];
  RlxTermMatch match;
  if (!has_comma (run) || !rlx_terms_drops_words (stage->data))
    return TRUE;
  if (window->count == 1)
    return window->is_closed;
  if (!find_term (stage, window, 1, (Phrase){ 0 }, &match))
    return FALSE;
  RlxRun *last = window->words[match.count];
  gboolean ends = MAX (last->mark, last->word.own_mark) >= RLX_MARK_STOP;
  if (!match.count || *match.written || !(ends || (has_comma (last) && *stage->before[0])))
    return TRUE;
  g_autofree char *text = g_strdup_printf ("%.*s%s", (int) run->word.core_end, run->word.text,
                                           ends ? last->word.text + last->word.core_end : "");
  rlx_run_set_text (run, text);
  /* A question mark was the dropped words' own, as in "you know?". */
  run->mark = ends ? MIN (last->mark, RLX_MARK_STOP) : RLX_MARK_NONE;
  run->flags |= last->flags & RLX_RUN_ENDS_TEXT;
  return TRUE;
}

gboolean
rlx_replacements_rule (RlxRuleStage *stage, const RlxWordWindow *window)
{
  RlxTermMatch match;
  RlxWord first = window->words[0]->word;
  if (!find_term (stage, window, 0, (Phrase){ 0 }, &match))
    return FALSE;
  if (!match.count && window->words[0]->language == RLX_LANGUAGE_FR) {
    first = rlx_word_after_elision (&first);
    if (first.core_start != window->words[0]->word.core_start
        && !find_term (stage, window, 1, (Phrase){ { &first }, 1 }, &match))
      return FALSE;
  }
  if (!match.count)
    return mend_comma (stage, window) ? pass (stage) : FALSE;

  const RlxWord *last = &window->words[match.count - 1]->word;
  stage->note |= rlx_word_is_capitalized (&first) && first.has_lower && !*stage->before[0];
  if (!*match.written) {
    /* Any word will do to carry the last one's mark. */
    rlx_rule_drop (stage, rlx_rule_join (stage, match.count, "x"));
    return TRUE;
  }
  g_autofree char *text = g_strdup_printf (
      "%.*s%s%s", (int) (first.core_start - match.signs_before), first.text, match.written,
      match.ending ? last->text + last->core_end - match.ending
                   : last->text + last->core_end + match.signs_after);
  rlx_rule_replace (stage, match.count, text);
  return pass (stage);
}

/* Masks the characters between two bytes of a word but the first. Returns where they now end. */
static gsize
mask (RlxRun *run, gsize start, gsize stop)
{
  const char *at = run->word.text + start, *end = run->word.text + stop;
  do
    at = g_utf8_next_char (at);
  while (at < end && g_unichar_ismark (g_utf8_get_char (at)));
  g_autoptr (GString) text = g_string_new_len (run->word.text, at - run->word.text);
  for (; at < end; at = g_utf8_next_char (at))
    if (!g_unichar_ismark (g_utf8_get_char (at)))
      g_string_append_c (text, '*');
  gsize length = text->len;
  gboolean was_speech = rlx_word_is_speech (&run->word);
  g_string_append (text, end);
  rlx_run_set_text (run, text->str);
  if (!was_speech)
    rlx_word_mute (&run->word);
  return length;
}

/* The stage's note counts the words of an unfinished phrase that time has already sent out. The
 * rest of it is still masked. */
gboolean
rlx_mask_rule (RlxRuleStage *stage, const RlxWordWindow *window)
{
  RlxWord gone[RLX_RULE_MEMORY];
  Phrase phrase;
  RlxTermMatch match;
  guint count;
  /* If that phrase comes to nothing, the word may still start another. */
  do {
    phrase = (Phrase){ .count = *stage->before[0] ? MIN (stage->note, RLX_RULE_MEMORY) : 0 };
    for (guint i = 0; i < phrase.count; i++) {
      rlx_word_init (&gone[i], stage->before[phrase.count - 1 - i]);
      phrase.words[i] = &gone[i];
    }
    if (!find_term (stage, window, 0, phrase, &match))
      return FALSE;
    count = MAX (match.count, phrase.count) - phrase.count;
    stage->note = !count && match.may_grow ? phrase.count + 1 : 0;
  } while (phrase.count && !count && !match.may_grow);
  for (guint i = 0; i < count; i++) {
    const RlxWord *word = &window->words[i]->word;
    mask (window->words[i], word->core_start, word->core_end - (i + 1 == count ? match.ending : 0));
  }
  rlx_rule_pass (stage, MAX (count, 1));
  return TRUE;
}

static gsize
count_letter_bytes (const char *text)
{
  const char *at = text;
  while (g_unichar_isalnum (g_utf8_get_char (at)) || g_unichar_ismark (g_utf8_get_char (at)))
    at = g_utf8_next_char (at);
  return at - text;
}

void
rlx_mask_parts (RlxRuleStage *stage, RlxRun *run)
{
  const RlxWord *word = &run->word;
  gboolean is_plain =
      rlx_word_is_speech (word)
      && word->core_start + count_letter_bytes (word->text + word->core_start) >= word->core_end;
  if (is_plain || run->shown || run->flags & RLX_RUN_PARTIAL
      || strnlen (word->text, LONGEST_COMPOUND) == LONGEST_COMPOUND)
    return;
  for (gsize start = 0, end = 0; word->text[start]; start = end) {
    const char *at = word->text + start, *after = rlx_skip_protected (at);
    end = start + count_letter_bytes (at);
    if (end == start) {
      end = (after ? after : g_utf8_next_char (at)) - word->text;
      continue;
    }
    g_autofree char *letters = g_strndup (at, end - start);
    RlxWord part;
    rlx_word_init (&part, letters);
    /* The "don" of "don't" is no word. */
    gboolean is_negated =
        g_str_has_prefix (word->text + end, "'t") || g_str_has_prefix (word->text + end, "’t");
    if (!is_negated && rlx_word_is_speech (&part)
        && rlx_terms_match (stage->data, (const RlxWord *[]){ &part }, 1).count)
      end = mask (run, start, end);
  }
}
