#include "text/spellings.h"

#include <string.h>

#include "common.h"
#include "text/runs.h"

/* One word of a term. */
typedef struct {
  char *key;
  char *spelling;
  char *signs;
} Part;

struct RlxSpellings {
  GHashTable *terms; /* a first word's key -> GPtrArray of terms, each a GArray of Part */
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
  if (!g_hash_table_contains (spellings->terms, key))
    g_hash_table_insert (spellings->terms, g_strdup (key),
                         g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref));
  g_ptr_array_add (g_hash_table_lookup (spellings->terms, key), g_array_ref (term));
}

RlxSpellings *
rlx_spellings_read (const char *path, GError **error)
{
  g_autofree char *text = rlx_read_text_file (path, error);
  if (!text) {
    g_prefix_error (error, "spellings: ");
    return NULL;
  }
  RlxSpellings *spellings = g_new (RlxSpellings, 1);
  spellings->terms =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  for (char **line = lines; *line; line++) {
    /* As in a list, or between a spreadsheet's cells. */
    g_auto (GStrv) terms = g_strsplit_set (*line, ",;\t", -1);
    for (char **term = terms; *term && !g_str_has_prefix (g_strchug (*line), "# "); term++)
      add_term (spellings, *term);
  }
  return spellings;
}

void
rlx_spellings_free (RlxSpellings *spellings)
{
  g_hash_table_unref (spellings->terms);
  g_free (spellings);
}

/* Takes an ending off a key, if it has one. */
static gboolean
strip_ending (char *key)
{
  char *ending = g_str_has_suffix (key, "'s") ? key + strlen (key) - 2 : strrchr (key, '-');
  if (ending)
    *ending = '\0';
  return ending != NULL;
}

static gboolean
term_matches (const GArray *term, const RlxWord *const *words)
{
  for (guint i = 0; i < term->len; i++) {
    const Part *part = &g_array_index (term, Part, i);
    g_autofree char *key = rlx_word_key (words[i]);
    g_autofree char *signs = signs_of (words[i]);
    while (i + 1 == term->len && !g_str_equal (key, part->key) && strip_ending (key))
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
  guint longest = 0;
  do {
    const GPtrArray *terms = g_hash_table_lookup (spellings->terms, key);
    for (guint i = 0; terms && i < terms->len; i++) {
      const GArray *term = terms->pdata[i];
      if (term->len < longest || term->len > count || !term_matches (term, words))
        continue;
      for (longest = 0; longest < term->len; longest++)
        spelled[longest] = g_array_index (term, Part, longest).spelling;
    }
  } while (!longest && strip_ending (key));
  return longest;
}
