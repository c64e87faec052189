/* A matcher's examples: a file of "label<TAB>phrase" lines, or a folder of label/sound-file. */
#include <string.h>

#include "base/common.h"
#include "rlx.h"

#define MOST_EXAMPLES 100000
/* Each example has a copy. */
#define LONGEST_LABEL 1024

void
rlx_example_free (RlxExample *example)
{
  g_return_if_fail (example);
  g_free (example->label);
  g_free (example->text);
  g_clear_pointer (&example->sound, rlx_sound_free);
  g_free (example);
}

static void
add (GPtrArray *examples, RlxExample example)
{
  g_ptr_array_add (examples, g_memdup2 (&example, sizeof example));
}

/* A spreadsheet puts quotes around some cells, and doubles those inside. */
static char *
read_cell (char *cell)
{
  gsize length = strlen (g_strstrip (cell));
  if (length < 2 || cell[0] != '"' || cell[length - 1] != '"')
    return g_strdup (cell);
  GString *text = g_string_new (NULL);
  for (gsize at = 1; at < length - 1; at += cell[at] == '"' && cell[at + 1] == '"' ? 2 : 1)
    g_string_append_c (text, cell[at]);
  return g_string_free (text, FALSE);
}

static gboolean
read_line (char *line, GPtrArray *examples, GError **error)
{
  g_autofree char *label = read_cell (strsep (&line, "\t"));
  if (!line)
    return rlx_fail (error, RLX_ERROR_DAMAGED, "expected a label, a tab and a phrase");
  if (strlen (label) > LONGEST_LABEL)
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "the label is longer than the limit of %d bytes",
                     LONGEST_LABEL);
  while (line) {
    g_autofree char *phrase = read_cell (strsep (&line, "\t"));
    gboolean is_header = !examples->len && !g_ascii_strcasecmp (label, "label")
                         && !g_ascii_strcasecmp (phrase, "phrase");
    if (!*phrase || is_header)
      continue;
    if (examples->len == MOST_EXAMPLES)
      return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "there are more than the limit of %d phrases",
                       MOST_EXAMPLES);
    add (examples, (RlxExample){ g_strdup (label), g_steal_pointer (&phrase), NULL });
  }
  return TRUE;
}

static gboolean
read_phrases (const char *path, GPtrArray *examples, GError **error)
{
  g_autofree char *text = rlx_read_text_file (path, error);
  char *rest = text;
  for (guint number = 1; rest; number++) {
    char *line = strsep (&rest, "\n");
    g_autoptr (GError) cause = NULL;
    if (*g_strstrip (line) && !g_str_has_prefix (line, "# ") && !read_line (line, examples, &cause))
      return rlx_fail (error, cause->code, "%s, line %u: %s", path, number, cause->message);
  }
  return text != NULL;
}

static int
by_name (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

/* Without hidden files, and what Windows and macOS leave in folders. */
static GPtrArray *
list_folder (const char *path, GError **error)
{
  g_autoptr (GDir) folder = g_dir_open (path, 0, error);
  if (!folder)
    return NULL;
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);
  for (const char *name = NULL; (name = g_dir_read_name (folder));)
    if (!g_regex_match_simple ("^(\\.|__MACOSX$|(Thumbs\\.db|desktop\\.ini)$)|\\.(txt|md)$", name,
                               G_REGEX_RAW | G_REGEX_CASELESS, 0))
      g_ptr_array_add (names, g_strdup (name));
  g_ptr_array_sort (names, by_name);
  return names;
}

static gboolean
read_sounds (const char *path, GPtrArray *examples, GError **error)
{
  g_autoptr (GPtrArray) labels = list_folder (path, error);
  for (guint i = 0; labels && i < labels->len; i++) {
    g_autofree char *folder = g_build_filename (path, labels->pdata[i], NULL);
    if (!g_file_test (folder, G_FILE_TEST_IS_DIR))
      return rlx_fail (error, RLX_ERROR_DAMAGED,
                       "%s is in no label's folder; lay sounds out as %s/LABEL/FILE", folder, path);
    g_autoptr (GPtrArray) names = list_folder (folder, error);
    if (!names)
      return FALSE;
    for (guint j = 0; j < names->len; j++) {
      g_autofree char *file = g_build_filename (folder, names->pdata[j], NULL);
      RlxSound *sound = rlx_sound_read (file, error);
      if (!sound)
        return FALSE;
      add (examples, (RlxExample){ g_utf8_make_valid (labels->pdata[i], -1), NULL, sound });
    }
  }
  return labels != NULL;
}

GPtrArray *
rlx_examples_read (const char *path, GError **error)
{
  g_return_val_if_fail (path, NULL);
  g_autoptr (GPtrArray) examples =
      g_ptr_array_new_with_free_func ((GDestroyNotify) rlx_example_free);
  gboolean is_read = g_file_test (path, G_FILE_TEST_IS_DIR) ? read_sounds (path, examples, error)
                                                            : read_phrases (path, examples, error);
  if (is_read && examples->len)
    return g_steal_pointer (&examples);
  if (is_read)
    rlx_fail (error, RLX_ERROR_NOT_FOUND, "there are none in %s", path);
  g_prefix_error (error, "examples: ");
  return NULL;
}
