#include "text/spellings.h"

#include <string.h>

#include "base/common.h"
#include "rlx.h"
#include "text/runs.h"

#define LONGEST_TERM_BYTES 1024
#define MOST_WORDS 500000

/* One word of a term. */
typedef struct {
  char *key;
  char *spelling;
  char *signs;
} Part;

struct RlxSpellings {
  /* A first word's key -> GPtrArray of terms, each a GArray of Part. Unlike a hash table, no choice
   * of words makes it slow. */
  GTree *terms;
  guint word_count;
};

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
clear_part (gpointer data)
{
  Part *part = data;
  g_free (part->key);
  g_free (part->spelling);
  g_free (part->signs);
}

static void
add_term (RlxSpellings *spellings, char *line)
{
  GQueue runs = G_QUEUE_INIT;
  g_autoptr (GArray) term = g_array_new (FALSE, FALSE, sizeof (Part));
  g_array_set_clear_func (term, clear_part);
  rlx_runs_add_unit (&runs, &(RlxText){ .text = line }, 0, TRUE);
  for (const GList *link = runs.head; link; link = link->next) {
    const RlxWord *word = &((RlxRun *) link->data)->word;
    if (rlx_word_is_speech (word))
      g_array_append_vals (
          term,
          &(Part){ rlx_word_key (word),
                   g_strndup (word->text + word->core_start, word->core_end - word->core_start),
                   signs_of (word) },
          1);
  }
  rlx_runs_clear (&runs);
  if (!term->len)
    return;

  const char *key = g_array_index (term, Part, 0).key;
  GPtrArray *terms = g_tree_lookup (spellings->terms, key);
  if (!terms) {
    terms = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
    g_tree_insert (spellings->terms, (char *) key, terms);
  }
  g_ptr_array_add (terms, g_array_ref (term));
  spellings->word_count += term->len;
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

static int
compare_keys (gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
  return strcmp (a, b);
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
  spellings->terms = g_tree_new_full (compare_keys, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);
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
  g_tree_unref (spellings->terms);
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

static gboolean
term_matches (const GArray *term, const RlxWord *const *words)
{
  for (guint i = 0; i < term->len; i++) {
    const Part *part = &g_array_index (term, Part, i);
    g_autofree char *key = rlx_word_key (words[i]);
    g_autofree char *signs = signs_of (words[i]);
    gsize length = strlen (key), wanted = strlen (part->key);
    while (i + 1 == term->len && length > wanted && strip_ending (key, &length))
      continue;
    if (!g_str_equal (key, part->key)
        || (!g_str_equal (part->signs, "|") && !g_str_equal (signs, part->signs)))
      return FALSE;
  }
  return TRUE;
}

guint
rlx_spellings_match (const RlxSpellings *spellings, const RlxWord *const *words, guint count,
                     const char **spelled)
{
  if (!spellings)
    return 0;
  g_autofree char *key = rlx_word_key (words[0]);
  gsize length = strlen (key);
  guint longest = 0;
  do {
    const GPtrArray *terms = g_tree_lookup (spellings->terms, key);
    for (guint i = 0; terms && i < terms->len; i++) {
      const GArray *term = terms->pdata[i];
      if (term->len < longest || term->len > count || !term_matches (term, words))
        continue;
      for (longest = 0; longest < term->len; longest++)
        spelled[longest] = g_array_index (term, Part, longest).spelling;
    }
  } while (!longest && strip_ending (key, &length));
  return longest;
}
