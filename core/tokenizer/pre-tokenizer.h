/* What tokenizer.json calls the pre-tokenizer: it splits text into words, and may respell them. */
#pragma once

#include "files/json.h"
#include "tokenizer/traced.h"

typedef struct RlxPreTokenizer RlxPreTokenizer;

/* With no description, a text is one word. */
RlxPreTokenizer *rlx_pre_tokenizer_read (const cJSON *description, GError **error);
void rlx_pre_tokenizer_free (RlxPreTokenizer *pre_tokenizer);

/* A word is never empty, and lasts only as long as the call. */
typedef void (*RlxWordFunc) (gpointer data, RlxExcerpt word);
/* If the text continues another, the word at its origin 0 gets no space put before it. */
void rlx_pre_tokenizer_run (const RlxPreTokenizer *pre_tokenizer, RlxExcerpt text,
                            gboolean continues, RlxWordFunc take, gpointer data);
