/* The user's words in place of what was heard, and asterisks in place of listed words. */
#include <string.h>

#include "jobs/punctuate/rules.h"
#include "text/sentences.h"
#include "text/terms.h"

/* FALSE while more words could make a longer term. The input's own marks end one. */
static gboolean
find_term (const RlxRuleStage *stage, const RlxWordWindow *window, RlxTermMatch *match)
{
  const RlxWord *words[RLX_MOST_TERM_WORDS];
  guint count = 0;
  gboolean is_ended = FALSE;
  for (; count < window->count && !is_ended; count++) {
    words[count] = &window->words[count]->word;
    is_ended = count + 1 == RLX_MOST_TERM_WORDS || rlx_ends_sentence (words[count])
               || strpbrk (words[count]->text + words[count]->core_end, ",;:");
  }
  /* The start of a word that a stall sent out cannot be taken back. */
  *match = window->words[0]->shown || window->words[0]->flags & RLX_RUN_PARTIAL
               ? (RlxTermMatch){ 0 }
               : rlx_terms_match (stage->data, words, count);
  return !match->may_grow || is_ended || window->is_closed;
}

gboolean
rlx_replacements_rule (RlxRuleStage *stage, const RlxWordWindow *window)
{
  RlxTermMatch match;
  if (!find_term (stage, window, &match))
    return FALSE;
  if (match.count) {
    const RlxWord *first = &window->words[0]->word, *last = &window->words[match.count - 1]->word;
    gboolean opened_sentence =
        rlx_word_is_capitalized (first) && first->has_lower && !*stage->before[0];
    g_autofree char *text = g_strdup_printf (
        "%.*s%s%s", (int) (first->core_start - match.signs_before), first->text, match.written,
        *match.written && match.ending ? last->text + last->core_end - match.ending
                                       : last->text + last->core_end + match.signs_after);
    if (!*match.written) {
      /* Any word will do to carry the last one's mark. */
      rlx_rule_drop (stage, rlx_rule_join (stage, match.count, "x"));
      return TRUE;
    }
    RlxRun *run = rlx_rule_replace (stage, match.count, text);
    if (opened_sentence)
      rlx_run_capitalize (run);
  }
  rlx_rule_pass (stage, 1);
  return TRUE;
}

static void
mask (RlxRun *run, gsize ending)
{
  const RlxWord *word = &run->word;
  const char *at = word->text + word->core_start, *end = word->text + word->core_end - ending;
  do
    at = g_utf8_next_char (at);
  while (at < end && g_unichar_ismark (g_utf8_get_char (at)));
  g_autoptr (GString) text = g_string_new_len (word->text, at - word->text);
  for (; at < end; at = g_utf8_next_char (at))
    if (!g_unichar_ismark (g_utf8_get_char (at)))
      g_string_append_c (text, '*');
  rlx_run_set_text (run, g_string_append (text, end)->str);
}

gboolean
rlx_mask_rule (RlxRuleStage *stage, const RlxWordWindow *window)
{
  RlxTermMatch match;
  if (!find_term (stage, window, &match))
    return FALSE;
  for (guint i = 0; i < match.count; i++)
    mask (window->words[i], i + 1 == match.count ? match.ending : 0);
  rlx_rule_pass (stage, MAX (match.count, 1));
  return TRUE;
}
