/* Unicode's normal forms. g_utf8_normalize () loses the origins, and takes quadratic time on a run
 * of combining marks. */
#pragma once

#include "tokenizer/traced.h"

typedef struct {
  gboolean compatible; /* the K of NFKC and NFKD */
  gboolean composed;
} RlxNormalForm;

void rlx_add_normal_form (RlxNormalForm form, RlxExcerpt text, RlxTraced *result);
