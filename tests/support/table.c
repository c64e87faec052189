/* Reads tables as the jobs do, and prints a line of JSON for each: its entries, and the warning or
 * the error. With --time it prints the processor's seconds for the best of five loads.
 *
 *   table [--time] examples|spellings|replacements|mask FILE...
 */
#include "files/table.h"

#include <cJSON.h>
#include <stdio.h>
#include <time.h>

#include "jobs/match/examples.h"
#include "text/terms.h"

static const struct {
  const char *name;
  RlxTableKind table;
  RlxTermsKind terms;
} kinds[] = { { "examples", RLX_TABLE_EXAMPLES, 0 },
              { "spellings", RLX_TABLE_SPELLINGS, RLX_TERMS_SPELLINGS },
              { "replacements", RLX_TABLE_REPLACEMENTS, RLX_TERMS_REPLACEMENTS },
              { "mask", RLX_TABLE_MASK, RLX_TERMS_MASK } };

static void
load (gsize kind, const char *path, char **warning, GError **error)
{
  if (kinds[kind].table == RLX_TABLE_EXAMPLES) {
    GPtrArray *examples = rlx_examples_read_with_warning (path, warning, error);
    g_clear_pointer (&examples, g_ptr_array_unref);
  } else {
    rlx_terms_free (rlx_terms_read (path, kinds[kind].terms, warning, error));
  }
}

static gboolean
add_entry (const RlxTableEntry *entry, gpointer entries, G_GNUC_UNUSED GError **error)
{
  const char *pair[] = { entry->key, entry->value };
  return cJSON_AddItemToArray (entries, entry->key ? cJSON_CreateStringArray (pair, 2)
                                                   : cJSON_CreateString (entry->value));
}

static void
print_table (gsize kind, const char *path)
{
  g_autofree char *warning = NULL;
  g_autoptr (GError) error = NULL;
  load (kind, path, &warning, &error);
  cJSON *result = cJSON_CreateObject (), *entries = cJSON_AddArrayToObject (result, "entries");
  if (!error)
    rlx_table_read (path, kinds[kind].table, add_entry, entries, NULL, NULL);
  cJSON_AddStringToObject (result, "warning", warning ? warning : "");
  cJSON_AddStringToObject (result, "error", error ? error->message : "");
  char *line = cJSON_PrintUnformatted (result);
  puts (line);
  cJSON_free (line);
  cJSON_Delete (result);
}

static void
print_time (gsize kind, const char *path)
{
  double best = G_MAXDOUBLE;
  for (int i = 0; i < 5; i++) {
    g_autoptr (GError) error = NULL;
    clock_t start = clock ();
    load (kind, path, NULL, &error);
    double seconds = (double) (clock () - start) / CLOCKS_PER_SEC;
    g_assert_no_error (error);
    best = MIN (best, seconds);
  }
  printf ("%.3f\n", best);
}

int
main (int argc, char **argv)
{
  g_assert_cmpint (argc, >, 2);
  gboolean is_timed = g_str_equal (argv[1], "--time");
  gsize kind = 0;
  while (!g_str_equal (kinds[kind].name, argv[1 + is_timed]))
    g_assert_cmpuint (++kind, <, G_N_ELEMENTS (kinds));
  for (char **path = argv + 2 + is_timed; *path; path++) {
    if (is_timed)
      print_time (kind, *path);
    else
      print_table (kind, *path);
  }
  return 0;
}
