#include "text/lexicon.h"

#include <string.h>

#include "base/common.h"
#include "rlx.h"
#include "text/language.h"

#define VERY_COMMON 1000
#define COMMON 150

struct RlxLexicon {
  char *codes[RLX_MOST_LANGUAGES + 1];
  GUnicodeScript scripts[RLX_MOST_LANGUAGES];
  GArray *entries; /* by their words */
  char *text;      /* that the words lie in */
};

typedef struct {
  const char *word;
  guint language, count;
} Entry;

static int
by_word (gconstpointer a, gconstpointer b)
{
  const Entry *first = a, *second = b;
  int order = strcmp (first->word, second->word);
  return order ? order : (int) first->language - (int) second->language;
}

void
rlx_lexicon_free (RlxLexicon *lexicon)
{
  for (char **code = lexicon->codes; *code; code++)
    g_free (*code);
  g_array_unref (lexicon->entries);
  g_free (lexicon->text);
  g_free (lexicon);
}

static gboolean
add_line (RlxLexicon *lexicon, char *line)
{
  g_autofree char *code = rlx_language_code (strsep (&line, "\t"));
  Entry entry = { .word = strsep (&line, "\t") };
  guint64 count = 0;
  if (!code || !line || !g_ascii_string_to_unsigned (line, 10, 0, G_MAXUINT, &count, NULL))
    return FALSE;
  while (lexicon->codes[entry.language] && !g_str_equal (lexicon->codes[entry.language], code))
    entry.language++;
  if (entry.language == RLX_MOST_LANGUAGES)
    return FALSE;
  if (!lexicon->codes[entry.language]) {
    lexicon->codes[entry.language] = g_steal_pointer (&code);
    lexicon->scripts[entry.language] = g_unichar_get_script (g_utf8_get_char (entry.word));
  }
  entry.count = count;
  g_array_append_val (lexicon->entries, entry);
  return TRUE;
}

RlxLexicon *
rlx_lexicon_read (const char *path, GError **error)
{
  char *rest = rlx_read_text_file (path, error);
  if (!rest)
    return NULL;
  RlxLexicon *lexicon = g_new (RlxLexicon, 1);
  *lexicon = (RlxLexicon){ .entries = g_array_new (FALSE, FALSE, sizeof (Entry)), .text = rest };
  for (guint number = 1; rest && (*rest || number == 1); number++) {
    if (!add_line (lexicon, strsep (&rest, "\n"))) {
      rlx_fail (error, RLX_ERROR_DAMAGED,
                "%s, line %u: expected one of at most %d languages, a word and a count", path,
                number, RLX_MOST_LANGUAGES);
      rlx_lexicon_free (lexicon);
      return NULL;
    }
  }
  g_array_sort (lexicon->entries, by_word);
  return lexicon;
}

const char *const *
rlx_lexicon_languages (const RlxLexicon *lexicon)
{
  return (const char *const *) lexicon->codes;
}

static gboolean
fits_script (const RlxLexicon *lexicon, guint language, const RlxWord *word)
{
  GUnicodeScript script = g_unichar_get_script (g_utf8_get_char (word->text + word->core_start));
  return script == lexicon->scripts[language] || script == G_UNICODE_SCRIPT_COMMON;
}

gboolean
rlx_lexicon_has_script (const RlxLexicon *lexicon, const RlxWord *word)
{
  for (guint i = 0; lexicon->codes[i]; i++)
    if (fits_script (lexicon, i, word))
      return TRUE;
  return FALSE;
}

/* About half of what the training texts of four languages give for one against the other three, as
 * close relatives share more. Short words are common in every language, so a missing one says most,
 * and a listed one least. */
static double
doubt (guint count, glong length)
{
  static const double doubts[][4] = {
    /* 2 letters, 3, 4, more */
    { 2, 2, 1.2, 0.7 },
    { 0.5, 0, -1.5, -2 },
    { 0, -1, -2, -2 },
    { -0.7, -1.8, -2.5, -2.5 },
  };
  return doubts[(count > 0) + (count >= COMMON) + (count >= VERY_COMMON)][MIN (length, 5) - 2];
}

void
rlx_lexicon_weigh (const RlxLexicon *lexicon, const RlxWord *word, double *doubts)
{
  g_autofree char *key = rlx_word_key (word);
  glong length = g_utf8_strlen (key, -1);
  for (guint i = 0; lexicon->codes[i]; i++) {
    guint found = 0;
    gboolean is_listed =
        g_array_binary_search (lexicon->entries, &(Entry){ key, i, 0 }, by_word, &found);
    if (!fits_script (lexicon, i, word))
      /* Chinese and Japanese have no spaces, so one word here is several. */
      doubts[i] = g_unichar_iswide (g_utf8_get_char (key)) ? CLAMP ((double) length, 2, 5) : 2;
    else if (length < 2 || strpbrk (key, "0123456789./@"))
      doubts[i] = 0;
    else
      doubts[i] =
          doubt (is_listed ? g_array_index (lexicon->entries, Entry, found).count : 0, length);
    /* A name may come from any language. */
    if (doubts[i] > 0 && word->has_upper && word->has_lower)
      doubts[i] /= 3;
  }
}
