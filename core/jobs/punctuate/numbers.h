/* Spoken numbers become numerals. */
#pragma once

#include "text/rule.h"

/* How much longer than the latency a number that is still being spoken may wait. */
#define RLX_NUMBER_PATIENCE (3000 * RLX_MILLISECOND)

gboolean rlx_numbers_rule (RlxRuleStage *stage, const RlxWordWindow *window);

/* Whether the key is a cardinal of that language: digits, one word, or a compound such as
 * "dreiundzwanzig" or "vingt-et-un". Articles that also mean one count, but not English "a". */
gboolean rlx_is_number_word (RlxLanguage language, const char *key);
