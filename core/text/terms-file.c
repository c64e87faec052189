/* Reads a table into a list of terms. */
#include <string.h>

#include "base/common.h"
#include "base/unicode.h"
#include "files/table.h"
#include "rlx.h"
#include "text/term-key.h"
#include "text/term-trie.h"

#define LONGEST_TERM_BYTES 1024
#define MOST_WORDS 500000

typedef struct {
  RlxTerms *terms;
  guint word_count;
  /* Of the term in hand */
  char text[LONGEST_TERM_BYTES + 1];
  GArray *words; /* RlxWord, in that text */
  GString *scratch;
} Loader;

/* Keeps the spoken words. Returns one that is neither spoken nor a mark, such as "&", or NULL. */
static const char *
split_term (Loader *loader, const char *term)
{
  const char *unspoken = NULL;
  g_strlcpy (loader->text, term, sizeof loader->text);
  g_array_set_size (loader->words, 0);
  for (char *at = (char *) rlx_skip_space (loader->text); *at;) {
    char *start = at, *end = at;
    while (*end && !rlx_is_space (g_utf8_get_char (end)))
      end = g_utf8_next_char (end);
    at = (char *) rlx_skip_space (end);
    *end = '\0';
    RlxWord word;
    rlx_word_init (&word, start);
    if (rlx_word_is_speech (&word))
      g_array_append_val (loader->words, word);
    else if (!rlx_word_is_mark (&word))
      unspoken = start;
  }
  return unspoken;
}

static const char *
keep_text (Loader *loader, const char *text, gsize length)
{
  return g_string_chunk_insert_len (loader->terms->texts, text, (gssize) length);
}

/* The term without the quotes and marks around it. */
static const char *
keep_own_text (Loader *loader, const char *term)
{
  const RlxWord *first = &g_array_index (loader->words, RlxWord, 0),
                *last = first + loader->words->len - 1;
  gsize start = first->text - loader->text + first->core_start
                - rlx_signs_of (first, loader->terms->kind).before;
  gsize end =
      last->text - loader->text + last->core_end + rlx_signs_of (last, loader->terms->kind).after;
  return keep_text (loader, term + start, end - start);
}

static const char *
keep_cores (Loader *loader, GNormalizeMode form)
{
  GString *cores = g_string_truncate (loader->scratch, 0);
  for (guint i = 0; i < loader->words->len; i++) {
    const RlxWord *word = &g_array_index (loader->words, RlxWord, i);
    const char *core = word->text + word->core_start;
    gsize length = word->core_end - word->core_start;
    g_autofree char *normal = rlx_normalize_core (core, length, form);
    g_string_append_len (cores, normal ? normal : core, normal ? -1 : (gssize) length);
    g_string_append_c (cores, '\0');
  }
  return keep_text (loader, cores->str, cores->len);
}

static void
add_term (Loader *loader, const RlxTableEntry *entry)
{
  RlxTermNode *node = NULL;
  for (guint i = 0; i < loader->words->len; i++)
    node = rlx_terms_add_word (loader->terms, node, &g_array_index (loader->words, RlxWord, i),
                               loader->scratch);
  if (!node)
    return;
  if (entry->key && node->written)
    rlx_warnings_add (entry->warnings, entry->line,
                      "\"%.60s\" is also on line %u; the later row is used", entry->key,
                      node->line);
  node->line = entry->line;
  node->written = entry->key ? keep_text (loader, entry->value, strlen (entry->value))
                             : keep_own_text (loader, entry->value);
  loader->terms->drops_words |= !*node->written;
  if (loader->terms->kind == RLX_TERMS_SPELLINGS) {
    node->cores[0] = keep_cores (loader, G_NORMALIZE_NFC);
    node->cores[1] =
        g_str_is_ascii (entry->value) ? node->cores[0] : keep_cores (loader, G_NORMALIZE_NFD);
  }
}

static gboolean
take_entry (const RlxTableEntry *entry, gpointer data, GError **error)
{
  Loader *loader = data;
  const char *term = entry->key ? entry->key : entry->value;
  if (strlen (term) > LONGEST_TERM_BYTES || strlen (entry->value) > LONGEST_TERM_BYTES)
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED,
                     "a term is longer than the limit of %d bytes; put one on each line",
                     LONGEST_TERM_BYTES);
  const char *unspoken = split_term (loader, term);
  loader->word_count += loader->words->len;
  if (loader->word_count > MOST_WORDS)
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "the terms have more than the limit of %d words",
                     MOST_WORDS);

  gboolean changes_words = loader->terms->kind != RLX_TERMS_SPELLINGS;
  if (changes_words && loader->words->len > RLX_MOST_TERM_WORDS)
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "\"%.60s\" has more than the limit of %d words",
                     term, RLX_MOST_TERM_WORDS);
  /* Without its sign, "50 %" would change every "50". */
  if (changes_words && (unspoken || !loader->words->len))
    rlx_warnings_add (entry->warnings, entry->line,
                      "\"%.60s\" is left out, as \"%.60s\" is not a spoken word", term,
                      unspoken ? unspoken : term);
  else
    add_term (loader, entry);
  return TRUE;
}

RlxTerms *
rlx_terms_read (const char *path, RlxTermsKind kind, char **warning, GError **error)
{
  static const RlxTableKind tables[] = { [RLX_TERMS_SPELLINGS] = RLX_TABLE_SPELLINGS,
                                         [RLX_TERMS_REPLACEMENTS] = RLX_TABLE_REPLACEMENTS,
                                         [RLX_TERMS_MASK] = RLX_TABLE_MASK };
  g_return_val_if_fail (path && kind < G_N_ELEMENTS (tables), NULL);
  g_autoptr (RlxTerms) terms = rlx_terms_new (kind);
  g_autoptr (GArray) words = g_array_new (FALSE, FALSE, sizeof (RlxWord));
  g_autoptr (GString) scratch = g_string_new (NULL);
  Loader loader = { .terms = terms, .words = words, .scratch = scratch };
  if (!rlx_table_read (path, tables[kind], take_entry, &loader, warning, error))
    return NULL;
  return g_steal_pointer (&terms);
}
