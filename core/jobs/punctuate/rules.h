/* The rules of the stages that drop and rewrite words. */
#pragma once

#include "text/rule.h"

gboolean rlx_spoken_marks_rule (RlxRuleStage *stage, const RlxWordWindow *window);
gboolean rlx_fillers_rule (RlxRuleStage *stage, const RlxWordWindow *window);
/* The stage's data is the RlxTerms. */
gboolean rlx_replacements_rule (RlxRuleStage *stage, const RlxWordWindow *window);
gboolean rlx_mask_rule (RlxRuleStage *stage, const RlxWordWindow *window);

/* Masks listed words that brackets hold, or that signs join to others, as in "l'idiot" or
 * "darn/heck". */
void rlx_mask_parts (RlxRuleStage *stage, RlxRun *run);
