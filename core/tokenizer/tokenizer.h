/* The tokenizer that a tokenizer.json describes, or RWKV's World vocabulary. One that rlx cannot
 * follow exactly is refused. Read-only once loaded, so threads may share it. The file's padding and
 * truncation are ignored. */
#pragma once

#include <glib.h>

typedef struct RlxTokenizer RlxTokenizer;

/* Offsets never decrease, and lie between characters: one that several tokens share belongs to the
 * first. The offset of a token such as " word" is that of its first visible character. */
typedef struct {
  guint32 id;
  gboolean opens_word;
  gsize offset; /* where it starts in the text, in bytes */
} RlxToken;

typedef struct {
  gsize start, end; /* in bytes */
} RlxSpan;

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
/* Appends guint32 ids. No special token is recognised inside or overlapping a plain span: that is
 * text from the stream, whereas the rest is the user's prompt, whose special tokens count. With no
 * look-alikes of them in the spans, the ids equal those of the whole string.
 *
 * A text that continues earlier text in its sequence gets no start token and no dummy prefix space.
 * Any other gets the frame's leading tokens. Its trailing ones are never added. */
void rlx_tokenizer_encode_prompt (const RlxTokenizer *tokenizer, const char *text,
                                  const RlxSpan *plain, guint plain_count, gboolean continues,
                                  GArray *tokens);
/* Appends the token's raw bytes as they read in the middle of a text, which may be partial UTF-8.
 * FALSE, appending nothing, for a special or unknown id. */
gboolean rlx_tokenizer_decode (const RlxTokenizer *tokenizer, guint32 id, GString *bytes);

const RlxFrame *rlx_tokenizer_frame (const RlxTokenizer *tokenizer);
/* The id of a piece or added token, spelled as in the file. */
gboolean rlx_tokenizer_find (const RlxTokenizer *tokenizer, const char *piece, guint32 *id);
