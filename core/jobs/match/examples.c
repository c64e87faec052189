#include "jobs/match/examples.h"

#include <string.h>

#include "base/common.h"
#include "files/table.h"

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

static gboolean
take_phrase (const RlxTableEntry *entry, gpointer data, GError **error)
{
  GPtrArray *examples = data;
  if (strlen (entry->key) > LONGEST_LABEL)
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "the label is longer than the limit of %d bytes",
                     LONGEST_LABEL);
  if (examples->len == MOST_EXAMPLES)
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "there are more than the limit of %d phrases",
                     MOST_EXAMPLES);
  add (examples, (RlxExample){ g_strdup (entry->key), g_strdup (entry->value), NULL });
  return TRUE;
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
rlx_examples_read_with_warning (const char *path, char **warning, GError **error)
{
  g_autoptr (GPtrArray) examples =
      g_ptr_array_new_with_free_func ((GDestroyNotify) rlx_example_free);
  g_autofree char *doubts = NULL;
  if (!g_file_test (path, G_FILE_TEST_IS_DIR)) {
    if (!rlx_table_read (path, RLX_TABLE_EXAMPLES, take_phrase, examples, &doubts, error))
      return NULL;
  } else if (!read_sounds (path, examples, error)) {
    g_prefix_error (error, "examples: ");
    return NULL;
  }
  if (!examples->len) {
    rlx_fail (error, RLX_ERROR_NOT_FOUND, "examples: there are none in %s%s%s", path,
              doubts ? "\n" : "", doubts ? doubts : "");
    return NULL;
  }
  if (warning && doubts)
    *warning = g_steal_pointer (&doubts);
  return g_steal_pointer (&examples);
}

GPtrArray *
rlx_examples_read (const char *path, GError **error)
{
  g_return_val_if_fail (path, NULL);
  return rlx_examples_read_with_warning (path, NULL, error);
}
