/* Unicode's extended grapheme clusters, less the rules that join flags, emoji sequences and Indic
 * conjuncts. Those make clusters that are too long for a character map to look up. */
#pragma once

#include "text/tokenizer/traced.h"

/* Where the cluster that starts at a place ends. */
gsize rlx_grapheme_end (RlxExcerpt text, gsize at);
