/* Spoken numbers become numerals. */
#pragma once

#include "text/rule.h"

/* How much longer than the latency a number that is still being spoken may wait. */
#define RLX_NUMBER_PATIENCE (3000 * RLX_MILLISECOND)

gboolean rlx_numbers_rule (RlxRuleStage *stage, const RlxWordWindow *window);
