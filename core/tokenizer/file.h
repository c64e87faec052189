/* Reads tokenizer.json. As a cJSON tree, its vocabulary and merges would take up to 200 MB, so they
 * are left out of the tree and read straight from the file. */
#pragma once

#include "files/json.h"
#include "tokenizer/vocabulary.h"

#define RLX_MAX_TOKENIZER_BYTES (128 << 20)
#define RLX_MAX_PIECES (1 << 22)

typedef struct {
  const char *at, *end;
} RlxCursor;

typedef struct {
  GMappedFile *mapping;
  cJSON *root;
  RlxCursor vocab, merges; /* at is NULL if the model has none */
} RlxTokenizerFile;

/* The file starts as all zeros, and must be cleared even after a failure. */
gboolean rlx_tokenizer_file_open (RlxTokenizerFile *file, const char *folder, GError **error);
void rlx_tokenizer_file_clear (RlxTokenizerFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RlxTokenizerFile, rlx_tokenizer_file_clear)

/* Fills and indexes a vocabulary from {piece: id}, or with scores (double) from [[piece, score]].
 */
gboolean rlx_tokenizer_file_read_pieces (const RlxTokenizerFile *file, guint id_limit,
                                         RlxVocabulary *vocabulary, GArray *scores, GError **error);

/* The two pieces of a merge are joined; the first has left_length bytes. */
typedef gboolean (*RlxMergeFunc) (gpointer data, const GString *joined, gsize left_length,
                                  GError **error);
gboolean rlx_tokenizer_file_read_merges (const RlxTokenizerFile *file, RlxMergeFunc add,
                                         gpointer data, GError **error);

/* Reads one part's steps in order, through any "Sequence" that lists them under list_key. */
typedef gboolean (*RlxStepFunc) (gpointer data, const char *type, const cJSON *step,
                                 GError **error);
gboolean rlx_read_steps (const cJSON *part, const char *list_key, RlxStepFunc read, gpointer data,
                         GError **error);

/* Fails if a piece, or another string that is sought at each place in a text, is too long. */
gboolean rlx_check_piece (gsize length, GError **error);
/* Adds a piece if it, and the vocabulary, are within their limits. */
gboolean rlx_add_piece (RlxVocabulary *vocabulary, const char *piece, gsize length, guint32 id,
                        GError **error);

gboolean rlx_check_id (double number, guint id_limit, guint32 *id, GError **error);
gboolean rlx_read_id (const cJSON *value, guint id_limit, guint32 *id, GError **error);
/* Fails, saying that a part of this name is not supported. */
gboolean rlx_refuse_part (const char *part, const char *name, GError **error);
