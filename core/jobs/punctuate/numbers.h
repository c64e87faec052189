/* Spoken numbers become numerals. */
#pragma once

#include "text/rule.h"

/* How much longer than the latency a number that is still being spoken may wait. */
#define RLX_NUMBER_PATIENCE (3000 * RLX_MILLISECOND)

gboolean rlx_numbers_rule (RlxRuleStage *stage, const RlxWordWindow *window);

/* Whether a word's key is a numeral, or part of a spoken number. */
gboolean rlx_is_number_word (RlxLanguage language, const char *key);
