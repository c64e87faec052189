/* What holds a list of terms. terms-file.c fills it, and terms.c and spellings.c look words up. */
#pragma once

#include "text/terms.h"

/* One word of some terms, after the words that lead to it. */
typedef struct RlxTermNode {
  const struct RlxTermNode *parent; /* NULL for a first word */
  const char *key;
  guint hash;
  gboolean has_children;

  /* Of the term that ends here, if one does. */
  const char *written;
  guint line;
  const char *cores[2]; /* a spelling's, each ended by a zero: in NFC, and in NFD */
} RlxTermNode;

struct RlxTerms {
  RlxTermsKind kind;
  GHashTable *nodes; /* found by parent and key */
  guint64 seed;
  GPtrArray *blocks; /* of nodes, which never move */
  GStringChunk *texts;
  gsize longest_key;
  gboolean drops_words;
};

RlxTerms *rlx_terms_new (RlxTermsKind kind);
/* Finds or makes the node for a word after the parent's. Key is scratch space. */
RlxTermNode *rlx_terms_add_word (RlxTerms *terms, RlxTermNode *parent, const RlxWord *word,
                                 GString *key);
/* As rlx_terms_match (). *term is set to the node that ends the term, or NULL. */
RlxTermMatch rlx_terms_find (const RlxTerms *terms, const RlxWord *const *words, guint count,
                             const RlxTermNode **term);
