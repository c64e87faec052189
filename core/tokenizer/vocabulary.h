/* Pieces of bytes and their ids, in a few flat arrays. Add them all, index them, then only read. */
#pragma once

#include <glib.h>

typedef struct RlxVocabulary RlxVocabulary;

RlxVocabulary *rlx_vocabulary_new (void);
void rlx_vocabulary_free (RlxVocabulary *vocabulary);

/* Of equal pieces, the last is the one that is found. */
void rlx_vocabulary_add (RlxVocabulary *vocabulary, const char *piece, gsize length, guint32 id);
void rlx_vocabulary_index (RlxVocabulary *vocabulary);
guint rlx_vocabulary_count (const RlxVocabulary *vocabulary);

/* For a hash table: what no file can foresee, so that none can make all its keys collide. */
guint64 rlx_hash_seed (void);

/* The place of the first byte that some piece starts with; length if there is none. */
gsize rlx_vocabulary_seek (const RlxVocabulary *vocabulary, const char *text, gsize from,
                           gsize length);
/* Leaves id as it is if there is no such piece. */
gboolean rlx_vocabulary_find (const RlxVocabulary *vocabulary, const char *piece, gsize length,
                              guint32 *id);
/* NULL, leaving length as it is, for an id that has no piece. No zero byte follows a piece. */
const char *rlx_vocabulary_piece (const RlxVocabulary *vocabulary, guint32 id, gsize *length);

/* Goes through the pieces that a text starts with, from the shortest. */
typedef struct {
  gsize length; /* of the text that the piece covers */
  guint32 id;

  const RlxVocabulary *vocabulary;
  const char *lead, *text;
  gsize lead_length, limit;
  guint64 hash;
} RlxPrefixes;

/* Only pieces that start with lead count, as if it stood before the text. */
RlxPrefixes rlx_vocabulary_prefixes (const RlxVocabulary *vocabulary, const char *lead,
                                     const char *text, gsize length);
gboolean rlx_prefixes_next (RlxPrefixes *prefixes);
