#include "text/spellings.h"

#include <string.h>

#include "base/common.h"
#include "rlx.h"
#include "text/runs.h"

#define LONGEST_TERM_BYTES 1024
#define MOST_WORDS 500000

/* A term's words lead down a trie, so a word costs the same however many terms start with it. */
typedef struct Node {
  const struct Node *parent; /* NULL for a first word */
  char *key;
  char *signs;
  GStrv spellings; /* of the term that ends here, or NULL */
} Node;

struct RlxSpellings {
  GTree *nodes; /* unlike a hash table, no choice of words makes it slow */
  guint word_count;
};

#define NO_SIGNS "|"

/* What tells "C++" and "C#" from "c", and ".NET" from "net". */
static char *
signs_of (const RlxWord *word)
{
  const char *start = word->text + word->core_start, *end = word->text + word->core_end;
  gboolean has_prefix = word->core_start && strchr (".#@", start[-1]);
  return g_strdup_printf ("%.*s|%.*s", has_prefix, start - has_prefix, (int) strspn (end, "+#"),
                          end);
}

static void
free_node (gpointer data)
{
  Node *node = data;
  g_free (node->key);
  g_free (node->signs);
  g_strfreev (node->spellings);
  g_free (node);
}

static int
compare_nodes (gconstpointer left, gconstpointer right, G_GNUC_UNUSED gpointer data)
{
  const Node *a = left, *b = right;
  if (a->parent != b->parent)
    return (guintptr) a->parent < (guintptr) b->parent ? -1 : 1;
  int order = strcmp (a->key, b->key);
  return order ? order : strcmp (a->signs, b->signs);
}

static Node *
find_node (const RlxSpellings *spellings, const Node *parent, const char *key, const char *signs)
{
  return g_tree_lookup (spellings->nodes, &(Node){ parent, (char *) key, (char *) signs, NULL });
}

static Node *
add_node (RlxSpellings *spellings, const Node *parent, const RlxWord *word)
{
  g_autofree char *key = rlx_word_key (word);
  g_autofree char *signs = signs_of (word);
  Node *node = find_node (spellings, parent, key, signs);
  if (!node) {
    node = g_new (Node, 1);
    *node = (Node){ parent, g_steal_pointer (&key), g_steal_pointer (&signs), NULL };
    g_tree_insert (spellings->nodes, node, node);
  }
  return node;
}

static void
add_term (RlxSpellings *spellings, char *line)
{
  GQueue runs = G_QUEUE_INIT;
  g_autoptr (GStrvBuilder) cores = g_strv_builder_new ();
  Node *node = NULL;
  rlx_runs_add_unit (&runs, &(RlxText){ .text = line }, 0, TRUE);
  for (const GList *link = runs.head; link; link = link->next) {
    const RlxWord *word = &((RlxRun *) link->data)->word;
    if (!rlx_word_is_speech (word))
      continue;
    g_autofree char *core =
        g_strndup (word->text + word->core_start, word->core_end - word->core_start);
    g_strv_builder_add (cores, core);
    node = add_node (spellings, node, word);
    spellings->word_count++;
  }
  rlx_runs_clear (&runs);
  if (node) {
    g_strfreev (node->spellings);
    node->spellings = g_strv_builder_end (cores);
  }
}

/* Terms stand as in a list, or in a spreadsheet's cells. */
static gboolean
add_line (RlxSpellings *spellings, char *line, GError **error)
{
  while (line) {
    char *term = strsep (&line, ",;\t");
    if (strlen (term) > LONGEST_TERM_BYTES)
      return rlx_fail (error, RLX_ERROR_UNSUPPORTED,
                       "a term is longer than the limit of %d bytes; put one on each line",
                       LONGEST_TERM_BYTES);
    if (*term)
      add_term (spellings, term);
    if (spellings->word_count > MOST_WORDS)
      return rlx_fail (error, RLX_ERROR_UNSUPPORTED,
                       "the terms have more than the limit of %d words", MOST_WORDS);
  }
  return TRUE;
}

RlxSpellings *
rlx_spellings_read (const char *path, GError **error)
{
  g_autofree char *text = rlx_read_text_file (path, error);
  if (!text) {
    g_prefix_error (error, "spellings: ");
    return NULL;
  }
  RlxSpellings *spellings = g_new0 (RlxSpellings, 1);
  spellings->nodes = g_tree_new_full (compare_nodes, NULL, free_node, NULL);
  char *rest = text;
  for (guint number = 1; spellings && rest; number++) {
    char *line = strsep (&rest, "\n");
    g_autoptr (GError) cause = NULL;
    if (!g_str_has_prefix (g_strchug (line), "# ") && !add_line (spellings, line, &cause)) {
      rlx_fail (error, cause->code, "spellings: %s, line %u: %s", path, number, cause->message);
      g_clear_pointer (&spellings, rlx_spellings_free);
    }
  }
  return spellings;
}

void
rlx_spellings_free (RlxSpellings *spellings)
{
  g_tree_unref (spellings->nodes);
  g_free (spellings);
}

/* Takes an ending off a key of some length, if it has one. */
static gboolean
strip_ending (char *key, gsize *length)
{
  char *end = key + *length;
  char *ending =
      *length >= 2 && g_str_equal (end - 2, "'s") ? end - 2 : memrchr (key, '-', *length);
  if (!ending)
    return FALSE;
  *ending = '\0';
  *length = ending - key;
  return TRUE;
}

/* The longest term that goes on from a node with these words. One with no signs takes any. */
static const Node *
find_term (const RlxSpellings *spellings, const Node *parent, // NOLINT(misc-no-recursion)
           const RlxWord *const *words, guint count)
{
  g_autofree char *key = rlx_word_key (words[0]);
  g_autofree char *own_signs = signs_of (words[0]);
  const char *const signs[] = { own_signs, NO_SIGNS };
  guint choices = g_str_equal (own_signs, NO_SIGNS) ? 1 : 2;
  for (guint i = 0; count > 1 && i < choices; i++) {
    const Node *node = find_node (spellings, parent, key, signs[i]);
    const Node *longer = node ? find_term (spellings, node, words + 1, count - 1) : NULL;
    if (longer)
      return longer;
  }
  gsize length = strlen (key);
  do {
    for (guint i = 0; i < choices; i++) {
      const Node *node = find_node (spellings, parent, key, signs[i]);
      if (node && node->spellings)
        return node;
    }
  } while (strip_ending (key, &length));
  return NULL;
}

guint
rlx_spellings_match (const RlxSpellings *spellings, const RlxWord *const *words, guint count,
                     const char **spelled)
{
  const Node *term = spellings && count ? find_term (spellings, NULL, words, count) : NULL;
  guint length = 0;
  for (; term && term->spellings[length]; length++)
    spelled[length] = term->spellings[length];
  return length;
}
