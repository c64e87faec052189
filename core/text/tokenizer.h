/* The tokenizer that a tokenizer.json describes. One that rlx cannot follow exactly is refused.
 * Read-only once loaded. The file's padding and truncation are ignored. */
#pragma once

#include <glib.h>

typedef struct RlxTokenizer RlxTokenizer;

typedef struct {
  guint32 id;
  gboolean opens_word;
  gsize offset; /* where it starts in the text, in bytes */
} RlxToken;

/* The ids that go around a whole text, such as [CLS] and [SEP]; guint32. */
typedef struct {
  GArray *before;
  GArray *after;
} RlxFrame;

/* Every id must be less than vocabulary_size, the number of rows in the model's table. */
RlxTokenizer *rlx_tokenizer_load (const char *folder, guint vocabulary_size, GError **error);
void rlx_tokenizer_free (RlxTokenizer *tokenizer);

/* Appends the RlxToken of valid UTF-8, without the frame. With lower_case, as if the text were. */
void rlx_tokenizer_encode (const RlxTokenizer *tokenizer, const char *text, gboolean lower_case,
                           GArray *tokens);
const RlxFrame *rlx_tokenizer_frame (const RlxTokenizer *tokenizer);
gboolean rlx_tokenizer_find (const RlxTokenizer *tokenizer, const char *piece, guint32 *id);
