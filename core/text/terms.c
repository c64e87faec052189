/* A term's words lead down a trie, so a word costs the same however many terms start with it. */
#include "text/terms.h"

#include <string.h>

#include "text/term-key.h"
#include "text/term-trie.h"

#define NODES_A_BLOCK 1024

static guint
get_hash (gconstpointer node)
{
  return ((const RlxTermNode *) node)->hash;
}

static gboolean
are_equal (gconstpointer left, gconstpointer right)
{
  const RlxTermNode *a = left, *b = right;
  return a->parent == b->parent && g_str_equal (a->key, b->key);
}

RlxTerms *
rlx_terms_new (RlxTermsKind kind)
{
  RlxTerms *terms = g_new (RlxTerms, 1);
  *terms = (RlxTerms){ .kind = kind,
                       .nodes = g_hash_table_new (get_hash, are_equal),
                       .seed = (guint64) g_random_int () << 32 | g_random_int (),
                       .blocks = g_ptr_array_new_with_free_func (g_free),
                       .texts = g_string_chunk_new (4096) };
  return terms;
}

void
rlx_terms_free (RlxTerms *terms)
{
  if (!terms)
    return;
  g_hash_table_unref (terms->nodes);
  g_ptr_array_unref (terms->blocks);
  g_string_chunk_free (terms->texts);
  g_free (terms);
}

/* Words that collide in g_str_hash () are easy to write. With a random seed, no list has many. */
static RlxTermNode
make_node (const RlxTerms *terms, const RlxTermNode *parent, const char *key)
{
  guint64 hash = terms->seed ^ ((guint64) (guintptr) parent << 8);
  for (const char *at = key; *at; at++) {
    hash = (hash ^ (guchar) *at) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
    hash ^= hash >> 32;
  }
  return (RlxTermNode){ .parent = parent, .key = key, .hash = (guint) hash };
}

static RlxTermNode *
find_node (const RlxTerms *terms, const RlxTermNode *parent, const GString *key)
{
  /* Or a long word with many hyphens would be hashed once for each. */
  if (key->len > terms->longest_key)
    return NULL;
  RlxTermNode wanted = make_node (terms, parent, key->str);
  return g_hash_table_lookup (terms->nodes, &wanted);
}

static RlxTermNode *
allocate_node (RlxTerms *terms)
{
  guint index = g_hash_table_size (terms->nodes) % NODES_A_BLOCK;
  if (!index)
    g_ptr_array_add (terms->blocks, g_new (RlxTermNode, NODES_A_BLOCK));
  return (RlxTermNode *) terms->blocks->pdata[terms->blocks->len - 1] + index;
}

static void
make_key (GString *key, const RlxWord *word, RlxSigns signs)
{
  g_string_truncate (key, 0);
  rlx_append_term_key (key, word->text + word->core_start - signs.before,
                       signs.before + word->core_end - word->core_start + signs.after);
}

RlxTermNode *
rlx_terms_add_word (RlxTerms *terms, RlxTermNode *parent, const RlxWord *word, GString *key)
{
  make_key (key, word, rlx_signs_of (word, terms->kind));
  gboolean may_exist = !parent || parent->has_children;
  RlxTermNode *node = may_exist ? find_node (terms, parent, key) : NULL;
  if (node)
    return node;
  node = allocate_node (terms);
  *node = make_node (terms, parent, g_string_chunk_insert (terms->texts, key->str));
  g_hash_table_add (terms->nodes, node);
  terms->longest_key = MAX (terms->longest_key, key->len);
  if (parent)
    parent->has_children = TRUE;
  return node;
}

typedef struct {
  const RlxTerms *terms;
  const RlxWord *const *words;
  guint count;
  GString *key;

  RlxTermMatch match;
  const RlxTermNode *term;
} Search;

/* Takes "'s", or for a spelling a hyphen and what follows, off both a key and the core that it was
 * made from. The two may differ in length. */
