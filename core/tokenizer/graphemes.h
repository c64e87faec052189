/* Unicode's extended grapheme clusters, less the rules that join flags, emoji sequences and Indic
 * conjuncts. A character map only looks up short clusters, which those rules hardly ever change. */
#pragma once

#include "tokenizer/traced.h"

/* Where the cluster that starts at a place ends. */
gsize rlx_grapheme_end (RlxExcerpt text, gsize at);