static gboolean
strip_ending (const Search *search, const char *core, const char **end)
{
  GString *key = search->key;
  if (key->len >= 2 && g_str_equal (key->str + key->len - 2, "'s")) {
    g_string_truncate (key, key->len - 2);
    *end = g_utf8_prev_char (g_utf8_prev_char (*end));
    return TRUE;
  }
  const char *hyphen = memrchr (key->str, '-', key->len);
  if (!hyphen || search->terms->kind != RLX_TERMS_SPELLINGS)
    return FALSE;
  g_string_truncate (key, hyphen - key->str);
  *end = memrchr (core, '-', *end - core);
  return TRUE;
}

/* One way to read a word: with its signs, or without. */
typedef struct {
  guint index;
  RlxSigns signs;
  gsize first_signs; /* before the term's first word */
} Reading;

/* A term of more words wins, then one that leaves less of its last word, then the first found. */
static void
offer (Search *search, const RlxTermNode *node, Reading reading, gsize ending)
{
  RlxTermMatch *match = &search->match;
  guint count = reading.index + 1;
  if (count < match->count || (count == match->count && ending >= match->ending))
    return;
  search->term = node;
  *match = (RlxTermMatch){ .count = count,
                           .may_grow = match->may_grow,
                           .written = node->written,
                           .ending = ending,
                           .signs_before = reading.first_signs,
                           .signs_after = ending ? 0 : reading.signs.after };
}

/* Offers the term that ends at this word, and returns the whole word's node, if there is one. */
static const RlxTermNode *
try_reading (Search *search, const RlxTermNode *parent, Reading reading)
{
  const RlxWord *word = search->words[reading.index];
  const char *core = word->text + word->core_start, *core_end = word->text + word->core_end;
  GString *key = search->key;
  make_key (key, word, reading.signs);
  const RlxTermNode *whole = find_node (search->terms, parent, key), *node = whole;
  const char *end = core_end;
  while (!(node && node->written) && strip_ending (search, core, &end))
    node = find_node (search->terms, parent, key);
  if (node && node->written)
    offer (search, node, reading, core_end - end);
  return whole;
}

static void
search_from (Search *search, const RlxTermNode *parent, // NOLINT(misc-no-recursion)
             guint index, gsize first_signs)
{
  if (index == search->count) {
    search->match.may_grow = TRUE;
    return;
  }
  if (!rlx_word_is_speech (search->words[index]))
    return;
  /* A term with no signs takes a word with any, but "c" must not replace a part of "c++". */
  const RlxSigns signs[] = { rlx_signs_of (search->words[index], search->terms->kind), { 0, 0 } };
  gboolean may_drop_signs =
      (signs[0].before || signs[0].after) && search->terms->kind != RLX_TERMS_REPLACEMENTS;
  for (int i = 0; i <= may_drop_signs; i++) {
    Reading reading = { index, signs[i], index ? first_signs : signs[i].before };
    const RlxTermNode *node = try_reading (search, parent, reading);
    if (node && node->has_children)
      search_from (search, node, index + 1, reading.first_signs);
  }
}

RlxTermMatch
rlx_terms_find (const RlxTerms *terms, const RlxWord *const *words, guint count,
                const RlxTermNode **term)
{
  *term = NULL;
  if (!terms || !count)
    return (RlxTermMatch){ 0 };
  g_autoptr (GString) key = g_string_new (NULL);
  Search search = { terms, words, count, .key = key };
  search_from (&search, NULL, 0, 0);
  *term = search.term;
  return search.match;
}

RlxTermMatch
rlx_terms_match (const RlxTerms *terms, const RlxWord *const *words, guint count)
{
  const RlxTermNode *term = NULL;
  return rlx_terms_find (terms, words, count, &term);
}

gboolean
rlx_terms_drops_words (const RlxTerms *terms)
{
  return terms->drops_words;
}
